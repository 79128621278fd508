#include "analysis/gpu/gpu_scan.h"

#include "base/text/text.h"

enum { LINK_KEY_WORDS = 3, INTERVAL_KEY_WORDS = 3 };

/* No launch has this key. */
enum { UNLINKED = -1 };

struct gpu_stream {
    ARRAY(struct gpu_link) frames; /* the calls that are open */
};

/* GPU_ACTIVITY_COUNT for an annotation. */
static enum gpu_activity activity_of(enum evt_class category)
{
    if (category == EVT_CLASS_GPU_KERNEL)
        return GPU_KERNEL;
    if (category == EVT_CLASS_GPU_COMMUNICATION)
        return GPU_COMMUNICATION;
    return category == EVT_CLASS_COPY ? GPU_COPY : GPU_ACTIVITY_COUNT;
}

static enum copy_direction direction_named(const char *name)
{
    if (text_equals(name, "HtoD"))
        return COPY_TO_DEVICE;
    if (text_equals(name, "DtoH"))
        return COPY_TO_HOST;
    return text_equals(name, "DtoD") || text_equals(name, "PtoP") ? COPY_ON_DEVICE : COPY_OTHER;
}

static void describe_copy(const struct evt_trace *trace, const struct evt_block *block, size_t opener,
                          struct gpu_job *job)
{
    for (size_t i = opener + 1, end = evt_attributes_end(block, opener); i < end; i++) {
        const char *name = trace->names.items[block->records.items[i].subject];
        struct evt_value value = evt_fields(block, &block->records.items[i])->value;
        if (text_equals(name, "bytes") && (value.type == EVT_INTEGER || value.type == EVT_UNSIGNED))
            job->bytes = value.bits;
        else if (text_equals(name, "direction") && value.type == EVT_TEXT)
            job->direction = (uint8_t)direction_named(evt_text(block, value));
    }
}

static struct gpu_link open_frame(const struct evt_trace *trace, const struct evt_block *block, size_t opener)
{
    const struct evt_record *record = &block->records.items[opener];
    const struct evt_region *region = &trace->regions.items[record->subject];
    struct gpu_job job = {.start = record->time,
                          .bytes = EVT_UNKNOWN,
                          .location = block->location,
                          .row = region->row,
                          .activity = (uint8_t)activity_of(region->category),
                          .direction = COPY_OTHER,
                          .is_new = record->kind == EVT_ENTER};
    if (job.activity == GPU_COPY && job.is_new)
        describe_copy(trace, block, opener, &job);
    return (struct gpu_link){.rank_and_subject = UNLINKED, .is_job = true, .job = job};
}

static void close_frame(struct gpu_scan *scan, struct gpu_link *frame, int64_t end)
{
    struct gpu_job *job = &frame->job;
    if (job->activity == GPU_ACTIVITY_COUNT)
        return;
    job->length = end - job->start;
    const struct evt_location *stream = &scan->trace->locations.items[job->location];
    struct gpu_interval interval = {place_of(scan->trace, scan->usage_by, job->location).id, job->start,
                                    (int64_t)map_pair(stream->thread, stream->lane), *frame};
    *(struct gpu_interval *)sorter_add(scan->intervals, sizeof interval) = interval;
}

/* Gives `link` the record's key if the record is that end of a launch. */
static bool take_launch(const struct gpu_scan *scan, const struct evt_block *block,
                        const struct evt_record *record, enum evt_link_end end, struct gpu_link *link)
{
    if (record->kind != EVT_LINK)
        return false;
    const struct evt_link *fields = &evt_fields(block, record)->link;
    if (fields->type != EVT_LAUNCH || fields->end != end)
        return false;
    link->rank_and_subject =
        (int64_t)map_pair(scan->trace->locations.items[block->location].rank, record->subject);
    link->id = fields->id;
    return true;
}

static void scan_stream(struct gpu_scan *scan, const struct evt_block *block)
{
    struct gpu_stream *stream = array_at(&scan->streams, block->location);
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (evt_opens(record->kind))
            *array_push(&stream->frames) = open_frame(scan->trace, block, i);
        else if (evt_closes(record->kind))
            close_frame(scan, &stream->frames.items[--stream->frames.count], record->time);
        else if (stream->frames.count)
            take_launch(scan, block, record, EVT_LINK_TO, &stream->frames.items[stream->frames.count - 1]);
    }
    if (block->last)
        array_free(&stream->frames);
}

static void scan_host(struct gpu_scan *scan, const struct evt_block *block)
{
    struct call_stack *stack = call_stack_of(&scan->hosts, block);
    struct gpu_link link = {0};
    for (size_t i = 0; i < block->details.count; i++) {
        if (!take_launch(scan, block, evt_owner(block, i), EVT_LINK_FROM, &link))
            continue;
        link.launch.time = evt_owner(block, i)->time;
        link.launch.node = call_stack_node_at(stack, block, block->owners.items[i], &scan->tree, scan->trace);
        *(struct gpu_link *)sorter_add(scan->links, sizeof link) = link;
    }
    call_stack_end_block(stack, block);
}

bool gpu_scan(struct gpu_scan *scan, struct feed *feed, struct fault *fault)
{
    scan->links = sorter_new(LINK_KEY_WORDS, SORTER_USUAL_MEMORY);
    scan->intervals = sorter_new(INTERVAL_KEY_WORDS, SORTER_USUAL_MEMORY);
    const struct evt_block *block;
    while (feed_next(feed, &block)) {
        if (scan->trace->locations.items[block->location].kind == EVT_GPU_STREAM)
            scan_stream(scan, block);
        else
            scan_host(scan, block);
    }
    return feed_ok(feed, fault);
}

void gpu_scan_free(struct gpu_scan *scan)
{
    for (size_t i = 0; i < scan->streams.count; i++)
        array_free(&scan->streams.items[i].frames);
    array_free(&scan->streams);
    call_stacks_free(&scan->hosts);
    call_tree_free(&scan->tree);
    sorter_free(scan->links);
    sorter_free(scan->intervals);
}
