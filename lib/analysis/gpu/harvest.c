/* Picks the launches, the jobs and the host's moments out of blocks. */
#include "analysis/gpu/harvest.h"

#include "base/text/text.h"

enum { KEY_WORDS = 3, SORTER_MEMORY = 4 << 20 };

/* An item has this as its rank and subject until a link record is found for it. */
enum { UNLINKED = -1 };

/* A job or a launch whose call has not ended yet. */
struct open_item {
    uint32_t call; /* the call's index in the current block; between blocks, its depth */
    struct link_item item;
};

struct harvested_location {
    ARRAY(struct open_item) open;
};

const size_t harvest_location_size = sizeof(struct harvested_location);

bool harvest_begin_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct harvest *harvest = visit->part;
    harvest->summary = visit->result;
    harvest->trace = visit->trace;
    harvest->contexts.options = &harvest->summary->options;
    if (!harvest->links) {
        harvest->links = sorter_new(KEY_WORDS, SORTER_MEMORY);
        harvest->jobs = sorter_new(KEY_WORDS, SORTER_MEMORY);
        harvest->moments = sorter_new(KEY_WORDS, SORTER_MEMORY);
    }
    return true;
}

void harvest_add_job(struct harvest *harvest, const struct gpu_job *job)
{
    const struct evt_location *stream = &harvest->trace->locations.items[job->location];
    *(struct job_item *)sorter_add(harvest->jobs, sizeof(struct job_item)) =
        (struct job_item){usage_place(harvest, job->location).id, job->start,
                          (int64_t)map_pair(stream->thread, stream->lane), *job};
}

/* Returns GPU_ACTIVITY_COUNT for an annotation, which is no work. */
static enum gpu_activity activity_of(enum evt_class category)
{
    if (category == EVT_CLASS_GPU_KERNEL)
        return GPU_KERNEL;
    if (category == EVT_CLASS_GPU_COMMUNICATION)
        return GPU_COMMUNICATION;
    return category == EVT_CLASS_COPY ? GPU_COPY : GPU_ACTIVITY_COUNT;
}

/* The long names are those that MTIA uses. */
static enum copy_direction direction_named(const char *name)
{
    if (text_equals(name, "HtoD") || text_equals(name, "HOST_TO_DEVICE"))
        return COPY_TO_DEVICE;
    if (text_equals(name, "DtoH") || text_equals(name, "DEVICE_TO_HOST"))
        return COPY_TO_HOST;
    bool stays =
        text_equals(name, "DtoD") || text_equals(name, "PtoP") || text_equals(name, "DEVICE_TO_DEVICE");
    return stays ? COPY_ON_DEVICE : COPY_OTHER;
}

static void describe_copy(const struct visit *visit, size_t opener, struct gpu_job *job)
{
    const struct evt_block *block = visit->block;
    for (size_t i = opener + 1, end = evt_attributes_end(block, opener); i < end; i++) {
        const char *name = visit->trace->names.items[block->records.items[i].subject];
        struct evt_value value = evt_fields(block, &block->records.items[i])->value;
        if (text_equals(name, "bytes") && (value.type == EVT_INTEGER || value.type == EVT_UNSIGNED))
            job->bytes = value.bits;
        else if (text_equals(name, "direction") && value.type == EVT_TEXT)
            job->direction = (uint8_t)direction_named(evt_text(block, value));
    }
}

/* A job's tag is its index among the open items, plus 1. */
static void open_jobs(const struct visit *visit)
{
    struct harvest *harvest = visit->part;
    struct harvested_location *state = visit->location;
    for (uint32_t i = 0; i < visit->calls->count; i++)
        visit->tags[i] = 0;
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        const struct evt_region *region = &visit->trace->regions.items[call->region];
        struct gpu_job job = {.start = call->start,
                              .bytes = EVT_UNKNOWN,
                              .location = visit->block->location,
                              .row = region->row,
                              .value = contexts_value(&harvest->contexts, visit, call->opener),
                              .activity = (uint8_t)activity_of(region->category),
                              .direction = COPY_OTHER,
                              .is_new = visit->block->records.items[call->opener].kind == EVT_ENTER,
                              .launch.location = EVT_NONE};
        if (job.activity == GPU_COPY && job.is_new)
            describe_copy(visit, call->opener, &job);
        if (job.activity != GPU_ACTIVITY_COUNT)
            *array_push(&state->open) = (struct open_item){i, {UNLINKED, .is_job = true, .job = job}};
    }
    for (size_t i = 0; i < state->open.count; i++)
        if (state->open.items[i].call < visit->calls->count)
            visit->tags[state->open.items[i].call] = (uint32_t)i + 1;
}

static void take_link(const struct visit *visit, const struct evt_record *record, uint32_t call,
                      bool is_stream)
{
    struct harvested_location *state = visit->location;
    const struct evt_link *link = &evt_fields(visit->block, record)->link;
    if (link->type != EVT_LAUNCH || link->end != (is_stream ? EVT_LINK_TO : EVT_LINK_FROM))
        return;
    uint32_t location = visit->block->location;
    int64_t key = (int64_t)map_pair(visit->trace->locations.items[location].rank, record->subject);
    if (is_stream && visit->tags[call]) {
        struct link_item *item = &state->open.items[visit->tags[call] - 1].item;
        item->rank_and_subject = key;
        item->id = link->id;
    } else if (!is_stream) {
        /* If the link lies in the program's own code, the trace does not tell how long the launch took. */
        uint32_t region = visit->calls->calls[call].region;
        bool has_call =
            region != EVT_NONE && visit->trace->regions.items[region].category == EVT_CLASS_GPU_API;
        uint32_t context = context_of_call(&((struct harvest *)visit->part)->contexts, visit, call);
        struct link_item item = {key, link->id,
                                 .job.launch = {{record->time, record->time}, location, context}};
        if (!has_call) {
            *(struct link_item *)sorter_add(((struct harvest *)visit->part)->links, sizeof item) = item;
            return;
        }
        item.job.launch.call.start = visit->calls->calls[call].start;
        *array_push(&state->open) = (struct open_item){call, item};
    }
}

