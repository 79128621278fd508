#include "formats/chrome/roster.h"

#include <ctype.h>

#include "base/text/text.h"

/* The pid that stands for all the layers into which rocprof splits a process's calls. */
static const struct json_value rocprof_host = {
    .text = "host", .size = sizeof "host" - 1, .kind = JSON_STRING};

static uint32_t find_process(struct chrome_roster *roster, struct json_value pid)
{
    uint32_t process = interner_add(&roster->pids, pid.text, pid.size);
    if (process == roster->processes.count)
        *array_push(&roster->processes) =
            (struct chrome_process){.pid = roster->pids.keys.items[process].bytes};
    return process;
}

static struct chrome_thread *find_thread(struct chrome_roster *roster, struct json_value pid,
                                         struct json_value tid)
{
    roster->key.count = 0;
    bytes_add(&roster->key, pid.text, pid.size);
    bytes_add(&roster->key, "", 1);
    bytes_add(&roster->key, tid.text, tid.size);
    uint32_t thread = interner_add(&roster->thread_keys, roster->key.items, roster->key.count);
    if (thread == roster->threads.count)
        *array_push(&roster->threads) =
            (struct chrome_thread){.process = find_process(roster, pid),
                                   .tid = roster->thread_keys.keys.items[thread].bytes + pid.size + 1,
                                   .device = EVT_NONE,
                                   .span = {INT64_MAX, INT64_MIN},
                                   .slots = {EVT_NONE, EVT_NONE, EVT_NONE}};
    return &roster->threads.items[thread];
}

struct chrome_thread *roster_thread(struct chrome_roster *roster, struct json_value pid,
                                    struct json_value tid)
{
    if (pid.kind == JSON_ABSENT)
        pid = (struct json_value){.text = "0", .size = 1, .kind = JSON_NUMBER};
    if (tid.kind == JSON_ABSENT)
        tid = pid;
    struct chrome_thread *thread = find_thread(roster, pid, tid);
    bool is_layer = roster_process(roster, thread)->kind == PROCESS_ROCPROF_API;
    return UNLIKELY(is_layer) ? find_thread(roster, rocprof_host, tid) : thread;
}

uint32_t roster_use(struct chrome_roster *roster, struct chrome_thread *thread, enum chrome_track track)
{
    if (thread->slots[track] == EVT_NONE) {
        thread->slots[track] = (uint32_t)roster->shared->locations.count;
        *array_push(&roster->shared->locations) = EVT_NONE;
    }
    return thread->slots[track];
}

/* Sets `*name` to an arg of the event, without trailing blanks. Producers repeat these events. */
static void take_name(struct chrome_roster *roster, const struct chrome_event *event, const char *key,
                      const char **name)
{
    for (const struct chrome_arg *arg = event->args; arg < event->args + event->arg_count; arg++) {
        size_t size = arg->value.size;
        while (size && arg->value.text[size - 1] == ' ')
            size--;
        bool is_same = *name && strlen(*name) == size && memcmp(*name, arg->value.text, size) == 0;
        if (size && !is_same && text_equals(arg->name, key))
            *name = arena_copy(&roster->names, arg->value.text, size);
    }
}

void roster_name(struct chrome_roster *roster, struct chrome_thread *thread, const struct chrome_event *event)
{
    struct chrome_process *process = roster_process(roster, thread);
    struct json_value what = event->members[MEMBER_NAME];
    if (json_is(what, "thread_name")) {
        take_name(roster, event, "name", &thread->name);
    } else if (json_is(what, "process_labels")) {
        take_name(roster, event, "labels", &process->labels);
    } else if (json_is(what, "process_name")) {
        take_name(roster, event, "name", &process->name);
        process->kind = process->name ? process_kind_named(process->name, &process->device) : PROCESS_PLAIN;
    }
}

void roster_add_gap(struct chrome_roster *roster, struct evt_span gap)
{
    for (size_t i = 0; i < roster->threads.count; i++) {
        const struct chrome_thread *thread = &roster->threads.items[i];
        uint32_t slot = thread->slots[TRACK_THREAD];
        bool outlives_it = thread->span.start <= gap.start && thread->span.end >= gap.end;
        if (slot == EVT_NONE || !(outlives_it || thread->is_gpu_stream))
            continue;
        timeline_point(roster->shared->timeline, slot, gap.start, EVT_GAP, EVT_NONE);
        /* Any later, it would come after the calls that start the next recording. */
        timeline_point(roster->shared->timeline, slot, gap.end - 1, EVT_GAP, EVT_NONE)->gap.ends = 1;
    }
}

/* A location that is about to be defined. */
struct candidate_location {
    const struct chrome_process *process;
    const struct chrome_thread *thread;
    enum evt_location_kind kind;
};

struct candidates {
    ARRAY(struct candidate_location) list;
};

int roster_compare_ids(const char *a, const char *b)
{
    int order = COMPARE(!isdigit((unsigned char)*a), !isdigit((unsigned char)*b));
    return order ? order : strverscmp(a, b);
}

