/* Replays an event trace thread by thread. Asynchronous intervals and GPU work follow at the end. */
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/caliper/launch.h"
#include "formats/caliper/replay.h"
#include "formats/common/import/unrecorded.h"

enum loss { UNTIMED, NO_PEER, EMPTY, NO_GPU_CLOCK, BAD_INTERVAL, UNFINISHED, LOSS_COUNT };

struct replay {
    const struct cali_file *file;
    struct import *import;
    struct cali_records records;
    int64_t sample_period;
    struct map numbered_regions;
    struct timeline *timeline; /* its slots are the threads' lanes for async events, then the devices */
    ARRAY(uint32_t) locations; /* by slot */
    struct cali_launches launches;
    uint64_t losses[LOSS_COUNT], steps_back, null_messages;
    int64_t open_async;
};

struct thread {
    const struct cali_thread *source;
    struct evt_track track;
    int64_t now, before; /* the times of this record and of the previous one */
    uint32_t call;       /* the region entered last, until one is left */
    int64_t call_start, last_receive;
    bool in_io;
    int64_t io_start, io_bytes;
};

static int64_t operand(const struct replay *replay, const struct cali_action *action, enum cali_role role)
{
    return cali_integer(&replay->records.actions, action, role);
}

static uint32_t numbered_region(struct replay *replay, const struct cali_action *action)
{
    const struct cali_operand *marker = cali_operand(&replay->records.actions, action, CALI_MARKER);
    uint32_t region = map_get(&replay->numbered_regions, (uint64_t)marker->value.bits);
    if (region == MAP_ABSENT) {
        region = import_region(replay->import,
                               &(struct evt_region){.name = text_real(evt_number(marker->value)).text});
        map_put(&replay->numbered_regions, (uint64_t)marker->value.bits, region);
    }
    return region;
}

static void add_call(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    uint32_t region = LIKELY(action->subject != EVT_NONE) ? action->subject : numbered_region(replay, action);
    bool leaves = action->verb == CALI_LEAVE;
    if (UNLIKELY(action->region != EVT_NONE))
        evt_leave(&thread->track, thread->now, action->region);
    if (UNLIKELY(action->ends_matched_receive && thread->last_receive < thread->call_start &&
                 thread->source->has_messages))
        evt_add(&thread->track, thread->now, EVT_POST, EVT_NONE)->request.id = UNRECORDED_RECEIVE_REQUEST;
    evt_add_bare(&thread->track, thread->now, leaves ? EVT_LEAVE : EVT_ENTER, region);
    thread->call = leaves ? EVT_NONE : region;
    thread->call_start = thread->now;
    if (UNLIKELY(action->path != EVT_NONE))
        cali_launches_visit(&replay->launches, action->path, &thread->track, thread->now);
}

static void add_counters(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    const struct cali_operand *operands = &replay->records.actions.operands.items[action->first_operand];
    for (uint32_t i = 0; i < action->varying_count; i++)
        if (operands[i].counter != EVT_NONE)
            evt_add(&thread->track, thread->now, EVT_COUNTER, operands[i].counter)->value = operands[i].value;
}

/* Returns EVT_UNKNOWN if the communicator has no such member. */
static int64_t world_rank(const struct replay *replay, const struct cali_action *action, int64_t rank)
{
    if (action->subject == EVT_NONE || rank < 0 || rank >= action->member_count)
        return EVT_UNKNOWN;
    return action->first_member == EVT_NONE
               ? rank
               : replay->records.actions.members.items[action->first_member + rank];
}

static bool is_in_its_call(const struct thread *thread, const struct cali_action *action)
{
    return action->region != EVT_NONE && action->region == thread->call;
}

