/* Reads Perfetto's protocol buffers, as its SDK, Chromium and AMD's profilers write them. A file is a row of
 * packets, shown here in protobuf's text form:
 *
 *     packet { track_descriptor { uuid: 9  thread { pid: 7  tid: 7 } } }
 *     packet { timestamp: 100  track_event { type: SLICE_BEGIN  track_uuid: 9  name: "solve" } }
 *     packet { timestamp: 250  track_event { type: SLICE_END  track_uuid: 9 } }
 *
 * Events come in any order, so they wait on a timeline. The output of evt2perfetto is replayed instead. */
#include "base/files/folder.h"
#include "formats/common/gpu/rank_names.h"
#include "formats/perfetto/events.h"
#include "formats/perfetto/replay.h"

enum { PACKETS_BETWEEN_CHECKS = 1 << 16 };

struct file {
    struct evt_span span; /* of its events; the start lies after the end if it has none */
    int64_t epoch;        /* what makes its times count from 1970, or 0 */
    size_t used_processes;
};

struct run {
    struct event_sink sink;
    struct events *events;
    struct file *files;
    uint64_t other_payloads;
    bool is_replayed;
};

static void take_packet(struct run *run, struct file *file, const struct packet *packet)
{
    struct message rest = packet->rest;
    for (struct field field; message_next(&rest, &field);) {
        if (field.tag == SIZED_TAG(PACKET_TRACK_DESCRIPTOR))
            tracks_read_descriptor(&run->sink.tracks, field.content);
        run->other_payloads +=
            field.tag == SIZED_TAG(PACKET_KERNEL_EVENTS) || field.tag == SIZED_TAG(PACKET_PROFILER_SAMPLE);
    }
    if (!packet->event.at)
        return;
    events_add(run->events, packet);
    if (packet->time != NO_TIME)
        file->span =
            (struct evt_span){min_i64(file->span.start, packet->time), max_i64(file->span.end, packet->time)};
}

static bool read_packets(struct run *run, struct file *file, struct packets *packets, struct fault *fault)
{
    struct import *import = run->sink.import;
    struct packet packet;
    enum step step = packets_next(packets, &packet, fault);
    run->is_replayed = step == STEP_ITEM && perfetto_is_own(&packet);
    if (run->is_replayed && import->path_count > 1)
        return failf(fault, "%s: evt2perfetto wrote this file, so it is a whole run: read it by itself",
                     packets->input->name);
    if (run->is_replayed)
        return perfetto_replay(import, packets, &packet, fault);
    for (size_t count = 1; step == STEP_ITEM; count++) {
        take_packet(run, file, &packet);
        if (count % PACKETS_BETWEEN_CHECKS == 0 && !events_ok(run->events, fault))
            return false;
        step = packets_next(packets, &packet, fault);
    }
    file->epoch = clocks_epoch(&packets->clocks);
    return step == STEP_END || import_salvage(import, fault);
}

static bool read_file(struct run *run, uint32_t index, struct fault *fault)
{
    struct import *import = run->sink.import;
    struct packets packets = {.input = import_open(import, import->paths[index], fault)};
    run->files[index].span = (struct evt_span){INT64_MAX, INT64_MIN};
    tracks_begin_file(&run->sink.tracks, index);
    bool done = packets.input && read_packets(run, &run->files[index], &packets, fault);
    tracks_end_file(&run->sink.tracks);
    packets_close(&packets, import);
    return done;
}

/* The format has no field for a rank. It is taken from the start of a process's name, or from the name of a
 * file that has only one process. */
static uint32_t stated_rank(const struct run *run, const struct process *process)
{
    struct import *import = run->sink.import;
    if (strncasecmp(process->name, "rank", strlen("rank")) == 0 || text_starts_with(process->name, "MPI "))
        return rank_in_name(process->name);
    uint32_t rank = run->files[process->file].used_processes == 1
                        ? rank_in_name(path_name(import->paths[process->file]))
                        : EVT_NONE;
    import_note(import, EVT_NONE, EVT_REMARK, "ranks taken from file names", rank != EVT_NONE);
    return rank;
}

/* The other processes get the free ranks, in the order in which they were described. Returns how many. */
static size_t give_free_ranks(struct tracks *tracks, const struct map *taken)
{
    size_t count = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < tracks->processes.count; i++) {
        struct process *process = &tracks->processes.items[i];
        if (!process->is_used || process->rank != EVT_NONE)
            continue;
        while (map_get(taken, next) != MAP_ABSENT)
            next++;
        process->rank = next++;
        count++;
    }
    return count;
}

