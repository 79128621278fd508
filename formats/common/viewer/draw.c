/* The second pass over the stream. */
#include "formats/common/viewer/viewer.h"

enum { WORD_BITS = 64 };

const char VIEWER_MESSAGE_ARROW[] = "message";

/* A call that the painter has opened and not yet closed. */
struct open_call {
    uint32_t region;
    int64_t virtual_start; /* when it would have begun, had it run in one piece */
};

struct track_state {
    size_t window;
    ARRAY(struct open_call) open;
    struct arrow_cursor arrows;
};

struct picture {
    struct viewer *viewer;
    const struct painter *painter;
    void *context;
};

/* One thread's. */
struct drawing {
    struct viewer *viewer;
    const struct painter *painter;
    void *context;
    struct track_state *track; /* of the block at hand */
    uint32_t rank;
    ARRAY(struct viewer_call) calls; /* beside the block's */
    ARRAY(uint64_t) undrawn;         /* a bit for each record */
    struct evt_block seam;           /* holds a cut or a resume at a window's edge */
};

static struct evt_record *seam_record(struct drawing *drawing, int64_t time, enum evt_kind kind,
                                      uint32_t region, union evt_fields fields)
{
    evt_block_clear(&drawing->seam);
    *evt_block_add(&drawing->seam, time, kind, region) = fields;
    return drawing->seam.records.items;
}

static bool enter_next_window(struct drawing *drawing, uint32_t location, struct fault *fault)
{
    struct track_state *track = drawing->track;
    int64_t edge = windows_end(&drawing->viewer->windows, track->window++);
    drawing->seam.location = location;
    for (size_t i = track->open.count; i-- > 0;) {
        union evt_fields cut = {.cut.reason = EVT_CUT_PAUSED};
        drawing->painter->close_call(drawing->context, &drawing->seam,
                                     seam_record(drawing, edge, EVT_CUT, track->open.items[i].region, cut));
    }
    if (!drawing->painter->select(drawing->context, track->window, location, fault))
        return false;
    for (size_t i = 0; i < track->open.count; i++) {
        union evt_fields resume = {.resume.elapsed = edge - track->open.items[i].virtual_start};
        struct viewer_call call = {
            seam_record(drawing, edge, EVT_RESUME, track->open.items[i].region, resume)};
        drawing->painter->open_call(drawing->context, &drawing->seam, &call);
    }
    return true;
}

static bool reach_window_of(struct drawing *drawing, uint32_t location, int64_t time, struct fault *fault)
{
    struct track_state *track = drawing->track;
    size_t window = windows_find(&drawing->viewer->windows, time);
    if (!track->open.count)
        track->window = window - 1;
    while (track->window < window)
        if (!enter_next_window(drawing, location, fault))
            return false;
    return true;
}

static void find_activities(struct drawing *drawing, const struct evt_block *block,
                            const struct block_calls *found)
{
    drawing->calls.count = 0;
    struct viewer_call *calls = array_extend(&drawing->calls, found->count);
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        struct viewer_call *call = &calls[found->inside[detail]];
        if (viewer_is_activity(record->kind) && !call->activity_count++)
            call->activity = record;
    }
}

/* A viewer ends such a call only when the next one starts, so no arrow may follow it directly either. */
static bool is_whole(const struct evt_block *block, const struct call *call, int64_t window_end)
{
    if (!call_has_ended(call) || call->end >= window_end)
        return false;
    const struct evt_record *records = block->records.items;
    const struct evt_record *closer = &records[call->closer];
    unsigned next = call->closer + 1U < block->records.count ? closer[1].kind : EVT_SKIPPED;
    return records[call->opener].kind == EVT_ENTER && closer->kind == EVT_LEAVE &&
           closer[-1].time < call->end && next != EVT_ATTRIBUTE && !arrows_end_at(next);
}

static void draw_opening(struct drawing *drawing, const struct evt_block *block,
                         const struct viewer_call *call)
{
    const struct evt_record *opener = call->opener;
    int64_t elapsed = opener->kind == EVT_RESUME ? evt_fields(block, opener)->resume.elapsed : 0;
    *array_push(&drawing->track->open) =
        (struct open_call){.region = opener->subject, .virtual_start = opener->time - elapsed};
    drawing->painter->open_call(drawing->context, block, call);
}

static const char *arrow_name(const struct evt_trace *trace, const struct evt_record *record)
{
    if (record->kind != EVT_LINK)
        return VIEWER_MESSAGE_ARROW;
    const char *name = record->subject == EVT_NONE ? "" : trace->names.items[record->subject];
    return *name ? name : "link";
}

