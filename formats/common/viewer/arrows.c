#include "formats/common/viewer/arrows.h"

#include "base/hash.h"
#include "engine/shared_pairing.h"
#include "spill/paged.h"

enum {
    OTHER_MEMORY = 8 << 20, /* for links, and for tips as they are sorted and as they are kept */
    LINK_KEY_WORDS = 6,
    TIP_KEY_WORDS = 4,
    TIP_BATCH = 1024,
    MESSAGE_ID_BITS = 48,
};

/* This stands for the start and the end of the call if there is none. */
#define NO_CALL INT64_MIN

/* The ends in a block are numbered one by one, starting from the number of records before the block. */
struct end {
    int64_t location, number;
    int64_t time;
    int64_t earliest, latest; /* of its call, as far as its block shows */
};

/* Messages are many, so their ends are smaller. A send needs only its call's start, and a receive only its
 * end. */
struct message_end {
    uint64_t location_and_number;
    int64_t time, bound;
};

enum { NUMBER_BITS = 40 };

/* The ends of one link sort together. Those of a flow then sort by time, because its id may be used again.
 * Those of a launch sort by their kind, because a kernel may seem to start before its launch. */
struct link_end {
    int64_t series; /* the type, the name, and for a launch the rank */
    int64_t id;
    int64_t order;
    int64_t kind; /* enum evt_link_end */
    struct end end;
};

/* The first four members are its key. */
struct remembered_tip {
    int64_t location, number;
    int64_t is_tail;
    int64_t id; /* 0 for a message that has no arrow */
    int64_t time;
};

enum omission { OUTSIDE_CALLS, BACKWARDS, ACROSS_WINDOWS, OMISSION_COUNT };

/* What one thread finds while it joins ends. */
struct joining {
    struct arrows *arrows;
    ARRAY(struct remembered_tip) tips;
    uint64_t omitted[OMISSION_COUNT];
};

struct arrows {
    struct shared_pairing *messages;
    struct joining joinings[PAIRING_MOST_SHARES]; /* by share of the messages; the links use the first */
    const struct windows *windows;

    pthread_mutex_t lock;
    struct sorter *links, *unsorted_tips;
    struct paged tips;
    ARRAY(uint64_t) first_tips; /* by location, and their end */
};

/* What one thread has found in the block at hand. */
struct gathering {
    struct found_ends messages;
    ARRAY(struct link_end) links;
};

struct arrows *arrows_new(unsigned jobs)
{
    struct arrows *arrows = memory_zeroed(1, sizeof *arrows);
    arrows->messages = shared_pairing_new((struct pairing_options){sizeof(struct message_end), jobs});
    for (size_t i = 0; i < COUNT_OF(arrows->joinings); i++)
        arrows->joinings[i].arrows = arrows;
    pthread_mutex_init(&arrows->lock, NULL);
    arrows->links = sorter_new(LINK_KEY_WORDS, OTHER_MEMORY);
    arrows->unsorted_tips = sorter_new(TIP_KEY_WORDS, OTHER_MEMORY);
    paged_start(&arrows->tips, sizeof(struct remembered_tip), OTHER_MEMORY);
    return arrows;
}

static bool can_be_paired(const struct evt_message *message)
{
    return message->sequence != 0 && message->peer >= 0 && message->peer < EVT_MAX_RANKS;
}

/* The ids of a channel count up from a hash of it, far above the ids of links. */
static uint64_t message_id(const struct message_pair *message)
{
    uint64_t channel[] = {map_pair(message->sender, message->receiver), message->communicator,
                          (uint64_t)message->tag};
    uint64_t first = UINT64_C(1) << MESSAGE_ID_BITS;
    return first + ((hash_bytes(channel, sizeof channel) + (uint64_t)evt_sequence_number(message->sequence)) &
                    (first - 1));
}

static void gather_link(struct gathering *gathering, uint32_t rank, uint32_t name, struct evt_link link,
                        struct end end)
{
    bool is_launch = link.type == EVT_LAUNCH;
    *array_push(&gathering->links) =
        (struct link_end){.series = (int64_t)map_pair(is_launch ? rank : EVT_NONE, name),
                          .id = link.id,
                          .order = is_launch ? link.end : end.time,
                          .kind = link.end,
                          .end = end};
}

static void hand_over_links(struct arrows *arrows, struct gathering *gathering)
{
    pthread_mutex_lock(&arrows->lock);
    for (size_t i = 0; i < gathering->links.count; i++)
        *(struct link_end *)sorter_add(arrows->links, sizeof(struct link_end)) = gathering->links.items[i];
    pthread_mutex_unlock(&arrows->lock);
    gathering->links.count = 0;
}

