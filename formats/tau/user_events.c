#include "formats/tau/user_events.h"

#include <math.h>

#include "formats/tau/names.h"

/* A family is the upper half of a key. Where two events have one name, that of the earlier family is kept, so
 * a profile's own statistics win over our totals.
 */
enum family { COUNTER, SENT_TO_NODE, UNSIZED_TO_NODE, SENT, RECEIVED, COLLECTIVE, TRANSFER, IO };

static const char *const collectives[EVT_OPERATION_COUNT] = {
    [EVT_BROADCAST] = "broadcast",
    [EVT_SCATTER] = "scatter",
    [EVT_GATHER] = "gather",
    [EVT_REDUCE] = "reduce",
    [EVT_ALLGATHER] = "all-gather",
    [EVT_ALLTOALL] = "all-to-all",
    [EVT_ALLREDUCE] = "all-reduce",
    [EVT_REDUCE_SCATTER] = "reduce-scatter",
    [EVT_SCAN] = "scan",
    [EVT_NEIGHBOUR_EXCHANGE] = "neighbor exchange",
};

static void merge(struct tau_user_events *events, enum family family, uint32_t id, struct tau_samples part)
{
    uint64_t key = map_pair(family, id);
    uint32_t number = map_number(&events->numbers, key);
    if (number == events->list.count) {
        *array_push(&events->list) = (struct tau_gathered_event){key, part};
        return;
    }
    struct tau_samples *samples = &events->list.items[number].samples;
    samples->count += part.count;
    samples->min = part.min < samples->min ? part.min : samples->min;
    samples->max = part.max > samples->max ? part.max : samples->max;
    samples->sum += part.sum;
    samples->sum_of_squares += part.sum_of_squares;
}

/* `count` samples that are taken to be equal. */
static struct tau_samples evenly(int64_t count, double sum)
{
    double each = sum / (double)count;
    return (struct tau_samples){count, each, each, sum, each * sum};
}

static void add_size(struct tau_user_events *events, enum family family, int64_t id, int64_t bytes)
{
    if (bytes >= 0)
        merge(events, family, (uint32_t)id, evenly(1, (double)bytes));
}

/* Messages of unknown size get an event of their own, as any size given to them would falsify the others'
 * mean. */
static void add_sends(struct tau_user_events *events, int64_t peer, int64_t count, int64_t bytes)
{
    if (count <= 0)
        return;
    bool has_peer = peer >= 0 && peer < EVT_MAX_RANKS;
    if (bytes < 0) {
        merge(events, UNSIZED_TO_NODE, has_peer ? (uint32_t)peer : EVT_NONE, evenly(count, (double)count));
        return;
    }
    struct tau_samples samples = evenly(count, (double)bytes);
    merge(events, SENT, 0, samples);
    if (has_peer)
        merge(events, SENT_TO_NODE, (uint32_t)peer, samples);
}

static void add_statistic(struct tau_user_events *events, uint32_t counter,
                          const struct evt_statistic *statistic)
{
    struct tau_samples samples = {
        statistic->count, real_of_bits(statistic->min), real_of_bits(statistic->max),
        real_of_bits(statistic->mean) * (double)statistic->count, real_of_bits(statistic->sum_of_squares)};
    if (samples.count > 0)
        merge(events, COUNTER, counter, samples);
}

static void add_level(struct tau_user_events *events, const struct evt_trace *trace, uint32_t id,
                      struct evt_value value)
{
    const struct evt_counter *counter = &trace->counters.items[id];
    bool is_metric = counter->at_calls && counter->mode != EVT_GAUGE;
    if (!is_metric && isfinite(evt_number(value)))
        merge(events, COUNTER, id, evenly(1, evt_number(value)));
}

bool tau_user_events_add(struct tau_user_events *events, const struct evt_trace *trace,
                         const struct evt_record *record, const union evt_fields *fields)
{
    switch (record->kind) {
    case EVT_SEND:
        add_sends(events, fields->message.peer, 1, fields->message.bytes);
        return true;
    case EVT_TRAFFIC:
        add_sends(events, fields->traffic.peer, fields->traffic.count, fields->traffic.bytes);
        return true;
    case EVT_RECEIVE:
        add_size(events, RECEIVED, 0, fields->message.bytes);
        return true;
    case EVT_COLLECTIVE:
        if (collectives[fields->collective.operation])
            add_size(events, COLLECTIVE, fields->collective.operation,
                     max_i64(fields->collective.sent, fields->collective.received));
        return true;
    case EVT_TRANSFER:
        add_size(events, TRANSFER, fields->transfer.operation, fields->transfer.bytes);
        return true;
    case EVT_IO:
        if (fields->io.operation <= EVT_WRITE)
            add_size(events, IO, fields->io.operation, fields->io.bytes);
        return true;
    case EVT_COUNTER:
        add_level(events, trace, record->subject, fields->value);
        return true;
    case EVT_STATISTIC:
        add_statistic(events, record->subject, &fields->statistic);
        return true;
    default:
        return false;
    }
}

void tau_user_events_free(struct tau_user_events *events)
{
    map_free(&events->numbers);
    array_free(&events->list);
}

char *tau_counter_name(const struct evt_counter *counter)
{
    return *counter->scope ? memory_printf("%s (%s)", counter->name, counter->scope)
                           : memory_printf("%s", counter->name);
}

char *tau_user_event_name(const struct evt_trace *trace, uint64_t key)
{
    static const char *const transfers[] = {
        [EVT_PUT] = "put", [EVT_GET] = "get", [EVT_ACCUMULATE] = "accumulate"};
    uint32_t id = (uint32_t)key;
    switch ((enum family)(key >> 32)) {
    case COUNTER:
        return tau_counter_name(&trace->counters.items[id]);
    case SENT_TO_NODE:
        return memory_printf(TAU_SENT_TO_NODE "%u", id);
    case UNSIZED_TO_NODE:
        return id == EVT_NONE ? memory_printf(TAU_UNSIZED_TO_NODE "(unknown)")
                              : memory_printf(TAU_UNSIZED_TO_NODE "%u", id);
    case SENT:
        return memory_printf(TAU_SENT_TO_ALL);
    case RECEIVED:
        return memory_printf("Message size received from all nodes");
    case COLLECTIVE:
        return memory_printf("Message size for %s", collectives[id]);
    case TRANSFER:
        return memory_printf("Message size for one-sided %s", transfers[id]);
    case IO:
        break;
    }
    return memory_printf("Bytes %s", id == EVT_READ ? "Read" : "Written");
}
