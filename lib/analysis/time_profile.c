#include "analysis/time_profile.h"

#include <math.h>

#include "analysis/bins.h"
#include "analysis/frames.h"

struct walk {
    struct frames frames;
    uint32_t bin;
    bool has_worked;
};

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
    ARRAY(struct walk) walks; /* by location */
    struct ledger ledger;     /* of one location in one bin */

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

/* Moves the ledger's times into the bin that the location is in. */
static void settle(struct binning *binning, struct walk *walk, uint32_t location)
{
    const struct evt_trace *trace = binning->trace;
    struct ledger *ledger = &binning->ledger;
    enum realm realm = realm_of(&trace->locations.items[location]);
    uint32_t place = place_number(binning, location), place_bin = place_bin_number(binning, place, walk->bin);
    bool had_worked = walk->has_worked;
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t slot = ledger->used.items[i];
        if (!slot)
            continue;
        const struct evt_region *region = &trace->regions.items[slot - 1];
        bool is_summary = region->category == EVT_CLASS_SUMMARY;
        charge(binning, place_bin, region->row, is_summary ? REALM_ASIDE : realm, ledger->time.items[slot]);
        walk->has_worked |= !is_summary;
    }
    binning->capacities.items[place].locations[realm] += walk->has_worked && !had_worked;
    ledger_clear(ledger);
}

/* The first record from `first` on that is later than `time`. */
static size_t first_after(const struct evt_block *block, size_t first, int64_t time)
{
    for (size_t end = block->records.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (block->records.items[middle].time <= time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Spends the block's time, bin after bin. Outside any call the bins without records are skipped. */
static void spend(struct binning *binning, struct walk *walk, const struct evt_block *block)
{
    for (size_t next = 0; next < block->records.count;) {
        int64_t bin_end = bins_edge(&binning->bins, walk->bin + 1);
        size_t end = first_after(block, next, bin_end);
        frames_pass(&walk->frames, block, next, end, &binning->ledger);
        next = end;
        bool leaves_bin = next < block->records.count;
        if (leaves_bin)
            frames_advance(&walk->frames, bin_end, &binning->ledger);
        settle(binning, walk, block->location);
        if (leaves_bin)
            walk->bin = walk->frames.depth ? walk->bin + 1
                                           : bins_find(&binning->bins, block->records.items[next].time);
    }
}

static bool take_block(struct binning *binning, const struct evt_block *block, struct fault *fault)
{
    size_t count = block->records.count;
    if (count &&
        !bins_cover(&binning->bins, block->records.items[0].time, block->records.items[count - 1].time))
        return failf(fault, "the stream has records outside the time span that its end mark gives");
    struct walk *walk = array_at(&binning->walks, block->location);
    if (walk->bin == 0 && !walk->frames.depth)
        walk->frames.time = binning->bins.span.start;
    ledger_prepare(&binning->ledger, binning->trace);
    spend(binning, walk, block);
    if (block->last)
        frames_free(&walk->frames);
    return true;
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
    for (size_t i = 0; i < binning->walks.count; i++)
        frames_free(&binning->walks.items[i].frames);
    array_free(&binning->walks);
    ledger_free(&binning->ledger);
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
    const struct evt_block *block;
    bool done = true;
    while (done && feed_next(feed, &block))
        done = take_block(&binning, block, fault);
    done = done && feed_ok(feed, fault);
    if (done)
        collect(&binning, profile);
    free_binning(&binning);
    return done;
}
