/* Time zero and the ranks' clock offsets. Where the definitions do not give them, the first events do.
 *
 * These passes ignore damaged files: the main pass reports them. */
#include <inttypes.h>

#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/clocks/align.h"
#include "formats/otf2/communicators.h"
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Times that all lie later than this count from a boot or an epoch, not from the recording's start. */
enum { MAX_SECONDS_BEFORE_FIRST_EVENT = 3600 };

#define NOT_FOUND OTF2_UNDEFINED_TIMESTAMP

/* What is known of one location. */
struct sighting {
    const struct otf_archive *archive;
    const struct otf_place *place;
    OTF2_TimeStamp found;
    OTF2_TimeStamp first_split; /* when it left its first MPI_Comm_split */
};

struct search {
    struct sighting *sightings;
    size_t count;
    OTF2_EvtReaderCallbacks *callbacks;
    struct otf_source *sources;
};

static struct search new_search(const struct otf_archive *archive)
{
    return (struct search){
        .sightings = memory_zeroed(archive->places.count + archive->ranks.count, sizeof(struct sighting)),
        .callbacks = memory_checked(OTF2_EvtReaderCallbacks_New()),
        .sources = memory_zeroed(archive->import->options.jobs, sizeof(struct otf_source)),
    };
}

static void search_add(struct search *search, const struct otf_archive *archive,
                       const struct otf_place *place)
{
    search->sightings[search->count++] = (struct sighting){archive, place, NOT_FOUND, NOT_FOUND};
}

static bool search_location(void *context, size_t task, unsigned worker, struct fault *fault)
{
    struct search *search = context;
    struct sighting *sighting = &search->sightings[task];
    struct fault ignored = {0};
    otf_source_read(&search->sources[worker], sighting->archive, sighting->place, search->callbacks, sighting,
                    &ignored);
    return true;
}

/* Leaves only the sightings to free. */
static bool search_run(struct search *search, unsigned jobs, struct fault *fault)
{
    bool done = parallel_run(search->count, jobs, search_location, search, fault);
    otf_sources_free(search->sources, jobs);
    OTF2_EvtReaderCallbacks_Delete(search->callbacks);
    return done;
}

