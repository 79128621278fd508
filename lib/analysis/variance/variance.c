#include "analysis/variance/variance.h"

#include "analysis/variance/findings.h"
#include "base/order.h"
#include "base/text/decimal.h"
#include "base/text/text.h"

enum { MOST_CELLS = 1 << 22, USUAL_PERIOD = 1000000000 };

/* Communication is left out by default. Most of it is waiting, so it looks slow on the ranks that wait rather
 * than on the rank that causes the delay. */
const struct variance_options variance_defaults = {
    .kinds = 1U << FRAGMENT_COMPUTATION | 1U << FRAGMENT_IO,
    .percentile = 20,
    .threshold = 0.85,
};

static void variance_result_free(struct variance_result *result)
{
    for (size_t i = 0; i < result->findings.count; i++) {
        array_free(&result->findings.items[i].ranks);
        array_free(&result->findings.items[i].edges);
        array_free(&result->findings.items[i].factors);
    }
    for (size_t i = 0; i < result->edges.count; i++)
        free(result->edges.items[i].name);
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++)
        heat_free(&result->kinds[kind].map);
    array_free(&result->findings);
    array_free(&result->edges);
    array_free(&result->ranks);
}

static void list_ranks(const struct store *store, struct variance_result *result, struct map *rows)
{
    for (size_t i = 0; i < store->threads.count; i++) {
        const struct stored_thread *thread = &store->threads.items[i];
        if (map_number(rows, thread->rank) == result->ranks.count)
            *array_push(&result->ranks) = thread->rank;
        int64_t overlap = max_i64(overlap_of(thread->lifetime.span, result->period), 0);
        result->thread_time += min_i64(overlap, thread->lifetime.recorded);
    }
    array_sort(&result->ranks, compare_u32);
    for (uint32_t row = 0; row < result->ranks.count; row++)
        map_put(rows, result->ranks.items[row], row);
}

static char *name_edge(const struct store *store, const struct edge *edge)
{
    char *from = cutter_vertex_name(&store->cutter, store->trace, edge->from);
    if (edge->kind != FRAGMENT_COMPUTATION || store->options->grain == GRAIN_LEAF)
        return from;
    char *to = cutter_vertex_name(&store->cutter, store->trace, edge->to);
    char *name = memory_printf("%s -> %s", from, to);
    free(from);
    free(to);
    return name;
}

static void list_edges(const struct store *store, struct variance_result *result)
{
    array_extend(&result->edges, store->edges.count);
    for (size_t i = 0; i < store->edges.count; i++) {
        const struct edge *edge = &store->edges.items[i];
        result->edges.items[i] = (struct edge_result){.kind = edge->kind,
                                                      .name = name_edge(store, edge),
                                                      .fragments = edge->fragments,
                                                      .time = edge->time};
        result->kinds[edge->kind].time += edge->time;
    }
    for (size_t i = 0; i < store->clusters.list.count; i++) {
        const struct cluster *cluster = &store->clusters.list.items[i];
        result->edges.items[store->groups.items[cluster->group].edge].clusters +=
            store_is_usable(store, cluster);
    }
}

static void fill_maps(struct store *store, const struct map *rows, int64_t width,
                      struct variance_result *result)
{
    struct judged_fragment judged;
    for (uint64_t index = 0; store_next(store, &index, &judged);) {
        int64_t overlap = overlap_of(judged.span, result->period);
        if (overlap <= 0)
            continue;
        struct kind_result *kind = &result->kinds[judged.kind];
        struct edge_result *edge = &result->edges.items[judged.group->edge];
        if (!kind->map.cells)
            heat_start(&kind->map, result->ranks.count, result->period, width);
        heat_add(&kind->map, map_get(rows, judged.fragment.rank), judged.span, judged.performance);
        if (judged.span.end <= result->period.end)
            store_learn_habit(store, &judged);
        int64_t lost = loss_of(overlap, judged.performance);
        kind->covered += overlap;
        kind->counted += judged.group->is_counted ? overlap : 0;
        kind->lost += lost;
        edge->covered += overlap;
        edge->lost += lost;
    }
}

static bool fits(struct evt_span period, int64_t width, size_t ranks)
{
    return heat_count_bins(period, width) <= MOST_CELLS / max_size(ranks, 1);
}

/* Bins are widened until the map fits in memory, unless the width is `exact`. */
static bool assess(struct store *store, int64_t width, bool exact, struct variance_result *result,
                   struct fault *fault)
{
    struct map rows = {0};
    list_ranks(store, result, &rows);
    while (!exact && !fits(result->period, width, rows.count) && width < EVT_TIME_LIMIT / 2)
        width *= 2;
    bool done = !exact || fits(result->period, width, rows.count) ||
                fail_usage(fault, "bins of %s would make over %s cells; give a larger --bin-width",
                           text_duration((double)width).text, text_count(MOST_CELLS).text);
    if (done) {
        clusters_settle(&store->clusters, store->options->percentile);
        list_edges(store, result);
        fill_maps(store, &rows, width, result);
        findings_search(store, &rows, result);
    }
    map_free(&rows);
    return done && store_ok(store, fault);
}

static bool check_counter(const struct store *store, struct fault *fault)
{
    const char *counter = store->options->counter;
    return !counter || store->cutter.has_workload_counter ||
           failf(fault,
                 "the trace has no counter \"%s\" that is recorded at calls; evt-info lists its counters",
                 counter);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct store *store = visit->part;
    struct variance *variance = visit->result;
    if (!store->trace)
        store_start(store, visit->trace, variance->options, false, variance->store_count++);
    if (!(visit->trace->flags & EVT_PROFILE))
        store_add(visit);
    return true;
}

