/* Each bin of each place has a list, to which times are appended. Whenever it has grown enough, those of one
 * region are joined. That touches less memory at random than a lookup for each time would. */
#include "analysis/time/time_profile.h"

#include <math.h>

#include "analysis/time/bin_walk.h"
#include "base/order.h"

enum { CELLS_AHEAD = 16 };

struct realm_times {
    int64_t in[REALM_COUNT];
};

struct spent {
    uint32_t row;   /* EVT_NONE outside any call */
    uint32_t realm; /* or, for time in several, REALM_COUNT plus its index among the splits */
    int64_t time;
};

struct bin {
    ARRAY(struct spent) spent;
    size_t joined; /* so many at the start have different rows */
};

struct binned_place {
    struct place place;
    int64_t locations[REALM_COUNT]; /* those that made any call */
    ARRAY(struct bin) bins;
};

struct filled_bin {
    size_t first_cell;
    uint32_t place, bin;
};

struct binning {
    struct time_profile *profile;
    enum view_by by;
    struct map place_numbers;
    ARRAY(bool) has_worked;  /* by location */
    ARRAY(uint32_t) indices; /* by row: where the list that is being joined has it, if it does */
    uint32_t *name_positions;
    struct order order;
};

static struct realm_times times_of(const struct time_profile *profile, const struct spent *spent)
{
    if (spent->realm >= REALM_COUNT)
        return profile->splits.items[spent->realm - REALM_COUNT];
    struct realm_times times = {0};
    times.in[spent->realm] = spent->time;
    return times;
}

/* `part` is of one realm. */
static void add_spent(struct time_profile *profile, struct spent *sum, struct spent part)
{
    if (sum->realm != part.realm && sum->realm < REALM_COUNT) {
        array_push(&profile->splits)->in[sum->realm] = sum->time;
        sum->realm = REALM_COUNT + (uint32_t)profile->splits.count - 1;
    }
    if (sum->realm >= REALM_COUNT)
        profile->splits.items[sum->realm - REALM_COUNT].in[part.realm] += part.time;
    sum->time += part.time;
}

static void join_rows(struct binning *binning, struct bin *bin)
{
    uint32_t *indices = array_extend(&binning->indices, binning->profile->trace->rows.count);
    struct spent *spent = bin->spent.items;
    uint32_t joined = 0;
    for (; joined < bin->joined; joined++)
        indices[spent[joined].row] = joined;
    for (size_t i = joined; i < bin->spent.count; i++) {
        uint32_t *index = &indices[spent[i].row];
        if (*index < joined && spent[*index].row == spent[i].row) {
            add_spent(binning->profile, &spent[*index], spent[i]);
        } else {
            *index = joined;
            spent[joined++] = spent[i];
        }
    }
    bin->spent.count = bin->joined = joined;
}

static struct binned_place *place_for(struct binning *binning, uint32_t location)
{
    struct time_profile *profile = binning->profile;
    struct place place = place_of(profile->trace, binning->by, location);
    uint32_t number = map_number(&binning->place_numbers, place.id);
    struct binned_place *binned = array_at(&profile->places, number);
    binned->place = place;
    array_extend(&binned->bins, profile->edges.count - 1);
    return binned;
}

static void settle(void *context, uint32_t location, uint32_t bin_number, const struct ledger *ledger)
{
    struct binning *binning = context;
    const struct evt_trace *trace = binning->profile->trace;
    enum realm realm = realm_of(&trace->locations.items[location]);
    struct binned_place *place = place_for(binning, location);
    struct bin *bin = &place->bins.items[bin_number];
    bool *has_worked = array_at(&binning->has_worked, location), had_worked = *has_worked;
    if (bin->spent.count + ledger->used.count > bin->spent.capacity && bin->spent.count > bin->joined * 3 / 2)
        join_rows(binning, bin);
    array_reserve(&bin->spent, bin->spent.count + ledger->used.count);
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t slot = ledger->used.items[i];
        if (!slot)
            continue;
        const struct evt_region *region = &trace->regions.items[slot - 1];
        bool is_summary = region->category == EVT_CLASS_SUMMARY;
        bin->spent.items[bin->spent.count++] =
            (struct spent){region->row, is_summary ? REALM_ASIDE : realm, ledger->time.items[slot]};
        *has_worked |= !is_summary;
    }
    place->locations[realm] += *has_worked && !had_worked;
}

static void sort_bin(struct binning *binning, struct bin *bin)
{
    struct order *order = &binning->order;
    for (uint32_t i = 0; i < bin->spent.count; i++)
        order_add(order, binning->name_positions[bin->spent.items[i].row], i);
    order_sort(order);
    for (size_t i = 0; i < order->count; i++)
        order->items[i].key = order_falling(bin->spent.items[order->items[i].index].time);
    order_sort(order);
    order_apply(order, bin->spent.items, sizeof *bin->spent.items);
}

