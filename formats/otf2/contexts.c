/* Calling contexts: enters, leaves and samples that name a whole stack.
 *
 * The callers that an enter shows become calls too, and last until an event shows that they are gone. An
 * unwind distance of n says that the innermost n - 1 frames are new, even if they look the same. */
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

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

/* How many of the open frames the chain shares, when its innermost `new_frames` are known to be others. */
static size_t shared_depth(const struct otf_reading *reading, size_t new_frames)
{
    size_t limit =
        min_size(reading->at.frames.count, reading->chain.count - min_size(new_frames, reading->chain.count));
    size_t depth = 0;
    while (depth < limit && reading->at.frames.items[depth].region == region_at(reading, depth))
        depth++;
    return depth;
}

static void close_frame(struct otf_progress *at)
{
    evt_leave(&at->track, at->now, at->frames.items[--at->frames.count].region);
}

/* A frame that was entered in its own right stays until its leave. */
static void close_unwound_frames(struct otf_progress *at, size_t depth)
{
    while (at->frames.count > depth && at->frames.items[at->frames.count - 1].is_unwound)
        close_frame(at);
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_CallingContextRef id, uint32_t distance)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    close_unwound_frames(at, shared_depth(reading, distance > 1 ? distance - 1 : 1));
    for (size_t depth = min_size(at->frames.count, reading->chain.count - 1); depth < reading->chain.count;
         depth++) {
        *array_push(&at->frames) =
            (struct otf_frame){region_at(reading, depth), depth + 1 < reading->chain.count};
        evt_enter(&at->track, at->now, region_at(reading, depth));
    }
    otf_add_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_CallingContextRef id)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    size_t depth = at->frames.count;
    while (depth > 0 && (at->frames.items[depth - 1].is_unwound ||
                         at->frames.items[depth - 1].region != reading->chain.items[0]))
        depth--;
    if (depth > 0) {
        close_unwound_frames(at, depth);
        at->frames.count = depth - 1; /* what is still open inside it is the matcher's to repair */
    }
    evt_leave(&at->track, at->now, reading->chain.items[0]);
    otf_add_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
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

/* A generator that counts instructions or the like has no period in time; the gap to the last sample stands
 * in. */
static int64_t period_of(struct otf_reading *reading, OTF2_InterruptGeneratorRef generator)
{
    struct otf_progress *at = &reading->at;
    const int64_t *period = by_id(reading->archive->definitions.sample_periods, generator);
    int64_t gap = at->has_sampled ? at->now - at->last_sample : 0;
    at->has_sampled = true;
    at->last_sample = at->now;
    return period ? *period : gap;
}

static OTF2_CallbackCode on_sample(OTF_EVENT, OTF2_CallingContextRef id, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator)
{
    struct otf_reading *reading = context;
    if (!otf_advance(reading, ticks) || !follow_chain(reading, id))
        return OTF2_CALLBACK_INTERRUPT;
    close_unwound_frames(&reading->at, shared_depth(reading, distance > 1 ? distance - 1 : 0));
    union evt_fields fields = {.sample = {period_of(reading, generator)}};
    otf_take_own(reading, attributes, OTF_OWN_PERIOD, &fields.sample.period);
    return otf_record(reading, ticks, attributes, EVT_SAMPLE, path_of_chain(reading), &fields);
}

void otf_end_contexts(struct otf_reading *reading)
{
    close_unwound_frames(&reading->at, 0);
}

void otf_handle_contexts(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
}
