#include "analysis/time/overview.h"

#include <math.h>

#include "analysis/time/bin_walk.h"

/* Few bands get finer bins. The work grows with locations times bins, so very many get coarser ones. */
enum {
    BANDS_PER_REALM = 64,
    MOST_CELLS = 1 << 17,
    MOST_BINS = 1 << 14,
    LEAST_BINS = 128,
    MOST_STEPS = 1 << 22
};

struct member {
    uint32_t group; /* EVT_NONE for a location that is left out */
    bool has_worked;
};

struct cell_times {
    int64_t of[SHADE_OUTSIDE];
};

struct sketch {
    const struct evt_trace *trace;
    struct overview *overview;
    uint32_t *order;        /* the locations, sorted */
    struct member *members; /* by location */
    uint32_t group_count;
    uint8_t *shades;          /* by row of names */
    struct cell_times *cells; /* by group and bin */
};

static double share_of(const struct flat_row *row)
{
    return fmax(0, fmax(row->cpu_share, row->gpu_share));
}

static int largest_share_first(const void *left, const void *right)
{
    const struct flat_row *a = *(const struct flat_row *const *)left,
                          *b = *(const struct flat_row *const *)right;
    return share_of(a) != share_of(b) ? COMPARE(share_of(b), share_of(a)) : strcmp(a->name, b->name);
}

static void choose_shades(struct sketch *sketch, const struct flat_profile *flat)
{
    const struct evt_trace *trace = sketch->trace;
    sketch->shades = memory_zeroed(trace->rows.count, sizeof *sketch->shades);
    for (size_t row = 0; row < trace->rows.count; row++) {
        enum evt_class category = trace->rows.items[row].category;
        sketch->shades[row] = category == EVT_CLASS_SUMMARY ? SHADE_OUTSIDE
                              : category == EVT_CLASS_MPI   ? SHADE_OTHER_MPI
                                                            : SHADE_OTHER;
    }
    ARRAY(const struct flat_row *) rows = {0};
    for (size_t i = 0; i < flat->rows.count; i++)
        if (share_of(&flat->rows.items[i]) > 0 && evt_find_row(trace, flat->rows.items[i].name) != EVT_NONE)
            *array_push(&rows) = &flat->rows.items[i];
    array_sort(&rows, largest_share_first);
    for (size_t shade = 0; shade < min_size(rows.count, OVERVIEW_NAMES); shade++) {
        uint32_t row = evt_find_row(trace, rows.items[shade]->name);
        sketch->shades[row] = (uint8_t)shade;
        *array_push(&sketch->overview->names) = trace->rows.items[row].name;
    }
    array_free(&rows);
}

static void group_realm(struct sketch *sketch, enum realm realm)
{
    const struct evt_trace *trace = sketch->trace;
    size_t count = 0, seen = 0;
    for (size_t i = 0; i < trace->locations.count; i++)
        count += realm_of(&trace->locations.items[i]) == realm;
    size_t size = max_size(1, (count + BANDS_PER_REALM - 1) / BANDS_PER_REALM);
    for (size_t i = 0; i < trace->locations.count; i++) {
        if (realm_of(&trace->locations.items[sketch->order[i]]) != realm)
            continue;
        sketch->group_count += seen++ % size == 0;
        sketch->members[sketch->order[i]].group = sketch->group_count - 1;
    }
}

static void group_locations(struct sketch *sketch)
{
    const struct evt_trace *trace = sketch->trace;
    sketch->order = evt_sorted_locations(trace);
    sketch->members = memory_zeroed(trace->locations.count, sizeof *sketch->members);
    for (size_t i = 0; i < trace->locations.count; i++)
        sketch->members[i].group = EVT_NONE;
    group_realm(sketch, REALM_CPU);
    group_realm(sketch, REALM_GPU);
}

/* No bin is shorter than a nanosecond, unless the whole run is. */
static struct bins choose_bins(const struct sketch *sketch)
{
    struct evt_span span = sketch->trace->span;
    size_t count = max_size(LEAST_BINS, MOST_STEPS / max_size(1, sketch->trace->locations.count));
    count = min_size(count, min_size(MOST_BINS, MOST_CELLS / max_size(1, sketch->group_count)));
    return (struct bins){span, (uint32_t)max_i64(1, min_i64((int64_t)count, span.end - span.start))};
}