static void add_idle_time(const struct time_profile *profile, struct bin *bin, int64_t available)
{
    int64_t idle = available;
    for (size_t i = 0; i < bin->spent.count; i++)
        idle -= times_of(profile, &bin->spent.items[i]).in[REALM_CPU];
    if (idle)
        *array_push(&bin->spent) = (struct spent){EVT_NONE, REALM_CPU, idle};
}

static void complete_place(struct binning *binning, uint32_t number)
{
    struct time_profile *profile = binning->profile;
    const struct binned_place *place = &profile->places.items[number];
    const int64_t *edges = profile->edges.items;
    for (uint32_t i = 0; i < place->bins.count; i++) {
        struct bin *bin = &place->bins.items[i];
        join_rows(binning, bin);
        sort_bin(binning, bin);
        add_idle_time(profile, bin, place->locations[REALM_CPU] * (edges[i + 1] - edges[i]));
        if (bin->spent.count)
            *array_push(&profile->filled) = (struct filled_bin){profile->cell_count, number, i};
        profile->cell_count += bin->spent.count;
    }
}

static int compare_binned_places(const void *a, const void *b)
{
    return compare_places(&((const struct binned_place *)a)->place, &((const struct binned_place *)b)->place);
}

bool time_profile_of(struct feed *feed, uint32_t bin_count, enum view_by by, struct time_profile *profile,
                     struct fault *fault)
{
    profile->trace = feed_trace(feed);
    struct bins bins = {profile->trace->span, bin_count};
    for (uint32_t edge = 0; edge <= bin_count; edge++)
        *array_push(&profile->edges) = bins_edge(&bins, edge);
    struct binning binning = {profile, by};
    bool done = bin_walk(feed, &bins, settle, &binning, fault);
    binning.name_positions = evt_row_positions(profile->trace);
    array_sort(&profile->places, compare_binned_places);
    for (uint32_t place = 0; done && place < profile->places.count; place++)
        complete_place(&binning, place);
    map_free(&binning.place_numbers);
    array_free(&binning.has_worked);
    array_free(&binning.indices);
    free(binning.name_positions);
    array_free(&binning.order);
    return done;
}

/* Cells are mostly asked for in order, so the search begins where the last one ended. */
static const struct filled_bin *find_bin(struct time_profile *profile, size_t cell)
{
    const struct filled_bin *filled = profile->filled.items;
    size_t low = profile->latest_filled, high = profile->filled.count;
    if (cell < filled[low].first_cell)
        low = 0;
    else if (low + 2 < high && cell < filled[low + 2].first_cell)
        high = low + 2;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(cell < filled[middle].first_cell ? &high : &low) = middle;
    }
    profile->latest_filled = low;
    return &filled[low];
}

static double share_of(int64_t time, int64_t locations, struct evt_span span)
{
    return time ? (double)time / ((double)locations * (double)(span.end - span.start)) : NAN;
}

struct time_cell time_profile_cell(struct time_profile *profile, size_t index)
{
    const struct filled_bin *filled = find_bin(profile, index);
    const struct binned_place *place = &profile->places.items[filled->place];
    const struct bin *bin = &place->bins.items[filled->bin];
    const struct evt_row_name *rows = profile->trace->rows.items;
    const struct spent *spent = &bin->spent.items[index - filled->first_cell];
    if (index - filled->first_cell + CELLS_AHEAD + 1 < bin->spent.count) {
        __builtin_prefetch(&rows[spent[CELLS_AHEAD].row]);
        __builtin_prefetch(rows[spent[CELLS_AHEAD / 2].row].name);
    }
    struct realm_times times = times_of(profile, spent);
    struct evt_span span = {profile->edges.items[filled->bin], profile->edges.items[filled->bin + 1]};
    return (struct time_cell){
        .place = place->place,
        .bin = filled->bin,
        .span = span,
        .name = spent->row == EVT_NONE ? NULL : rows[spent->row].name,
        .exclusive = spent->time,
        .cpu_share = share_of(times.in[REALM_CPU], place->locations[REALM_CPU], span),
        .gpu_share = share_of(times.in[REALM_GPU], place->locations[REALM_GPU], span),
    };
}

void time_profile_free(struct time_profile *profile)
{
    for (size_t i = 0; i < profile->places.count; i++) {
        struct binned_place *place = &profile->places.items[i];
        for (size_t bin = 0; bin < place->bins.count; bin++)
            array_free(&place->bins.items[bin].spent);
        array_free(&place->bins);
    }
    array_free(&profile->places);
    array_free(&profile->edges);
    array_free(&profile->splits);
    array_free(&profile->filled);
}
