#include "analysis/time_profile.h"

#include <math.h>

#include "analysis/bins.h"

/* Slot 0 is outside any call; region r has slot r + 1. */
enum { OUTSIDE = 0 };

struct walk {
    ARRAY(uint32_t) slots; /* of the open calls, from [1] */
    size_t depth;
    int64_t time;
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

    /* What one location has spent in one bin since the last flush. */
    ARRAY(int64_t) by_slot;
    ARRAY(uint32_t) touched;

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

static void charge(struct binning *binning, uint32_t location, uint32_t slot, int64_t time)
{
    if (slot == OUTSIDE || !time)
        return;
    const struct evt_trace *trace = binning->trace;
    struct walk *walk = &binning->walks.items[location];
    bool is_summary = trace->regions.items[slot - 1].category == EVT_CLASS_SUMMARY;
    enum realm realm = is_summary ? REALM_ASIDE : realm_of(&trace->locations.items[location]);
    uint32_t place = place_number(binning, location), row = trace->row_of.items[slot - 1];
    uint32_t place_bin = place_bin_number(binning, place, walk->bin);

    uint32_t number = map_number(&binning->spent_numbers, map_pair(place_bin, row));
    if (number == binning->spent.count)
        *array_push(&binning->spent) = (struct spent){place_bin, row};
    binning->spent.items[number].in[realm] += time;
    binning->place_bins.items[place_bin].busy += realm == REALM_CPU ? time : 0;
    binning->capacities.items[place].locations[realm] += !walk->has_worked && !is_summary;
    walk->has_worked |= !is_summary;
}

/* Applies records from `next` on while they lie in the walk's bin, and returns the first that does not.
 * Nothing here branches on a record's kind, which cannot be predicted. */
static size_t spend_bin(struct binning *binning, struct walk *walk, const struct evt_block *block,
                        size_t next)
{
    int64_t bin_end = bins_edge(&binning->bins, walk->bin + 1), time = walk->time;
    int64_t *by_slot = binning->by_slot.items;
    uint32_t *touched = binning->touched.items;
    size_t depth = walk->depth, touched_count = 0;
    for (; next < block->records.count && block->records.items[next].time <= bin_end; next++) {
        struct evt_record record = block->records.items[next];
        array_reserve(&walk->slots, depth + 2);
        uint32_t slot = walk->slots.items[depth];
        touched[touched_count] = slot;
        touched_count += by_slot[slot] == 0;
        by_slot[slot] += record.time - time;
        time = record.time;
        walk->slots.items[depth + 1] = record.subject + 1;
        depth = depth + evt_opens(record.kind) - evt_closes(record.kind);
    }
    walk->depth = depth;
    walk->time = time;
    for (size_t i = 0; i < touched_count; i++) {
        charge(binning, block->location, touched[i], by_slot[touched[i]]);
        by_slot[touched[i]] = 0;
    }
    return next;
}

/* Moves on from a bin in which the location has no more records, towards the one that holds `time`. */
static void leave_bin(struct binning *binning, struct walk *walk, uint32_t location, int64_t time)
{
    if (walk->depth == 0) {
        walk->bin = bins_find(&binning->bins, time);
        walk->time = time;
        return;
    }
    int64_t bin_end = bins_edge(&binning->bins, walk->bin + 1);
    charge(binning, location, walk->slots.items[walk->depth], bin_end - walk->time);
    walk->time = bin_end;
    walk->bin++;
}

static bool take_block(struct binning *binning, const struct evt_block *block, struct fault *fault)
{
    size_t count = block->records.count;
    if (count &&
        !bins_cover(&binning->bins, block->records.items[0].time, block->records.items[count - 1].time))
        return failf(fault, "the stream has records outside the time span that its end mark gives");
    struct walk *walk = array_at(&binning->walks, block->location);
    array_extend(&walk->slots, 1);
    array_extend(&binning->by_slot, binning->trace->regions.count + 1);
    array_reserve(&binning->touched, count + 1);
    for (size_t next = 0; next < count;) {
        next = spend_bin(binning, walk, block, next);
        if (next < count)
            leave_bin(binning, walk, block->location, block->records.items[next].time);
    }
    if (block->last)
        array_free(&walk->slots);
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
        array_free(&binning->walks.items[i].slots);
    array_free(&binning->walks);
    array_free(&binning->by_slot);
    array_free(&binning->touched);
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
