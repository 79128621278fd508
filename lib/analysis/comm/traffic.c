#include "analysis/comm/traffic.h"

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

/* Nothing may be added afterwards. */
static void traffic_sort(struct traffic *traffic)
{
    map_free(&traffic->numbers);
    array_sort(&traffic->pairs, by_ends);
}

static void add_block(struct traffic *traffic, const struct evt_trace *trace, const struct evt_block *block)
{
    uint32_t rank = trace->locations.items[block->location].rank;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        struct evt_traffic sent;
        traffic->one_sided += record->kind == EVT_TRANSFER;
        if (traffic_at(block, i, &sent)) {
            traffic->is_as_recorded |= trace->communicators.items[record->subject].hidden;
            traffic_add(traffic, rank, &sent);
        }
    }
}

bool traffic_read(struct feed *feed, struct traffic *traffic, struct fault *fault)
{
    const struct evt_block *block;
    while (feed_next(feed, &block))
        add_block(traffic, feed_trace(feed), block);
    traffic_sort(traffic);
    return feed_ok(feed, fault);
}

void traffic_free(struct traffic *traffic)
{
    array_free(&traffic->pairs);
    map_free(&traffic->numbers);
}
