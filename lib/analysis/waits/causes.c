/* Shares out each wait over the regions in which the late location took longer, and over that location's own
 * waits, which pass their part on. So waits are settled last first, in the reverse order of a replay.
 *
 * One thread settles a batch of waits, while the others find the delays (delays.h) of the next batch. */
#include "analysis/waits/causes.h"

#include "analysis/waits/delays.h"
#include "analysis/waits/replay.h"

/* A batch consists of portions, each of which is one task. */
enum { PORTION_WAITS = 1024, PORTION_ITEMS = 32768, PORTIONS_PER_THREAD = 16, MOST_THREADS = 4 };

enum { SETTLED = -1, EXCESSES_AHEAD = 16 };

struct portion {
    ARRAY(uint32_t) waiters; /* those whose delays have not been found yet; the last comes next */
    struct delays delays;
};

struct batch {
    struct portion portions[1 + PORTIONS_PER_THREAD * (MOST_THREADS - 1)];
    size_t count;
};

struct tracer {
    struct wait_graph *graph;
    const struct activity_groups *groups;
    struct wait_causes *causes;
    struct map cause_numbers; /* by party and group: an index into the list of causes */
    struct paged order;       /* the operations that waited, in the order in which the replay ended them */
    uint32_t wait_count;
    /* By operation: the later waiting that its own wait has caused. It is SETTLED once that has been shared
     * out. */
    struct paged inherited;
    struct batch batches[2], *to_settle, *to_find;
    struct delay_finder finders[MOST_THREADS];
};

static void list_wait(void *context, uint32_t id, int64_t end)
{
    (void)end;
    struct tracer *tracer = context;
    struct operation operation = graph_operation(tracer->graph, id);
    /* Whether it waited is hard to foresee, so the id is stored in any case. */
    *(uint32_t *)paged_change(&tracer->order, tracer->wait_count) = id;
    tracer->wait_count += operation_waited(&operation);
}

static uint32_t party_of(const struct tracer *tracer, uint32_t location)
{
    return tracer->causes->party_of ? tracer->causes->party_of[location]
                                    : graph_rank(tracer->graph, location);
}

static void blame(struct tracer *tracer, uint32_t location, uint32_t group, struct wait_cause part)
{
    uint32_t party = party_of(tracer, location);
    uint32_t index = map_number(&tracer->cause_numbers, map_pair(party, group));
    if (index == tracer->causes->list.count)
        *array_push(&tracer->causes->list) =
            (struct wait_cause){graph_rank(tracer->graph, location), group, .party = party};
    tracer->causes->list.items[index].direct += part.direct;
    tracer->causes->list.items[index].indirect += part.indirect;
}

/* A cost that is being shared out in proportion to weights. */
struct cost_left {
    int64_t direct, indirect;
    double direct_rate, indirect_rate; /* the cost for each nanosecond of weight */
};

static struct wait_cause take_part(struct cost_left *left, int64_t weight)
{
    struct wait_cause part = {
        .direct = min_i64(left->direct, (int64_t)((double)weight * left->direct_rate)),
        .indirect = min_i64(left->indirect, (int64_t)((double)weight * left->indirect_rate)),
    };
    left->direct -= part.direct;
    left->indirect -= part.indirect;
    return part;
}

/* Returns the group with the largest excess, or EVT_NONE. It adds all of the excess to `total`. */
static uint32_t largest_excess(const struct excess *excesses, size_t count, int64_t *total)
{
    struct excess largest = {.group = EVT_NONE};
    for (const struct excess *excess = excesses; excess < excesses + count; excess++) {
        *total += excess->time;
        if (excess->time > largest.time || (excess->time == largest.time && excess->group < largest.group))
            largest = *excess;
    }
    return largest.group;
}

/* Drops the waits that have been settled, and returns how many are left. It adds their lengths to `total`. */
static size_t keep_open_waits(struct tracer *tracer, struct passed_wait *passed, size_t count, int64_t *total)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (*(const int64_t *)paged_get(&tracer->inherited, passed[i].operation) != SETTLED) {
            *total += passed[i].length;
            passed[kept++] = passed[i];
        }
    }
    return kept;
}

/* What rounding leaves goes to the largest part, so that the causes add up to the waits exactly. */
static void settle(struct tracer *tracer, const struct delay *delay, struct passed_wait *passed,
                   const struct excess *excesses, const struct excess *last_to_come)
{
    int64_t *inherited = paged_change(&tracer->inherited, delay->waiter), total = 0;
    paged_expect(&tracer->inherited, delay->waiter - 2 * GRAPH_LOOKAHEAD, 0);
    struct cost_left left = {.direct = delay->waited, .indirect = *inherited};
    *inherited = SETTLED;
    uint32_t largest = largest_excess(excesses, delay->excess_count, &total);
    size_t passed_count = keep_open_waits(tracer, passed, delay->passed_count, &total);
    left.direct_rate = (double)left.direct / (double)max_i64(total, 1);
    left.indirect_rate = (double)left.indirect / (double)max_i64(total, 1);
    for (size_t i = 0; i < passed_count; i++) {
        bool takes_rest = largest == EVT_NONE && i + 1 == passed_count;
        struct wait_cause part = take_part(&left, passed[i].length);
        *(int64_t *)paged_change(&tracer->inherited, passed[i].operation) +=
            part.direct + part.indirect + (takes_rest ? left.direct + left.indirect : 0);
        if (takes_rest)
            return;
    }
    for (const struct excess *excess = excesses; excess < excesses + delay->excess_count; excess++) {
        const struct excess *later = excess + min_i64(EXCESSES_AHEAD, last_to_come - excess);
        map_expect(&tracer->cause_numbers, map_pair(party_of(tracer, later->location), later->group));
        if (excess->group != largest)
            blame(tracer, excess->location, excess->group, take_part(&left, excess->time));
    }
    blame(tracer, delay->late_location,
          largest == EVT_NONE ? tracer->groups->of.items[ACTIVITY_OUTSIDE] : largest,
          (struct wait_cause){.direct = left.direct, .indirect = left.indirect});
}