static void charge(void *context, uint32_t location, uint32_t bin, const struct ledger *ledger)
{
    struct sketch *sketch = context;
    struct member *member = &sketch->members[location];
    if (member->group == EVT_NONE)
        return;
    struct cell_times *cell = &sketch->cells[(size_t)member->group * sketch->overview->bins.count + bin];
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t slot = ledger->used.items[i];
        uint8_t shade = slot ? sketch->shades[sketch->trace->row_of.items[slot - 1]] : SHADE_OUTSIDE;
        if (shade == SHADE_OUTSIDE)
            continue;
        cell->of[shade] += ledger->time.items[slot];
        member->has_worked = true;
    }
}

/* Deals out one cell's slices among the shades that occur in it. What rounding owes a shade stays in `credit`
 * for the band's next cell, so that shares are right over any stretch of bins. */
static void slice_cell(const struct cell_times *cell, double capacity, double credit[SHADE_COUNT],
                       uint8_t *slices)
{
    uint8_t present[SHADE_COUNT], counts[SHADE_COUNT] = {0};
    size_t count = 0;
    double outside = capacity;
    for (uint8_t shade = 0; shade < (uint8_t)SHADE_COUNT; shade++) {
        double time = shade == SHADE_OUTSIDE ? outside : (double)cell->of[shade];
        outside -= time;
        if (time > 0) {
            credit[shade] += OVERVIEW_SLICES * time / capacity;
            present[count++] = shade;
        }
    }
    for (size_t slice = 0; slice < OVERVIEW_SLICES; slice++) {
        uint8_t owed = count ? present[0] : SHADE_OUTSIDE;
        for (size_t i = 1; i < count; i++)
            owed = credit[present[i]] > credit[owed] ? present[i] : owed;
        credit[owed]--;
        counts[owed]++;
    }
    for (uint8_t shade = 0; shade < (uint8_t)SHADE_COUNT; shade++)
        for (; counts[shade]; counts[shade]--)
            *slices++ = shade;
}

static void add_band(struct sketch *sketch, uint32_t group, struct overview_band band)
{
    struct overview *overview = sketch->overview;
    const struct bins *bins = &overview->bins;
    size_t start = overview->slices.count;
    *array_push(&overview->bands) = band;
    array_extend(&overview->slices, start + (size_t)bins->count * OVERVIEW_SLICES);
    double credit[SHADE_COUNT] = {0};
    for (uint32_t bin = 0; bin < bins->count; bin++)
        slice_cell(&sketch->cells[(size_t)group * bins->count + bin],
                   band.size * (double)bins_width(bins, bin), credit,
                   &overview->slices.items[start + (size_t)bin * OVERVIEW_SLICES]);
}

static void add_bands(struct sketch *sketch)
{
    struct overview_band *bands = memory_zeroed(sketch->group_count, sizeof *bands);
    for (size_t i = 0; i < sketch->trace->locations.count; i++) {
        uint32_t location = sketch->order[i];
        if (!sketch->members[location].has_worked)
            continue;
        struct overview_band *band = &bands[sketch->members[location].group];
        *band = (struct overview_band){band->size ? band->first : location, location, band->size + 1};
    }
    for (uint32_t group = 0; group < sketch->group_count; group++)
        if (bands[group].size)
            add_band(sketch, group, bands[group]);
    free(bands);
}

bool overview_of(struct feed *feed, const struct flat_profile *flat, struct overview *overview,
                 struct fault *fault)
{
    struct sketch sketch = {feed_trace(feed), overview};
    choose_shades(&sketch, flat);
    group_locations(&sketch);
    overview->bins = choose_bins(&sketch);
    sketch.cells = memory_zeroed((size_t)sketch.group_count * overview->bins.count, sizeof *sketch.cells);
    bool done = bin_walk(feed, &overview->bins, charge, &sketch, fault);
    if (done)
        add_bands(&sketch);
    free(sketch.order);
    free(sketch.members);
    free(sketch.shades);
    free(sketch.cells);
    return done;
}

void overview_free(struct overview *overview)
{
    array_free(&overview->names);
    array_free(&overview->bands);
    array_free(&overview->slices);
}
