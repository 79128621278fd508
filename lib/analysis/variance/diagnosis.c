#include "analysis/variance/diagnosis.h"

#include <math.h>

/* A counter is a factor if it explains a quarter of the excess time, grew by a fifth, and stands out from its
 * own noise. */
static const double LEAST_EXPLAINED = 0.25;
static const double LEAST_GROWTH = 0.2;
static const double LEAST_DEVIATIONS = 3;

/* Sums are of integers, in thousandths of a count, so that they do not depend on the order of blocks. */
enum { SCALE = 1000 };

struct normal_growth {
    int64_t count;
    int128 sum, squares;
};

/* x is a counter's excess over its cluster's normal mean, and y the excess time. */
struct evidence {
    uint32_t finding, counter;
    int64_t count;
    int128 usual, noise, x, xx, xy, yy;
    int64_t time, lost;
};

/* Each entry matches a part of a counter's name, and the first match is used. */
static const struct {
    const char *part, *meaning;
} meanings[] = {
    {"involuntary", "other work took the processor"},
    {"nivcsw", "other work took the processor"},
    {"voluntary", "the process blocked"},
    {"nvcsw", "the process blocked"},
    {"switch", "the process was suspended"},
    {"migration", "the process moved between processors"},
    {"maj", "pages were read from disk"},
    {"fault", "memory was being mapped"},
    {"minflt", "memory was being mapped"},
    {"not_delivered", "front-end bound"},
    {"_ICM", "front-end bound"},
    {"recovery", "bad speculation"},
    {"uops_issued", "bad speculation"},
    {"_MSP", "bad speculation"},
    {"branch-miss", "bad speculation"},
    {"l2_stall", "bound by the last cache or main memory"},
    {"L3_", "bound by main memory"},
    {"L2_", "bound by the last cache or main memory"},
    {"L1", "bound by the caches"},
    {"cache", "memory bound"},
    {"load_stall", "memory bound"},
    {"TLB", "address translation"},
};

static bool counts_cycles(const char *name)
{
    static const char *const names[] = {"cycles",           "cpu-cycles",   "ref-cycles",
                                        "reference_cycles", "PAPI_TOT_CYC", "PAPI_REF_CYC"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static const char *meaning_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (strcasestr(name, meanings[i].part))
            return meanings[i].meaning;
    return counts_cycles(name) ? "the same work took more cycles" : NULL;
}

static struct growth growth_of(struct store *store, const struct judged_fragment *judged, size_t index)
{
    return *(const struct growth *)paged_get(&store->growths, judged->fragment.first_growth + index);
}

void diagnosis_start(struct diagnosis *diagnosis, struct store *store)
{
    *diagnosis = (struct diagnosis){.store = store};
    struct judged_fragment judged;
    for (uint64_t index = 0; store->growth_count && store_next(store, &index, &judged);) {
        for (size_t i = 0;
             judged.performance >= store->options->threshold && i < judged.fragment.growth_count; i++) {
            struct growth growth = growth_of(store, &judged, i);
            uint32_t number =
                map_number(&diagnosis->normal_numbers, map_pair(judged.cluster, growth.counter));
            struct normal_growth *normal = array_at(&diagnosis->normals, number);
            normal->count++;
            normal->sum += growth.grown;
            normal->squares += (int128)growth.grown * growth.grown;
        }
    }
}

static void add_evidence(struct evidence *evidence, const struct normal_growth *normal, int64_t grown,
                         const struct judged_fragment *judged)
{
    int128 usual = normal->sum * SCALE / normal->count;
    int128 x = (int128)grown * SCALE - usual;
    int64_t y = loss_of(judged->fragment.duration, judged->performance);
    evidence->count++;
    evidence->usual += usual;
    evidence->noise += normal->squares * SCALE * SCALE / normal->count - usual * usual;
    evidence->x += x;
    evidence->xx += x * x;
    evidence->xy += x * y;
    evidence->yy += (int128)y * y;
    evidence->time += judged->fragment.duration;
    evidence->lost += y;
}

void diagnosis_add(struct diagnosis *diagnosis, uint32_t finding, const struct judged_fragment *judged)
{
    for (size_t i = 0; i < judged->fragment.growth_count; i++) {
        struct growth growth = growth_of(diagnosis->store, judged, i);
        uint32_t normal = map_get(&diagnosis->normal_numbers, map_pair(judged->cluster, growth.counter));
        if (normal == MAP_ABSENT)
            continue;
        uint32_t number = map_number(&diagnosis->evidence_numbers, map_pair(finding, growth.counter));
        struct evidence *evidence = array_at(&diagnosis->evidence, number);
        evidence->finding = finding;
        evidence->counter = growth.counter;
        add_evidence(evidence, &diagnosis->normals.items[normal], growth.grown, judged);
    }
}

static void weigh(const struct evidence *evidence, const char *name, struct finding *finding)
{
    double usual = (double)evidence->usual;
    double excess = (double)evidence->x;
    finding->has_counters = true;
    if (counts_cycles(name) && usual > 0)
        finding->was_suspended |=
            excess / (usual + excess) < LEAST_EXPLAINED * (double)evidence->lost / (double)evidence->time;
    if (evidence->xy <= 0 || excess < LEAST_GROWTH * usual ||
        excess < LEAST_DEVIATIONS * sqrt(fabs((double)evidence->noise)))
        return;
    double explained = pow((double)evidence->xy, 2) / ((double)evidence->xx * (double)evidence->yy);
    if (explained > LEAST_EXPLAINED)
        *array_push(&finding->factors) = (struct factor){
            .counter = name,
            .meaning = meaning_of(name),
            .usual = usual / SCALE / (double)evidence->count,
            .seen = (usual + excess) / SCALE / (double)evidence->count,
            .explained = fmin(explained, 1),
        };
}

/* A growth in cycles explains the least, so any other factor comes first. */
static int best_first(const void *a, const void *b)
{
    const struct factor *x = a;
    const struct factor *y = b;
    if (counts_cycles(x->counter) != counts_cycles(y->counter))
        return counts_cycles(x->counter) ? 1 : -1;
    int order = COMPARE(y->explained, x->explained);
    return order ? order : strcmp(x->counter, y->counter);
}

void diagnosis_finish(struct diagnosis *diagnosis, struct finding *findings, size_t count)
{
    for (size_t i = 0; i < diagnosis->evidence.count; i++) {
        const struct evidence *evidence = &diagnosis->evidence.items[i];
        weigh(evidence, diagnosis->store->trace->counters.items[evidence->counter].name,
              &findings[evidence->finding]);
    }
    for (size_t i = 0; i < count; i++)
        array_sort(&findings[i].factors, best_first);
    map_free(&diagnosis->normal_numbers);
    map_free(&diagnosis->evidence_numbers);
    array_free(&diagnosis->normals);
    array_free(&diagnosis->evidence);
}
