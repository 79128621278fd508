/* Time zero. Where the definitions do not give it, the first events do. The search for them ignores damaged
 * files, which the main pass reports. */
#include <inttypes.h>

#include "engine/parallel.h"
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Times that all lie later than this count from a boot or an epoch, not from the recording's start. */
enum { MAX_SECONDS_BEFORE_FIRST_EVENT = 3600 };

#define NOT_FOUND OTF2_UNDEFINED_TIMESTAMP

/* What is known of one location. */
struct sighting {
    const struct otf_archive *archive;
    const struct otf_location *location;
    OTF2_TimeStamp found;
};

struct search {
    struct sighting *sightings; /* by location */
    OTF2_EvtReaderCallbacks *callbacks;
    struct otf_source *sources; /* by worker */
};

static bool search_location(void *context, size_t task, unsigned worker, struct fault *fault)
{
    struct search *search = context;
    struct sighting *sighting = &search->sightings[task];
    struct fault ignored = {0};
    otf_source_read(&search->sources[worker], sighting->archive, sighting->location, search->callbacks,
                    sighting, &ignored);
    return true;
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
    size_t count = archive->locations.count;
    unsigned jobs = archive->import->options.jobs;
    struct search search = {.sightings = memory_zeroed(count, sizeof *search.sightings),
                            .callbacks = memory_checked(OTF2_EvtReaderCallbacks_New()),
                            .sources = memory_zeroed(jobs, sizeof *search.sources)};
    OTF2_EvtReaderCallbacks_SetEnterCallback(search.callbacks, on_first_call);
    OTF2_EvtReaderCallbacks_SetMetricCallback(search.callbacks, on_first_metric);
    for (size_t i = 0; i < count; i++)
        search.sightings[i] = (struct sighting){archive, &archive->locations.items[i], NOT_FOUND};
    bool done = parallel_run(count, jobs, search_location, &search, fault);
    *first = NOT_FOUND;
    for (size_t i = 0; i < count; i++)
        if (search.sightings[i].found < *first)
            *first = search.sightings[i].found;
    otf_sources_free(search.sources, jobs);
    OTF2_EvtReaderCallbacks_Delete(search.callbacks);
    free(search.sightings);
    return done;
}

bool otf_set_timer(struct otf_archive *archive, struct fault *fault)
{
    const struct otf_definitions *definitions = &archive->definitions;
    uint64_t rate =
        definitions->ticks_per_second ? definitions->ticks_per_second : OTF_NANOSECONDS_PER_SECOND;
    if (rate > OTF_MAX_TICKS_PER_SECOND)
        return failf(fault, "%s.def: a timer of %" PRIu64 " ticks per second is not believable",
                     archive->stem, rate);
    if (!definitions->ticks_per_second)
        import_note(archive->import, EVT_NONE, EVT_GUESSED, "that a tick of the timer is a nanosecond", 1);

    OTF2_TimeStamp origin = definitions->start, first = NOT_FOUND;
    bool may_be_late =
        definitions->length == 0 || definitions->length / rate > MAX_SECONDS_BEFORE_FIRST_EVENT;
    if (origin == 0 && may_be_late && !archive->is_our_own && !find_first_event(archive, &first, fault))
        return false;
    if (first != NOT_FOUND && first / rate > MAX_SECONDS_BEFORE_FIRST_EVENT)
        origin = first;
    archive->timer = otf_timer(rate, origin);
    if (definitions->epoch && origin == definitions->start)
        import_set_epoch(archive->import, (int64_t)definitions->epoch);
    return true;
}
