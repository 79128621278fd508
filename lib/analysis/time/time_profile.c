/* Each bin of each place has a list, to which times are appended. Whenever it has grown enough, those of one
 * region are joined. That touches less memory at random than a lookup for each time would. */
#include "analysis/time/time_profile.h"

#include <math.h>

#include "base/order.h"
#include "engine/call_site.h"
#include "engine/open_calls.h"

/* Rows that are none of the trace's. */
#define OUTSIDE_ROW (EVT_NONE - 1)
#define IDLE_ROW EVT_NONE

struct realm_times {
    int64_t in[REALM_COUNT];
};

struct spent {
    uint32_t row;
    uint32_t realm; /* or, once a row's realms are joined, REALM_COUNT plus its index among the splits */
    int64_t time;
};

struct bin {
    ARRAY(struct spent) spent;
    size_t joined;     /* so many at the start differ in row or realm */
    int64_t computing; /* the time outside calls of the threads that call MPI */
    int64_t not_idle;  /* the time in calls and gaps of the other threads */
};

struct binned_place {
    struct place place;
    int64_t locations[REALM_COUNT]; /* those that made any call */
    int64_t threads_without_mpi;    /* among them */
    ARRAY(struct bin) bins;
};

struct filled_bin {
    size_t first_cell;
    uint32_t place, bin;
};

struct time_part {
    struct keyed_rows places; /* of struct binned_place */
    ARRAY(int64_t) ledger;    /* time in the current bin, by region plus 1; the first is outside any call */
    ARRAY(uint32_t) used;     /* the ledger's entries that have time */
    ARRAY(uint32_t) indices;  /* by row and realm: where the list that is being joined has it, if it does */
};

/* What a thread did in one bin. What it counts as is known only when the thread ends. */
struct stay {
    uint32_t bin;
    int64_t outside, not_idle;
};

struct timed_location {
    int64_t time; /* up to which its time has been spent */
    uint32_t bin;
    bool has_begun, has_worked, calls_mpi, is_paused;
    bool is_sampled; /* its time is told by samples, as it has made no call so far */
    ARRAY(struct stay) stays;
};

static void join_rows(struct time_part *part, const struct evt_trace *trace, struct bin *bin)
{
    uint32_t *indices = array_extend(&part->indices, trace->rows.count * REALM_COUNT);
    struct spent *spent = bin->spent.items;
    uint32_t joined = 0;
    for (size_t i = 0; i < bin->spent.count; i++) {
        uint32_t *index = &indices[(size_t)spent[i].row * REALM_COUNT + spent[i].realm];
        if (*index < joined && spent[*index].row == spent[i].row && spent[*index].realm == spent[i].realm) {
            spent[*index].time += spent[i].time;
        } else {
            *index = joined;
            spent[joined++] = spent[i];
        }
    }
    bin->spent.count = bin->joined = joined;
}

static struct binned_place *binned_place_of(struct keyed_rows *places, struct place place, uint32_t bins)
{
    struct binned_place *binned = keyed_row(places, (struct row_key){place.id}, sizeof *binned);
    binned->place = place;
    array_extend(&binned->bins, bins);
    return binned;
}

static struct binned_place *visited_place(const struct visit *visit)
{
    const struct time_profile *profile = visit->result;
    return binned_place_of(&((struct time_part *)visit->part)->places,
                           place_of(visit->trace, profile->by, visit->block->location), profile->bins.count);
}

/* Empties the ledger into the location's current bin. */
static void settle(const struct visit *visit, struct binned_place *place)
{
    struct time_part *part = visit->part;
    struct timed_location *location = visit->location;
    enum realm realm = realm_of(&visit->trace->locations.items[visit->block->location]);
    struct bin *bin = &place->bins.items[location->bin];
    if (bin->spent.count + part->used.count > bin->spent.capacity && bin->spent.count > bin->joined * 3 / 2)
        join_rows(part, visit->trace, bin);
    array_reserve(&bin->spent, bin->spent.count + part->used.count);
    if (!location->stays.count || location->stays.items[location->stays.count - 1].bin != location->bin)
        array_push(&location->stays)->bin = location->bin;
    struct stay *stay = &location->stays.items[location->stays.count - 1];
    for (; part->used.count; part->used.count--) {
        uint32_t entry = part->used.items[part->used.count - 1];
        int64_t time = part->ledger.items[entry];
        part->ledger.items[entry] = 0;
        if (!entry || location->is_paused) {
            *(location->is_paused ? &stay->not_idle : &stay->outside) += time;
            continue;
        }
        const struct evt_region *region = &visit->trace->regions.items[entry - 1];
        bool is_summary = region->category == EVT_CLASS_SUMMARY;
        bin->spent.items[bin->spent.count++] =
            (struct spent){region->row, is_summary ? REALM_ASIDE : realm, time};
        stay->not_idle += is_summary ? 0 : time;
        location->has_worked |= !is_summary;
    }
}

