/* Reads calling contexts, which are enters, leaves and samples that name a whole stack.
 *
 * The callers that an enter shows become calls too, and last until an event shows that they are gone. An
 * unwind distance of n says that the innermost n - 1 frames are new, even if they look the same.
 *
 * Where only library calls are entered, the program's own functions appear only in samples. The stacks of the
 * samples then become calls as well, which last for one period around each sample. A library call suspends
 * them, and they go on after it. A function's time is thus that of its samples, however often it calls the
 * library. */
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Keeps sums of times and periods from overflowing. */
#define LONGEST_PERIOD (EVT_TIME_LIMIT / 4)

/* Sets reading->chain to the stream's regions from a context up to its root. */
static bool follow_chain(struct otf_reading *reading, OTF2_CallingContextRef id)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    reading->chain.count = 0;
    for (const struct otf_context *frame = by_id(definitions->contexts, id); frame;
         frame = by_id(definitions->contexts, frame->parent)) {
        uint32_t region = otf_region(reading, frame->region);
        if (region == EVT_NONE || reading->chain.count == definitions->contexts.count)
            return failf(&reading->damage, "the calling context is its own caller");
        *array_push(&reading->chain) = region;
    }
    return reading->chain.count > 0 || failf(&reading->damage, "the calling context is undefined");
}

static uint32_t region_at(const struct otf_reading *reading, size_t depth)
{
    return reading->chain.items[reading->chain.count - 1 - depth];
}

/* Returns how many of the open calls the chain shares, given that its innermost `new_frames` are new
 * calls. */
static size_t shared_depth(const struct otf_reading *reading, size_t new_frames)
{
    size_t limit =
        min_size(reading->at.calls.count, reading->chain.count - min_size(new_frames, reading->chain.count));
    size_t depth = 0;
    while (depth < limit && reading->at.calls.items[depth].region == region_at(reading, depth))
        depth++;
    return depth;
}

static bool was_entered(const struct otf_open_call *call)
{
    return call->evidence == OTF_ENTERED || call->evidence == OTF_ENTERED_LIBRARY;
}

/* Closes the calls deeper than `depth`, but stops at one that is known by better evidence than `evidence`. */
static void close_calls(struct otf_progress *at, size_t depth, enum otf_evidence evidence, int64_t time)
{
    while (at->calls.count > depth && at->calls.items[at->calls.count - 1].evidence >= evidence)
        evt_leave(&at->track, time, at->calls.items[--at->calls.count].region);
}

/* Opens the calls of the chain from `depth` on. */
static void open_calls(struct otf_reading *reading, size_t depth, enum otf_evidence evidence, int64_t time)
{
    for (; depth < reading->chain.count; depth++) {
        *array_push(&reading->at.calls) = (struct otf_open_call){region_at(reading, depth), evidence};
        evt_enter(&reading->at.track, time, region_at(reading, depth));
    }
}

static bool is_in_library(const struct otf_progress *at)
{
    for (size_t depth = at->calls.count; depth > 0; depth--)
        if (was_entered(&at->calls.items[depth - 1]))
            return at->calls.items[depth - 1].evidence == OTF_ENTERED_LIBRARY;
    return false;
}

static enum otf_evidence evidence_of_enter(const struct otf_definitions *definitions,
                                           OTF2_CallingContextRef id)
{
    const struct otf_region *region = by_id(definitions->regions, by_id(definitions->contexts, id)->region);
    bool is_own_code =
        !region || region->paradigm == OTF2_PARADIGM_USER || region->paradigm == OTF2_PARADIGM_COMPILER ||
        region->paradigm == OTF2_PARADIGM_SAMPLING ||
        (region->paradigm == OTF2_PARADIGM_OPENMP && region->role != OTF2_REGION_ROLE_BARRIER &&
         region->role != OTF2_REGION_ROLE_IMPLICIT_BARRIER);
    return is_own_code ? OTF_ENTERED : OTF_ENTERED_LIBRARY;
}

/* Makes the chain's calls the open ones, from the time `start` and for `length`. The outermost `kept` of them
 * may be open already. */
static void open_sample(struct otf_reading *reading, size_t kept, int64_t start, int64_t length)
{
    struct otf_progress *at = &reading->at;
    close_calls(at, kept, OTF_UNWOUND, start);
    at->sample.is_open = shared_depth(reading, 0) == at->calls.count;
    at->sample.until = start + length;
    at->sample.unused = 0;
    if (at->sample.is_open)
        open_calls(reading, at->calls.count, OTF_SAMPLED, start);
}

/* Suspends the sampled calls before an enter or a leave. The outermost `kept` calls go on. `earliest` is the
 * time of the previous event. */
