#include "formats/common/viewer/arrows.h"

#include "engine/pairing.h"

struct end {
    int64_t record;
    int64_t time;
    int64_t earliest, latest; /* of its call, as far as its block shows */
    uint32_t location;
    uint32_t is_in_call;
};

/* The ends of one link sort together. A flow's id may be used again, so they sort by time; a kernel may seem
 * to start before its launch, so a launch's sort by their kind alone. */
struct link_end {
    int64_t series; /* the type, the name, and for a launch the rank */
    int64_t id;
    int64_t order;
    int64_t kind; /* enum evt_link_end */
    struct end end;
};

enum { LINK_KEY_WORDS = 4 };

enum omission { OUTSIDE_CALLS, BACKWARDS, ACROSS_WINDOWS, OMISSION_COUNT };

struct arrows {
    struct pairing *messages;
    struct sorter *links, *tips;
    int64_t collected, passed;
    uint64_t count;
    const struct windows *windows;
    const struct arrow_tip *next; /* or NULL */
    uint64_t omitted[OMISSION_COUNT];
};

struct arrows *arrows_new(void)
{
    struct arrows *arrows = memory_zeroed(1, sizeof *arrows);
    arrows->messages = pairing_new(sizeof(struct end));
    arrows->links = sorter_new(LINK_KEY_WORDS, SORTER_USUAL_MEMORY);
    arrows->tips = sorter_new(1, SORTER_USUAL_MEMORY);
    return arrows;
}

static void add_link(struct arrows *arrows, uint32_t rank, uint32_t name, struct evt_link link,
                     struct end end)
{
    bool is_launch = link.type == EVT_LAUNCH;
    *(struct link_end *)sorter_add(arrows->links, sizeof(struct link_end)) =
        (struct link_end){.series = (int64_t)map_pair(is_launch ? rank : EVT_NONE, name),
                          .id = link.id,
                          .order = is_launch ? link.end : end.time,
                          .kind = link.end,
                          .end = end};
}

void arrows_collect(struct arrows *arrows, const struct evt_trace *trace, const struct evt_block *block,
                    const struct block_calls *found)
{
    uint32_t rank = trace->locations.items[block->location].rank;
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        if (!arrows_end_at(record->kind))
            continue;
        const struct call *call = &found->calls[found->inside[detail]];
        struct end end = {.record = arrows->collected++,
                          .time = record->time,
                          .earliest = call->start,
                          .latest = call_has_ended(call) ? call->end : record->time,
                          .location = block->location,
                          .is_in_call = call->region != EVT_NONE};
        const union evt_fields *fields = evt_fields(block, record);
        if (record->kind == EVT_LINK)
            add_link(arrows, rank, record->subject, fields->link, end);
        else
            *(struct end *)pairing_add(arrows->messages, rank, record, &fields->message) = end;
    }
}

static void add_tip(struct arrows *arrows, const struct end *end, int64_t time, bool is_head)
{
    struct arrow_tip *tip = sorter_add(arrows->tips, sizeof *tip);
    memset(tip, 0, sizeof *tip); /* the padding goes to the scratch file too */
    tip->record = end->record;
    tip->time = time;
    tip->id = arrows->count;
    tip->is_head = is_head;
}

static bool share_window(const struct windows *windows, int64_t a, int64_t b)
{
    return windows_find(windows, a) == windows_find(windows, b);
}

/* Viewers lose an arrow whose head they meet first. Where clocks differ or are coarse, the ends move apart.
 */
static void add_arrow(struct arrows *arrows, const struct end *tail, const struct end *head)
{
    int64_t from = tail->time;
    int64_t to = head->time;
    bool is_in_order = from < to || (tail->location == head->location && tail->record < head->record);
    if (!is_in_order) {
        from = max_i64(tail->earliest, to - 1);
        to = min_i64(head->latest, from + 1);
    }
    if (!tail->is_in_call || !head->is_in_call) {
        arrows->omitted[OUTSIDE_CALLS]++;
    } else if (!is_in_order && from >= to) {
        arrows->omitted[BACKWARDS]++;
    } else if (!share_window(arrows->windows, min_i64(from, head->time), max_i64(to, tail->time))) {
        arrows->omitted[ACROSS_WINDOWS]++;
    } else {
        arrows->count++;
        add_tip(arrows, tail, from, false);
        add_tip(arrows, head, to, true);
    }
}

static bool join_messages(struct arrows *arrows, struct fault *fault)
{
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(arrows->messages, &pair, fault)) == STEP_ITEM)
        if (pair.send && pair.receive)
            add_arrow(arrows, pair.send, pair.receive);
    return step == STEP_END;
}

/* An end joins the latest start or step of its link, so one launch can lead to all the kernels of a graph. */
static bool join_links(struct arrows *arrows, struct fault *fault)
{
    struct link_end tail = {.kind = EVT_LINK_TO};
    const void *item;
    enum step step;
    while ((step = sorter_next(arrows->links, &item, NULL, fault)) == STEP_ITEM) {
        const struct link_end *next = item;
        if (next->kind != EVT_LINK_FROM && tail.kind != EVT_LINK_TO && next->series == tail.series &&
            next->id == tail.id)
            add_arrow(arrows, &tail.end, &next->end);
        if (next->kind != EVT_LINK_TO)
            tail = *next;
    }
    return step == STEP_END;
}

static bool load_tip(struct arrows *arrows, struct fault *fault)
{
    const void *item;
    enum step step = sorter_next(arrows->tips, &item, NULL, fault);
    arrows->next = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

bool arrows_join(struct arrows *arrows, const struct windows *windows, struct fault *fault)
{
    arrows->windows = windows;
    return join_messages(arrows, fault) && join_links(arrows, fault) && load_tip(arrows, fault);
}

enum step arrows_next_tip(struct arrows *arrows, struct arrow_tip *tip, struct fault *fault)
{
    if (!arrows->next || arrows->next->record != arrows->passed) {
        arrows->passed++;
        return STEP_END;
    }
    *tip = *arrows->next;
    return load_tip(arrows, fault) ? STEP_ITEM : STEP_FAILED;
}

void arrows_note_omissions(const struct arrows *arrows, struct evt_trace *trace)
{
    static const char *const names[OMISSION_COUNT] = {
        [OUTSIDE_CALLS] = "arrows with an end outside any call",
        [BACKWARDS] = "arrows that would point back in time",
        [ACROSS_WINDOWS] = "arrows between parts",
    };
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        evt_note(trace, EVT_DROPPED, names[i], arrows->omitted[i]);
}

void arrows_free(struct arrows *arrows)
{
    if (!arrows)
        return;
    pairing_free(arrows->messages);
    sorter_free(arrows->links);
    sorter_free(arrows->tips);
    free(arrows);
}
