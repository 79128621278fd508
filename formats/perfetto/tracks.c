#include "formats/perfetto/tracks.h"

#include <stdio.h>

/* This limit also ends the search among tracks that are each other's parents. */
enum { MOST_ANCESTORS = 64 };

void tracks_begin_file(struct tracks *tracks, uint32_t file)
{
    tracks->file = file;
    tracks->first_track = (uint32_t)tracks->all.count;
    tracks->is_chromium = false;
}

uint32_t tracks_find(struct tracks *tracks, uint64_t uuid)
{
    uint32_t index = map_get(&tracks->by_uuid, uuid);
    if (LIKELY(index != MAP_ABSENT))
        return index;
    map_put(&tracks->by_uuid, uuid, index = (uint32_t)tracks->all.count);
    *array_push(&tracks->all) =
        (struct track){"", tracks->file, EVT_NONE, EVT_NONE, EVT_NONE, EVT_NONE, EVT_NONE};
    return index;
}

/* Descriptors repeat, and a later one may leave out what an earlier one said. */
static void update_text(struct tracks *tracks, const char **text, struct message message, unsigned field)
{
    struct message given = message_find(message, SIZED_TAG(field)).content;
    if (!message_size(given))
        return;
    uint32_t number = interner_add(&tracks->texts, given.at, message_size(given));
    *text = tracks->texts.keys.items[number].bytes;
}

static uint32_t find_process(struct tracks *tracks, uint32_t pid)
{
    if (map_get(&tracks->by_pid, pid) == MAP_ABSENT) {
        map_put(&tracks->by_pid, pid, (uint32_t)tracks->processes.count);
        *array_push(&tracks->processes) = (struct process){tracks->file, pid, EVT_NONE, ""};
    }
    return map_get(&tracks->by_pid, pid);
}

static void read_thread(struct tracks *tracks, uint32_t index, struct message thread)
{
    struct track *track = &tracks->all.items[index];
    track->process = find_process(tracks, (uint32_t)message_find(thread, NUMBER_TAG(THREAD_PID)).number);
    track->tid = (uint32_t)message_find(thread, NUMBER_TAG(THREAD_TID)).number;
    uint64_t key = map_pair(track->process, track->tid);
    if (map_get(&tracks->by_thread, key) == MAP_ABSENT)
        map_put(&tracks->by_thread, key, index);
    track->thread = map_get(&tracks->by_thread, key);
    update_text(tracks, &tracks->all.items[track->thread].name, thread, THREAD_NAME);
}

static void read_counter(struct tracks *tracks, struct track *track, struct message fields)
{
    uint64_t type = message_find(fields, NUMBER_TAG(COUNTER_TYPE)).number;
    uint64_t unit = message_find(fields, NUMBER_TAG(COUNTER_UNIT)).number;
    int64_t multiplier = (int64_t)message_find(fields, NUMBER_TAG(COUNTER_MULTIPLIER)).number;
    bool is_time = type == COUNTS_THREAD_TIME, is_total = is_time || type == COUNTS_INSTRUCTIONS;
    struct counter_track counter = {.definition = {.name = is_time ? "thread_time" : "(unnamed)",
                                                   .mode = is_total ? EVT_TOTAL : EVT_GAUGE,
                                                   .at_calls = is_total},
                                    .multiplier = multiplier ? multiplier : 1,
                                    .is_incremental =
                                        message_find(fields, NUMBER_TAG(COUNTER_IS_INCREMENTAL)).number,
                                    .id = EVT_NONE};
    if (is_time || unit == UNIT_NANOSECONDS || unit == UNIT_BYTES)
        counter.definition.unit = unit == UNIT_BYTES ? "B" : "ns";
    update_text(tracks, &counter.definition.unit, fields, COUNTER_UNIT_NAME);
    track->counter = (uint32_t)tracks->counters.count;
    *array_push(&tracks->counters) = counter;
}