static void suspend_sample(struct otf_progress *at, size_t kept, int64_t earliest)
{
    if (!at->sample.is_open)
        return;
    close_calls(at, kept, OTF_SAMPLED, max_i64(earliest, min_i64(at->sample.until, at->now)));
    for (size_t depth = 0; depth < at->calls.count; depth++)
        if (at->calls.items[depth].evidence == OTF_SAMPLED)
            at->calls.items[depth].evidence = OTF_UNWOUND;
    at->sample.unused = max_i64(at->sample.until - at->now, 0);
    at->sample.is_open = false;
}

static bool resume_sample(struct otf_reading *reading)
{
    struct otf_progress *at = &reading->at;
    if (at->sample.unused == 0 || is_in_library(at))
        return true;
    if (!follow_chain(reading, at->sample.context))
        return false;
    open_sample(reading, shared_depth(reading, 0), at->now, at->sample.unused);
    return true;
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_CallingContextRef id, uint32_t distance)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    int64_t before = at->now;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    size_t kept = shared_depth(reading, distance > 1 ? distance - 1 : 1);
    suspend_sample(at, kept, before);
    close_calls(at, kept, OTF_UNWOUND, at->now);
    otf_watch_matched_receive(reading, EVT_ENTER, reading->chain.items[0]);
    open_calls(reading, min_size(at->calls.count, reading->chain.count - 1), OTF_UNWOUND, at->now);
    at->calls.items[at->calls.count - 1].evidence = evidence_of_enter(&reading->archive->definitions, id);
    at->has_entered_context = true;
    otf_add_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_CallingContextRef id)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    int64_t before = at->now;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    uint32_t region = reading->chain.items[0];
    suspend_sample(at, 0, before);
    size_t depth = at->calls.count;
    while (depth > 0 &&
           (!was_entered(&at->calls.items[depth - 1]) || at->calls.items[depth - 1].region != region))
        depth--;
    bool leaves_library = depth > 0 && at->calls.items[depth - 1].evidence == OTF_ENTERED_LIBRARY;
    if (depth > 0) {
        close_calls(at, depth, OTF_UNWOUND, at->now);
        at->calls.count = depth - 1; /* what is still open inside it is the matcher's to repair */
    }
    otf_watch_matched_receive(reading, EVT_LEAVE, region);
    evt_leave(&at->track, at->now, region);
    otf_add_attributes(reading, attributes);
    return !leaves_library || resume_sample(reading) ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static uint32_t path_of_chain(struct otf_reading *reading)
{
    uint32_t path = EVT_NONE;
    for (size_t depth = 0; depth < reading->chain.count; depth++) {
        uint32_t parent = path, region = region_at(reading, depth);
        path = map_get(&reading->paths, map_pair(parent, region));
        if (path == MAP_ABSENT) {
            path = evt_define_path(reading->archive->import->trace, parent, region);
            map_put(&reading->paths, map_pair(parent, region), path);
        }
    }
    return path;
}

/* A generator that counts instructions or other events has no period in time, so the time since the previous
 * sample is used instead. */
static int64_t period_of(struct otf_reading *reading, OTF2_InterruptGeneratorRef generator)
{
    struct otf_progress *at = &reading->at;
    const int64_t *period = by_id(reading->archive->definitions.sample_periods, generator);
    int64_t gap = at->has_sampled ? at->now - at->last_sample : 0;
    at->has_sampled = true;
    at->last_sample = at->now;
    return period ? *period : gap;
}

/* Time that the previous sample has not used up passes to this one. A pause of up to half a period between
 * samples counts as jitter, and does not end the calls. */
static void add_sampled_calls(struct otf_reading *reading, size_t kept, int64_t period, int64_t earliest)
{
    struct otf_progress *at = &reading->at;
    int64_t start = max_i64(at->now - period / 2, earliest), unused = at->sample.unused;
    if (at->sample.is_open && start - at->sample.until > period / 2)
        close_calls(at, 0, OTF_SAMPLED, max_i64(at->sample.until, earliest));
    else if (at->sample.is_open)
        unused = max_i64(at->sample.until - start, 0);
    open_sample(reading, kept, start, period + min_i64(unused, LONGEST_PERIOD));
}

static OTF2_CallbackCode on_sample(OTF_EVENT, OTF2_CallingContextRef id, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    int64_t before = at->now;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    size_t kept = shared_depth(reading, distance > 1 ? distance - 1 : 0);
    union evt_fields fields = {.sample = {period_of(reading, generator)}};
    if (at->has_entered_context && !is_in_library(at)) {
        at->sample.context = id;
        add_sampled_calls(reading, kept, min_i64(fields.sample.period, LONGEST_PERIOD), before);
    }
    otf_take_own(reading, attributes, OTF_OWN_PERIOD, &fields.sample.period);
    return otf_record(reading, ticks, attributes, EVT_SAMPLE, path_of_chain(reading), &fields);
}

void otf_end_contexts(struct otf_reading *reading)
{
    close_calls(&reading->at, 0, OTF_UNWOUND, reading->at.now);
}

void otf_handle_contexts(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
}
