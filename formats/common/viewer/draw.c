/* The second pass over the stream. */
#include "formats/common/viewer/viewer.h"

enum { WORD_BITS = 64 };

/* A call that the painter has opened and not yet closed. */
struct open_call {
    uint32_t region;
    int64_t virtual_start; /* when it would have begun, had it run in one piece */
};

struct track_state {
    size_t window;
    ARRAY(struct open_call) open;
};

struct drawing {
    struct viewer *viewer;
    const struct painter *painter;
    void *context;
    struct call_walker walker;
    ARRAY(struct track_state) tracks; /* by location */
    ARRAY(struct viewer_call) calls;  /* beside the block's */
    ARRAY(uint64_t) undrawn;          /* a bit for each record */
    struct evt_block seam;            /* holds a cut or a resume at a window's edge */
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
    struct track_state *track = &drawing->tracks.items[location];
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
    struct track_state *track = &drawing->tracks.items[location];
    size_t window = windows_find(&drawing->viewer->windows, time);
    if (!track->open.count)
        track->window = window - 1;
    while (track->window < window)
        if (!enter_next_window(drawing, location, fault))
            return false;
    return true;
}

static bool is_activity(unsigned kind)
{
    return kind == EVT_SEND || kind == EVT_RECEIVE || kind == EVT_COLLECTIVE || kind == EVT_TRANSFER ||
           kind == EVT_IO;
}

static void find_activities(struct drawing *drawing, const struct evt_block *block,
                            const struct block_calls *found)
{
    drawing->calls.count = 0;
    struct viewer_call *calls = array_extend(&drawing->calls, found->count);
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        struct viewer_call *call = &calls[found->inside[detail]];
        if (is_activity(record->kind) && !call->activity_count++)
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
    *array_push(&drawing->tracks.items[block->location].open) =
        (struct open_call){.region = opener->subject, .virtual_start = opener->time - elapsed};
    drawing->painter->open_call(drawing->context, block, call);
}

static const char *arrow_name(const struct evt_trace *trace, const struct evt_record *record)
{
    if (record->kind != EVT_LINK)
        return "message";
    const char *name = record->subject == EVT_NONE ? "" : trace->names.items[record->subject];
    return *name ? name : "link";
}

static bool draw_other(struct drawing *drawing, const struct evt_block *block,
                       const struct evt_record *record, struct fault *fault)
{
    if (evt_closes(record->kind)) {
        drawing->tracks.items[block->location].open.count--;
        drawing->painter->close_call(drawing->context, block, record);
    } else if (record->kind != EVT_SKIPPED) {
        drawing->painter->point(drawing->context, block, record);
    }
    struct arrow_tip tip;
    enum step step = STEP_END;
    while (arrows_end_at(record->kind) &&
           (step = arrows_next_tip(drawing->viewer->arrows, &tip, fault)) == STEP_ITEM)
        drawing->painter->arrow(drawing->context, block, &tip, arrow_name(drawing->viewer->trace, record));
    return step == STEP_END;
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
    const struct track_state *track = &drawing->tracks.items[block->location];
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
            if (record->kind != EVT_ATTRIBUTE && !draw_other(drawing, block, record, fault))
                return false;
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

static bool draw_block(struct drawing *drawing, const struct evt_block *block, struct fault *fault)
{
    const struct block_calls *found = calls_of(&drawing->walker, block);
    find_activities(drawing, block, found);
    size_t words = block->records.count / WORD_BITS + 1; /* a bit past the last record ends the search */
    memset(array_reserve(&drawing->undrawn, words), UINT8_MAX, words * sizeof(uint64_t));
    size_t window = array_at(&drawing->tracks, block->location)->window;
    return drawing->painter->select(drawing->context, window, block->location, fault) &&
           draw_records(drawing, block, found, fault);
}

bool viewer_draw(struct viewer *viewer, const struct painter *painter, void *context, struct fault *fault)
{
    struct drawing drawing = {.viewer = viewer, .painter = painter, .context = context};
    bool done = feed_rewind(viewer->feed, VIEWER_NEEDS, fault);
    const struct evt_block *block;
    while (done && feed_next(viewer->feed, &block))
        done = block->location < viewer->track_count ? draw_block(&drawing, block, fault)
                                                     : failf(fault, "%s: changed while it was being read",
                                                             evt_reader_name(feed_reader(viewer->feed)));
    for (size_t i = 0; i < drawing.tracks.count; i++)
        array_free(&drawing.tracks.items[i].open);
    array_free(&drawing.tracks);
    array_free(&drawing.calls);
    array_free(&drawing.undrawn);
    evt_block_free(&drawing.seam);
    call_walker_free(&drawing.walker);
    return done && feed_ok(viewer->feed, fault);
}
