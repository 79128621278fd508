#include "analysis/variance/store.h"

#include "analysis/variance/smoothing.h"

enum {
    /* Shorter fragments show the clock and the recorder more than the program. */
    SHORTEST_BASELINE = 5000,
    /* A stretch of this many repeats is scattered if each differs from the last by a fifth, on average. */
    STRETCH_LENGTH = 32,
    SCATTER_DIVISOR = 5,
    FRAGMENTS_MEMORY = 256 << 20,
};

/* One thread's repeats within a group. */
struct series {
    uint32_t group, length; /* of the current stretch */
    int64_t last, sum, change;
    struct smoother *smoother;
};

struct stored_thread {
    struct evt_span span;
    bool has_records, has_fragments;
    struct map places;
    ARRAY(struct series) series;
};

static void keep_fragment(void *context, const struct fragment *fragment)
{
    struct store *store = context;
    *(struct fragment *)paged_change(&store->fragments, store->fragment_count++) = *fragment;
}

/* While a fragment is smoothed its `level` holds its group. Calls have no workload. */
static void keep_smoothed(void *context, const struct fragment *fragment)
{
    struct store *store = context;
    struct fragment kept = *fragment;
    kept.level = clusters_add(&store->clusters, fragment->level, 0, fragment->measure);
    keep_fragment(store, &kept);
}

static uint32_t find_group(struct store *store, const struct group_key *key)
{
    uint32_t number = interner_add(&store->group_keys, key, sizeof *key);
    if (number < store->groups.count)
        return number;
    uint32_t ends[] = {key->kind, key->from, key->to};
    uint32_t edge = interner_add(&store->edge_keys, ends, sizeof ends);
    if (edge == store->edges.count)
        *array_push(&store->edges) = (struct edge){.kind = key->kind, .from = key->from, .to = key->to};
    *array_push(&store->groups) = (struct group){.edge = edge, .is_counted = key->is_counted};
    return number;
}

/* Then durations that scatter more likely mean varying work than a varying machine. */
static bool is_workload_unknown(const struct group_key *key)
{
    return key->kind == FRAGMENT_IO ? !key->first_detail
                                    : key->kind == FRAGMENT_COMPUTATION && !key->is_counted;
}

static void count_stretch(struct group *group, const struct series *series)
{
    *(series->change > series->sum / SCATTER_DIVISOR ? &group->scattered : &group->steady) += series->length;
}

static void watch_scatter(struct store *store, struct series *series, int64_t duration)
{
    series->change += series->length++ ? llabs(duration - series->last) : 0;
    series->sum += duration;
    series->last = duration;
    if (series->length == STRETCH_LENGTH) {
        count_stretch(&store->groups.items[series->group], series);
        series->sum = series->change = series->length = 0;
    }
}

static struct fragment make_fragment(struct store *store, const struct cutting *cutting, uint32_t rank)
{
    uint16_t count = (uint16_t)min_size(cutting->growth_count, UINT16_MAX);
    struct fragment fragment = {.start = cutting->span.start,
                                .duration = cutting->span.end - cutting->span.start,
                                .measure = cutting->span.end - cutting->span.start,
                                .first_growth = store->growth_count & 0xffffffffffff,
                                .growth_count = count,
                                .rank = rank};
    for (size_t i = 0; i < count; i++)
        *(struct growth *)paged_change(&store->growths, store->growth_count++) = cutting->growths[i];
    return fragment;
}

static void take_cutting(void *context, const struct cutting *cutting)
{
    struct store *store = context;
    struct stored_thread *thread = &store->threads.items[cutting->location];
    uint32_t rank = store->trace->locations.items[cutting->location].rank;
    struct group_key key = cutting->key;
    key.rank = store->options->against_itself ? rank : 0;
    uint32_t group = find_group(store, &key);
    struct edge *edge = &store->edges.items[store->groups.items[group].edge];
    edge->fragments++;
    edge->time += cutting->span.end - cutting->span.start;
    thread->has_fragments = true;
    if (cutting->is_filtered)
        return;

    struct fragment fragment = make_fragment(store, cutting, rank);
    uint32_t place = map_number(&thread->places, group);
    struct series *series = array_at(&thread->series, place);
    series->group = fragment.level = group;
    if (is_workload_unknown(&key))
        watch_scatter(store, series, fragment.duration);
    if (key.kind != FRAGMENT_COMPUTATION && store->smooths) {
        if (!series->smoother)
            series->smoother = memory_zeroed(1, sizeof *series->smoother);
        smoother_add(series->smoother, &fragment, keep_smoothed, store);
        return;
    }
    fragment.level = clusters_add(&store->clusters, group, cutting->workload, fragment.duration);
    keep_fragment(store, &fragment);
}

