#include "analysis/variance/store.h"

#include "analysis/variance/smoothing.h"

enum {
    /* The length of a shorter fragment says more about the clock and the recorder than about the program. */
    SHORTEST_BASELINE = 5000,
    /* A stretch of this many repeats is scattered if, on average, each differs from the one before by a
     * fifth. */
    STRETCH_LENGTH = 32,
    SCATTER_DIVISOR = 5,
    LIKELY_SERIES = 256,
    FRAGMENTS_MEMORY = 40 << 20,
    /* A rank is steadily slow if at most one in this many of its repeats is normal. */
    NORMAL_ONE_IN = 5,
};

/* One thread's repeats within a group. */
struct series {
    struct group_key key;
    uint32_t group, edge;
    uint32_t length; /* the number of repeats in the current stretch */
    int64_t last, sum, change;
    struct smoother *smoother;
    /* How many of its repeats were short and had no workload. They join the clusters when the thread ends. */
    int64_t short_count;
};

/* One rank's repeats within a group. */
struct habit {
    int64_t count, normal;
};

static void keep_fragment(struct store *store, const struct fragment *fragment)
{
    *(struct fragment *)paged_change(&store->fragments, store->fragment_count++) = *fragment;
}

/* Stores a fragment of `from` together with its growths. `from` may be the store itself. */
static void copy_fragment(struct store *store, struct store *from, struct fragment fragment)
{
    uint64_t first = fragment.first_growth;
    fragment.first_growth = store->growth_count & 0xffffffffffff;
    for (uint64_t i = 0; i < fragment.growth_count; i++) {
        struct growth growth = *(const struct growth *)paged_get(&from->growths, first + i);
        *(struct growth *)paged_change(&store->growths, store->growth_count++) = growth;
    }
    keep_fragment(store, &fragment);
}

/* Counts a repeat in the clusters. Returns its level, or EVT_NONE if it is shorter than any baseline. Such a
 * fragment has lost no time, and there may be many millions of them, so they are not kept. */
static inline uint32_t count_repeat(struct store *store, struct series *series, int64_t workload,
                                    int64_t measure)
{
    if (measure >= SHORTEST_BASELINE)
        return clusters_add(&store->clusters, series->group, workload, measure, 1);
    if (workload || store->is_live)
        clusters_add(&store->clusters, series->group, workload, 0, 1);
    else
        series->short_count++;
    return EVT_NONE;
}

struct smoothed_series {
    struct store *store;
    struct series *series;
};

