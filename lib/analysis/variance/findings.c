/* A rank's slow cells are joined into a stretch, whose ends are then moved to its first and last slow
 * fragment. Stretches of different ranks that mostly coincide in time form one finding, whether or not the
 * ranks are neighbours.
 *
 * A rank that is slow nearly every time more likely has more work to do. Those fragments do not count towards
 * a slow period. Each rank has one extra stretch for them, which is reported as imbalance. */
#include "analysis/variance/findings.h"

#include "analysis/variance/diagnosis.h"

/* By default a rank must lose as much time as it would in one second at the usual threshold. In a short run a
 * twentieth of the run is enough. */
enum { USUAL_LEAST_LOSS = 150000000, SHORT_RUN_DIVISOR = 20 };

struct stretch {
    enum fragment_kind kind;
    bool is_imbalance;
    uint32_t rank, finding; /* the finding is EVT_NONE if too little time was lost */
    struct evt_span cells, slow;
    int64_t lost;
};

struct search {
    struct store *store;
    const struct map *rows;
    struct variance_result *result;
    ARRAY(struct stretch) stretches; /* sorted by kind, rank and time, and followed by those of imbalance */
    ARRAY(size_t) row_starts;        /* one for each kind and row, and one for the end */
};

static int64_t least_loss(const struct search *search)
{
    struct evt_span period = search->result->period;
    int64_t chosen = search->store->options->least_loss;
    return chosen ? chosen : min_i64(USUAL_LEAST_LOSS, (period.end - period.start) / SHORT_RUN_DIVISOR);
}

static void keep_stretch(struct search *search, struct stretch *stretch)
{
    if (stretch->lost > 0 && stretch->lost >= least_loss(search))
        *array_push(&search->stretches) = *stretch;
    stretch->lost = 0;
}

/* A stretch goes on across cells without data, and across one normal cell. */
static void search_row(struct search *search, enum fragment_kind kind, size_t row)
{
    const struct heat_map *map = &search->result->kinds[kind].map;
    struct stretch stretch = {
        .kind = kind, .rank = search->result->ranks.items[row], .slow = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT}};
    int normal_cells = 0;
    for (size_t bin = 0; bin < map->bins; bin++) {
        const struct heat_cell *cell = heat_cell(map, row, bin);
        if (performance_of(cell->covered, cell->lost) < search->store->options->threshold) {
            if (!stretch.lost)
                stretch.cells.start = heat_bin(map, bin).start;
            stretch.cells.end = heat_bin(map, bin).end;
            stretch.lost += cell->lost;
            normal_cells = 0;
        } else if (cell->covered && ++normal_cells > 1) {
            keep_stretch(search, &stretch);
        }
    }
    keep_stretch(search, &stretch);
}

/* Returns the first stretch whose cells the fragment touches, or NULL. */
static struct stretch *touched_stretch(const struct search *search, const struct judged_fragment *judged)
{
    size_t row = judged->kind * search->result->ranks.count + map_get(search->rows, judged->fragment.rank);
    size_t low = search->row_starts.items[row];
    size_t end = search->row_starts.items[row + 1];
    for (size_t high = end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (search->stretches.items[middle].cells.end <= judged->span.start)
            low = middle + 1;
        else
            high = middle;
    }
    struct stretch *stretch = &search->stretches.items[low];
    return low < end && overlap_of(stretch->cells, judged->span) > 0 ? stretch : NULL;
}

static struct stretch *stretch_of(const struct search *search, const struct judged_fragment *judged)
{
    size_t first_of_imbalance = search->stretches.count - search->result->ranks.count;
    return store_is_imbalance(search->store, judged)
               ? &search->stretches.items[first_of_imbalance + map_get(search->rows, judged->fragment.rank)]
               : touched_stretch(search, judged);
}

/* The time that a fragment lost to imbalance is taken away from the stretches that it made look slow. */
static void move_loss(struct search *search, const struct judged_fragment *judged, struct stretch *imbalance)
{
    imbalance->lost += loss_of(overlap_of(judged->span, search->result->period), judged->performance);
    for (struct stretch *other = touched_stretch(search, judged);
         other && !other->is_imbalance && other->kind == judged->kind && other->rank == imbalance->rank &&
         overlap_of(other->cells, judged->span) > 0;
         other++)
        other->lost -= loss_of(overlap_of(other->cells, judged->span), judged->performance);
}

static void sharpen_stretches(struct search *search)
{
    struct evt_span period = search->result->period;
    struct judged_fragment judged;
    for (uint64_t index = 0; store_next(search->store, &index, &judged);) {
        struct stretch *stretch =
            judged.performance < search->store->options->threshold ? stretch_of(search, &judged) : NULL;
        if (!stretch || overlap_of(judged.span, period) <= 0)
            continue;
        stretch->slow.start = min_i64(stretch->slow.start, max_i64(judged.span.start, period.start));
        stretch->slow.end = max_i64(stretch->slow.end, min_i64(judged.span.end, period.end));
        if (stretch->is_imbalance)
            move_loss(search, &judged, stretch);
    }
    for (size_t i = 0; i < search->stretches.count; i++) {
        struct stretch *stretch = &search->stretches.items[i];
        bool counts = stretch->slow.start <= stretch->slow.end && stretch->lost >= least_loss(search);
        stretch->finding = counts ? 0 : EVT_NONE;
        stretch->lost = 0;
    }
}

/* Two stretches can belong to one finding only if this value is equal for both. */
static unsigned sort_of(const struct stretch *stretch)
{
    return stretch->is_imbalance ? FRAGMENT_KIND_COUNT : stretch->kind;
}