static void take_details(const struct visit *visit, bool is_stream)
{
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind == EVT_LINK)
            take_link(visit, record, visit->calls->inside[i], is_stream);
        else if (record->kind == EVT_GAP && is_stream)
            harvest_add_job(visit->part, &(struct gpu_job){.start = record->time,
                                                           .location = block->location,
                                                           .activity = GPU_ACTIVITY_COUNT});
    }
}

static void close_item(struct harvest *harvest, struct link_item *item, int64_t end)
{
    *(item->is_job ? &item->job.end : &item->job.launch.call.end) = end;
    if (item->rank_and_subject == UNLINKED)
        harvest_add_job(harvest, &item->job);
    else
        *(struct link_item *)sorter_add(harvest->links, sizeof *item) = *item;
}

/* A call from an earlier block is found by its depth. For a call below the block's base the index wraps
 * around to a value past all calls, and it wraps back at the end of the block. */
static void find_open_calls(struct harvested_location *state, const struct block_calls *calls)
{
    for (size_t i = 0; i < state->open.count; i++)
        state->open.items[i].call -= calls->base_depth;
}

static uint32_t depth_of(const struct block_calls *calls, uint32_t call)
{
    uint32_t depth = calls->base_depth;
    for (; call >= calls->first_new && call < calls->count; call = calls->calls[call].parent)
        depth++;
    return depth + call;
}

static void close_ended_items(const struct visit *visit)
{
    struct harvested_location *state = visit->location;
    const struct block_calls *calls = visit->calls;
    size_t kept = 0;
    for (size_t i = 0; i < state->open.count; i++) {
        struct open_item open = state->open.items[i];
        if (open.call && open.call < calls->count && call_has_ended(&calls->calls[open.call]))
            close_item(visit->part, &open.item, calls->calls[open.call].end);
        else
            state->open.items[kept++] = (struct open_item){depth_of(calls, open.call), open.item};
    }
    state->open.count = kept;
}

static void add_moment(const struct visit *visit, int64_t time, uint32_t call)
{
    struct harvest *harvest = visit->part;
    uint32_t location = visit->block->location;
    *(struct moment *)sorter_add(harvest->moments, sizeof(struct moment)) =
        (struct moment){.rank = visit->trace->locations.items[location].rank,
                        .time = time,
                        .kind = MOMENT_OF_THREAD,
                        .location = location,
                        .context = visit->tags[call],
                        .since = visit->tags[call] ? visit->calls->calls[call].start : INT64_MIN};
}

/* Adds a moment wherever the thread's innermost call changes. */
static void add_moments(const struct visit *visit)
{
    const struct block_calls *found = visit->calls;
    const struct call *calls = found->calls;
    uint32_t current = found->first_new - 1;
    for (uint32_t next = found->first_new; next <= found->count; next++) {
        uint32_t stays_open = next < found->count ? calls[next].parent : found->open[found->open_count - 1];
        for (; current != stays_open; current = calls[current].parent)
            add_moment(visit, calls[current].end, calls[current].parent);
        if (next < found->count)
            add_moment(visit, calls[next].start, current = next);
    }
}

static void add_waiting(const struct visit *visit)
{
    struct harvest *harvest = visit->part;
    uint32_t location = visit->block->location;
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        if (context_at(&harvest->contexts, visit->tags[i])->begins_waiting && call_has_ended(call))
            *(struct moment *)sorter_add(harvest->moments, sizeof(struct moment)) =
                (struct moment){visit->trace->locations.items[location].rank, call->end, MOMENT_OF_WAITING,
                                location, .since = call->start};
    }
}

bool harvest_block(const struct visit *visit, struct fault *fault)
{
    struct harvest *harvest = visit->part;
    struct harvested_location *state = visit->location;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    bool is_stream = location->kind == EVT_GPU_STREAM;
    const struct gpu_options *options = &harvest->summary->options;
    find_open_calls(state, visit->calls);
    if (is_stream)
        open_jobs(visit);
    else
        contexts_prepare(&harvest->contexts, visit, options->questions & GPU_IDLENESS || options->steps);
    take_details(visit, is_stream);
    close_ended_items(visit);
    if (realm_of(location) == REALM_CPU && options->questions & GPU_IDLENESS)
        add_moments(visit);
    if (realm_of(location) == REALM_CPU && options->steps)
        add_waiting(visit);
    return sorter_ok(harvest->links, fault) && sorter_ok(harvest->moments, fault);
}

void harvest_free_location(void *location)
{
    array_free(&((struct harvested_location *)location)->open);
}

void harvest_free(void *part)
{
    struct harvest *harvest = part;
    contexts_free(&harvest->contexts);
    sorter_free(harvest->links);
    sorter_free(harvest->jobs);
    sorter_free(harvest->moments);
}
