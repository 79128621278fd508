/* Collectives from the kernels of NCCL and its kin.
 *
 * Score-P records them as it does any kernel. If the archive defines one, a first pass reads the GPU streams
 * of all ranks, also those of other shards, and pairs them. The main pass then adds each one's record. */
#include "engine/classify.h"
#include "engine/parallel.h"
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* The kernels of one stream. A kernel's `source` is its location's index, and its `stream` is its region. */
struct stream_census {
    const struct otf_archive *archive;
    const struct map *operations;
    uint32_t source;
    ARRAY(struct collective_kernel) kernels; /* in the order of their starts */
    size_t first_running;
};

struct survey {
    const struct otf_archive *archive;
    struct map operations;         /* by region, for those that communicate */
    struct stream_census *streams; /* by location */
    struct otf_source *sources;
    OTF2_EvtReaderCallbacks *callbacks;
};

enum { STILL_RUNNING = -1 };

static bool is_in_range(const struct otf_timer *timer, OTF2_TimeStamp ticks)
{
    return ticks >= timer->origin && ticks <= timer->last;
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_RegionRef region)
{
    struct stream_census *census = context;
    const struct otf_archive *archive = census->archive;
    uint32_t operation = map_get(census->operations, region);
    if (operation == MAP_ABSENT || !is_in_range(&archive->timer, ticks))
        return OTF2_CALLBACK_SUCCESS;
    const struct evt_location *stream = &archive->locations.items[census->source].in_stream;
    *array_push(&census->kernels) =
        (struct collective_kernel){.rank = stream->rank,
                                   .device = stream->device,
                                   .source = census->source,
                                   .stream = region,
                                   .stream_name = stream->thread,
                                   .span = {otf_time(&archive->timer, ticks), STILL_RUNNING},
                                   .operation = (enum evt_operation)operation,
                                   .sent = EVT_UNKNOWN,
                                   .received = EVT_UNKNOWN};
    return OTF2_CALLBACK_SUCCESS;
}

/* Of two runs of one kernel, the one that began first ends first, as in work_lanes.c. */
static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_RegionRef region)
{
    struct stream_census *census = context;
    const struct otf_timer *timer = &census->archive->timer;
    if (map_get(census->operations, region) == MAP_ABSENT || !is_in_range(timer, ticks))
        return OTF2_CALLBACK_SUCCESS;
    for (size_t i = census->first_running; i < census->kernels.count; i++) {
        struct collective_kernel *kernel = &census->kernels.items[i];
        if (kernel->span.end != STILL_RUNNING) {
            census->first_running += i == census->first_running;
        } else if (kernel->stream == region) {
            kernel->span.end = otf_time(timer, ticks);
            break;
        }
    }
    return OTF2_CALLBACK_SUCCESS;
}

static bool survey_stream(void *context, size_t task, unsigned worker, struct fault *fault)
{
    struct survey *survey = context;
    const struct otf_location *location = &survey->archive->locations.items[task];
    struct fault left_to_main_pass = {0};
    survey->streams[task] = (struct stream_census){survey->archive, &survey->operations, (uint32_t)task};
    if (location->in_stream.kind == EVT_GPU_STREAM)
        otf_source_read(&survey->sources[worker], survey->archive, location, survey->callbacks,
                        &survey->streams[task], &left_to_main_pass);
    return true;
}

static bool has_gpu(const struct otf_archive *archive)
{
    for (size_t rank = 0; rank < archive->ranks.count; rank++)
        if (archive->ranks.items[rank].has_gpu)
            return true;
    return false;
}

/* The class is the one that a region would have on a stream. */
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

static int compare_leaves(const void *left, const void *right)
{
    const struct collective_kernel *a = left, *b = right;
    int order = COMPARE(a->source, b->source);
    order = order ? order : COMPARE(a->span.end, b->span.end);
    return order ? order : COMPARE(a->stream, b->stream);
}

static bool survey_streams(struct survey *survey, struct gpu_collectives *collectives, struct fault *fault)
{
    size_t count = survey->archive->locations.count;
    unsigned jobs = survey->archive->import->options.jobs;
    survey->streams = memory_zeroed(count, sizeof *survey->streams);
    survey->sources = memory_zeroed(jobs, sizeof *survey->sources);
    survey->callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(survey->callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(survey->callbacks, on_leave);
    bool done = parallel_run(count, jobs, survey_stream, survey, fault);
    for (struct stream_census *stream = survey->streams; stream < survey->streams + count; stream++) {
        for (size_t i = 0; i < stream->kernels.count; i++)
            gpu_collectives_add(collectives, stream->kernels.items[i], 0);
        array_free(&stream->kernels);
    }
    OTF2_EvtReaderCallbacks_Delete(survey->callbacks);
    otf_sources_free(survey->sources, jobs);
    free(survey->streams);
    return done;
}

bool otf_pair_collective_kernels(struct otf_archive *archive, struct fault *fault)
{
    if (archive->is_our_own || !has_gpu(archive)) /* evt2otf2 has written the collectives themselves */
        return true;
    struct survey survey = {archive};
    find_communicating_regions(&archive->definitions, &survey.operations);
    bool done = !survey.operations.count || survey_streams(&survey, &archive->collectives, fault);
    map_free(&survey.operations);
    gpu_collectives_pair(&archive->collectives, archive->import, true);
    array_sort(&archive->collectives.kernels, compare_leaves);
    return done;
}

void otf_end_collective_kernel(struct otf_reading *reading, OTF2_RegionRef region)
{
    const struct otf_archive *archive = reading->archive;
    if (!archive->collectives.kernels.count)
        return;
    struct collective_kernel key = {.source = (uint32_t)(reading->at.location - archive->locations.items),
                                    .stream = region,
                                    .span.end = reading->at.now};
    const struct collective_kernel *kernel =
        bsearch(&key, archive->collectives.kernels.items, archive->collectives.kernels.count, sizeof key,
                compare_leaves);
    if (!kernel || kernel->communicator == EVT_NONE)
        return;
    evt_add(&reading->at.track, reading->at.now, EVT_COLLECTIVE, kernel->communicator)->collective =
        collective_kernel_fields(kernel);
    reading->at.messages++;
}
