/* Finds time zero, from the definitions or else from the first events. */
#include <inttypes.h>

#include "formats/otf2/events.h"
#include "formats/otf2/survey.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* If all events are later than this, their times count from a boot or an epoch and not from the start of the
 * recording. */
enum { MAX_SECONDS_BEFORE_FIRST_EVENT = 3600 };

#define NOT_FOUND OTF2_UNDEFINED_TIMESTAMP

static void search_location(void *context, size_t task, struct otf_surveyor *surveyor)
{
    OTF2_TimeStamp *firsts = context;
    firsts[task] = NOT_FOUND;
    otf_survey_location(surveyor, &surveyor->archive->locations.items[task], &firsts[task]);
}

static OTF2_CallbackCode found(void *context, OTF2_TimeStamp ticks)
{
    *(OTF2_TimeStamp *)context = ticks;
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

static OTF2_TimeStamp find_first_event(const struct otf_archive *archive)
{
    size_t count = archive->locations.count;
    OTF2_TimeStamp *firsts = memory_zeroed(count, sizeof *firsts), first = NOT_FOUND;
    OTF2_EvtReaderCallbacks *callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_first_call);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_first_metric);
    otf_survey(archive, callbacks, count, search_location, firsts);
    for (size_t i = 0; i < count; i++)
        if (firsts[i] < first)
            first = firsts[i];
    free(firsts);
    return first;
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
    if (origin == 0 && may_be_late && !archive->is_our_own)
        first = find_first_event(archive);
    if (first != NOT_FOUND && first / rate > MAX_SECONDS_BEFORE_FIRST_EVENT)
        origin = first;
    archive->timer = otf_timer(rate, origin);
    if (definitions->epoch && origin == definitions->start)
        import_set_epoch(archive->import, (int64_t)definitions->epoch);
    return true;
}
