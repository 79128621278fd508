/* Makes collectives from the kernels of NCCL and similar libraries.
 *
 * Score-P records these like any other kernel. If the archive defines one, a survey reads the GPU streams of
 * all ranks, including those of other shards, and pairs the kernels. The main pass then adds a record for
 * each. */
#include "engine/classify.h"
#include "formats/otf2/events.h"
#include "formats/otf2/survey.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct running_kernel {
    OTF2_RegionRef region;
    int64_t start;
};

/* What the survey keeps while it reads one stream. */
struct stream_census {
    const struct otf_archive *archive;
    const struct map *operations; /* by region, for those that communicate */
    const struct otf_location *location;
    ARRAY(struct running_kernel) running; /* in the order of their starts */
};

/* The runs of one kernel on one stream end in the order in which they began, as in work_lanes.c. So each
 * kernel counts as a stream of its own, from which the main pass takes them in turn. */
static struct collective_stream_key key_of(const struct otf_archive *archive,
                                           const struct otf_location *location, OTF2_RegionRef region)
{
    return (struct collective_stream_key){.source = location - archive->locations.items,
                                          .device = location->in_stream.device,
                                          .stream = region,
                                          .name = location->in_stream.thread};
}

static bool is_in_range(const struct otf_timer *timer, OTF2_TimeStamp ticks)
{
    return ticks >= timer->origin && ticks <= timer->last;
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_RegionRef region)
{
    struct stream_census *census = context;
    const struct otf_timer *timer = &census->archive->timer;
    if (map_get(census->operations, region) != MAP_ABSENT && is_in_range(timer, ticks))
        *array_push(&census->running) = (struct running_kernel){region, otf_time(timer, ticks)};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_RegionRef region)
{
    struct stream_census *census = context;
    const struct otf_archive *archive = census->archive;
    uint32_t operation = map_get(census->operations, region);
    if (operation == MAP_ABSENT || !is_in_range(&archive->timer, ticks))
        return OTF2_CALLBACK_SUCCESS;
    for (size_t i = 0; i < census->running.count; i++) {
        struct running_kernel *kernel = &census->running.items[i];
        if (kernel->region != region)
            continue;
        struct collective_stream_key key = key_of(archive, census->location, region);
        struct evt_span span = {kernel->start, otf_time(&archive->timer, ticks)};
        gpu_collectives_add(
            archive->collectives, &key,
            (struct collective_kernel){span, (enum evt_operation)operation, EVT_UNKNOWN, EVT_UNKNOWN});
        memmove(kernel, kernel + 1, (--census->running.count - i) * sizeof *kernel);
        break;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void survey_stream(void *operations, size_t task, struct otf_surveyor *surveyor)
{
    struct stream_census census = {surveyor->archive, operations, &surveyor->archive->locations.items[task]};
    if (census.location->in_stream.kind == EVT_GPU_STREAM)
        otf_survey_location(surveyor, census.location, &census);
    array_free(&census.running);
}

static bool has_gpu(const struct otf_archive *archive)
{
    for (size_t rank = 0; rank < archive->ranks.count; rank++)
        if (archive->ranks.items[rank].has_gpu)
            return true;
    return false;
}

/* Each region is classified as if it were a kernel, which it is when it appears on a GPU stream. */
static void find_communicating_regions(const struct otf_definitions *definitions, struct map *operations)
{
    const struct map *ids = &definitions->regions.ids;
    for (size_t slot = 0; slot < ids->capacity; slot++) {
        if (ids->slots[slot].value == MAP_ABSENT)
            continue;
        const char *name = otf_string(definitions, definitions->regions.items[ids->slots[slot].value].name);
        struct evt_region kernel = {.name = name, .category = EVT_CLASS_GPU_KERNEL};
        if (classify_region(&kernel) == EVT_CLASS_GPU_COMMUNICATION)
            map_put(operations, ids->slots[slot].key, collective_operation_named(name));
    }
}

static void survey_streams(const struct otf_archive *archive, struct map *operations)
{
    OTF2_EvtReaderCallbacks *callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    otf_survey(archive, callbacks, archive->locations.count, survey_stream, operations);
}

bool otf_pair_collective_kernels(struct otf_archive *archive, struct fault *fault)
{
    if (archive->is_our_own || !has_gpu(archive)) /* evt2otf2 has written the collectives themselves */
        return true;
    struct map operations = {0};
    find_communicating_regions(&archive->definitions, &operations);
    if (operations.count)
        survey_streams(archive, &operations);
    map_free(&operations);
    for (size_t i = 0; i < archive->collectives->streams.count; i++) {
        struct collective_stream *stream = &archive->collectives->streams.items[i];
        stream->rank = archive->locations.items[stream->key.source].in_stream.rank;
    }
    return gpu_collectives_pair(archive->collectives, archive->import, true, fault);
}

void otf_end_collective_kernel(struct otf_reading *reading, OTF2_RegionRef region)
{
    struct gpu_collectives *collectives = reading->archive->collectives;
    if (!collectives->streams.count)
        return;
    struct collective_stream_key key = key_of(reading->archive, reading->at.location, region);
    uint32_t number = interner_find(&collectives->keys, &key, sizeof key);
    if (number == MAP_ABSENT)
        return;
    struct collective_stream *stream = &collectives->streams.items[number];
    int64_t end;
    for (struct evt_collective fields;
         gpu_collectives_next(collectives, stream, reading->at.now, &end, &fields);) {
        if (end < reading->at.now)
            continue;
        evt_add(&reading->at.track, end, EVT_COLLECTIVE, stream->communicator)->collective = fields;
        reading->at.messages++;
        return;
    }
}