/* Gives the time up to each record to the call that is innermost until then. */
static void spend(struct time_part *part, struct call_cursor *cursor, const struct evt_record *records,
                  size_t count, int64_t *time)
{
    struct call_cursor here = *cursor;
    int64_t *ledger = part->ledger.items, now = *time;
    size_t used = part->used.count;
    for (const struct evt_record *record = records; record < records + count; record++) {
        uint32_t entry = here.calls[here.innermost].region + 1;
        part->used.items[used] = entry;
        used += (size_t)((ledger[entry] == 0) & (record->time != now));
        ledger[entry] += record->time - now;
        now = record->time;
        call_cursor_pass(&here, record);
    }
    part->used.count = used;
    *cursor = here;
    *time = now;
}

/* Spends the records from `next` up to `end`, bin after bin. */
static void spend_in_bins(const struct visit *visit, struct call_cursor *cursor, size_t next, size_t end)
{
    const struct bins *bins = &((const struct time_profile *)visit->result)->bins;
    struct timed_location *location = visit->location;
    struct binned_place *place = visited_place(visit);
    while (next < end) {
        struct evt_record edge = {.time = bins_edge(bins, location->bin + 1), .kind = EVT_SKIPPED};
        size_t bin_end = min_size(evt_first_after(visit->block, next, edge.time), end);
        spend(visit->part, cursor, visit->block->records.items + next, bin_end - next, &location->time);
        next = bin_end;
        spend(visit->part, cursor, &edge, next < end, &location->time);
        settle(visit, place);
        location->bin += next < end;
    }
}

/* Gives the time up to `end` to one entry of the ledger, bin after bin. */
static void spend_until(const struct visit *visit, struct binned_place *place, uint32_t entry, int64_t end)
{
    const struct bins *bins = &((const struct time_profile *)visit->result)->bins;
    struct time_part *part = visit->part;
    struct timed_location *location = visit->location;
    while (location->time < end) {
        int64_t stop = min_i64(end, bins_edge(bins, location->bin + 1));
        part->ledger.items[entry] = stop - location->time;
        part->used.items[0] = entry;
        part->used.count = stop > location->time;
        settle(visit, place);
        location->time = stop;
        location->bin += stop < end;
    }
}

/* A sample stands for the period that it ends, but for no time before the thread's previous sample. */
static void spend_samples(const struct visit *visit)
{
    struct binned_place *place = visited_place(visit);
    for (size_t i = 0; i < visit->block->details.count; i++) {
        const struct evt_record *record = evt_owner(visit->block, i);
        if (record->kind != EVT_SAMPLE)
            continue;
        int64_t unspent = record->time - ((struct timed_location *)visit->location)->time;
        int64_t period = max_i64(0, min_i64(visit->block->details.items[i].sample.period, unspent));
        spend_until(visit, place, 0, record->time - period);
        spend_until(visit, place, visit->trace->paths.items[record->subject].region + 1, record->time);
    }
}

static bool has_calls(const struct block_calls *calls)
{
    return calls->count > 1 || calls->base_depth > 0;
}