static OTF2_CallbackCode found(void *context, OTF2_TimeStamp ticks)
{
    ((struct sighting *)context)->found = ticks;
    return OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode on_first_call(OTF_EVENT, OTF2_RegionRef region)
{
    return found(context, ticks);
}

static OTF2_CallbackCode on_first_metric(OTF_EVENT, OTF2_MetricRef metric, uint8_t count,
                                         const OTF2_Type *types, const OTF2_MetricValue *values)
{
    return found(context, ticks);
}

static bool find_first_event(const struct otf_archive *archive, OTF2_TimeStamp *first, struct fault *fault)
{
    struct search search = new_search(archive);
    OTF2_EvtReaderCallbacks_SetEnterCallback(search.callbacks, on_first_call);
    OTF2_EvtReaderCallbacks_SetMetricCallback(search.callbacks, on_first_metric);
    for (size_t i = 0; i < archive->places.count; i++)
        search_add(&search, archive, &archive->places.items[i]);
    bool done = search_run(&search, archive->import->options.jobs, fault);
    *first = NOT_FOUND;
    for (size_t i = 0; i < search.count; i++)
        if (search.sightings[i].found < *first)
            *first = search.sightings[i].found;
    free(search.sightings);
    return done;
}

static bool set_timer(struct otf_archive *archive, struct fault *fault)
{
    const struct otf_definitions *definitions = &archive->definitions;
    uint64_t rate =
        definitions->ticks_per_second ? definitions->ticks_per_second : OTF_NANOSECONDS_PER_SECOND;
    if (rate > OTF_MAX_TICKS_PER_SECOND)
        return failf(fault, "%s.def: a timer of %" PRIu64 " ticks per second is not believable",
                     archive->stem, rate);
    if (!definitions->ticks_per_second)
        import_note(archive->import, EVT_NONE, EVT_GUESSED, "timer resolutions, as a tick per nanosecond", 1);

    OTF2_TimeStamp origin = definitions->start, first = NOT_FOUND;
    bool may_be_late =
        definitions->length == 0 || definitions->length / rate > MAX_SECONDS_BEFORE_FIRST_EVENT;
    if (origin == 0 && may_be_late && !archive->is_our_own && !find_first_event(archive, &first, fault))
        return false;
    if (first != NOT_FOUND && first / rate > MAX_SECONDS_BEFORE_FIRST_EVENT)
        origin = first;
    archive->timer = otf_timer(rate, origin);
    if (definitions->epoch && origin == definitions->start) {
        char *epoch = memory_printf("%" PRIu64, definitions->epoch);
        evt_add_metadata(archive->import->trace, EVT_NONE, EVT_KEY_EPOCH, epoch);
        free(epoch);
    }
    return true;
}

/* Whether no member can leave before all have come. With nothing to send, all but a barrier may return at
 * once. */
static bool synchronises(OTF2_CollectiveOp operation, uint64_t bytes)
{
    return operation == OTF2_COLLECTIVE_OP_BARRIER ||
           (bytes > 0 &&
            (operation == OTF2_COLLECTIVE_OP_ALLREDUCE || operation == OTF2_COLLECTIVE_OP_ALLGATHER ||
             operation == OTF2_COLLECTIVE_OP_ALLTOALL));
}

static OTF2_CallbackCode on_collective(OTF_EVENT, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                       uint32_t root, uint64_t sent, uint64_t received)
{
    const struct sighting *sighting = context;
    struct otf_peers peers;
    if (synchronises(operation, sent) &&
        otf_find_peers(sighting->archive, sighting->place, communicator, &peers) &&
        otf_peers_are_shared(&peers) && peers.remote->size == sighting->archive->ranks.count)
        return found(context, ticks);
    return OTF2_CALLBACK_SUCCESS;
}

/* EZTrace writes no collective record for a split, but a program's first one divides the world. */
static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_RegionRef id)
{
    struct sighting *sighting = context;
    const struct otf_definitions *definitions = &sighting->archive->definitions;
    const struct otf_region *region =
        sighting->first_split == NOT_FOUND ? by_id(definitions->regions, id) : NULL;
    if (region && text_equals(otf_string(definitions, region->name), "MPI_Comm_split"))
        sighting->first_split = ticks;
    return OTF2_CALLBACK_SUCCESS;
}

/* A world-wide collective, if all ranks have one; else the first split. */
static void set_sync_ends(const struct otf_timer *timer, const struct search *search,
                          struct rank_clock *clocks)
{
    bool all_found = true;
    for (size_t i = 0; i < search->count; i++)
        all_found &= search->sightings[i].found != NOT_FOUND;
    for (size_t i = 0; i < search->count; i++) {
        const struct sighting *sighting = &search->sightings[i];
        OTF2_TimeStamp end = all_found ? sighting->found : sighting->first_split;
        bool is_valid = end != NOT_FOUND && end >= timer->first && end <= timer->last;
        clocks[i] = (struct rank_clock){sighting->place->location.rank,
                                        is_valid ? otf_time(timer, end) : ALIGN_NEVER};
    }
}

static bool align_ranks(struct otf_archive *archive, struct fault *fault)
{
    struct search search = new_search(archive);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(search.callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(search.callbacks, on_leave);
    for (size_t i = 0; i < archive->ranks.count; i++)
        if (archive->ranks.items[i].main && archive->ranks.items[i].main->size > 0)
            search_add(&search, archive, archive->ranks.items[i].main);
    bool done = search_run(&search, archive->import->options.jobs, fault);

    struct rank_clock *clocks = memory_zeroed(archive->ranks.count, sizeof *clocks);
    set_sync_ends(&archive->timer, &search, clocks);
    align_clocks(archive->import, clocks, search.count);
    for (size_t i = 0; i < search.count; i++)
        archive->ranks.items[clocks[i].rank].clock_offset = clocks[i].offset;
    free(clocks);
    free(search.sightings);
    return done;
}

bool otf_set_clocks(struct otf_archive *archive, struct fault *fault)
{
    if (!set_timer(archive, fault))
        return false;
    if (!archive->is_eztrace || archive->ranks.count < 2)
        return true;
    if (!archive->import->options.raw_clock)
        return align_ranks(archive, fault);
    evt_set_flags(archive->import->trace, EVT_UNALIGNED);
    return true;
}