void tracks_read_descriptor(struct tracks *tracks, struct message descriptor)
{
    uint64_t parent_uuid = message_find(descriptor, NUMBER_TAG(DESCRIPTOR_PARENT_UUID)).number;
    uint32_t parent = parent_uuid ? tracks_find(tracks, parent_uuid) : EVT_NONE;
    uint32_t index = tracks_find(tracks, message_find(descriptor, NUMBER_TAG(DESCRIPTOR_UUID)).number);
    struct track *track = &tracks->all.items[index];
    track->parent = parent_uuid ? parent : track->parent;
    update_text(tracks, &track->name, descriptor, DESCRIPTOR_STATIC_NAME);
    update_text(tracks, &track->name, descriptor, DESCRIPTOR_NAME);
    for (struct field field; message_next(&descriptor, &field);) {
        if (field.tag == SIZED_TAG(DESCRIPTOR_THREAD)) {
            read_thread(tracks, index, field.content);
        } else if (field.tag == SIZED_TAG(DESCRIPTOR_PROCESS)) {
            track->process =
                find_process(tracks, (uint32_t)message_find(field.content, NUMBER_TAG(PROCESS_PID)).number);
            update_text(tracks, &tracks->processes.items[track->process].name, field.content, PROCESS_NAME);
        } else if (field.tag == SIZED_TAG(DESCRIPTOR_COUNTER) && track->counter == EVT_NONE) {
            read_counter(tracks, track, field.content);
        }
        tracks->is_chromium |= field.tag == SIZED_TAG(DESCRIPTOR_CHROME_PROCESS) ||
                               field.tag == SIZED_TAG(DESCRIPTOR_CHROME_THREAD);
    }
}

/* Returns the nearest track of a thread or a process, from this track upwards. If there is none, returns the
 * topmost track. */
static uint32_t owner_of(const struct tracks *tracks, uint32_t index)
{
    const struct track *all = tracks->all.items;
    for (size_t i = 0; i < MOST_ANCESTORS && all[index].process == EVT_NONE && all[index].parent != EVT_NONE;
         i++)
        index = all[index].parent;
    return index;
}

uint32_t tracks_follow_override(struct tracks *tracks, uint32_t track, struct message legacy)
{
    struct field pid = message_find(legacy, NUMBER_TAG(LEGACY_PID_OVERRIDE));
    struct field tid = message_find(legacy, NUMBER_TAG(LEGACY_TID_OVERRIDE));
    if (!pid.tag && !tid.tag)
        return track;
    uint32_t process = tracks->all.items[owner_of(tracks, track)].process;
    if (pid.tag || process == EVT_NONE)
        process = find_process(tracks, (uint32_t)pid.number);
    uint64_t key = map_pair(process, tid.tag ? (uint32_t)tid.number : EVT_NONE);
    if (map_get(&tracks->by_thread, key) == MAP_ABSENT) {
        uint32_t index = (uint32_t)tracks->all.count;
        map_put(&tracks->by_thread, key, index);
        *array_push(&tracks->all) = (struct track){
            "",       tracks->file,        EVT_NONE, process, tid.tag ? index : EVT_NONE, EVT_NONE,
            EVT_NONE, (uint32_t)tid.number};
    }
    return map_get(&tracks->by_thread, key);
}

bool tracks_is_async(const struct tracks *tracks, uint32_t track)
{
    const struct track *own = &tracks->all.items[track];
    if (LIKELY(own->thread != EVT_NONE))
        return false;
    return tracks->is_chromium || (own->parent != EVT_NONE && own->process == EVT_NONE && !*own->name) ||
           tracks->all.items[owner_of(tracks, track)].thread != EVT_NONE;
}

uint32_t tracks_slot(struct tracks *tracks, uint32_t track)
{
    struct track *own = &tracks->all.items[track];
    if (UNLIKELY(own->slot == EVT_NONE))
        own->slot = location_slots_find(
            &tracks->slots, &(struct location_key){.thread = own->thread == EVT_NONE ? track : own->thread});
    return own->slot;
}

/* The lane belongs to the track's thread. Without one it belongs to the main thread of the track's process,
 * and without a process to the thread that wrote the event. */
