#include "analysis/variance/clusters.h"

#include "base/number.h"

enum { WORKLOAD_BITS = 8, DURATION_BITS = 6, FLIGHT_STEPS = 8 };

struct duration_step {
    int64_t shortest, count;
};

/* Neighbouring steps of a level's histogram. They share an entry, so that the map stays in the cache. */
struct step_flight {
    uint32_t level;
    struct duration_step steps[FLIGHT_STEPS];
};

struct settled_step {
    uint32_t cluster;
    int64_t shortest, count;
};

uint32_t logarithmic_step(int64_t value, unsigned bits)
{
    if (value < INT64_C(1) << bits)
        return value > 0 ? (uint32_t)value : 0;
    unsigned shift = 63 - (unsigned)__builtin_clzll((uint64_t)value) - bits;
    return (shift << bits) + (uint32_t)(value >> shift);
}

uint32_t clusters_add(struct clusters *clusters, uint32_t group, int64_t workload, int64_t duration)
{
    uint32_t number =
        map_number(&clusters->level_numbers, map_pair(group, logarithmic_step(workload, WORKLOAD_BITS)));
    struct level *level = array_at(&clusters->levels, number);
    level->group = group;
    level->least = level->count++ ? min_i64(level->least, workload) : workload;
    level->most = max_i64(level->most, workload);

    uint32_t height = logarithmic_step(duration, DURATION_BITS);
    uint32_t place = map_number(&clusters->flight_numbers, map_pair(number, height / FLIGHT_STEPS));
    if (place == clusters->flights.count)
        array_push(&clusters->flights)->level = number;
    struct duration_step *step = &clusters->flights.items[place].steps[height % FLIGHT_STEPS];
    step->shortest = step->count++ ? min_i64(step->shortest, duration) : duration;
    return number;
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