/* The first part is taken over as it is. */
static bool add_part(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    struct variance *variance = result;
    struct store *store = part;
    if (!store->trace)
        store_start(store, trace, variance->options, false, variance->store_count++);
    if (variance->store)
        return store_fold(variance->store, store, fault);
    variance->store = memcpy(memory_zeroed(1, sizeof *store), store, sizeof *store);
    *store = (struct store){0};
    return true;
}

static void drop_store(struct variance *variance)
{
    if (variance->store)
        store_free(variance->store);
    free(variance->store);
    variance->store = NULL;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct variance *variance = result;
    int64_t width = variance->options->bin_width;
    variance->result.period = trace->span;
    bool done = check_counter(variance->store, fault) &&
                assess(variance->store, width ? width : heat_usual_width(trace->span), width != 0,
                       &variance->result, fault);
    drop_store(variance);
    return done;
}

struct pass variance_pass(struct variance *variance)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = variance,
                         .part_size = sizeof(struct store),
                         .location_size = sizeof(struct storing),
                         .take_block = take_block,
                         .combine = add_part,
                         .finish = finish,
                         .free_location = storing_free,
                         .free_part = store_free};
}

void variance_free(void *variance)
{
    drop_store(variance);
    variance_result_free(&((struct variance *)variance)->result);
}

struct follower {
    struct store store;
    variance_listener *listener;
    void *context;
    int64_t width;
    int64_t reported; /* the end of the last reported period, or the first record's time before any report */
    bool has_reported;
    struct map numbers;    /* maps a rank to its number */
    ARRAY(int64_t) passed; /* for each numbered rank, the time up to which its fragments are known */
    size_t ahead;          /* this many ranks, counted from the first, have passed the next period */
};

static bool report_until(struct follower *follower, int64_t end, struct fault *fault)
{
    struct variance_result result = {.period = {follower->reported, end}};
    bool done = assess(&follower->store, follower->width, false, &result, fault) &&
                follower->listener(follower->context, &result, fault);
    variance_result_free(&result);
    store_forget(&follower->store, end);
    follower->reported = end;
    follower->has_reported = true;
    follower->ahead = 0;
    return done;
}

/* Returns UINT64_MAX if the stream does not say how many ranks there are. */
static uint64_t world_size(const struct evt_trace *trace)
{
    const char *text = evt_find_metadata(trace, EVT_NONE, EVT_KEY_WORLD_SIZE);
    uint64_t size;
    return text && decimal_unsigned(text, text + strlen(text), &size) ? size : UINT64_MAX;
}

static void note_progress(struct follower *follower, const struct evt_block *block, int64_t known)
{
    const struct evt_location *location = &follower->store.trace->locations.items[block->location];
    uint32_t number = map_number(&follower->numbers, location->rank);
    if (number == follower->passed.count)
        *array_push(&follower->passed) = -EVT_TIME_LIMIT;
    if (block->last && location->thread == 0 && !location->lane)
        known = EVT_TIME_LIMIT;
    follower->passed.items[number] = max_i64(follower->passed.items[number], known);
    if (!follower->has_reported && block->records.count &&
        block->records.items[0].time < follower->reported) {
        follower->reported = block->records.items[0].time;
        follower->ahead = 0;
    }
}

static bool report_whole_periods(struct follower *follower, struct fault *fault)
{
    int64_t origin = heat_round_down(follower->reported, follower->width);
    while (follower->ahead < follower->passed.count &&
           follower->passed.items[follower->ahead] - origin >= follower->width)
        follower->ahead++;
    if (follower->ahead < follower->passed.count || follower->ahead < world_size(follower->store.trace))
        return true;
    int64_t passed = EVT_TIME_LIMIT;
    for (size_t i = 0; i < follower->passed.count; i++)
        passed = min_i64(passed, follower->passed.items[i]);
    return passed == EVT_TIME_LIMIT ||
           report_until(follower, heat_round_down(passed, follower->width), fault);
}

/* Only one thread follows a stream, so it stores directly into the follower. */
static bool follow_block(const struct visit *visit, struct fault *fault)
{
    struct follower *follower = visit->result;
    if (visit->trace->flags & EVT_PROFILE)
        return true;
    struct visit storing = *visit;
    storing.part = &follower->store;
    store_add(&storing);
    const struct vertex_call *last = &((const struct storing *)visit->location)->cut.last;
    note_progress(follower, visit->block, last->vertex ? last->span.end : -EVT_TIME_LIMIT);
    return report_whole_periods(follower, fault);
}

bool variance_follow(struct feed *feed, const struct variance_options *options, variance_listener *listener,
                     void *context, struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    struct follower follower = {.listener = listener,
                                .context = context,
                                .width = options->bin_width ? options->bin_width : USUAL_PERIOD,
                                .reported = EVT_TIME_LIMIT};
    store_start(&follower.store, trace, options, true, 0);
    struct pass pass = {.needs = PASS_CALLS | PASS_STORED_ORDER,
                        .result = &follower,
                        .location_size = sizeof(struct storing),
                        .take_block = follow_block,
                        .free_location = storing_free};
    bool done = driver_run(feed, &pass, 1, fault);
    follower.reported = min_i64(follower.reported, trace->span.end);
    done = done && check_counter(&follower.store, fault) && report_until(&follower, trace->span.end, fault);
    store_free(&follower.store);
    map_free(&follower.numbers);
    array_free(&follower.passed);
    return done;
}