static void settle_all(struct tracer *tracer, struct delays *delays)
{
    struct passed_wait *passed = array_reserve(&delays->passed, 1);
    const struct excess *excesses = array_reserve(&delays->excesses, 1);
    const struct excess *last = excesses + max_size(delays->excesses.count, 1) - 1;
    for (size_t i = 0; i < delays->list.count; i++) {
        const struct delay *delay = &delays->list.items[i];
        settle(tracer, delay, passed, excesses, last);
        passed += delay->passed_count;
        excesses += delay->excess_count;
    }
    delays->list.count = delays->passed.count = delays->excesses.count = 0;
}

/* It stops early where delays have very many parts, to bound their memory. */
static void find_delays(struct portion *portion, struct delay_finder *finder, struct wait_graph *graph)
{
    struct delays delays = portion->delays; /* a copy, since other threads change what lies next to it */
    size_t left = portion->waiters.count;
    while (left && delays.passed.count + delays.excesses.count < PORTION_ITEMS)
        delays_add(&delays, finder, graph, portion->waiters.items[--left]);
    portion->waiters.count = left;
    portion->delays = delays;
}

static bool run_task(struct wait_graph *graph, void *context, size_t task, unsigned worker,
                     struct fault *fault)
{
    (void)fault;
    struct tracer *tracer = context;
    struct delay_finder *finder = &tracer->finders[worker];
    if (!finder->groups)
        delay_finder_start(finder, graph, tracer->groups);
    if (task) {
        find_delays(&tracer->to_find->portions[task - 1], finder, graph);
        return true;
    }
    for (size_t i = 0; i < tracer->to_settle->count; i++) {
        struct portion *portion = &tracer->to_settle->portions[i];
        for (; portion->delays.list.count; find_delays(portion, finder, graph))
            settle_all(tracer, &portion->delays);
    }
    return true;
}

static void fill_batch(struct tracer *tracer, struct batch *batch, size_t most_portions)
{
    for (batch->count = 0; tracer->wait_count && batch->count < most_portions; batch->count++) {
        struct portion *portion = &batch->portions[batch->count];
        uint32_t end = tracer->wait_count;
        tracer->wait_count -= (uint32_t)min_size(end, PORTION_WAITS);
        for (uint32_t i = tracer->wait_count; i < end; i++)
            *array_push(&portion->waiters) = *(const uint32_t *)paged_get(&tracer->order, i);
    }
}

static bool trace_waits(struct tracer *tracer, struct wait_graph *graph, struct fault *fault)
{
    unsigned jobs = (unsigned)min_size(graph->jobs, MOST_THREADS);
    for (size_t round = 0;; round++) {
        tracer->to_settle = &tracer->batches[round % 2];
        tracer->to_find = &tracer->batches[1 - round % 2];
        fill_batch(tracer, tracer->to_find, 1 + PORTIONS_PER_THREAD * ((size_t)jobs - 1));
        if (!graph_run(graph, 1 + tracer->to_find->count, jobs, run_task, tracer, fault))
            return false;
        if (!tracer->to_find->count)
            return paged_ok(&tracer->order, fault) && paged_ok(&tracer->inherited, fault);
    }
}

static void free_tracer(struct tracer *tracer)
{
    for (struct batch *batch = tracer->batches; batch < tracer->batches + COUNT_OF(tracer->batches);
         batch++) {
        for (size_t i = 0; i < COUNT_OF(batch->portions); i++) {
            array_free(&batch->portions[i].waiters);
            delays_free(&batch->portions[i].delays);
        }
    }
    for (size_t i = 0; i < COUNT_OF(tracer->finders); i++)
        delay_finder_free(&tracer->finders[i]);
    paged_free(&tracer->order);
    paged_free(&tracer->inherited);
    map_free(&tracer->cause_numbers);
}

bool causes_find(struct wait_graph *graph, const struct activity_groups *groups, struct wait_causes *causes,
                 struct fault *fault)
{
    struct tracer tracer = {graph, groups, causes};
    graph_start_array(graph, &tracer.order, sizeof(uint32_t));
    graph_start_array(graph, &tracer.inherited, sizeof(int64_t));
    struct scenario in_order = {.ended = list_wait, .context = &tracer, .is_logical = true};
    bool done = replay(graph, &in_order, NULL, fault) && trace_waits(&tracer, graph, fault);
    free_tracer(&tracer);
    return done;
}

void causes_free(struct wait_causes *causes)
{
    array_free(&causes->list);
    array_free(&causes->latenesses);
}