void store_start(struct store *store, const struct evt_trace *trace, const struct variance_options *options,
                 bool smooths)
{
    *store = (struct store){
        .trace = trace,
        .options = options,
        .smooths = smooths,
        .cutter = {.trace = trace, .options = options, .sink = take_cutting, .context = store}};
    paged_start(&store->fragments, sizeof(struct fragment), FRAGMENTS_MEMORY);
    paged_start(&store->growths, sizeof(struct growth), PAGED_USUAL_MEMORY);
}

static void finish_thread(struct store *store, struct stored_thread *thread)
{
    for (size_t i = 0; i < thread->series.count; i++) {
        struct series *series = &thread->series.items[i];
        count_stretch(&store->groups.items[series->group], series);
        if (series->smoother)
            smoother_finish(series->smoother, keep_smoothed, store);
        free(series->smoother);
    }
    array_free(&thread->series);
    map_free(&thread->places);
}

int64_t store_add(struct store *store, const struct evt_block *block)
{
    struct stored_thread *thread = array_at(&store->threads, block->location);
    if (block->records.count) {
        if (!thread->has_records)
            thread->span.start = block->records.items[0].time;
        thread->span.end = block->records.items[block->records.count - 1].time;
        thread->has_records = true;
    }
    int64_t known = cutter_add(&store->cutter, block);
    if (block->last)
        finish_thread(store, thread);
    return known;
}

/* Stretches that are under way count as they stand, without being closed. */
void store_settle(struct store *store)
{
    clusters_settle(&store->clusters, store->options->percentile);
    struct group *open = memory_zeroed(store->groups.count, sizeof *open);
    for (size_t location = 0; location < store->threads.count; location++) {
        const struct stored_thread *thread = &store->threads.items[location];
        for (size_t i = 0; i < thread->series.count; i++)
            count_stretch(&open[thread->series.items[i].group], &thread->series.items[i]);
    }
    for (size_t i = 0; i < store->groups.count; i++) {
        struct group *group = &store->groups.items[i];
        group->is_erratic = group->scattered + open[i].scattered > group->steady + open[i].steady;
    }
    free(open);
}

bool store_is_usable(const struct store *store, const struct cluster *cluster)
{
    return cluster->count >= CLUSTER_LEAST_MEMBERS && cluster->baseline >= SHORTEST_BASELINE &&
           !store->groups.items[cluster->group].is_erratic;
}

bool store_next(struct store *store, uint64_t *index, struct judged_fragment *judged)
{
    while (*index < store->fragment_count && store->fragments.fault.kind == FAULT_NONE) {
        const struct fragment *fragment = paged_get(&store->fragments, (*index)++);
        uint32_t number = store->clusters.levels.items[fragment->level].cluster;
        const struct cluster *cluster = &store->clusters.list.items[number];
        if (!store_is_usable(store, cluster))
            continue;
        const struct group *group = &store->groups.items[cluster->group];
        *judged = (struct judged_fragment){.fragment = *fragment,
                                           .span = {fragment->start, fragment->start + fragment->duration},
                                           .group = group,
                                           .kind = store->edges.items[group->edge].kind,
                                           .cluster = number,
                                           .performance = cluster_performance(cluster, fragment->measure)};
        return store->fragments.fault.kind == FAULT_NONE;
    }
    return false;
}

const struct evt_span *store_thread_span(const struct store *store, uint32_t location)
{
    const struct stored_thread *thread = &store->threads.items[location];
    return thread->has_fragments ? &thread->span : NULL;
}

void store_forget(struct store *store, int64_t time)
{
    uint64_t count = store->fragment_count;
    store->fragment_count = store->growth_count = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct fragment fragment = *(const struct fragment *)paged_get(&store->fragments, i);
        if (fragment.start + fragment.duration <= time)
            continue;
        uint64_t from = fragment.first_growth;
        fragment.first_growth = store->growth_count & 0xffffffffffff;
        for (uint64_t end = from + fragment.growth_count; from < end; from++) {
            struct growth growth = *(const struct growth *)paged_get(&store->growths, from);
            *(struct growth *)paged_change(&store->growths, store->growth_count++) = growth;
        }
        keep_fragment(store, &fragment);
    }
}

bool store_ok(const struct store *store, struct fault *fault)
{
    return paged_ok(&store->fragments, fault) && paged_ok(&store->growths, fault);
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->threads.count; i++)
        finish_thread(store, &store->threads.items[i]);
    array_free(&store->threads);
    array_free(&store->groups);
    array_free(&store->edges);
    interner_free(&store->group_keys);
    interner_free(&store->edge_keys);
    clusters_free(&store->clusters);
    cutter_free(&store->cutter);
    paged_free(&store->fragments);
    paged_free(&store->growths);
}