static int by_start(const void *a, const void *b)
{
    const struct stretch *x = *(const struct stretch *const *)a;
    const struct stretch *y = *(const struct stretch *const *)b;
    if (sort_of(x) != sort_of(y))
        return COMPARE(sort_of(x), sort_of(y));
    return x->slow.start != y->slow.start ? COMPARE(x->slow.start, y->slow.start) : COMPARE(x->rank, y->rank);
}

static bool coincide(struct evt_span a, struct evt_span b)
{
    return overlap_of(a, b) > (max_i64(a.end, b.end) - min_i64(a.start, b.start)) / 2;
}

/* Without a common clock, the times of different ranks cannot be compared. */
static void merge_stretches(struct search *search)
{
    ARRAY(struct stretch *) order = {0};
    ARRAY(const struct stretch *) seeds = {0}; /* the first stretch of each finding */
    for (size_t i = 0; i < search->stretches.count; i++)
        if (search->stretches.items[i].finding != EVT_NONE)
            *array_push(&order) = &search->stretches.items[i];
    array_sort(&order, by_start);
    bool is_aligned = !(search->store->trace->flags & EVT_UNALIGNED);
    for (size_t i = 0, first_open = 0; i < order.count; i++) {
        struct stretch *stretch = order.items[i];
        while (first_open < seeds.count &&
               (!is_aligned || sort_of(seeds.items[first_open]) != sort_of(stretch) ||
                seeds.items[first_open]->slow.end <= stretch->slow.start))
            first_open++;
        size_t found = first_open;
        while (found < seeds.count && !coincide(seeds.items[found]->slow, stretch->slow))
            found++;
        if (found == seeds.count) {
            *array_push(&seeds) = stretch;
            *array_push(&search->result->findings) = (struct finding){
                .kind = stretch->kind, .is_imbalance = stretch->is_imbalance, .period = stretch->slow};
        }
        stretch->finding = (uint32_t)found;
    }
    array_free(&order);
    array_free(&seeds);
}

static void sum_fragments(struct search *search, struct diagnosis *diagnosis)
{
    struct map indices = {0}; /* maps a finding and an edge to the edge's index in that finding */
    struct judged_fragment judged;
    for (uint64_t index = 0; store_next(search->store, &index, &judged);) {
        struct stretch *stretch = stretch_of(search, &judged);
        int64_t overlap =
            stretch && stretch->finding != EVT_NONE ? overlap_of(stretch->slow, judged.span) : 0;
        if (overlap <= 0)
            continue;
        struct finding *finding = &search->result->findings.items[stretch->finding];
        uint64_t key = map_pair(stretch->finding, judged.group->edge);
        if (map_get(&indices, key) == MAP_ABSENT) {
            map_put(&indices, key, (uint32_t)finding->edges.count);
            array_push(&finding->edges)->edge = &search->result->edges.items[judged.group->edge];
        }
        int64_t lost = loss_of(overlap, judged.performance);
        finding->edges.items[map_get(&indices, key)].lost += lost;
        finding->covered += overlap;
        stretch->lost += lost;
        diagnosis_add(diagnosis, stretch->finding, &judged);
    }
    map_free(&indices);
}

static int by_edge_loss(const void *a, const void *b)
{
    const struct edge_loss *x = a;
    const struct edge_loss *y = b;
    return x->lost != y->lost ? COMPARE(y->lost, x->lost) : strcmp(x->edge->name, y->edge->name);
}

static int worst_first(const void *a, const void *b)
{
    const struct finding *x = a;
    const struct finding *y = b;
    if (x->lost != y->lost)
        return COMPARE(y->lost, x->lost);
    if (x->period.start != y->period.start)
        return COMPARE(x->period.start, y->period.start);
    return x->kind != y->kind ? COMPARE(x->kind, y->kind) : COMPARE(x->ranks.items[0], y->ranks.items[0]);
}

static void describe_findings(struct search *search)
{
    struct variance_result *result = search->result;
    struct diagnosis diagnosis;
    diagnosis_start(&diagnosis, search->store);
    sum_fragments(search, &diagnosis);
    diagnosis_finish(&diagnosis, result->findings.items, result->findings.count);
    for (size_t i = 0; i < search->stretches.count; i++) {
        const struct stretch *stretch = &search->stretches.items[i];
        if (stretch->finding == EVT_NONE)
            continue;
        struct finding *finding = &result->findings.items[stretch->finding];
        if (!finding->ranks.count || finding->ranks.items[finding->ranks.count - 1] != stretch->rank)
            *array_push(&finding->ranks) = stretch->rank;
        finding->period.end = max_i64(finding->period.end, stretch->slow.end);
        finding->lost += stretch->lost;
        finding->most_lost = max_i64(finding->most_lost, stretch->lost);
    }
    for (size_t i = 0; i < result->findings.count; i++)
        array_sort(&result->findings.items[i].edges, by_edge_loss);
    array_sort(&result->findings, worst_first);
}

void findings_search(struct store *store, const struct map *rows, struct variance_result *result)
{
    struct search search = {.store = store, .rows = rows, .result = result};
    for (enum fragment_kind kind = 0; kind < FRAGMENT_KIND_COUNT; kind++) {
        for (size_t row = 0; row < result->ranks.count; row++) {
            *array_push(&search.row_starts) = search.stretches.count;
            search_row(&search, kind, row);
        }
    }
    *array_push(&search.row_starts) = search.stretches.count;
    for (size_t row = 0; row < result->ranks.count; row++)
        *array_push(&search.stretches) = (struct stretch){.is_imbalance = true,
                                                          .rank = result->ranks.items[row],
                                                          .slow = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT}};
    sharpen_stretches(&search);
    merge_stretches(&search);
    if (result->findings.count)
        describe_findings(&search);
    array_free(&search.stretches);
    array_free(&search.row_starts);
}
