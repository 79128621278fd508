#include "analysis/variance/clusters.h"

#include "base/number.h"

enum { WORKLOAD_BITS = 8, DURATION_BITS = 6, FLIGHT_STEPS = 8 };

struct duration_step {
    int64_t shortest, count;
};

/* Neighbouring steps of a level's histogram share one entry, so that the map stays in the cache. */
struct step_flight {
    uint32_t level;
    struct duration_step steps[FLIGHT_STEPS];
};

struct settled_step {
    uint32_t cluster;
    int64_t shortest, count;
};

static uint32_t add_to_level(struct clusters *clusters, struct level part)
{
    uint32_t number = map_number(&clusters->level_numbers,
                                 map_pair(part.group, logarithmic_step(part.least, WORKLOAD_BITS)));
    struct level *level = array_at(&clusters->levels, number);
    level->group = part.group;
    level->least = level->count ? min_i64(level->least, part.least) : part.least;
    level->most = max_i64(level->most, part.most);
    level->count += part.count;
    return number;
}

static void add_to_step(struct clusters *clusters, uint32_t level, struct duration_step part)
{
    uint32_t height = logarithmic_step(part.shortest, DURATION_BITS);
    uint32_t number = map_number(&clusters->flight_numbers, map_pair(level, height / FLIGHT_STEPS));
    if (number == clusters->flights.count)
        array_push(&clusters->flights)->level = level;
    struct duration_step *step = &clusters->flights.items[number].steps[height % FLIGHT_STEPS];
    step->shortest = step->count ? min_i64(step->shortest, part.shortest) : part.shortest;
    step->count += part.count;
}

uint32_t clusters_add(struct clusters *clusters, uint32_t group, int64_t workload, int64_t duration,
                      int64_t count)
{
    uint32_t level =
        add_to_level(clusters, (struct level){group, .least = workload, .most = workload, .count = count});
    add_to_step(clusters, level, (struct duration_step){duration, count});
    return level;
}

uint32_t *clusters_fold(struct clusters *clusters, const struct clusters *from, const uint32_t *groups)
{
    uint32_t *levels = memory_zeroed(from->levels.count, sizeof *levels);
    for (size_t i = 0; i < from->levels.count; i++) {
        struct level level = from->levels.items[i];
        level.group = groups[level.group];
        levels[i] = add_to_level(clusters, level);
    }
    for (size_t i = 0; i < from->flights.count; i++)
        for (size_t step = 0; step < FLIGHT_STEPS; step++)
            if (from->flights.items[i].steps[step].count)
                add_to_step(clusters, levels[from->flights.items[i].level],
                            from->flights.items[i].steps[step]);
    return levels;
}

static int by_workload(const void *a, const void *b)
{
    const struct level *x = *(const struct level *const *)a;
    const struct level *y = *(const struct level *const *)b;
    return x->group != y->group ? COMPARE(x->group, y->group) : COMPARE(x->least, y->least);
}

static void form_clusters(struct clusters *clusters)
{
    ARRAY(struct level *) order = {0};
    for (size_t i = 0; i < clusters->levels.count; i++)
        *array_push(&order) = &clusters->levels.items[i];
    array_sort(&order, by_workload);
    clusters->list.count = 0;
    const struct level *first = NULL;
    for (size_t i = 0; i < order.count; i++) {
        struct level *level = order.items[i];
        if (!first || level->group != first->group ||
            (int128)level->most * 100 > (int128)first->least * (100 + CLUSTER_WIDTH_PERCENT)) {
            first = level;
            array_push(&clusters->list)->group = level->group;
        }
        level->cluster = (uint32_t)clusters->list.count - 1;
        clusters->list.items[level->cluster].count += level->count;
    }
    array_free(&order);
}

static int by_duration(const void *a, const void *b)
{
    const struct settled_step *x = a;
    const struct settled_step *y = b;
    return x->cluster != y->cluster ? COMPARE(x->cluster, y->cluster) : COMPARE(x->shortest, y->shortest);
}

void clusters_settle(struct clusters *clusters, double percentile)
{
    form_clusters(clusters);
    ARRAY(struct settled_step) order = {0};
    for (size_t i = 0; i < clusters->flights.count; i++) {
        const struct step_flight *flight = &clusters->flights.items[i];
        uint32_t cluster = clusters->levels.items[flight->level].cluster;
        for (const struct duration_step *step = flight->steps; step < flight->steps + FLIGHT_STEPS; step++)
            if (step->count && clusters->list.items[cluster].count >= CLUSTER_LEAST_MEMBERS)
                *array_push(&order) = (struct settled_step){cluster, step->shortest, step->count};
    }
    array_sort(&order, by_duration);
    int64_t shorter = 0;
    for (size_t i = 0; i < order.count; i++) {
        struct cluster *cluster = &clusters->list.items[order.items[i].cluster];
        if (i && order.items[i].cluster != order.items[i - 1].cluster)
            shorter = 0;
        if ((double)shorter <= (double)(cluster->count - 1) * percentile / 100)
            cluster->baseline = order.items[i].shortest;
        shorter += order.items[i].count;
    }
    array_free(&order);
}

void clusters_free(struct clusters *clusters)
{
    array_free(&clusters->levels);
    array_free(&clusters->flights);
    array_free(&clusters->list);
    map_free(&clusters->level_numbers);
    map_free(&clusters->flight_numbers);
}