/* Caliper stamps a send after the call has returned, so it moves back to where the call began. */
static void add_message(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    bool sends = action->verb == CALI_SEND;
    int64_t recorded = operand(replay, action, sends ? CALI_DESTINATION : CALI_SOURCE);
    int64_t peer = world_rank(replay, action, recorded), bytes = operand(replay, action, CALI_BYTES);
    if (peer == EVT_UNKNOWN) {
        ++*(recorded < 0 ? &replay->null_messages : &replay->losses[NO_PEER]);
        return;
    }
    int64_t time = sends && is_in_its_call(thread, action) ? thread->before : thread->now;
    evt_add(&thread->track, time, sends ? EVT_SEND : EVT_RECEIVE, action->subject)->message =
        (struct evt_message){
            .peer = peer, .tag = operand(replay, action, CALI_TAG), .bytes = bytes < 0 ? EVT_UNKNOWN : bytes};
}

static void add_collective(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    if (action->subject == EVT_NONE) {
        replay->losses[NO_PEER]++;
        return;
    }
    bool moves_data = cali_operand(&replay->records.actions, action, CALI_BYTES) != NULL;
    evt_add(&thread->track, thread->now, EVT_COLLECTIVE, action->subject)->collective =
        (struct evt_collective){
            .operation = action->operation,
            .root = world_rank(replay, action, operand(replay, action, CALI_ROOT)),
            .sent = moves_data ? max_i64(operand(replay, action, CALI_BYTES), EVT_UNKNOWN) : 0,
            .received = moves_data ? EVT_UNKNOWN : 0,
            .duration = is_in_its_call(thread, action) ? thread->now - thread->call_start : 0,
        };
}

/* An I/O operation is recorded as a begin, then its bytes if there are any, and an end. If events are
 * switched off, only the bytes are recorded. */
static void add_io(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    if (!thread->in_io || action->verb == CALI_BEGIN_IO) {
        replay->losses[UNFINISHED] += thread->in_io;
        thread->io_start = thread->now;
        thread->io_bytes = 0;
    }
    if (action->verb == CALI_MOVE_IO)
        thread->io_bytes += operand(replay, action, CALI_BYTES);
    thread->in_io = action->verb == CALI_BEGIN_IO || (thread->in_io && action->verb == CALI_MOVE_IO);
    if (!thread->in_io)
        evt_add(&thread->track, thread->now, EVT_IO, action->subject)->io =
            (struct evt_io){.operation = action->operation,
                            .bytes = thread->io_bytes,
                            .offset = EVT_UNKNOWN,
                            .duration = thread->now - thread->io_start};
}

static struct timeline *timeline_of(struct replay *replay)
{
    if (!replay->timeline)
        replay->timeline = timeline_new(replay->import);
    return replay->timeline;
}

/* Begins and ends have no ids, but an end says how long ago it began. */
static void add_async(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    int64_t elapsed = operand(replay, action, CALI_ELAPSED);
    replay->open_async--;
    if (elapsed < 0 || elapsed >= EVT_TIME_LIMIT) {
        replay->losses[BAD_INTERVAL]++;
        return;
    }
    uint32_t slot = (uint32_t)(thread->source - replay->file->threads.items);
    if (replay->locations.items[slot] == EVT_NONE)
        replay->locations.items[slot] = evt_define_lane(replay->import->trace, thread->source->location);
    timeline_interval(timeline_of(replay), slot, thread->now - elapsed, thread->now, action->subject);
}

static void add_marked(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    const struct cali_operand *marker = cali_operand(&replay->records.actions, action, CALI_MARKER);
    struct evt_value value = marker ? marker->value : evt_integer(EVT_UNKNOWN);
    int64_t number = operand(replay, action, CALI_MARKER);
    struct evt_track *track = &thread->track;
    if (action->verb == CALI_SET_GAUGE)
        evt_add(track, thread->now, EVT_COUNTER, action->subject)->value = value;
    else if (action->verb == CALI_FORK || action->verb == CALI_JOIN)
        evt_add(track, thread->now, action->verb == CALI_FORK ? EVT_FORK : EVT_JOIN, EVT_NONE)->team.threads =
            number;
    else
        evt_add(track, thread->now, EVT_ITERATION, action->subject)->iteration =
            (struct evt_iteration){.number = number, .ends = action->verb == CALI_END_ITERATION};
}

