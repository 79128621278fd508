/* Writes the whole trace into one file. Its chapters are the head, those of the viewer's blocks, and the
 * tail. */
#include "formats/chrome/write.h"

#include "engine/chapters.h"
#include "formats/chrome/paint.h"

/* A chapter has one or two blocks, and so about a megabyte of JSON. */
enum { CHAPTER_RECORDS = 12000 };

/* A definition must come before its first use, which any thread may write. So the head defines all that the
 * records use. Attributes need none, as they are written with their names. */
static bool mark_subjects(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct definition_set *used = visit->part;
    const struct evt_block *block = visit->block;
    uint8_t *regions = array_extend(&used->flags[EVT_REGIONS], visit->trace->regions.count);
    for (const struct evt_record *record = block->records.items, *end = record + block->records.count;
         record < end; record++) {
        if (LIKELY(evt_kinds[record->kind].table == EVT_REGIONS))
            regions[record->subject] = true;
        else if (record->subject != EVT_NONE && record->kind != EVT_ATTRIBUTE && record->kind != EVT_SKIPPED)
            *array_at(&used->flags[evt_kinds[record->kind].table], record->subject) = true;
    }
    return true;
}

static bool add_subjects(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct definition_set *all = result, *own = part;
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++) {
        uint8_t *flags = array_extend(&all->flags[table], own->flags[table].count);
        for (size_t id = 0; id < own->flags[table].count; id++)
            flags[id] |= own->flags[table].items[id];
    }
    return true;
}

static void free_subjects(void *part)
{
    definition_set_free(part);
}

struct worker {
    struct canvas canvas;
    struct drawing drawing;
};

struct json_file {
    struct viewer viewer;
    struct definition_set used;
    struct worker *workers;
};

static bool select_location(void *context, size_t window, const struct evt_block *block, struct fault *fault)
{
    (void)window;
    struct canvas *canvas = context;
    canvas_select(canvas, block);
    return output_ok(canvas->output, fault);
}

static void write_head(const struct json_file *file, struct canvas *canvas)
{
    struct definition_set written = {0};
    canvas_write_head(canvas);
    for (enum evt_table table = 0; table < EVT_TABLE_COUNT; table++)
        for (uint32_t id = 0; id < file->used.flags[table].count; id++)
            if (definition_set_has(&file->used, table, id))
                definitions_write(canvas->output, file->viewer.trace, &written, table, id);
    definition_set_free(&written);
}

static bool make_chapter(void *context, size_t chapter, unsigned number, struct output *text,
                         struct fault *fault)
{
    struct json_file *file = context;
    struct worker *worker = &file->workers[number];
    worker->canvas.output = text;
    if (chapter == 0)
        write_head(file, &worker->canvas);
    else if (chapter <= block_store_chapters(&file->viewer.blocks))
        return viewer_draw(&worker->drawing, chapter - 1, fault);
    else
        canvas_write_tail(&worker->canvas);
    return true;
}

static bool write_chapters(struct json_file *file, struct chapters *chapters, struct output *output,
                           struct fault *fault)
{
    struct painter painter = canvas_painter(select_location);
    struct worker *workers = file->workers = memory_zeroed(chapters->jobs, sizeof *workers);
    for (unsigned i = 0; i < chapters->jobs; i++)
        workers[i] = (struct worker){{.viewer = &file->viewer, .written = &file->used},
                                     {&file->viewer, &painter, &workers[i].canvas}};
    chapters->count = block_store_chapters(&file->viewer.blocks) + 2;
    bool done = chapters_write(chapters, output, fault);
    for (unsigned i = 0; i < chapters->jobs; i++) {
        canvas_free(&workers[i].canvas);
        drawing_free(&workers[i].drawing);
    }
    free(workers);
    return done;
}

bool chrome_write(struct feed *feed, struct output *output, bool is_gzip, uint64_t *size, struct fault *fault)
{
    struct json_file file = {.viewer = {.feed = feed, .blocks.chapter_records = CHAPTER_RECORDS}};
    struct chapters chapters = {
        .jobs = feed_jobs(feed), .make = make_chapter, .context = &file, .is_gzip = is_gzip};
    const struct pass marking = {.result = &file.used,
                                 .part_size = sizeof file.used,
                                 .take_block = mark_subjects,
                                 .combine = add_subjects,
                                 .free_part = free_subjects};
    bool done =
        viewer_survey(&file.viewer, &marking, fault) && write_chapters(&file, &chapters, output, fault);
    if (done)
        viewer_note_omissions(&file.viewer);
    *size = chapters.size;
    definition_set_free(&file.used);
    viewer_free(&file.viewer);
    return done;
}
