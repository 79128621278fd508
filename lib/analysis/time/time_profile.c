#include "analysis/time/time_profile.h"

#include <math.h>

#include "analysis/time/bin_walk.h"

struct spent {
    uint32_t place_bin, row;
    int64_t in[REALM_COUNT];
};

/* One bin of one place. */
struct place_bin {
    uint32_t place, bin;
    int64_t busy; /* on threads */
};

struct capacity {
    struct place place;
    int64_t locations[REALM_COUNT]; /* those that made any call */
};

struct binning {
    const struct evt_trace *trace;
    struct bins bins;
    enum view_by by;
    ARRAY(bool) has_worked; /* by location */

    ARRAY(struct spent) spent;
    ARRAY(struct place_bin) place_bins;
    ARRAY(struct capacity) capacities;
    struct map spent_numbers, place_bin_numbers, place_numbers;
};

static uint32_t place_number(struct binning *binning, uint32_t location)
{
    struct place place = place_of(binning->trace, binning->by, location);
    uint32_t number = map_number(&binning->place_numbers, place.id);
    array_at(&binning->capacities, number)->place = place;
    return number;
}

static uint32_t place_bin_number(struct binning *binning, uint32_t place, uint32_t bin)
{
    uint32_t number = map_number(&binning->place_bin_numbers, map_pair(place, bin));
    if (number == binning->place_bins.count)
        *array_push(&binning->place_bins) = (struct place_bin){place, bin, 0};
    return number;
}

static void charge(struct binning *binning, uint32_t place_bin, uint32_t row, enum realm realm, int64_t time)
{
    uint32_t number = map_number(&binning->spent_numbers, map_pair(place_bin, row));
    if (number == binning->spent.count)
        *array_push(&binning->spent) = (struct spent){place_bin, row};
    binning->spent.items[number].in[realm] += time;
    binning->place_bins.items[place_bin].busy += realm == REALM_CPU ? time : 0;
}

static void settle(void *context, uint32_t location, uint32_t bin, const struct ledger *ledger)
{
    struct binning *binning = context;
    const struct evt_trace *trace = binning->trace;
    enum realm realm = realm_of(&trace->locations.items[location]);
    uint32_t place = place_number(binning, location), place_bin = place_bin_number(binning, place, bin);
    bool *has_worked = array_at(&binning->has_worked, location), had_worked = *has_worked;
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t slot = ledger->used.items[i];
        if (!slot)
            continue;
        const struct evt_region *region = &trace->regions.items[slot - 1];
        bool is_summary = region->category == EVT_CLASS_SUMMARY;
        charge(binning, place_bin, region->row, is_summary ? REALM_ASIDE : realm, ledger->time.items[slot]);
        *has_worked |= !is_summary;
    }
    binning->capacities.items[place].locations[realm] += *has_worked && !had_worked;
}

static double share_of(const struct binning *binning, const struct place_bin *where, enum realm realm,
                       int64_t time)
{
    double locations = (double)binning->capacities.items[where->place].locations[realm];
    return time ? (double)time / (locations * (double)bins_width(&binning->bins, where->bin)) : NAN;
}

static void add_cell(const struct binning *binning, const struct place_bin *where, const char *name,
                     const int64_t in[REALM_COUNT], struct time_profile *profile)
{
    *array_push(&profile->cells) = (struct time_cell){
        .place = binning->capacities.items[where->place].place,
        .bin = where->bin,
        .name = name,
        .exclusive = in[REALM_CPU] + in[REALM_GPU] + in[REALM_ASIDE],
        .cpu_share = share_of(binning, where, REALM_CPU, in[REALM_CPU]),
        .gpu_share = share_of(binning, where, REALM_GPU, in[REALM_GPU]),
    };
}

static void add_idle_cells(struct binning *binning, uint32_t place, struct time_profile *profile)
{
    int64_t threads = binning->capacities.items[place].locations[REALM_CPU];
    for (uint32_t bin = 0; threads && bin < binning->bins.count; bin++) {
        uint32_t number = place_bin_number(binning, place, bin);
        const struct place_bin *where = &binning->place_bins.items[number];
        int64_t idle[REALM_COUNT] = {[REALM_CPU] = threads * bins_width(&binning->bins, bin) - where->busy};
        if (idle[REALM_CPU])
            add_cell(binning, where, NULL, idle, profile);
    }
}

static int compare_cells(const void *left, const void *right)
{
    const struct time_cell *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (order || a->bin != b->bin)
        return order ? order : COMPARE(a->bin, b->bin);
    if (!a->name || !b->name)
        return COMPARE(!a->name, !b->name);
    return a->exclusive != b->exclusive ? COMPARE(b->exclusive, a->exclusive) : strcmp(a->name, b->name);
}

static void collect(struct binning *binning, struct time_profile *profile)
{
    for (size_t i = 0; i < binning->spent.count; i++) {
        const struct spent *spent = &binning->spent.items[i];
        add_cell(binning, &binning->place_bins.items[spent->place_bin],
                 binning->trace->rows.items[spent->row].name, spent->in, profile);
    }
    for (uint32_t place = 0; place < binning->capacities.count; place++)
        add_idle_cells(binning, place, profile);
    array_sort(&profile->cells, compare_cells);
}

static void free_binning(struct binning *binning)
{
    array_free(&binning->has_worked);
    array_free(&binning->spent);
    array_free(&binning->place_bins);
    array_free(&binning->capacities);
    map_free(&binning->spent_numbers);
    map_free(&binning->place_bin_numbers);
    map_free(&binning->place_numbers);
}

bool time_profile_of(struct feed *feed, uint32_t bins, enum view_by by, struct time_profile *profile,
                     struct fault *fault)
{
    struct binning binning = {.trace = feed_trace(feed), .bins = {feed_trace(feed)->span, bins}, .by = by};
    bool done = bin_walk(feed, &binning.bins, settle, &binning, fault);
    if (done)
        collect(&binning, profile);
    free_binning(&binning);
    return done;
}
