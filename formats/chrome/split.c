/* Writes a trace as a folder of parts, one for each window of time, on one thread and as one chapter.
 *
 * The windows are planned from estimated sizes. If a part turns out too large, all are made again from
 * smaller windows. Only one part is open at a time, and is appended to. */
#include <fnmatch.h>

#include "base/text/text.h"
#include "formats/chrome/paint.h"
#include "formats/chrome/write.h"

enum { MOST_ATTEMPTS = 8, MOST_PARTS = 9999 };

/* Parts are planned to be only this full, so that a poor estimate rarely costs another attempt. */
static const double FILLING = 0.85;

struct part {
    uint64_t size; /* when it was last closed */
    struct definition_set written;
};

struct split {
    struct canvas canvas; /* It comes first, because the painter takes the split for a canvas. */
    struct staged folder;
    struct output output;
    ARRAY(struct part) parts;
    struct part *open; /* or NULL */
};

static bool is_part(const char *entry)
{
    return fnmatch("part-[0-9][0-9][0-9][0-9].json", entry, 0) == 0;
}

static bool close_part(struct split *split, struct fault *fault)
{
    if (!split->open)
        return true;
    split->open->size += output_size(&split->output);
    split->open = NULL;
    return output_commit(&split->output, fault);
}

static bool open_part(struct split *split, size_t window, struct fault *fault)
{
    struct part *part = &split->parts.items[window];
    if (part == split->open)
        return output_ok(&split->output, fault);
    char *path = memory_printf("%s/part-%04zu.json", split->folder.path, window + 1);
    bool done = close_part(split, fault) && output_append(&split->output, path, fault);
    free(path);
    if (!done)
        return false;
    split->open = part;
    split->canvas.written = &part->written;
    if (!part->size)
        canvas_write_head(&split->canvas);
    return true;
}

static bool select_part(void *context, size_t window, const struct evt_block *block, struct fault *fault)
{
    struct split *split = context;
    canvas_select(&split->canvas, block);
    return open_part(split, window, fault);
}

static bool write_parts(struct split *split, struct viewer *viewer, uint64_t *largest, struct fault *fault)
{
    struct painter painter = canvas_painter(select_part);
    array_extend(&split->parts, viewer->windows.ends.count + 1);
    struct drawing drawing = {viewer, &painter, split};
    bool is_drawn = viewer_draw(&drawing, 0, fault);
    drawing_free(&drawing);
    if (!is_drawn)
        return false;
    *largest = 0;
    for (size_t window = 0; window < split->parts.count; window++) {
        if (!open_part(split, window, fault))
            return false;
        canvas_write_tail(&split->canvas);
        if (!close_part(split, fault))
            return false;
        *largest = max_size(*largest, split->parts.items[window].size);
    }
    return true;
}

static void split_free(struct split *split)
{
    output_discard(&split->output);
    canvas_free(&split->canvas);
    for (size_t i = 0; i < split->parts.count; i++)
        definition_set_free(&split->parts.items[i].written);
    array_free(&split->parts);
}

struct request {
    struct feed *feed;
    const char *folder;
    uint64_t size;
    bool force;
};

/* Gives the folder its name if `*largest` turns out to be within the size. */
static bool attempt(const struct request *request, uint64_t window_weight, uint64_t *largest,
                    struct fault *fault)
{
    struct viewer viewer = {.feed = request->feed, .blocks.chapter_records = SIZE_MAX};
    const struct pass planning = windows_pass(&viewer.windows, window_weight);
    struct split split = {.canvas = {.viewer = &viewer, .output = &split.output}};
    bool done = staged_folder(&split.folder, request->folder, request->force, is_part, fault) &&
                viewer_survey(&viewer, &planning, fault) &&
                (viewer.windows.ends.count < MOST_PARTS ||
                 failf(fault, "%s: this would take over %d parts; give a larger --split-size",
                       request->folder, MOST_PARTS)) &&
                write_parts(&split, &viewer, largest, fault);
    if (done && *largest <= request->size) {
        viewer_note_omissions(&viewer);
        done = staged_commit(&split.folder, fault);
    }
    split_free(&split);
    staged_give_up(&split.folder, fault);
    viewer_free(&viewer);
    return done;
}

bool chrome_write_parts(struct feed *feed, const char *folder, uint64_t size, bool force, struct fault *fault)
{
    struct request request = {feed, folder, size, force};
    double weight = (double)size * FILLING;
    uint64_t largest = UINT64_MAX;
    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        uint64_t before = largest;
        if (!attempt(&request, (uint64_t)weight + 1, &largest, fault))
            return false;
        if (largest <= size)
            return true;
        if (largest == before)
            break;
        weight *= FILLING * (double)size / (double)largest;
    }
    return failf(
        fault, "%s: the names and the events of a single moment already take %s; give a larger --split-size",
        folder, text_bytes((double)largest).text);
}
