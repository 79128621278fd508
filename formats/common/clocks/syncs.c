#include "formats/common/clocks/syncs.h"

#include "base/hash.h"
#include "engine/mpi_table.h"

enum { SORT_MEMORY = 8 << 20, PARTS_MEMORY = 8 << 20, KEY_WORDS = 4 };

struct sync_region {
    enum sync_evidence evidence; /* SYNC_EVIDENCE_COUNT if its name shows no synchronisation */
    enum evt_operation operation;
    bool is_sparse; /* it has ROLE_SPARSE, and so need not synchronise */
};

struct sync_communicator {
    enum sync_evidence evidence;
    int64_t series; /* identifies it in every run, whereas its id may change */
};

struct sync_location {
    bool is_known, is_followed, has_records;
    uint32_t rank;
    int64_t entered; /* when the call that may synchronise was entered */
    int64_t calls[SYNC_EVIDENCE_COUNT];
    struct map counter_of; /* by communicator: an index into `collectives` */
    ARRAY(int64_t) collectives;
};

/* The first four members are its key. */
struct found_sync {
    int64_t evidence, series, number, rank;
    int64_t start, end;
    int64_t signature; /* equal on all members */
};

static bool joins_all(enum evt_operation operation)
{
    return operation == EVT_BARRIER || operation == EVT_ALLREDUCE || operation == EVT_ALLGATHER ||
           operation == EVT_ALLTOALL;
}

static struct sync_region describe_region(const struct evt_region *region)
{
    struct mpi_routine routine = mpi_routine_named(region->name);
    struct sync_region described = {SYNC_EVIDENCE_COUNT, routine.operation, routine.roles & ROLE_SPARSE};
    if (routine.roles & ROLE_INIT)
        described.evidence = SYNC_AT_INIT;
    else if (routine.roles & ROLE_MAKES_COMMUNICATOR ||
             (routine.roles & ROLE_COLLECTIVE && joins_all(routine.operation) && !described.is_sparse))
        described.evidence = SYNC_BY_NAME;
    return described;
}

static struct sync_communicator describe_communicator(const struct evt_communicator *communicator)
{
    if (communicator->hidden || communicator->size == 0)
        return (struct sync_communicator){SYNC_BY_RECORD};
    uint64_t key[] = {(uint64_t)communicator->identity,
                      hash_bytes(communicator->name, strlen(communicator->name)),
                      hash_bytes(communicator->members, communicator->size * sizeof *communicator->members)};
    return (struct sync_communicator){SYNC_BY_COMMUNICATOR, (int64_t)hash_bytes(key, sizeof key)};
}

/* Only a rank's main thread is followed, as the order of calls among threads is unknown. */
static struct sync_location *learn_definitions(struct sync_finder *finder, struct evt_trace *trace,
                                               uint32_t id)
{
    struct sync_location *location = array_at(&finder->locations, id);
    pthread_mutex_lock(&trace->lock);
    while (finder->regions.count < trace->regions.count) {
        struct sync_region region = describe_region(&trace->regions.items[finder->regions.count]);
        *array_push(&finder->regions) = region;
    }
    while (finder->communicators.count < trace->communicators.count) {
        struct sync_communicator communicator =
            describe_communicator(&trace->communicators.items[finder->communicators.count]);
        *array_push(&finder->communicators) = communicator;
    }
    if (!location->is_known) {
        const struct evt_location *defined = &trace->locations.items[id];
        location->is_known = true;
        location->is_followed = defined->kind == EVT_THREAD && defined->thread == 0 && defined->lane == 0;
        location->rank = defined->rank;
    }
    pthread_mutex_unlock(&trace->lock);
    return location;
}

static bool is_in_sparse_call(const struct sync_finder *finder, const struct evt_block *block,
                              const struct evt_record *record)
{
    while (record > block->records.items && !evt_opens(record->kind) && !evt_closes(record->kind))
        record--;
    return evt_opens(record->kind) && finder->regions.items[record->subject].is_sparse;
}

/* Narrows a rank's part to the waiting that is certain to happen, and returns false if there is none. With
 * nothing to send, any call but a barrier may return at once. */
static bool keep_certain_waiting(struct found_sync *part, const struct evt_collective *collective)
{
    bool is_root = collective->root == part->rank,
         has_data = collective->sent != 0 || collective->received != 0;
    if (collective->operation == EVT_BARRIER)
        return true;
    if (joins_all((enum evt_operation)collective->operation))
        return collective->sent != 0;
    if (is_root == (collective->operation == EVT_BROADCAST))
        part->end = SYNC_DOES_NOT_WAIT;
    else
        part->start = SYNC_NOT_AWAITED;
    return has_data && collective->root >= 0;
}

