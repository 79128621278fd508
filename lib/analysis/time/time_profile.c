/* Gives the time of each location to its regions, bin by bin.
 *
 * On each thread, every bin of every place has a list to which times are appended. Whenever a list has grown
 * enough, the times of each region are joined. That touches less memory at random than a lookup for each time
 * would. A thread that holds too much hands its lists over to the sorter, and time_cells.c takes them from
 * there. */
#include "analysis/time/time_bins.h"
#include "engine/call_site.h"
#include "engine/open_calls.h"

enum { MOST_HELD = 3 << 20, WAITING_MEMORY = 8 << 20, KEY_WORDS = 2, MOST_IN_AN_ITEM = 4096 };

struct binned_place {
    struct timed_place counts;
    ARRAY(struct bin) bins;
};

/* One thread's part. */
struct time_part {
    struct keyed_rows places; /* of struct binned_place */
    size_t held;              /* the bytes that their bins and lists take */
    ARRAY(int64_t) ledger;    /* the time in the current bin, by region plus 1; entry 0 is outside any call */
    ARRAY(uint32_t) used;     /* the ledger's entries that have time */
    struct row_joiner joiner;
};

/* What a thread did in one bin. Whether its time outside calls is computation or idleness is known only when
 * the thread ends. */
struct stay {
    uint32_t bin;
    int64_t outside, not_idle;
};

struct timed_location {
    int64_t time; /* all time up to here has been given to some region */
    uint32_t bin;
    bool has_begun, has_worked, calls_mpi, is_paused;
    bool is_sampled; /* it has made no call so far, so its time is taken from samples */
    ARRAY(struct stay) stays;
};

static struct binned_place *visited_place(const struct visit *visit)
{
    const struct time_profile *profile = visit->result;
    struct time_part *part = visit->part;
    struct place place = place_of(visit->trace, profile->by, visit->block->location);
    struct binned_place *binned = keyed_row(&part->places, (struct row_key){place.id}, sizeof *binned);
    if (!binned->bins.count) {
        binned->counts.place = place;
        array_extend(&binned->bins, profile->bins.count);
        part->held += part->places.count > 1 ? profile->bins.count * sizeof(struct bin) : 0;
    }
    return binned;
}

static void free_places(struct time_part *part)
{
    for (size_t i = 0; i < part->places.count; i++) {
        struct binned_place *place = (struct binned_place *)part->places.items + i;
        for (size_t bin = 0; bin < place->bins.count; bin++)
            array_free(&place->bins.items[bin].spent);
        array_free(&place->bins);
    }
    keyed_rows_free(&part->places);
    part->held = 0;
}

static void hand_over_bin(struct sorter *waiting, uint32_t place, uint32_t number, const struct bin *bin)
{
    struct waiting_times head = {place, number, bin->computing, bin->not_idle};
    for (size_t first = 0; first < bin->spent.count || head.computing || head.not_idle;
         first += MOST_IN_AN_ITEM) {
        size_t size = min_size(bin->spent.count - first, MOST_IN_AN_ITEM) * sizeof(struct spent);
        struct waiting_times *item = sorter_add(waiting, sizeof *item + size);
        *item = head;
        if (size)
            memcpy(item->spent, bin->spent.items + first, size);
        head.computing = head.not_idle = 0;
    }
}

/* Moves all that a thread holds to the profile. */
static void hand_over(struct time_profile *profile, struct time_part *part)
{
    pthread_mutex_lock(&profile->lock);
    if (!profile->waiting)
        profile->waiting = sorter_new(KEY_WORDS, WAITING_MEMORY);
    for (size_t i = 0; i < part->places.count; i++) {
        const struct binned_place *place = (const struct binned_place *)part->places.items + i;
        struct timed_place *sum =
            keyed_row(&profile->places, (struct row_key){place->counts.place.id}, sizeof *sum);
        sum->place = place->counts.place;
        for (size_t realm = 0; realm < REALM_COUNT; realm++)
            sum->locations[realm] += place->counts.locations[realm];
        sum->threads_without_mpi += place->counts.threads_without_mpi;
        for (uint32_t bin = 0; bin < place->bins.count; bin++)
            hand_over_bin(profile->waiting, sum->place.id, bin, &place->bins.items[bin]);
    }
    pthread_mutex_unlock(&profile->lock);
    free_places(part);
}

static void make_room(struct time_part *part, const struct evt_trace *trace, struct bin *bin, size_t more)
{
    size_t capacity = bin->spent.capacity;
    if (bin->spent.count + more <= capacity)
        return;
    if (bin->spent.count > bin->joined * 3 / 2)
        bin_join_rows(bin, &part->joiner, trace);
    array_reserve(&bin->spent, bin->spent.count + more);
    part->held += (bin->spent.capacity - capacity) * sizeof(struct spent);
}

/* Empties the ledger into the location's current bin. */
static void settle(const struct visit *visit, struct binned_place *place)
{
    struct time_part *part = visit->part;
    struct timed_location *location = visit->location;
    enum realm realm = realm_of(&visit->trace->locations.items[visit->block->location]);
    struct bin *bin = &place->bins.items[location->bin];
    make_room(part, visit->trace, bin, part->used.count - (part->ledger.items[0] != 0));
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

/* Decides whether a location's time is taken from samples. In a trace that uses MPI it never is, because a
 * thread without a call may just be between two calls. */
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
    if (part->held > MOST_HELD)
        hand_over(visit->result, part);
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
    enum realm realm = realm_of(defined);
    struct binned_place *place = visited_place(visit);
    place->counts.locations[realm] += !defined->lane;
    place->counts.threads_without_mpi += realm == REALM_CPU && !location->calls_mpi;
    for (size_t i = 0; realm == REALM_CPU && i < location->stays.count; i++) {
        const struct stay *stay = &location->stays.items[i];
        if (location->calls_mpi)
            place->bins.items[stay->bin].computing += stay->outside;
        else
            place->bins.items[stay->bin].not_idle += stay->not_idle;
    }
    return true;
}

static bool add_part(void *profile, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    hand_over(profile, part);
    return true;
}

static void free_part(void *state)
{
    struct time_part *part = state;
    free_places(part);
    array_free(&part->ledger);
    array_free(&part->used);
    array_free(&part->joiner.indices);
}

static void free_location(void *location)
{
    array_free(&((struct timed_location *)location)->stays);
}

struct pass time_profile_pass(struct time_profile *profile)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES |
                                  (profile->by != BY_DEFAULT ? PASS_FEW_THREADS : 0),
                         .result = profile,
                         .part_size = sizeof(struct time_part),
                         .location_size = sizeof(struct timed_location),
                         .take_block = take_block,
                         .end_location = end_location,
                         .combine = add_part,
                         .finish = time_make_cells,
                         .free_location = free_location,
                         .free_part = free_part};
}