static void add_other(struct replay *replay, struct thread *thread, const struct cali_action *action)
{
    switch (action->verb) {
    case CALI_INSTANT:
        evt_add_bare(&thread->track, thread->now, EVT_INSTANT, action->subject);
        break;
    case CALI_SET_GAUGE:
    case CALI_BEGIN_ITERATION:
    case CALI_END_ITERATION:
    case CALI_FORK:
    case CALI_JOIN:
        add_marked(replay, thread, action);
        break;
    case CALI_BEGIN_IO:
    case CALI_MOVE_IO:
    case CALI_END_IO:
        add_io(replay, thread, action);
        break;
    case CALI_RECEIVE:
        thread->last_receive = thread->now;
        add_message(replay, thread, action);
        break;
    case CALI_COLLECTIVE:
        add_collective(replay, thread, action);
        break;
    case CALI_BEGIN_ASYNC:
        replay->open_async++;
        break;
    case CALI_END_ASYNC:
        add_async(replay, thread, action);
        break;
    case CALI_SAMPLE:
        evt_add(&thread->track, thread->now, EVT_SAMPLE, action->subject)->sample.period =
            replay->sample_period;
        break;
    case CALI_MEASURE:
        replay->losses[EMPTY] +=
            !action->has_counters && !cali_operand(&replay->records.actions, action, CALI_MARKER);
        break;
    default:
        break;
    }
}

static void replay_piece(struct replay *replay, struct thread *thread, const struct cali_piece *piece)
{
    cali_records_start(&replay->records, piece->extent);
    for (const struct cali_action *action; (action = cali_records_next(&replay->records));) {
        int64_t time = replay->records.time + thread->source->offset;
        replay->steps_back += time < thread->now;
        thread->before = thread->now;
        thread->now = max_i64(thread->now, time);
        if (action->verb == CALI_SEND)
            add_message(replay, thread, action);
        if (action->has_counters)
            add_counters(replay, thread, action);
        if (action->verb >= CALI_ENTER && action->verb <= CALI_REPLACE)
            add_call(replay, thread, action);
        else
            add_other(replay, thread, action);
    }
}

static bool replay_thread(struct replay *replay, const struct cali_thread *source, struct fault *fault)
{
    struct thread thread = {.source = source, .call = EVT_NONE};
    evt_track_open(&thread.track, replay->import->writer, source->location);
    bool ok = true;
    for (size_t i = 0; ok && i < source->piece_count; i++) {
        replay_piece(replay, &thread, &replay->file->pieces.items[source->first_piece + i]);
        ok = fault_forward(fault, &replay->records.fault) && evt_writer_ok(replay->import->writer, fault);
    }
    replay->losses[UNFINISHED] += thread.in_io;
    evt_track_close(&thread.track);
    return ok;
}

/* The queues of one GPU have names that differ only from " queue" on. GPUs are numbered as they appear. */
static uint32_t gpu_number(const struct cali_file *file, uint32_t queue)
{
    struct interner gpus = {0};
    uint32_t number = 0;
    for (uint32_t i = 0; i <= queue; i++) {
        const char *name = file->devices.keys.items[i].bytes, *end = strstr(name, " queue ");
        number = interner_add(&gpus, name, end ? (size_t)(end - name) : strlen(name));
    }
    interner_free(&gpus);
    return number;
}

