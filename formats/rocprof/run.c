/* Recordings are read side by side, each into the timeline of the thread that takes it. Ranks and clocks are
 * known only when all have been read, so the timelines are written last. */
#include "formats/rocprof/run.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/files/folder.h"
#include "engine/parallel.h"
#include "spill/sorter.h"

enum { MAX_READERS = 8 }; /* each reader needs memory for its own sorters */

struct reading {
    struct amd_run run;
    amd_recording_reader *read;
    struct amd_reader readers[MAX_READERS];
    unsigned reader_count;
    struct location_slots slots; /* of all readers */
    uint32_t *locations;         /* by those slots */
};

static int compare_recordings(const void *a, const void *b)
{
    return strverscmp(((const struct amd_recording *)a)->name, ((const struct amd_recording *)b)->name);
}

static void group_files(struct amd_run *run, char *(*run_pattern)(const char *path))
{
    struct interner names = {0};
    for (size_t i = 0; i < run->import->path_count; i++) {
        const char *path = run->import->paths[i];
        char *name = run_pattern ? run_pattern(path) : memory_printf("%s", path);
        uint32_t number = interner_add(&names, name, strlen(name));
        struct amd_recording *recording = array_at(&run->recordings, number);
        free(recording->name);
        recording->name = name;
        *array_push(&recording->paths) = path;
    }
    interner_free(&names);
    array_sort(&run->recordings, compare_recordings);
    for (uint32_t i = 0; i < run->recordings.count; i++)
        run->recordings.items[i].number = i;
}

static bool read_recording(void *context, size_t index, unsigned worker, struct fault *fault)
{
    struct reading *reading = context;
    struct amd_reader *reader = &reading->readers[worker];
    reader->recording = &reading->run.recordings.items[index];
    return reading->read(reader, fault) && amd_end_recording(reader, fault);
}

static void describe(void *run, const struct location_key *key, struct location_description *description)
{
    const struct amd_recording *recording = amd_recording_of(run, key->process);
    const struct amd_process *process = amd_process_of(run, key->process);
    description->rank = process->rank;
    description->host = process->host;
    if (process->pid >= 0)
        snprintf(description->process, sizeof description->process, "%.200s %" PRId64,
                 process->command ? process->command : "process", process->pid);
    char *name = description->name;
    size_t size = sizeof description->name;
    if (key->kind == EVT_GPU_STREAM) {
        const char *model = labels_get(&recording->gpu_models, key->device);
        char stream[32] = "copies";
        if (key->thread != AMD_COPY_STREAM)
            snprintf(stream, sizeof stream, "stream %" PRId64, key->thread);
        snprintf(name, size, "%.200s (%" PRId64 ") %s", model ? model : "GPU", key->device, stream);
        return;
    }
    description->is_main = key->thread == process->pid && process->uses_gpu;
    const char *given = labels_get(&recording->thread_names, key->thread);
    if (given || key->thread < 0)
        snprintf(name, size, "%s", given ? given : "main thread");
    else
        snprintf(name, size, "thread %" PRId64, key->thread);
}

/* A collective goes to the timeline that has its kernel. */
static void record_collectives(struct amd_reader *reader)
{
    for (size_t i = 0; i < reader->collectives->streams.count; i++) {
        struct collective_stream *stream = &reader->collectives->streams.items[i];
        struct location_key key = collective_stream_location(stream);
        uint32_t slot = interner_find(&reader->slots.keys, &key, sizeof key);
        if (slot != MAP_ABSENT)
            gpu_collectives_record(reader->collectives, stream, reader->timeline, slot);
    }
}

static bool write_timeline(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct reading *reading = context;
    struct amd_reader *reader = &reading->readers[index];
    size_t count = reader->slots.keys.keys.count;
    uint32_t *locations = memory_zeroed(count, sizeof *locations);
    record_collectives(reader);
    for (uint32_t slot = 0; slot < count; slot++) {
        const struct location_key *key = location_slots_key(&reader->slots, slot);
        locations[slot] = reading->locations[interner_find(&reading->slots.keys, key, sizeof *key)];
        timeline_shift(reader->timeline, slot, amd_process_of(&reading->run, key->process)->shift);
    }
    bool done = timeline_write(reader->timeline, locations, 0, fault);
    free(locations);
    return done;
}

static bool write_run(struct reading *reading, struct fault *fault)
{
    struct import *import = reading->run.import;
    for (const struct amd_reader *reader = reading->readers;
         reader < reading->readers + reading->reader_count; reader++) {
        import_note(import, EVT_NONE, EVT_DROPPED, "GPU events that the profiler could not time",
                    reader->untimed_work);
        for (size_t slot = 0; slot < reader->slots.keys.keys.count; slot++)
            location_slots_find(&reading->slots, location_slots_key(&reader->slots, slot));
    }
    if (!reading->slots.keys.keys.count)
        return failf(fault, "%s: holds no calls, kernels or copies; record with: rocprofv3 --runtime-trace",
                     import->paths[0]);
    if (!amd_place_processes(&reading->run, fault))
        return false;
    reading->locations = location_slots_define(&reading->slots, describe, &reading->run, import->trace);
    return parallel_run(reading->reader_count, reading->reader_count, write_timeline, reading, fault);
}

static void free_reading(struct reading *reading)
{
    for (struct amd_reader *reader = reading->readers; reader < reading->readers + reading->reader_count;
         reader++) {
        region_cache_free(&reader->markers);
        timeline_free(reader->timeline);
        location_slots_free(&reader->slots);
        sorter_free(reader->allocations);
    }
    for (size_t i = 0; i < reading->run.recordings.count; i++) {
        struct amd_recording *recording = &reading->run.recordings.items[i];
        free(recording->name);
        array_free(&recording->paths);
        interner_free(&recording->process_ids);
        array_free(&recording->processes);
        labels_free(&recording->gpu_models);
        labels_free(&recording->thread_names);
        arena_free(&recording->texts);
    }
    array_free(&reading->run.recordings);
    location_slots_free(&reading->slots);
    free(reading->locations);
}

bool amd_read_run(struct import *import, char *(*run_pattern)(const char *path), amd_recording_reader *read,
                  struct fault *fault)
{
    struct reading reading = {.run.import = import, .read = read};
    group_files(&reading.run, run_pattern);
    size_t count = reading.run.recordings.count;
    reading.reader_count = (unsigned)min_size(min_size(import->options.jobs, MAX_READERS), count);
    for (unsigned i = 0; i < reading.reader_count; i++)
        reading.readers[i] = (struct amd_reader){.import = import,
                                                 .collectives = &reading.run.collectives,
                                                 .names = gpu_define_names(import->trace),
                                                 .markers = {.import = import, .group = "marker"},
                                                 .timeline = timeline_new(import)};
    bool done = parallel_run(count, reading.reader_count, read_recording, &reading, fault) &&
                write_run(&reading, fault);
    free_reading(&reading);
    return gpu_collectives_close(&reading.run.collectives, fault) && done;
}