static bool is_main_thread(const struct candidate_location *location)
{
    return text_equals(location->process->pid, location->thread->tid);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate_location *a = left;
    const struct candidate_location *b = right;
    int order = COMPARE(a->process->group, b->process->group);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(b->process->is_worker, a->process->is_worker);
    order = order ? order : roster_compare_ids(a->process->pid, b->process->pid);
    order = order ? order : COMPARE(is_main_thread(b), is_main_thread(a));
    return order ? order : roster_compare_ids(a->thread->tid, b->thread->tid);
}

static struct candidates sorted_candidates(const struct chrome_roster *roster)
{
    struct candidates found = {0};
    for (size_t i = 0; i < roster->threads.count; i++) {
        const struct chrome_thread *thread = &roster->threads.items[i];
        struct candidate_location location = {.process = &roster->processes.items[thread->process],
                                              .thread = thread,
                                              .kind = thread->is_gpu_stream ? EVT_GPU_STREAM : EVT_THREAD};
        if (thread->slots[TRACK_THREAD] != EVT_NONE || thread->slots[TRACK_ASYNC] != EVT_NONE)
            *array_push(&found.list) = location;
        location.kind = EVT_METRIC_SOURCE;
        if (thread->slots[TRACK_COUNTERS] != EVT_NONE)
            *array_push(&found.list) = location;
    }
    array_sort(&found.list, compare_candidates);
    return found;
}

static char *location_name(const struct candidate_location *location)
{
    const struct chrome_process *process = location->process;
    const struct chrome_thread *thread = location->thread;
    if (location->kind == EVT_METRIC_SOURCE)
        return memory_printf("counters");
    const char *name = thread->name ? thread->name : thread->tid;
    bool is_number = !thread->name && isdigit((unsigned char)*name);
    if (location->kind == EVT_THREAD)
        return memory_printf("%s%s", is_number ? "thread " : "", name);
    const char *device = process->kind != PROCESS_PLAIN && process->name ? process->name : process->labels;
    return memory_printf("%s%s %s%s", device ? device : "GPU ", device ? "" : process->pid,
                         is_number ? "stream " : "", name);
}

/* The device is taken from the name of the stream's process, or else from the args of its events. Failing
 * both, it is the pid, as in PyTorch's traces. */
uint32_t roster_device_of(const struct chrome_roster *roster, const struct chrome_thread *stream)
{
    const struct chrome_process *process = &roster->processes.items[stream->process];
    if (process->kind != PROCESS_PLAIN && process->kind != PROCESS_COPIES)
        return process->device;
    if (stream->device != EVT_NONE)
        return stream->device;
    const char *last_word = strrchr(process->pid, ' ');
    unsigned long pid = strtoul(last_word ? last_word : process->pid, NULL, 10);
    return process->kind == PROCESS_PLAIN && pid < UINT16_MAX ? (uint32_t)pid : 0;
}

static void bind_slot(struct chrome_timeline *shared, uint32_t slot, uint32_t location, int64_t shift)
{
    if (slot == EVT_NONE)
        return;
    shared->locations.items[slot] = location;
    timeline_shift(shared->timeline, slot, shift);
}

static void bind_slots(struct chrome_timeline *shared, struct evt_trace *trace,
                       const struct candidate_location *candidate, uint32_t location, int64_t shift)
{
    const uint32_t *slots = candidate->thread->slots;
    bool is_counters = candidate->kind == EVT_METRIC_SOURCE;
    bind_slot(shared, slots[is_counters ? TRACK_COUNTERS : TRACK_THREAD], location, shift);
    if (!is_counters && slots[TRACK_ASYNC] != EVT_NONE)
        bind_slot(shared, slots[TRACK_ASYNC], evt_define_lane(trace, location), shift);
}

void roster_define(struct chrome_roster *roster, struct evt_trace *trace, const uint32_t *ranks,
                   int64_t base_time)
{
    struct candidates found = sorted_candidates(roster);
    const struct candidate_location *first = found.list.items; /* of its rank */
    for (size_t i = 0; i < found.list.count; i++) {
        const struct candidate_location *candidate = &found.list.items[i];
        if (candidate->process->group != first->process->group)
            first = candidate;
        char *name = location_name(candidate);
        struct evt_location location = {
            .kind = candidate->kind,
            .rank = ranks[candidate->process->group],
            .thread = (uint32_t)(candidate - first),
            .name = name,
            .process = first->process->name,
            .device = candidate->kind == EVT_GPU_STREAM ? roster_device_of(roster, candidate->thread) : 0};
        bind_slots(roster->shared, trace, candidate, evt_define_location(trace, &location),
                   base_time + gpu_collectives_offset(roster->collectives, location.rank));
        free(name);
    }
    array_free(&found.list);
}

void roster_free(struct chrome_roster *roster)
{
    interner_free(&roster->pids);
    interner_free(&roster->thread_keys);
    array_free(&roster->processes);
    array_free(&roster->threads);
    array_free(&roster->key);
    arena_free(&roster->names);
    interner_free(&roster->process_groups);
}
