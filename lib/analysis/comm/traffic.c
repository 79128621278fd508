#include "analysis/comm/traffic.h"

#include "base/order.h"

bool traffic_at(const struct evt_block *block, size_t detail, struct evt_traffic *sent)
{
    const union evt_fields *fields = &block->details.items[detail];
    switch (evt_owner(block, detail)->kind) {
    case EVT_SEND:
        *sent =
            (struct evt_traffic){.peer = fields->message.peer, .count = 1, .bytes = fields->message.bytes};
        return true;
    case EVT_TRAFFIC:
        *sent = fields->traffic;
        return sent->count > 0;
    default:
        return false;
    }
}

void traffic_add(struct traffic *traffic, uint32_t from, const struct evt_traffic *sent)
{
    if (!is_rank(sent->peer)) {
        traffic->without_peer += (uint64_t)sent->count;
        return;
    }
    uint32_t to = (uint32_t)sent->peer;
    uint32_t number = map_number(&traffic->numbers, map_pair(from, to));
    if (number == traffic->pairs.count)
        *array_push(&traffic->pairs) = (struct traffic_pair){.from = from, .to = to, .bytes = EVT_UNKNOWN};
    struct traffic_pair *pair = &traffic->pairs.items[number];
    pair->count += sent->count;
    pair->bytes = add_known(pair->bytes, sent->bytes);
}

static int by_ends(const void *left, const void *right)
{
    const struct traffic_pair *a = left;
    const struct traffic_pair *b = right;
    return COMPARE(map_pair(a->from, a->to), map_pair(b->from, b->to));
}

static bool add_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct traffic *traffic = visit->part;
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        struct evt_traffic sent;
        traffic->one_sided += record->kind == EVT_TRANSFER;
        if (traffic_at(block, i, &sent)) {
            traffic->is_as_recorded |= visit->trace->communicators.items[record->subject].hidden;
            traffic_add(traffic, visit->trace->locations.items[block->location].rank, &sent);
        }
    }
    return true;
}

static bool add_part(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct traffic *traffic = result, *other = part;
    for (size_t i = 0; i < other->pairs.count; i++) {
        const struct traffic_pair *pair = &other->pairs.items[i];
        traffic_add(traffic, pair->from, &(struct evt_traffic){pair->to, pair->count, pair->bytes});
    }
    traffic->without_peer += other->without_peer;
    traffic->one_sided += other->one_sided;
    traffic->is_as_recorded |= other->is_as_recorded;
    return true;
}

static void list_rank(struct traffic *traffic, uint32_t rank)
{
    if (map_number(&traffic->positions, rank) == traffic->ranks.count)
        *array_push(&traffic->ranks) = rank;
}

static void order_ranks(struct traffic *traffic)
{
    array_sort(&traffic->ranks, compare_u32);
    for (uint32_t i = 0; i < traffic->ranks.count; i++)
        map_put(&traffic->positions, traffic->ranks.items[i], i);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct traffic *traffic = result;
    map_free(&traffic->numbers);
    array_sort(&traffic->pairs, by_ends);
    for (size_t i = 0; i < traffic->pairs.count; i++) {
        list_rank(traffic, traffic->pairs.items[i].from);
        list_rank(traffic, traffic->pairs.items[i].to);
    }
    order_ranks(traffic);
    return true;
}

struct pass traffic_pass(struct traffic *traffic)
{
    return (struct pass){.result = traffic,
                         .part_size = sizeof *traffic,
                         .take_block = add_block,
                         .combine = add_part,
                         .finish = finish,
                         .free_part = traffic_free};
}

void traffic_list_all_ranks(struct traffic *traffic, const struct evt_trace *trace)
{
    size_t count;
    uint32_t *ranks = evt_ranks(trace, &count);
    for (size_t i = 0; i < count && traffic->pairs.count; i++)
        list_rank(traffic, ranks[i]);
    free(ranks);
    order_ranks(traffic);
}

void traffic_free(void *result)
{
    struct traffic *traffic = result;
    array_free(&traffic->pairs);
    array_free(&traffic->ranks);
    map_free(&traffic->numbers);
    map_free(&traffic->positions);
}