/* Calls have no workload. */
static void keep_smoothed(void *context, const struct fragment *fragment)
{
    const struct smoothed_series *of = context;
    uint32_t level = count_repeat(of->store, of->series, 0, fragment->measure);
    if (level == EVT_NONE)
        return;
    struct fragment kept = *fragment;
    kept.level = level;
    keep_fragment(of->store, &kept);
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

/* If the workload is unknown, scattered durations more likely mean varying work than a varying machine. */
static bool is_workload_unknown(const struct group_key *key)
{
    return key->kind == FRAGMENT_IO ? !key->first_detail
                                    : key->kind == FRAGMENT_COMPUTATION && !key->is_counted;
}

static void count_stretch(struct group *group, const struct series *series, int sign)
{
    *(series->change > series->sum / SCATTER_DIVISOR ? &group->scattered : &group->steady) +=
        sign * (int64_t)series->length;
}

/* The current stretch always counts, even though it is not complete. */
static void watch_scatter(struct group *group, struct series *series, int64_t duration)
{
    if (series->length == STRETCH_LENGTH)
        series->sum = series->change = series->length = 0;
    count_stretch(group, series, -1);
    series->change += series->length++ ? llabs(duration - series->last) : 0;
    series->sum += duration;
    series->last = duration;
    count_stretch(group, series, 1);
}

static struct fragment make_fragment(struct store *store, const struct cutting *cutting, uint32_t rank,
                                     uint32_t level)
{
    uint16_t count = (uint16_t)min_size(cutting->growth_count, UINT16_MAX);
    struct fragment fragment = {.start = cutting->span.start,
                                .duration = cutting->span.end - cutting->span.start,
                                .measure = cutting->span.end - cutting->span.start,
                                .first_growth = store->growth_count & 0xffffffffffff,
                                .growth_count = count,
                                .level = level,
                                .rank = rank};
    for (size_t i = 0; i < count; i++)
        *(struct growth *)paged_change(&store->growths, store->growth_count++) = cutting->growths[i];
    return fragment;
}

static bool has_key(const struct series *series, const struct group_key *key)
{
    const struct group_key *own = &series->key;
    return own->from == key->from && own->to == key->to && own->first_detail == key->first_detail &&
           own->second_detail == key->second_detail && own->kind == key->kind &&
           own->is_counted == key->is_counted;
}

/* Programs repeat themselves, so guessing the series saves nearly all lookups. */
static struct series *find_series(const struct visit *visit, const struct group_key *key, uint32_t rank)
{
    struct store *store = visit->part;
    struct storing *thread = visit->location;
    uint32_t hash =
        ((key->from * 7 + key->to) * 11 + key->first_detail) * 13 + key->second_detail + key->kind;
    uint32_t *likely = array_extend(&thread->likely_series, LIKELY_SERIES) + hash % LIKELY_SERIES;
    if (*likely < thread->series.count && has_key(&thread->series.items[*likely], key))
        return &thread->series.items[*likely];
    struct group_key whole = *key;
    whole.rank = store->options->against_itself || visit->trace->flags & EVT_UNRELATED_RANKS ? rank : 0;
    uint32_t group = find_group(store, &whole);
    *likely = map_number(&thread->series_numbers, group);
    struct series *series = array_at(&thread->series, *likely);
    series->key = whole;
    series->group = group;
    series->edge = store->groups.items[group].edge;
    return series;
}

static void take_cutting(const struct visit *visit, const struct cutting *cutting)
{
    struct store *store = visit->part;
    struct storing *thread = visit->location;
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    struct series *series = find_series(visit, &cutting->key, rank);
    struct edge *edge = &store->edges.items[series->edge];
    int64_t duration = cutting->span.end - cutting->span.start;
    edge->fragments++;
    edge->time += duration;
    if (!thread->number) {
        array_push(&store->threads)->rank = rank;
        thread->number = (uint32_t)store->threads.count;
    }
    if (cutting->is_filtered)
        return;

    if (is_workload_unknown(&series->key))
        watch_scatter(&store->groups.items[series->group], series, duration);
    if (series->key.kind != FRAGMENT_COMPUTATION && !store->is_live) {
        struct fragment fragment = make_fragment(store, cutting, rank, EVT_NONE);
        if (!series->smoother)
            series->smoother = memory_zeroed(1, sizeof *series->smoother);
        smoother_add(series->smoother, &fragment, keep_smoothed, &(struct smoothed_series){store, series});
        return;
    }
    uint32_t level = count_repeat(store, series, cutting->workload, duration);
    if (level != EVT_NONE) {
        struct fragment fragment = make_fragment(store, cutting, rank, level);
        keep_fragment(store, &fragment);
    }
}

void store_start(struct store *store, const struct evt_trace *trace, const struct variance_options *options,
                 bool is_live, unsigned earlier_stores)
{
    *store = (struct store){.trace = trace, .options = options, .is_live = is_live};
    store->cutter.tree.keeps_regions = options->grain != GRAIN_FUNCTION;
    size_t divisor = max_size(earlier_stores, 1);
    paged_start(&store->fragments, sizeof(struct fragment), FRAGMENTS_MEMORY / divisor);
    paged_start(&store->growths, sizeof(struct growth), PAGED_USUAL_MEMORY / divisor);
}

static void finish_series(struct store *store, struct series *series)
{
    if (series->smoother)
        smoother_finish(series->smoother, keep_smoothed, &(struct smoothed_series){store, series});
    if (series->short_count)
        clusters_add(&store->clusters, series->group, 0, 0, series->short_count);
}

void store_add(const struct visit *visit)
{
    struct store *store = visit->part;
    struct storing *thread = visit->location;
    lifetime_take(&thread->lifetime, visit->block);
    cutter_cut(&store->cutter, store->options, &thread->cut, visit, take_cutting);
    if (thread->number)
        store->threads.items[thread->number - 1].lifetime = thread->lifetime;
    for (size_t i = 0; visit->block->last && i < thread->series.count; i++)
        finish_series(store, &thread->series.items[i]);
}

void storing_free(void *storing)
{
    struct storing *thread = storing;
    for (size_t i = 0; i < thread->series.count; i++)
        free(thread->series.items[i].smoother);
    array_free(&thread->series);
    map_free(&thread->series_numbers);
    array_free(&thread->likely_series);
    array_free(&thread->cut.meters);
}

/* Returns the number that each group of the other store has here, in an array that the caller frees. */
static uint32_t *fold_groups(struct store *store, struct store *from)
{
    uint32_t *vertices = call_tree_fold(&store->cutter.tree, &from->cutter.tree, store->trace);
    uint32_t *groups = memory_zeroed(from->groups.count, sizeof *groups);
    for (size_t i = 0; i < from->groups.count; i++) {
        struct group_key key = *(const struct group_key *)from->group_keys.keys.items[i].bytes;
        key.from = vertices[key.from];
        key.to = vertices[key.to];
        groups[i] = find_group(store, &key);
        struct group *group = &store->groups.items[groups[i]], *other = &from->groups.items[i];
        group->steady += other->steady;
        group->scattered += other->scattered;
        /* An edge can have several groups. Its sums are moved along with the first of them. */
        struct edge *edge = &from->edges.items[other->edge];
        store->edges.items[group->edge].fragments += edge->fragments;
        store->edges.items[group->edge].time += edge->time;
        edge->fragments = edge->time = 0;
    }
    free(vertices);
    return groups;
}

bool store_fold(struct store *store, struct store *from, struct fault *fault)
{
    uint32_t *groups = fold_groups(store, from);
    uint32_t *levels = clusters_fold(&store->clusters, &from->clusters, groups);
    for (uint64_t i = 0; i < from->fragment_count && paged_ok(&from->fragments, fault); i++) {
        struct fragment fragment = *(const struct fragment *)paged_get(&from->fragments, i);
        fragment.level = levels[fragment.level];
        copy_fragment(store, from, fragment);
    }
    for (size_t i = 0; i < from->threads.count; i++)
        *array_push(&store->threads) = from->threads.items[i];
    store->cutter.has_workload_counter |= from->cutter.has_workload_counter;
    free(groups);
    free(levels);
    return store_ok(from, fault);
}

bool store_is_usable(const struct store *store, const struct cluster *cluster)
{
    const struct group *group = &store->groups.items[cluster->group];
    return cluster->count >= CLUSTER_LEAST_MEMBERS && cluster->baseline >= SHORTEST_BASELINE &&
           group->scattered <= group->steady;
}

bool store_next(struct store *store, uint64_t *index, struct judged_fragment *judged)
{
    while (*index < store->fragment_count) {
        const struct fragment *fragment = paged_get(&store->fragments, (*index)++);
        if (paged_has_failed(&store->fragments))
            break;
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
        return true;
    }
    return false;
}

static uint64_t habit_key(const struct store *store, const struct judged_fragment *judged)
{
    return map_pair(store->clusters.list.items[judged->cluster].group, judged->fragment.rank);
}

void store_learn_habit(struct store *store, const struct judged_fragment *judged)
{
    if (judged->kind != FRAGMENT_COMPUTATION || judged->group->is_counted)
        return;
    uint32_t number = map_number(&store->habit_numbers, habit_key(store, judged));
    struct habit *habit = array_at(&store->habits, number);
    habit->count++;
    habit->normal += judged->performance >= store->options->threshold;
}

bool store_is_imbalance(const struct store *store, const struct judged_fragment *judged)
{
    uint32_t number = map_get(&store->habit_numbers, habit_key(store, judged));
    if (number == MAP_ABSENT)
        return false;
    const struct habit *habit = &store->habits.items[number];
    bool has_other_ranks = store->clusters.list.items[judged->cluster].count > habit->count;
    return has_other_ranks && habit->count > 1 && habit->normal * NORMAL_ONE_IN <= habit->count;
}

void store_forget(struct store *store, int64_t time)
{
    uint64_t count = store->fragment_count;
    store->fragment_count = store->growth_count = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct fragment fragment = *(const struct fragment *)paged_get(&store->fragments, i);
        if (fragment.start + fragment.duration > time)
            copy_fragment(store, store, fragment);
    }
}

bool store_ok(const struct store *store, struct fault *fault)
{
    return paged_ok(&store->fragments, fault) && paged_ok(&store->growths, fault);
}

void store_free(void *state)
{
    struct store *store = state;
    map_free(&store->habit_numbers);
    array_free(&store->habits);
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