static bool gather(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct arrows *arrows = visit->result;
    struct gathering *gathering = visit->part;
    const struct evt_block *block = visit->block;
    int64_t *records_before = visit->location, number = *records_before;
    uint32_t rank = visit->trace->locations.items[block->location].rank;
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        if (!arrows_end_at(record->kind))
            continue;
        const union evt_fields *fields = &block->details.items[detail];
        const struct call *call = &visit->calls->calls[visit->calls->inside[detail]];
        struct end end = {block->location, number++, record->time, NO_CALL, NO_CALL};
        if (call->region != EVT_NONE) {
            end.earliest = call->start;
            end.latest = call_has_ended(call) ? call->end : record->time;
        }
        if (record->kind == EVT_LINK) {
            gather_link(gathering, rank, record->subject, fields->link, end);
        } else if (can_be_paired(&fields->message)) {
            struct message_end *kept =
                shared_pairing_add(arrows->messages, &gathering->messages, rank, record, &fields->message);
            *kept = (struct message_end){(uint64_t)end.location << NUMBER_BITS | (uint64_t)end.number,
                                         end.time, record->kind == EVT_SEND ? end.earliest : end.latest};
        }
    }
    *records_before += (int64_t)block->records.count;
    shared_pairing_end_block(arrows->messages, &gathering->messages, rank);
    if (gathering->links.count)
        hand_over_links(arrows, gathering);
    return true;
}

static void free_gathering(void *part)
{
    struct gathering *gathering = part;
    found_ends_free(&gathering->messages);
    array_free(&gathering->links);
}

struct pass arrows_pass(struct arrows *arrows)
{
    return (struct pass){.needs = PASS_CALLS | PASS_IDENTITIES,
                         .result = arrows,
                         .part_size = sizeof(struct gathering),
                         .location_size = sizeof(int64_t),
                         .take_block = gather,
                         .free_part = free_gathering};
}

static void flush_tips(struct joining *joining)
{
    pthread_mutex_lock(&joining->arrows->lock);
    for (size_t i = 0; i < joining->tips.count; i++)
        *(struct remembered_tip *)sorter_add(joining->arrows->unsorted_tips, sizeof(struct remembered_tip)) =
            joining->tips.items[i];
    pthread_mutex_unlock(&joining->arrows->lock);
    joining->tips.count = 0;
}

static void remember(struct joining *joining, const struct end *end, bool is_tail, uint64_t id, int64_t time)
{
    *array_push(&joining->tips) =
        (struct remembered_tip){end->location, end->number, is_tail, (int64_t)id, time};
    if (joining->tips.count == TIP_BATCH)
        flush_tips(joining);
}

/* Viewers lose an arrow whose head they meet first. So where clocks differ or are coarse, the ends are moved
 * apart within their calls. False if the arrow cannot be drawn. */
static bool choose_times(struct joining *joining, const struct end *tail, const struct end *head,
                         int64_t *from, int64_t *to)
{
    const struct windows *windows = joining->arrows->windows;
    bool is_in_order =
        tail->time < head->time || (tail->location == head->location && tail->number < head->number);
    enum omission omission = OUTSIDE_CALLS;
    if (tail->earliest != NO_CALL && head->latest != NO_CALL) {
        *from = is_in_order ? tail->time : max_i64(tail->earliest, head->time - 1);
        *to = is_in_order ? head->time : min_i64(head->latest, *from + 1);
        omission = !is_in_order && *from >= *to ? BACKWARDS : ACROSS_WINDOWS;
        if (omission != BACKWARDS && windows_find(windows, min_i64(*from, head->time)) ==
                                         windows_find(windows, max_i64(*to, tail->time)))
            return true;
    }
    joining->omitted[omission]++;
    return false;
}

static struct end unpacked(const struct message_end *end)
{
    return (struct end){(int64_t)(end->location_and_number >> NUMBER_BITS),
                        (int64_t)(end->location_and_number & ((UINT64_C(1) << NUMBER_BITS) - 1)), end->time,
                        end->bound, end->bound};
}

static void join_message(void *context, size_t share, const struct message_pair *pair)
{
    struct joining *joining = &((struct arrows *)context)->joinings[share];
    struct end tail = unpacked(pair->send ? pair->send : pair->receive);
    if (!pair->send || !pair->receive) {
        remember(joining, &tail, false, 0, 0);
        return;
    }
    struct end head = unpacked(pair->receive);
    int64_t from = 0, to = 0;
    bool is_drawn = choose_times(joining, &tail, &head, &from, &to);
    if (is_drawn && from == tail.time && to == head.time)
        return;
    remember(joining, &tail, true, is_drawn ? message_id(pair) : 0, from);
    remember(joining, &head, false, is_drawn ? message_id(pair) : 0, to);
}

/* An end joins the latest start or step of its link, so one launch can lead to all the kernels of a graph.
 * A step after an end belongs to a new link with the same id. */
static enum step join_links(struct joining *joining, struct fault *fault)
{
    struct link_end tail = {.kind = EVT_LINK_TO};
    bool follows_end = false;
    uint64_t count = 0;
    const void *item;
    enum step step;
    while ((step = sorter_next(joining->arrows->links, &item, NULL, fault)) == STEP_ITEM) {
        const struct link_end *next = item;
        int64_t from = 0, to = 0;
        bool starts = next->kind == EVT_LINK_FROM || (next->kind == EVT_LINK_STEP && follows_end);
        follows_end = next->kind == EVT_LINK_TO;
        if (!starts && tail.kind != EVT_LINK_TO && next->series == tail.series && next->id == tail.id &&
            choose_times(joining, &tail.end, &next->end, &from, &to)) {
            remember(joining, &tail.end, true, ++count, from);
            remember(joining, &next->end, false, count, to);
        }
        if (next->kind != EVT_LINK_TO)
            tail = *next;
    }
    return step;
}