static bool choose_ranks(struct run *run, size_t *free_ranks, struct fault *fault)
{
    struct import *import = run->sink.import;
    struct tracks *tracks = &run->sink.tracks;
    for (size_t slot = 0; slot < tracks->slots.keys.keys.count; slot++) {
        struct process *process = tracks_process_of_slot(tracks, slot);
        run->files[process->file].used_processes += !process->is_used;
        process->is_used = true;
    }
    struct map files_by_rank = {0};
    bool done = true;
    for (size_t i = 0; done && i < tracks->processes.count; i++) {
        struct process *process = &tracks->processes.items[i];
        process->rank = process->is_used ? stated_rank(run, process) : EVT_NONE;
        if (process->rank == EVT_NONE || map_get(&files_by_rank, process->rank) == process->file)
            continue;
        done = import_claim_rank(import, process->rank, 0, import->paths[process->file], fault);
        map_put(&files_by_rank, process->rank, process->file);
    }
    *free_ranks = give_free_ranks(tracks, &files_by_rank);
    import_note(import, EVT_NONE, EVT_GUESSED, "ranks from the order of files",
                import->path_count > 1 ? *free_ranks : 0);
    map_free(&files_by_rank);
    return done;
}

/* Files are laid side by side on the wall clock if all of them know it. Otherwise their own clocks are taken
 * to agree, provided that the files have a moment in common. */
static void relate_files(struct run *run)
{
    size_t count = run->sink.import->path_count;
    struct evt_span common = {INT64_MIN, INT64_MAX};
    bool has_wall_clock = true;
    for (const struct file *file = run->files; file < run->files + count; file++) {
        if (file->span.start > file->span.end)
            continue;
        has_wall_clock &= file->span.start + file->epoch >= EARLIEST_EPOCH_TIME &&
                          file->span.end + file->epoch < EVT_TIME_LIMIT;
        common =
            (struct evt_span){max_i64(common.start, file->span.start), min_i64(common.end, file->span.end)};
    }
    for (size_t i = 0; i < count && !has_wall_clock; i++)
        run->files[i].epoch = 0;
    if (!has_wall_clock && common.start > common.end)
        evt_set_flags(run->sink.import->trace, EVT_UNALIGNED);
}

static bool add_collectives(struct run *run, struct fault *fault)
{
    struct event_sink *sink = &run->sink;
    struct collective_stream *streams = sink->collectives.streams.items;
    for (size_t i = 0; i < sink->collectives.streams.count; i++) {
        const struct process *process = tracks_process_of_slot(&sink->tracks, (size_t)streams[i].key.stream);
        streams[i].rank = process->rank;
        streams[i].zero = run->files[process->file].epoch;
    }
    bool done = gpu_collectives_pair(&sink->collectives, sink->import, sink->import->path_count == 1, fault);
    for (size_t i = 0; done && i < sink->collectives.streams.count; i++)
        gpu_collectives_record(&sink->collectives, &streams[i], sink->timeline,
                               (uint32_t)streams[i].key.stream);
    return done;
}

/* Time zero is the first event. */
static bool write_run(struct run *run, struct fault *fault)
{
    struct event_sink *sink = &run->sink;
    size_t free_ranks = 0;
    if (!sink->tracks.slots.keys.keys.count)
        return failf(
            fault, "%s: this Perfetto trace has no track events that can be read%s", sink->import->paths[0],
            run->other_payloads ? ", only kernel events or samples: record with the data source track_event"
                                : "");
    import_note(sink->import, EVT_NONE, EVT_DROPPED, "packets of kernel events or samples",
                run->other_payloads);
    if (!events_finish(run->events, fault) || !choose_ranks(run, &free_ranks, fault))
        return false;
    relate_files(run);
    if (!add_collectives(run, fault))
        return false;
    if (free_ranks > 1 && !sink->collectives.has_pairs)
        evt_set_flags(sink->import->trace, EVT_UNRELATED_RANKS);
    int64_t origin = INT64_MAX;
    for (uint32_t slot = 0; slot < sink->tracks.slots.keys.keys.count; slot++) {
        const struct process *process = tracks_process_of_slot(&sink->tracks, slot);
        const struct file *file = &run->files[process->file];
        int64_t shift = file->epoch + gpu_collectives_offset(&sink->collectives, process->rank);
        timeline_shift(sink->timeline, slot, shift);
        origin = min_i64(origin, file->span.start + shift);
    }
    if (origin >= EARLIEST_EPOCH_TIME)
        import_set_epoch(sink->import, origin);
    return location_slots_write(&sink->tracks.slots, tracks_describe, &sink->tracks, sink->import,
                                sink->timeline, origin, fault);
}

static bool read_run(struct import *import, struct fault *fault)
{
    struct run run = {.sink = {import, timeline_new(import)},
                      .files = memory_zeroed(import->path_count, sizeof *run.files)};
    run.events = events_new(&run.sink);
    bool done = true;
    for (uint32_t i = 0; done && i < import->path_count; i++)
        done = read_file(&run, i, fault);
    done = done && (run.is_replayed || write_run(&run, fault));
    events_free(run.events);
    timeline_free(run.sink.timeline);
    tracks_free(&run.sink.tracks);
    free(run.files);
    return gpu_collectives_close(&run.sink.collectives, fault) && done;
}

const struct format format_perfetto = {
    .name = "perfetto",
    .summary = "Perfetto's track events (its SDK, Chromium, rocprofv3, rocprof-sys, evt2perfetto)",
    .probe = packets_probe,
    .read = read_run,
};