static void draw_other(struct drawing *drawing, const struct evt_block *block,
                       const struct evt_record *record)
{
    if (evt_closes(record->kind)) {
        drawing->track->open.count--;
        drawing->painter->close_call(drawing->context, block, record);
    } else if (record->kind != EVT_SKIPPED) {
        drawing->painter->point(drawing->context, block, record);
    }
    if (!arrows_end_at(record->kind))
        return;
    struct arrow_cursor *arrows = &drawing->track->arrows;
    arrows_find_tips(arrows, drawing->rank, block, record);
    for (size_t i = 0; i < arrows->tips.count; i++)
        drawing->painter->arrow(drawing->context, block, &arrows->tips.items[i],
                                arrow_name(drawing->viewer->trace, record));
}

static inline void strike_out(uint64_t *undrawn, size_t record)
{
    undrawn[record / WORD_BITS] &= ~(UINT64_C(1) << record % WORD_BITS);
}

/* The leave of a whole call is struck out with its enter, as a branch on meeting it would be mispredicted. */
static bool draw_records(struct drawing *drawing, const struct evt_block *block,
                         const struct block_calls *found, struct fault *fault)
{
    const struct windows *windows = &drawing->viewer->windows;
    const struct track_state *track = drawing->track;
    uint64_t *undrawn = drawing->undrawn.items;
    int64_t window_end = windows_end(windows, track->window);
    uint32_t next_call = found->first_new;
    for (size_t word = 0;;) {
        while (UNLIKELY(!undrawn[word]))
            word++;
        size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(undrawn[word]);
        if (index >= block->records.count)
            return true;
        undrawn[word] &= undrawn[word] - 1;
        const struct evt_record *record = &block->records.items[index];
        if (UNLIKELY(record->time >= window_end)) {
            if (!reach_window_of(drawing, block->location, record->time, fault))
                return false;
            window_end = windows_end(windows, track->window);
        }
        if (!evt_opens(record->kind)) {
            if (record->kind != EVT_ATTRIBUTE)
                draw_other(drawing, block, record);
            continue;
        }
        struct viewer_call *drawn = &drawing->calls.items[next_call];
        const struct call *call = &found->calls[next_call++];
        drawn->opener = record;
        if (is_whole(block, call, window_end)) {
            strike_out(undrawn, call->closer);
            drawing->painter->whole_call(drawing->context, block, drawn, call->end);
        } else {
            draw_opening(drawing, block, drawn);
        }
    }
}

static bool draw_block(const struct visit *visit, struct fault *fault)
{
    const struct picture *picture = visit->result;
    const struct painter *painter = picture->painter;
    struct viewer *viewer = picture->viewer;
    const struct evt_block *block = visit->block;
    struct drawing *drawing = visit->part;
    if (block->location >= viewer->track_count)
        return failf(fault, "%s: changed while it was being read",
                     evt_reader_name(feed_reader(viewer->feed)));
    if (!drawing->viewer)
        *drawing = (struct drawing){viewer, painter,
                                    painter->new_context ? painter->new_context(picture->context)
                                                         : picture->context};
    drawing->track = visit->location;
    drawing->rank = visit->trace->locations.items[block->location].rank;
    find_activities(drawing, block, visit->calls);
    size_t words = block->records.count / WORD_BITS + 1; /* a bit past the last record ends the search */
    memset(array_reserve(&drawing->undrawn, words), UINT8_MAX, words * sizeof(uint64_t));
    return arrows_begin_block(viewer->arrows, &drawing->track->arrows, block, fault) &&
           painter->select(drawing->context, drawing->track->window, block->location, fault) &&
           draw_records(drawing, block, visit->calls, fault) &&
           (!painter->end_block || painter->end_block(drawing->context, block, fault));
}

static void free_track(void *location)
{
    struct track_state *track = location;
    array_free(&track->open);
    arrow_cursor_free(&track->arrows);
}

static void free_drawing(void *part)
{
    struct drawing *drawing = part;
    if (drawing->painter && drawing->painter->free_context)
        drawing->painter->free_context(drawing->context);
    array_free(&drawing->calls);
    array_free(&drawing->undrawn);
    evt_block_free(&drawing->seam);
}

bool viewer_draw(struct viewer *viewer, const struct painter *painter, void *context, struct fault *fault)
{
    struct picture picture = {viewer, painter, context};
    const struct pass pass = {.needs = PASS_CALLS | PASS_IDENTITIES |
                                       (painter->new_context ? 0 : PASS_STORED_ORDER),
                              .result = &picture,
                              .part_size = sizeof(struct drawing),
                              .location_size = sizeof(struct track_state),
                              .take_block = draw_block,
                              .free_location = free_track,
                              .free_part = free_drawing};
    return driver_run(viewer->feed, &pass, 1, fault);
}
