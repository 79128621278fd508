#include "formats/common/viewer/viewer.h"

enum { WORD_BITS = 64 };

const char VIEWER_MESSAGE_ARROW[] = "message";

/* A call that the painter has opened and not yet closed. */
struct drawn_call {
    uint32_t region;
    int64_t virtual_start; /* when it would have begun, had it run in one piece */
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
    int64_t edge = windows_end(&drawing->viewer->windows, drawing->window++);
    drawing->seam.location = location;
    for (size_t i = drawing->open.count; i-- > 0;) {
        union evt_fields cut = {.cut.reason = EVT_CUT_PAUSED};
        drawing->painter->close_call(drawing->context, &drawing->seam,
                                     seam_record(drawing, edge, EVT_CUT, drawing->open.items[i].region, cut));
    }
    if (!drawing->painter->select(drawing->context, drawing->window, &drawing->seam, fault))
        return false;
    for (size_t i = 0; i < drawing->open.count; i++) {
        union evt_fields resume = {.resume.elapsed = edge - drawing->open.items[i].virtual_start};
        struct viewer_call call = {
            seam_record(drawing, edge, EVT_RESUME, drawing->open.items[i].region, resume)};
        drawing->painter->open_call(drawing->context, &drawing->seam, &call);
    }
    return true;
}

static bool reach_window_of(struct drawing *drawing, uint32_t location, int64_t time, struct fault *fault)
{
    size_t window = windows_find(&drawing->viewer->windows, time);
    if (!drawing->open.count)
        drawing->window = window - 1;
    while (drawing->window < window)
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

/* A viewer ends a whole call only when the next one starts, and would bind an arrow that directly follows it
 * to the call. */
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
    if (drawing->viewer->windows.ends.count)
        *array_push(&drawing->open) =
            (struct drawn_call){.region = opener->subject, .virtual_start = opener->time - elapsed};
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
        drawing->open.count -= drawing->open.count > 0;
        drawing->painter->close_call(drawing->context, block, record);
    } else if (record->kind != EVT_SKIPPED) {
        drawing->painter->point(drawing->context, block, record);
    }
    if (!arrows_end_at(record->kind))
        return;
    struct arrow_cursor *arrows = &drawing->arrows;
    arrows_find_tips(arrows, drawing->viewer->trace->locations.items[block->location].rank, block, record);
    for (size_t i = 0; i < arrows->tips.count; i++)
        drawing->painter->arrow(drawing->context, &arrows->tips.items[i],
                                arrow_name(drawing->viewer->trace, record));
}

static inline void strike_out(uint64_t *undrawn, size_t record)
{
    undrawn[record / WORD_BITS] &= ~(UINT64_C(1) << record % WORD_BITS);
}

/* The leave of a whole call is struck out when its enter is drawn. Skipping it when it is met would take a
 * branch that the processor cannot predict. */
static bool draw_records(struct drawing *drawing, const struct evt_block *block,
                         const struct block_calls *found, struct fault *fault)
{
    const struct windows *windows = &drawing->viewer->windows;
    uint64_t *undrawn = drawing->undrawn.items;
    int64_t window_end = windows_end(windows, drawing->window);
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
            window_end = windows_end(windows, drawing->window);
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

static bool draw_block(struct drawing *drawing, const struct evt_block *block, struct fault *fault)
{
    const struct block_calls *found = calls_within(&drawing->walker, block);
    find_activities(drawing, block, found);
    size_t words = block->records.count / WORD_BITS + 1; /* A bit past the last record ends the search. */
    memset(array_reserve(&drawing->undrawn, words), UINT8_MAX, words * sizeof(uint64_t));
    if (drawing->blocks.records_before == 0)
        drawing->window = drawing->open.count = 0;
    return arrows_begin_block(drawing->viewer->arrows, &drawing->arrows, block,
                              drawing->blocks.records_before, fault) &&
           drawing->painter->select(drawing->context, drawing->window, block, fault) &&
           draw_records(drawing, block, found, fault);
}

bool viewer_draw(struct drawing *drawing, size_t chapter, struct fault *fault)
{
    const struct evt_block *block;
    enum step step;
    block_cursor_start(&drawing->blocks, &drawing->viewer->blocks, chapter);
    while ((step = block_cursor_next(&drawing->blocks, &block, fault)) == STEP_ITEM)
        if (!draw_block(drawing, block, fault))
            return false;
    return step == STEP_END;
}

void drawing_free(struct drawing *drawing)
{
    block_cursor_free(&drawing->blocks);
    call_walker_free(&drawing->walker);
    arrow_cursor_free(&drawing->arrows);
    array_free(&drawing->calls);
    array_free(&drawing->undrawn);
    array_free(&drawing->open);
    evt_block_free(&drawing->seam);
}