/* Activities name no rank, so they can be placed only if the file has a single rank. */
static void add_activity(struct replay *replay, const struct cali_action *action)
{
    const struct cali_file *file = replay->file;
    const struct cali_thread *first = file->threads.items, *last = first + file->threads.count - 1;
    if (!file->has_gpu_clock || first->rank != last->rank) {
        replay->losses[NO_GPU_CLOCK]++;
        return;
    }
    int64_t shift = file->gpu_clock_shift + first->offset;
    struct cali_activity activity = {.start = operand(replay, action, CALI_GPU_START) + shift,
                                     .end = operand(replay, action, CALI_GPU_END) + shift,
                                     .bytes = operand(replay, action, CALI_BYTES),
                                     .region = action->subject,
                                     .slot = (uint32_t)file->threads.count + action->device,
                                     .direction = action->direction};
    if (activity.start == shift || activity.start <= -EVT_TIME_LIMIT || activity.end < activity.start ||
        activity.end >= EVT_TIME_LIMIT) { /* CUPTI writes 0 for a time that it could not get */
        replay->losses[BAD_INTERVAL]++;
        return;
    }
    uint32_t *location = &replay->locations.items[activity.slot];
    if (*location == EVT_NONE)
        *location =
            evt_define_location(replay->import->trace,
                                &(struct evt_location){.kind = EVT_GPU_STREAM,
                                                       .rank = first->rank,
                                                       .thread = activity.slot,
                                                       .device = gpu_number(file, action->device),
                                                       .name = file->devices.keys.items[action->device].bytes,
                                                       .host = cali_host(file)});
    cali_launches_add(&replay->launches, action->path, &activity);
}

static void read_untimed(struct replay *replay)
{
    for (size_t i = 0; i < replay->file->untimed.count; i++) {
        cali_records_start(&replay->records, replay->file->untimed.items[i]);
        for (const struct cali_action *action; (action = cali_records_next(&replay->records));) {
            if (action->verb == CALI_ACTIVITY)
                add_activity(replay, action);
            else
                replay->losses[UNTIMED]++;
        }
    }
}

static int64_t sample_period(const struct cali_file *file)
{
    const char *text = cali_global(file, "sample.frequency");
    uint64_t hertz;
    return text && decimal_unsigned(text, strchr(text, '\0'), &hertz) && hertz ? (int64_t)(1000000000 / hertz)
                                                                               : EVT_UNKNOWN;
}

static void note_losses(struct replay *replay)
{
    static const char *const names[LOSS_COUNT] = {
        [UNTIMED] = "records without a time",
        [NO_PEER] = "messages whose communicator or peer is unknown",
        [EMPTY] = "snapshots with neither an event nor a counter",
        [NO_GPU_CLOCK] = "GPU activities whose clock is unknown (record with snapshot timestamps)",
        [BAD_INTERVAL] = "intervals without a valid start and end",
        [UNFINISHED] = "async events and I/O operations that never end",
    };
    struct evt_trace *trace = replay->import->trace;
    replay->losses[UNFINISHED] += (uint64_t)max_i64(replay->open_async, 0);
    for (size_t i = 0; i < LOSS_COUNT; i++)
        evt_note(trace, EVT_DROPPED, names[i], replay->losses[i]);
    evt_note(trace, EVT_REPAIRED, "times that ran backwards", replay->steps_back);
    evt_note(trace, EVT_REMARK, "messages to or from MPI_PROC_NULL left out", replay->null_messages);
}

static bool replay_all(struct replay *replay, struct fault *fault)
{
    const struct cali_file *file = replay->file;
    while (replay->locations.count < file->threads.count + file->devices.keys.count)
        *array_push(&replay->locations) = EVT_NONE;
    if (import_takes_rank(replay->import, file->threads.items[0].rank))
        read_untimed(replay);
    for (size_t i = 0; i < file->threads.count; i++)
        if (import_takes_rank(replay->import, file->threads.items[i].rank) &&
            !replay_thread(replay, &file->threads.items[i], fault))
            return false;
    note_losses(replay);
    if (!replay->timeline && !replay->launches.sorter)
        return true;
    return cali_launches_write(&replay->launches, timeline_of(replay), replay->import->trace, fault) &&
           timeline_write(replay->timeline, replay->locations.items, 0, fault);
}

bool cali_replay_events(const struct cali_file *file, struct import *import, struct fault *fault)
{
    struct replay replay = {.file = file, .import = import, .sample_period = sample_period(file)};
    bool ok = cali_records_open(&replay.records, file, fault) && replay_all(&replay, fault);
    cali_records_close(&replay.records);
    map_free(&replay.numbered_regions);
    timeline_free(replay.timeline);
    array_free(&replay.locations);
    cali_launches_free(&replay.launches);
    return ok;
}