/* Where MPI is used, a thread without a call may only be between two, and its time is known exactly. */
static void begin_location(const struct visit *visit, const struct bins *bins)
{
    struct timed_location *location = visit->location;
    location->has_begun = true;
    location->is_sampled =
        visit->trace->paths.count && !has_calls(visit->calls) && !trace_uses_mpi(visit->trace);
    location->time = location->is_sampled ? bins->span.start : visit->block->records.items[0].time;
    location->bin = bins_find(bins, location->time);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    const struct bins *bins = &((const struct time_profile *)visit->result)->bins;
    const struct evt_block *block = visit->block;
    struct time_part *part = visit->part;
    struct timed_location *location = visit->location;
    if (!block->records.count)
        return true;
    int64_t start = block->records.items[0].time;
    if (!bins_cover(bins, start, block->records.items[block->records.count - 1].time))
        return failf(fault, "the stream has records outside the time span that its end mark gives");
    if (!location->has_begun)
        begin_location(visit, bins);
    array_extend(&part->ledger, visit->trace->regions.count + 1);
    array_reserve(&part->used, visit->trace->regions.count + 2);
    location->is_sampled &= !has_calls(visit->calls);
    if (location->is_sampled) {
        spend_samples(visit);
        return true;
    }

    for (uint32_t i = visit->calls->first_new; i < visit->calls->count && !location->calls_mpi; i++)
        location->calls_mpi =
            visit->trace->regions.items[visit->calls->calls[i].region].category == EVT_CLASS_MPI;

    struct call_cursor cursor = call_cursor_start(visit->calls);
    size_t next = 0;
    for (size_t i = 0; i < block->details.count; i++) {
        if (evt_owner(block, i)->kind != EVT_GAP)
            continue;
        spend_in_bins(visit, &cursor, next, (size_t)block->owners.items[i] + 1);
        next = (size_t)block->owners.items[i] + 1;
        location->is_paused = !block->details.items[i].gap.ends;
    }
    spend_in_bins(visit, &cursor, next, block->records.count);
    return true;
}

static bool end_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct timed_location *location = visit->location;
    const struct evt_location *defined = &visit->trace->locations.items[visit->block->location];
    /* A short time window may have caught a rank's main thread between two calls. */
    if (!location->has_worked && realm_of(defined) == REALM_CPU && defined->thread == 0)
        location->calls_mpi = trace_uses_mpi(visit->trace);
    if (!location->has_worked && !location->calls_mpi)
        return true;
    enum realm realm = realm_of(&visit->trace->locations.items[visit->block->location]);
    struct binned_place *place = visited_place(visit);
    place->locations[realm] += !visit->trace->locations.items[visit->block->location].lane;
    place->threads_without_mpi += realm == REALM_CPU && !location->calls_mpi;
    for (size_t i = 0; realm == REALM_CPU && i < location->stays.count; i++) {
        const struct stay *stay = &location->stays.items[i];
        if (location->calls_mpi)
            place->bins.items[stay->bin].computing += stay->outside;
        else
            place->bins.items[stay->bin].not_idle += stay->not_idle;
    }
    return true;
}

/* Takes the other bin's list. */
static void add_bin(struct bin *bin, struct bin *other)
{
    bin->computing += other->computing;
    bin->not_idle += other->not_idle;
    for (size_t i = 0; i < other->spent.count; i++)
        *array_push(&bin->spent) = other->spent.items[i];
    array_free(&other->spent);
}

static bool add_part(void *result, void *state, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct time_profile *profile = result;
    struct time_part *part = state;
    for (size_t i = 0; i < part->places.count; i++) {
        const struct binned_place *other = (const struct binned_place *)part->places.items + i;
        struct binned_place *place = binned_place_of(&profile->places, other->place, profile->bins.count);
        for (size_t realm = 0; realm < REALM_COUNT; realm++)
            place->locations[realm] += other->locations[realm];
        place->threads_without_mpi += other->threads_without_mpi;
        for (size_t bin = 0; bin < place->bins.count; bin++) {
            add_bin(&place->bins.items[bin], &other->bins.items[bin]);
            join_rows(part, trace, &place->bins.items[bin]);
        }
    }
    return true;
}

static struct realm_times times_of(const struct time_profile *profile, const struct spent *spent)
{
    if (spent->realm >= REALM_COUNT)
        return profile->splits.items[spent->realm - REALM_COUNT];
    struct realm_times times = {0};
    times.in[spent->realm] = spent->time;
    return times;
}

/* Leaves one entry for each row, where those of one row are neighbours. */
static void join_realms(struct time_profile *profile, struct bin *bin)
{
    size_t count = 0;
    for (size_t i = 0; i < bin->spent.count; i++) {
        struct spent part = bin->spent.items[i];
        if (!count || bin->spent.items[count - 1].row != part.row) {
            bin->spent.items[count++] = part;
            continue;
        }
        struct spent *sum = &bin->spent.items[count - 1];
        struct realm_times times = times_of(profile, sum);
        times.in[part.realm] += part.time;
        *sum = (struct spent){part.row, REALM_COUNT + (uint32_t)profile->splits.count, sum->time + part.time};
        *array_push(&profile->splits) = times;
    }
    bin->spent.count = count;
}