static bool sort_tips(struct arrows *arrows, size_t location_count, struct fault *fault)
{
    uint64_t count = 0;
    const void *item;
    enum step step;
    while ((step = sorter_next(arrows->unsorted_tips, &item, NULL, fault)) == STEP_ITEM) {
        const struct remembered_tip *tip = item;
        while (arrows->first_tips.count <= (size_t)tip->location)
            *array_push(&arrows->first_tips) = count;
        *(struct remembered_tip *)paged_change(&arrows->tips, count++) = *tip;
    }
    while (arrows->first_tips.count <= location_count)
        *array_push(&arrows->first_tips) = count;
    return step == STEP_END && paged_ok(&arrows->tips, fault);
}

bool arrows_join(struct arrows *arrows, const struct evt_trace *trace, const struct windows *windows,
                 struct fault *fault)
{
    arrows->windows = windows;
    if (!shared_pairing_join(arrows->messages, join_message, arrows, fault) ||
        join_links(arrows->joinings, fault) != STEP_END)
        return false;
    for (size_t i = 0; i < COUNT_OF(arrows->joinings); i++)
        flush_tips(&arrows->joinings[i]);
    return sort_tips(arrows, trace->locations.count, fault);
}

/* The index of the first tip from `low` up to `high` whose number is at least this. */
static uint64_t find_tip(struct arrows *arrows, uint64_t low, uint64_t high, int64_t number)
{
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (((const struct remembered_tip *)paged_get(&arrows->tips, middle))->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool arrows_begin_block(struct arrows *arrows, struct arrow_cursor *cursor, const struct evt_block *block,
                        uint64_t records_before, struct fault *fault)
{
    uint64_t first = arrows->first_tips.items[block->location],
             end = arrows->first_tips.items[block->location + 1];
    cursor->remembered.count = cursor->next = 0;
    cursor->number = (int64_t)records_before;
    if (first == end)
        return true;
    pthread_mutex_lock(&arrows->lock);
    for (uint64_t i = find_tip(arrows, first, end, cursor->number); i < end; i++) {
        const struct remembered_tip *tip = paged_get(&arrows->tips, i);
        if (tip->number >= cursor->number + (int64_t)block->records.count)
            break;
        *array_push(&cursor->remembered) = *tip;
    }
    bool done = paged_ok(&arrows->tips, fault);
    pthread_mutex_unlock(&arrows->lock);
    return done;
}

void arrows_find_tips(struct arrow_cursor *cursor, uint32_t rank, const struct evt_block *block,
                      const struct evt_record *record)
{
    int64_t number = cursor->number++;
    size_t first = cursor->next;
    cursor->tips.count = 0;
    for (; cursor->next < cursor->remembered.count && cursor->remembered.items[cursor->next].number == number;
         cursor->next++) {
        const struct remembered_tip *tip = &cursor->remembered.items[cursor->next];
        if (tip->id)
            *array_push(&cursor->tips) = (struct arrow_tip){tip->time, (uint64_t)tip->id, !tip->is_tail};
    }
    const struct evt_message *message = &evt_fields(block, record)->message;
    if (cursor->next > first || record->kind == EVT_LINK || !can_be_paired(message))
        return;
    bool sends = record->kind == EVT_SEND;
    struct message_pair pair = {record->subject, sends ? rank : (uint32_t)message->peer,
                                sends ? (uint32_t)message->peer : rank, message->tag, message->sequence};
    *array_push(&cursor->tips) = (struct arrow_tip){record->time, message_id(&pair), !sends};
}

void arrow_cursor_free(struct arrow_cursor *cursor)
{
    array_free(&cursor->remembered);
    array_free(&cursor->tips);
}

void arrows_note_omissions(const struct arrows *arrows, struct evt_trace *trace)
{
    static const char *const names[OMISSION_COUNT] = {
        [OUTSIDE_CALLS] = "arrows with an end outside any call",
        [BACKWARDS] = "arrows that would point back in time",
        [ACROSS_WINDOWS] = "arrows between parts",
    };
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        for (size_t share = 0; share < COUNT_OF(arrows->joinings); share++)
            evt_note(trace, EVT_DROPPED, names[i], arrows->joinings[share].omitted[i]);
}

void arrows_free(struct arrows *arrows)
{
    if (!arrows)
        return;
    shared_pairing_free(arrows->messages);
    for (size_t i = 0; i < COUNT_OF(arrows->joinings); i++)
        array_free(&arrows->joinings[i].tips);
    sorter_free(arrows->links);
    sorter_free(arrows->unsorted_tips);
    paged_free(&arrows->tips);
    array_free(&arrows->first_tips);
    free(arrows);
}
