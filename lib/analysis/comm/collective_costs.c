#include "analysis/comm/collective_costs.h"

#include <math.h>

enum { KEY_WORDS = 2, MEMBER_MEMORY = 8 << 20 };

struct member {
    int64_t communicator, sequence;
    int64_t start, end, bytes, root;
    uint32_t location;
    uint32_t operation;
};

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct collective_costs *costs = visit->result;
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        const struct evt_collective *collective = &block->details.items[i].collective;
        if (record->kind != EVT_COLLECTIVE || collective->operation == EVT_HANDLE_MANAGEMENT)
            continue;
        costs->nonblocking += collective->nonblocking != 0;
        if (collective->nonblocking)
            continue;
        int64_t duration = min_i64(max_i64(collective->duration, 0), EVT_TIME_LIMIT);
        *(struct member *)sorter_add(costs->members, sizeof(struct member)) =
            (struct member){record->subject,
                            collective->sequence,
                            record->time - duration,
                            record->time,
                            max_i64(max_i64(collective->sent, collective->received), EVT_UNKNOWN),
                            collective->root,
                            block->location,
                            (uint32_t)collective->operation};
    }
    return sorter_ok(costs->members, fault);
}

struct instance {
    ARRAY(struct member) members;
};

static uint32_t size_of(const struct evt_trace *trace, const struct member *member)
{
    return member->communicator == EVT_NONE ? 0 : trace->communicators.items[member->communicator].size;
}

/* Returns the time until which a member has to wait. A GPU kernel has no known root, so it waits for all the
 * other members. */
static int64_t needed_start(const struct evt_trace *trace, const struct member *member, int64_t latest,
                            int64_t root)
{
    bool is_root = trace->locations.items[member->location].rank == member->root;
    if (member->root == EVT_UNKNOWN)
        return latest;
    if (member->operation == EVT_BROADCAST || member->operation == EVT_SCATTER)
        return root;
    bool gathers = member->operation == EVT_REDUCE || member->operation == EVT_GATHER;
    return gathers && !is_root ? member->start : latest;
}

static void add_instance(struct collective_costs *costs, const struct evt_trace *trace,
                         struct instance *instance)
{
    const struct member *members = instance->members.items;
    size_t count = instance->members.count;
    int64_t latest = INT64_MIN, root = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        latest = max_i64(latest, members[i].start);
        if (trace->locations.items[members[i].location].rank == members[i].root)
            root = members[i].start;
    }
    for (const struct member *member = members; member < members + count; member++) {
        struct collective_cost kind = {(enum evt_operation)member->operation, member->bytes,
                                       size_of(trace, member),
                                       trace->locations.items[member->location].kind == EVT_GPU_STREAM};
        struct row_key key = {member->operation << 1 | kind.is_on_gpu, kind.ranks, (uint32_t)kind.bytes,
                              (uint32_t)((uint64_t)kind.bytes >> 32)};
        struct collective_cost *cost = keyed_row(&costs->rows, key, sizeof *cost);
        if (!cost->calls++) {
            *cost = kind;
            cost->calls = 1;
        }
        bool is_paired = member->sequence && count == kind.ranks && !(trace->flags & EVT_UNALIGNED);
        int64_t until = is_paired ? needed_start(trace, member, latest, root) : member->start;
        until = min_i64(max_i64(until, member->start), member->end);
        cost->paired_calls += is_paired;
        cost->wait += until - member->start;
        cost->transfer += member->end - until;
    }
    instance->members.count = 0;
}

static int compare_costs(const void *left, const void *right)
{
    const struct collective_cost *a = left, *b = right;
    int order = COMPARE(b->wait + b->transfer, a->wait + a->transfer);
    order = order ? order : COMPARE(a->operation, b->operation);
    order = order ? order : COMPARE(a->bytes, b->bytes);
    order = order ? order : COMPARE(a->ranks, b->ranks);
    return order ? order : COMPARE(a->is_on_gpu, b->is_on_gpu);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct collective_costs *costs = result;
    struct instance instance = {0};
    const void *next;
    enum step step;
    while ((step = sorter_next(costs->members, &next, NULL, fault)) == STEP_ITEM) {
        const struct member *member = next;
        if (instance.members.count &&
            (!member->sequence || memcmp(member, instance.members.items, KEY_WORDS * sizeof(int64_t)) != 0))
            add_instance(costs, trace, &instance);
        *array_push(&instance.members) = *member;
    }
    if (instance.members.count)
        add_instance(costs, trace, &instance);
    array_free(&instance.members);
    keyed_rows_sort(&costs->rows, compare_costs);
    return step == STEP_END;
}

struct pass collective_costs_pass(struct collective_costs *costs)
{
    costs->members = sorter_new(KEY_WORDS, MEMBER_MEMORY);
    return (struct pass){.needs = PASS_IDENTITIES | PASS_ONE_AT_A_TIME,
                         .result = costs,
                         .take_block = take_block,
                         .finish = finish};
}

double collective_bus_bandwidth(const struct collective_cost *cost)
{
    double others = cost->ranks ? 1 - 1.0 / cost->ranks : 0, factor = NAN;
    if (cost->operation == EVT_ALLREDUCE)
        factor = 2 * others;
    else if (cost->operation == EVT_ALLGATHER || cost->operation == EVT_REDUCE_SCATTER ||
             cost->operation == EVT_ALLTOALL)
        factor = others;
    else if (cost->operation == EVT_BROADCAST || cost->operation == EVT_REDUCE)
        factor = 1;
    bool is_known = cost->ranks > 1 && cost->bytes > 0 && cost->transfer > 0;
    return is_known ? factor * 1e9 * (double)cost->bytes * (double)cost->calls / (double)cost->transfer : NAN;
}

void collective_costs_free(void *costs)
{
    struct collective_costs *whole = costs;
    keyed_rows_free(&whole->rows);
    sorter_free(whole->members);
}