static void take_collective(struct sync_finder *finder, struct sync_location *location,
                            const struct evt_block *block, const struct evt_record *record)
{
    const struct evt_collective *collective = &evt_fields(block, record)->collective;
    if (collective->nonblocking || record->subject == EVT_NONE)
        return;
    struct sync_communicator communicator = finder->communicators.items[record->subject];
    bool is_certain = communicator.evidence == SYNC_BY_COMMUNICATOR;
    bool has_root = collective->operation == EVT_BROADCAST || collective->operation == EVT_REDUCE;
    if (!joins_all((enum evt_operation)collective->operation) && !(has_root && is_certain))
        return;
    uint32_t counter = map_number(&location->counter_of, (uint64_t)communicator.series);
    int64_t number = (*array_at(&location->collectives, counter))++;
    uint64_t size = !is_certain && collective->operation == EVT_ALLREDUCE ? (uint64_t)collective->sent : 0;
    struct found_sync part = {
        .evidence = communicator.evidence,
        .series = communicator.series,
        .number = number,
        .rank = location->rank,
        .start = record->time - min_i64(max_i64(collective->duration, 0), EVT_TIME_LIMIT / 4),
        .end = record->time,
        .signature = (int64_t)(size * EVT_OPERATION_COUNT + (uint64_t)collective->operation)};
    if (!keep_certain_waiting(&part, collective) || is_in_sparse_call(finder, block, record))
        return;
    *array_push(&finder->found) = part;
    location->has_records |= !has_root;
}

static void take_calls(struct sync_finder *finder, struct sync_location *location,
                       const struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (record->kind != EVT_ENTER && record->kind != EVT_LEAVE)
            continue;
        const struct sync_region *region = &finder->regions.items[record->subject];
        if (LIKELY(region->evidence == SYNC_EVIDENCE_COUNT))
            continue;
        if (record->kind == EVT_ENTER) {
            location->entered = record->time;
            continue;
        }
        int64_t number = location->calls[region->evidence]++;
        *array_push(&finder->found) = (struct found_sync){
            region->evidence, 0, number, location->rank, location->entered, record->time, region->operation};
    }
}

static void forget_counts(struct sync_location *location)
{
    map_free(&location->counter_of);
    array_free(&location->collectives);
}

void sync_finder_take(struct sync_finder *finder, struct evt_trace *trace, const struct evt_block *block)
{
    struct sync_location *location = learn_definitions(finder, trace, block->location);
    /* Finding calls by name means looking at every record, and tells less than collective records do. */
    if (location->is_followed && !location->has_records)
        take_calls(finder, location, block);
    for (size_t detail = 0; location->is_followed && detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        if (record->kind == EVT_COLLECTIVE)
            take_collective(finder, location, block, record);
        else if (record->kind == EVT_GAP) /* the count of calls is lost, unless the gap has no length */
            location->is_followed = evt_fields(block, record)->gap.ends ||
                                    (record + 1 < block->records.items + block->records.count &&
                                     record[1].kind == EVT_GAP && record[1].time == record->time);
    }
    if (block->last)
        forget_counts(location);
}

void sync_finder_hand_over(struct sync_finder *finder, struct sorter *sorter)
{
    for (size_t i = 0; i < finder->found.count; i++)
        *(struct found_sync *)sorter_add(sorter, sizeof(struct found_sync)) = finder->found.items[i];
    finder->found.count = 0;
}

void sync_finder_free(struct sync_finder *finder)
{
    for (size_t i = 0; i < finder->locations.count; i++)
        forget_counts(&finder->locations.items[i]);
    array_free(&finder->regions);
    array_free(&finder->communicators);
    array_free(&finder->locations);
    array_free(&finder->found);
}

struct sorter *syncs_new_sorter(void)
{
    return sorter_new(KEY_WORDS, SORT_MEMORY);
}

/* The call whose parts are being put together. */
struct joining {
    struct found_sync first;
    uint64_t start, end; /* of its parts */
    bool is_series_broken;
};

/* Once the ranks disagree, their counts are out of step for the rest of the series. */
static void end_call(struct syncs *syncs, struct joining *call)
{
    uint32_t members = (uint32_t)(call->end - call->start);
    call->is_series_broken |= call->first.evidence != SYNC_BY_COMMUNICATOR && members != syncs->clock_count;
    if (call->is_series_broken || members < 2)
        call->end = call->start;
    else
        ((struct sync *)paged_change(&syncs->parts, call->start))->members = members;
    call->start = call->end;
    for (int64_t later = call->first.evidence + 1; later <= SYNC_EVIDENCE_COUNT; later++)
        syncs->starts[later] = call->end;
}

bool syncs_join(struct syncs *syncs, struct sorter *sorter, const struct map *clock_of_rank,
                struct fault *fault)
{
    *syncs = (struct syncs){.clock_count = (uint32_t)clock_of_rank->count};
    paged_start(&syncs->parts, sizeof(struct sync), PARTS_MEMORY);
    struct joining call = {.first.number = -1};
    const void *item;
    enum step step;
    while ((step = sorter_next(sorter, &item, NULL, fault)) == STEP_ITEM) {
        const struct found_sync *found = item;
        bool is_new_series = found->evidence != call.first.evidence || found->series != call.first.series;
        if (is_new_series || found->number != call.first.number) {
            end_call(syncs, &call);
            call.is_series_broken &= !is_new_series;
            call.first = *found;
        }
        call.is_series_broken |= found->signature != call.first.signature;
        *(struct sync *)paged_change(&syncs->parts, call.end++) =
            (struct sync){found->start, found->end, map_get(clock_of_rank, (uint64_t)found->rank)};
    }
    end_call(syncs, &call);
    return step == STEP_END && paged_ok(&syncs->parts, fault);
}