uint32_t tracks_async_slot(struct tracks *tracks, uint32_t track, const struct sequence *sequence)
{
    uint32_t writer = tracks_find(tracks, sequence->track), top = owner_of(tracks, track);
    const struct track *owner = &tracks->all.items[top];
    uint32_t thread = owner->thread;
    if (thread == EVT_NONE && owner->process != EVT_NONE)
        thread = map_get(&tracks->by_thread,
                         map_pair(owner->process, tracks->processes.items[owner->process].pid));
    else if (thread == EVT_NONE)
        thread = tracks->all.items[writer].thread;
    return location_slots_find(
        &tracks->slots, &(struct location_key){.thread = thread == EVT_NONE ? top : thread, .lane = 1});
}

uint32_t tracks_stream_slot(struct tracks *tracks, uint32_t track, int64_t device)
{
    return location_slots_find(
        &tracks->slots, &(struct location_key){.kind = EVT_GPU_STREAM, .device = device, .thread = track});
}

uint32_t tracks_counter_slot(struct tracks *tracks, uint32_t track)
{
    uint32_t owner = owner_of(tracks, track);
    if (tracks->all.items[owner].thread != EVT_NONE)
        return tracks_slot(tracks, owner);
    return location_slots_find(&tracks->slots,
                               &(struct location_key){.kind = EVT_METRIC_SOURCE, .thread = owner});
}

uint32_t tracks_count(struct tracks *tracks, uint32_t track, const struct sequence *sequence,
                      struct evt_trace *trace, struct evt_value *value)
{
    const struct track *own = &tracks->all.items[track];
    if (own->counter == EVT_NONE)
        return EVT_NONE;
    struct counter_track *counter = &tracks->counters.items[own->counter];
    if (UNLIKELY(counter->id == EVT_NONE)) {
        const struct track *parent = own->parent == EVT_NONE ? NULL : &tracks->all.items[own->parent];
        counter->definition.name = *own->name ? own->name : counter->definition.name;
        counter->definition.scope = parent && parent->process == EVT_NONE ? parent->name : NULL;
        counter->id = evt_define_counter(trace, &counter->definition);
    }
    struct evt_value base =
        counter->is_incremental && counter->clearing == sequence->clearing ? counter->sum : evt_integer(0);
    int64_t whole;
    if (value->type == EVT_INTEGER && base.type == EVT_INTEGER &&
        !__builtin_mul_overflow(value->bits, counter->multiplier, &whole) &&
        !__builtin_add_overflow(whole, base.bits, &whole))
        *value = evt_integer(whole);
    else
        *value = evt_real(evt_number(base) + evt_number(*value) * (double)counter->multiplier);
    counter->sum = *value;
    counter->clearing = sequence->clearing;
    return counter->id;
}

void tracks_end_file(struct tracks *tracks)
{
    if (!tracks->by_pid.count)
        find_process(tracks, 0);
    uint32_t first_process = (uint32_t)(tracks->processes.count - tracks->by_pid.count);
    for (size_t i = tracks->first_track; i < tracks->all.count; i++) {
        uint32_t process = tracks->all.items[owner_of(tracks, (uint32_t)i)].process;
        tracks->all.items[i].process = process == EVT_NONE ? first_process : process;
    }
    map_free(&tracks->by_uuid);
    map_free(&tracks->by_thread);
    map_free(&tracks->by_pid);
}

struct process *tracks_process_of_slot(struct tracks *tracks, size_t slot)
{
    return &tracks->processes
                .items[tracks->all.items[location_slots_key(&tracks->slots, slot)->thread].process];
}

void tracks_describe(void *context, const struct location_key *key, struct location_description *description)
{
    const struct tracks *tracks = context;
    const struct track *track = &tracks->all.items[key->thread];
    const struct process *process = &tracks->processes.items[track->process];
    description->rank = process->rank;
    description->is_main = key->kind == EVT_THREAD && track->thread != EVT_NONE && track->tid == process->pid;
    snprintf(description->name, sizeof description->name, "%s",
             key->kind == EVT_METRIC_SOURCE ? "counters" : track->name);
    snprintf(description->process, sizeof description->process, "%s", process->name);
}

void tracks_free(struct tracks *tracks)
{
    array_free(&tracks->all);
    array_free(&tracks->counters);
    array_free(&tracks->processes);
    location_slots_free(&tracks->slots);
    interner_free(&tracks->texts);
}
