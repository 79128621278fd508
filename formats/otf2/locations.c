/* Reads the locations in parallel, one at a time on each thread.
 *
 * The ranks' main locations come last. By then it is known whether any other location has messages, so that
 * most can be declared their rank's sole messenger, which spares the matcher a scratch file. */
#include "engine/parallel.h"
#include "formats/otf2/events.h"
#include "formats/otf2/files.h"

enum { FEWEST_RECENT_REGIONS = 1 << 10, MOST_RECENT_REGIONS = 1 << 18 };

struct job {
    struct otf_archive *archive;
    OTF2_EvtReaderCallbacks *callbacks;
    struct otf_reading *readings; /* by worker */
    ARRAY(struct otf_location *) queue;
};

static void make_room_for_regions(struct otf_region_ids *regions, const struct otf_archive *archive)
{
    size_t size = FEWEST_RECENT_REGIONS;
    while (size < min_size(archive->definitions.regions.count, MOST_RECENT_REGIONS))
        size *= 2;
    regions->recent = memory_zeroed(size, sizeof *regions->recent);
    regions->recent_mask = (uint32_t)size - 1;
}

static void free_regions(struct otf_region_ids *regions)
{
    map_free(&regions->matched_receives);
    free(regions->recent);
}

static void begin_location(struct otf_reading *reading, const struct otf_archive *archive,
                           struct otf_location *location)
{
    reading->archive = archive;
    reading->timer = archive->timer;
    reading->has_attributes = archive->definitions.attributes.count > 0;
    reading->regions =
        location->in_stream.kind == EVT_GPU_STREAM ? &reading->gpu_regions : &reading->host_regions;
    if (!reading->regions->recent)
        make_room_for_regions(reading->regions, archive);
    reading->damage.kind = FAULT_NONE;
    reading->at = (struct otf_progress){
        .location = location,
        .lanes = {archive->import, &reading->at.track},
        .ticks = archive->timer.first,
        .io.item_size = sizeof(struct otf_pending_io),
    };
    evt_track_open(&reading->at.track, archive->import->writer, location->defined);
}

static void end_location(struct otf_reading *reading)
{
    struct otf_progress *at = &reading->at;
    otf_end_contexts(reading);
    otf_end_io(reading);
    work_lanes_close(&at->lanes);
    evt_track_close(&at->track);
    at->location->has_messages = at->messages > 0;
    array_free(&at->calls);
    array_free(&at->copies);
    map_free(&at->used_handles);
    evt_requests_free(&at->io);
    map_free(&at->serials);
}

static bool read_events(struct otf_reading *reading, const OTF2_EvtReaderCallbacks *callbacks,
                        struct fault *fault)
{
    if (!otf_source_read(&reading->source, reading->archive, reading->at.location, callbacks, reading, fault))
        return false;
    if (reading->damage.kind == FAULT_NONE)
        return true;
    char *path = otf_path(reading->archive, reading->at.location, "evt");
    fault_set_at(fault, path, "event", reading->source.events_read, "damaged: %s", reading->damage.text);
    free(path);
    return false;
}

static bool read_location(void *context, size_t task, unsigned worker, struct fault *fault)
{
    struct job *job = context;
    struct import *import = job->archive->import;
    struct otf_reading *reading = &job->readings[worker];
    struct otf_location *location = job->queue.items[task];
    struct fault damage = {0};
    begin_location(reading, job->archive, location);
    bool is_whole = read_events(reading, job->callbacks, &damage);
    end_location(reading);
    /* A file that is cut short has been reported already, and its events are bound to end in nonsense. */
    if (!is_whole && !location->is_cut && !import_salvage(import, &damage))
        return fault_forward(fault, &damage);
    return evt_writer_ok(import->writer, fault);
}

static void define_location(struct otf_archive *archive, struct otf_location *location)
{
    struct evt_trace *trace = archive->import->trace;
    if (location->defined != EVT_NONE)
        return;
    if (location->base && location->base->defined == EVT_NONE)
        location->base->defined = evt_define_location(trace, &location->base->in_stream);
    location->defined = location->base ? evt_define_lane(trace, location->base->defined)
                                       : evt_define_location(trace, &location->in_stream);
}

static bool is_wanted(const struct otf_archive *archive, const struct otf_location *location)
{
    return !location->is_stand_in && import_takes_rank(archive->import, location->in_stream.rank);
}

static bool others_have_messages(const struct otf_rank *rank)
{
    for (uint32_t i = 1; i < rank->location_count; i++)
        if (rank->main[i].has_messages)
            return true;
    return false;
}

static bool read_phase(struct job *job, bool of_main_locations, struct fault *fault)
{
    struct otf_archive *archive = job->archive;
    job->queue.count = 0;
    for (struct otf_location *location = archive->locations.items;
         location < archive->locations.items + archive->locations.count; location++) {
        const struct otf_rank *rank = &archive->ranks.items[location->in_stream.rank];
        if ((location == rank->main) != of_main_locations || !is_wanted(archive, location))
            continue;
        location->in_stream.sole_messenger = of_main_locations && !others_have_messages(rank);
        define_location(archive, location);
        *array_push(&job->queue) = location;
    }
    return parallel_run(job->queue.count, archive->import->options.jobs, read_location, job, fault);
}

/* This runs before any event is read, so that a damaged archive fails at once. */
static bool check_event_files(struct otf_archive *archive, struct fault *fault)
{
    for (size_t i = 0; archive->has_plain_files && i < archive->locations.count; i++) {
        struct otf_location *location = &archive->locations.items[i];
        if (!is_wanted(archive, location))
            continue;
        char *path = otf_path(archive, location, "evt");
        location->is_cut = !otf_check_whole(path, fault);
        free(path);
        if (location->is_cut && !import_salvage(archive->import, fault))
            return false;
    }
    return true;
}

static void finish_reading(struct otf_reading *reading, struct evt_trace *trace)
{
    for (size_t i = 0; i < reading->tallies.count; i++) {
        const struct otf_tally *tally = &reading->tallies.items[i];
        evt_note(trace, tally->kind, tally->what, tally->count);
    }
    otf_source_close(&reading->source);
    map_free(&reading->names);
    map_free(&reading->paths);
    map_free(&reading->channel_slots);
    map_free(&reading->counter_slots);
    free_regions(&reading->host_regions);
    free_regions(&reading->gpu_regions);
    array_free(&reading->channels);
    array_free(&reading->counters);
    array_free(&reading->chain);
    array_free(&reading->tallies);
}

bool otf_read_locations(struct otf_archive *archive, struct fault *fault)
{
    if (!check_event_files(archive, fault) || !otf_set_timer(archive, fault))
        return false;
    otf_find_launch_sites(archive);
    otf_find_passing_tasks(archive);
    if (!otf_pair_collective_kernels(archive, fault))
        return false;
    unsigned jobs = archive->import->options.jobs;
    struct job job = {archive, otf_new_event_callbacks(), memory_zeroed(jobs, sizeof *job.readings)};
    bool done = read_phase(&job, false, fault) && read_phase(&job, true, fault);
    for (unsigned i = 0; i < jobs; i++)
        finish_reading(&job.readings[i], archive->import->trace);
    OTF2_EvtReaderCallbacks_Delete(job.callbacks);
    free(job.readings);
    array_free(&job.queue);
    return done;
}