static void sort_bin(struct time_profile *profile, struct bin *bin, const uint32_t *name_positions,
                     struct order *order)
{
    for (uint32_t i = 0; i < bin->spent.count; i++)
        order_add(order, name_positions[bin->spent.items[i].row], i);
    order_sort(order);
    order_apply(order, bin->spent.items, sizeof *bin->spent.items);
    join_realms(profile, bin);
    if (bin->computing)
        *array_push(&bin->spent) = (struct spent){OUTSIDE_ROW, REALM_CPU, bin->computing};
    for (uint32_t i = 0; i < bin->spent.count; i++)
        order_add(order, order_falling(bin->spent.items[i].time), i);
    order_sort(order);
    order_apply(order, bin->spent.items, sizeof *bin->spent.items);
}

static int compare_binned_places(const void *a, const void *b)
{
    return compare_places(&((const struct binned_place *)a)->place, &((const struct binned_place *)b)->place);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct time_profile *profile = result;
    uint32_t *name_positions = evt_row_positions(trace);
    struct order order = {0};
    bool has_all_calls = !evt_find_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS);
    profile->trace = trace;
    keyed_rows_sort(&profile->places, compare_binned_places);
    for (uint32_t number = 0; number < profile->places.count; number++) {
        const struct binned_place *place = (const struct binned_place *)profile->places.items + number;
        for (uint32_t i = 0; i < place->bins.count; i++) {
            struct bin *bin = &place->bins.items[i];
            bin->computing = has_all_calls ? bin->computing : 0;
            sort_bin(profile, bin, name_positions, &order);
            int64_t idle = place->threads_without_mpi * bins_width(&profile->bins, i) - bin->not_idle;
            if (idle)
                *array_push(&bin->spent) = (struct spent){IDLE_ROW, REALM_CPU, idle};
            if (bin->spent.count)
                *array_push(&profile->filled) = (struct filled_bin){profile->cell_count, number, i};
            profile->cell_count += bin->spent.count;
        }
    }
    free(name_positions);
    array_free(&order);
    return true;
}

static void free_places(struct keyed_rows *places)
{
    for (size_t i = 0; i < places->count; i++) {
        struct binned_place *place = (struct binned_place *)places->items + i;
        for (size_t bin = 0; bin < place->bins.count; bin++)
            array_free(&place->bins.items[bin].spent);
        array_free(&place->bins);
    }
    keyed_rows_free(places);
}

static void free_part(void *state)
{
    struct time_part *part = state;
    free_places(&part->places);
    array_free(&part->ledger);
    array_free(&part->used);
    array_free(&part->indices);
}

static void free_location(void *location)
{
    array_free(&((struct timed_location *)location)->stays);
}

struct pass time_profile_pass(struct time_profile *profile)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = profile,
                         .part_size = sizeof(struct time_part),
                         .location_size = sizeof(struct timed_location),
                         .take_block = take_block,
                         .end_location = end_location,
                         .combine = add_part,
                         .finish = finish,
                         .free_location = free_location,
                         .free_part = free_part};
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
    const struct binned_place *place = (const struct binned_place *)profile->places.items + filled->place;
    const struct bin *bin = &place->bins.items[filled->bin];
    const struct spent *spent = &bin->spent.items[index - filled->first_cell];
    struct realm_times times = times_of(profile, spent);
    struct evt_span span = {bins_edge(&profile->bins, filled->bin),
                            bins_edge(&profile->bins, filled->bin + 1)};
    return (struct time_cell){
        .place = place->place,
        .bin = filled->bin,
        .span = span,
        .name = spent->row == IDLE_ROW      ? IDLE_TIME
                : spent->row == OUTSIDE_ROW ? OUTSIDE_CALLS
                                            : profile->trace->rows.items[spent->row].name,
        .exclusive = spent->time,
        .cpu_share = share_of(times.in[REALM_CPU], place->locations[REALM_CPU], span),
        .gpu_share = share_of(times.in[REALM_GPU], place->locations[REALM_GPU], span),
    };
}

void time_profile_free(void *result)
{
    struct time_profile *profile = result;
    free_places(&profile->places);
    array_free(&profile->splits);
    array_free(&profile->filled);
}
