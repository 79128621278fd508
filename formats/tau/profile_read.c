/* Reads TAU profiles: files profile.N.C.T, loose or in a folder MULTI__NAME for each metric. */
#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/common/detect/format.h"
#include "formats/common/import/metadata.h"
#include "formats/tau/names.h"
#include "formats/tau/thread_profile.h"

#define FILE_PATTERN "profile.*[0-9].[0-9]*.[0-9]*"

struct source {
    struct tau_thread thread;
    const char *path;
};

struct reader {
    struct import *import;
    struct paths paths;
    ARRAY(struct source) sources;
    struct tau_timers timers;
    struct run_metadata metadata;
    uint32_t rank, next_thread; /* numbers the threads of a rank */
};

/* If there are files outside the folders of metrics, those folders are ignored, as they are in ParaProf. */
static bool find_files(const char *path, struct paths *paths, struct fault *fault)
{
    if (!path_is_folder(path) || folder_holds(path, FILE_PATTERN))
        return paths_add(paths, path, FILE_PATTERN, fault);
    struct paths metrics = {0};
    bool ok = folder_list(path, TAU_METRIC_FOLDER "*", &metrics, fault);
    for (size_t i = 0; ok && i < metrics.count; i++)
        ok = !path_is_folder(metrics.items[i]) || folder_list(metrics.items[i], FILE_PATTERN, paths, fault);
    paths_free(&metrics);
    return ok;
}

static enum recognition probe(const struct candidate *candidate)
{
    if (!candidate->is_folder)
        return tau_starts_profile(candidate->head) ? HOLDS_PROFILE : NOT_RECOGNISED;
    struct paths paths = {0};
    struct fault ignored = {0};
    bool found = find_files(candidate->path, &paths, &ignored) && paths.count;
    paths_free(&paths);
    return found ? HOLDS_PROFILE : NOT_RECOGNISED;
}

static int compare_sources(const void *first, const void *second)
{
    const struct source *a = first, *b = second;
    int order = tau_compare_threads(&a->thread, &b->thread);
    return order ? order : strcmp(a->path, b->path);
}

/* If the user names a file whose name is not of TAU's form, its position among the inputs becomes its
 * rank. */
static bool find_sources(struct reader *reader, struct fault *fault)
{
    struct import *import = reader->import;
    for (size_t i = 0; i < import->path_count; i++) {
        size_t next = reader->paths.count;
        if (!find_files(import->paths[i], &reader->paths, fault))
            return false;
        for (; next < reader->paths.count; next++) {
            struct source source = {.path = reader->paths.items[next]};
            if (tau_thread_of(path_name(source.path), "profile.", "", &source.thread))
                *array_push(&reader->sources) = source;
            else if (text_equals(source.path, import->paths[i]))
                *array_push(&reader->sources) =
                    (struct source){.thread.node = (int32_t)i, .path = source.path};
        }
    }
    array_sort(&reader->sources, compare_sources);
    return reader->sources.count ||
           failf(fault, "%s: there are no files named profile.N.C.T here", import->paths[0]);
}

static bool load_file(struct import *import, const char *path, struct tau_profile_file *file,
                      struct fault *fault)
{
    struct input *input = import_open(import, path, fault);
    bool ok = input && tau_profile_file_read(file, input, fault);
    input_close(input);
    return ok || import_salvage(import, fault);
}

/* A salvaged file is left out if not even the name of its metric could be read. */
static bool load_files(struct import *import, const struct source *sources, size_t count,
                       struct tau_profile_file *files, size_t *loaded, struct fault *fault)
{
    for (size_t i = 0; i < count; i++) {
        struct tau_profile_file *file = &files[*loaded];
        if (!load_file(import, sources[i].path, file, fault))
            return false;
        if (!file->metric)
            continue;
        if (!tau_claim_thread(import, &sources[i].thread, file->metric, sources[i].path, fault))
            return false;
        ++*loaded;
    }
    return true;
}

static void add_metadata(struct reader *reader, const struct tau_profile_file *file)
{
    for (size_t i = 0; i < file->metadata.count; i++) {
        const struct evt_metadata *item = &file->metadata.items[i];
        if (text_equals(item->key, TAU_KEY_PARTIAL))
            evt_set_flags(reader->import->trace, EVT_PARTIAL);
        else if (!tau_is_environment(item->key) && !text_equals(item->key, "Metric Name"))
            run_metadata_add(&reader->metadata, reader->rank, item->key, item->value);
    }
}

static void write_thread(struct reader *reader, const struct tau_thread *thread,
                         struct tau_profile_file *files, size_t count)
{
    if (tau_rank(thread) != reader->rank)
        reader->next_thread = 0;
    reader->rank = tau_rank(thread);
    if (reader->next_thread == 0)
        add_metadata(reader, files);
    struct evt_location location = {.thread = (uint32_t)max_size(reader->next_thread, thread->thread),
                                    .host = tau_profile_file_value(files, "Hostname")};
    reader->next_thread = location.thread + 1;
    uint32_t id = tau_define_location(reader->import->trace, thread, location);
    if (import_takes_rank(reader->import, reader->rank))
        tau_write_thread(reader->import, &reader->timers, files, count, id);
}

static bool read_thread(struct reader *reader, const struct source *sources, size_t count,
                        struct fault *fault)
{
    struct tau_profile_file *files = memory_zeroed(count, sizeof *files);
    size_t loaded = 0;
    bool ok = load_files(reader->import, sources, count, files, &loaded, fault);
    if (ok && loaded && !tau_profile_file_value(files, TAU_KEY_FILLER))
        write_thread(reader, &sources->thread, files, loaded);
    for (size_t i = 0; i < count; i++)
        tau_profile_file_free(&files[i]);
    free(files);
    return ok && evt_writer_ok(reader->import->writer, fault);
}

/* Returns the index after the last file of the thread whose files begin at `first`. */
static size_t end_of_thread(const struct reader *reader, size_t first)
{
    const struct source *sources = reader->sources.items;
    size_t end = first;
    while (end < reader->sources.count && !tau_compare_threads(&sources[first].thread, &sources[end].thread))
        end++;
    return end;
}

static size_t count_metrics(const struct reader *reader)
{
    size_t most = 0;
    for (size_t first = 0; first < reader->sources.count; first = end_of_thread(reader, first))
        most = max_size(most, end_of_thread(reader, first) - first);
    return most;
}

/* Without its wall clock, a thread would show another metric as its time. Salvaging leaves it out. */
static bool refuse_lost_metric(struct reader *reader, const struct source *source, struct fault *fault)
{
    fault_set(fault, FAULT_INPUT, "%s: this thread has no file for some of the metrics that others have",
              source->path);
    return import_salvage(reader->import, fault);
}

static bool read_profile(struct import *import, struct fault *fault)
{
    struct reader reader = {.import = import, .metadata.trace = import->trace};
    evt_set_flags(import->trace, EVT_PROFILE);
    bool ok = find_sources(&reader, fault);
    const struct source *sources = reader.sources.items;
    size_t metrics = import->path_count == 1 ? count_metrics(&reader) : 1;
    for (size_t first = 0, end = 0; ok && first < reader.sources.count; first = end) {
        end = end_of_thread(&reader, first);
        ok = end - first < metrics ? refuse_lost_metric(&reader, &sources[first], fault)
                                   : read_thread(&reader, &sources[first], end - first, fault);
    }
    paths_free(&reader.paths);
    array_free(&reader.sources);
    tau_timers_free(&reader.timers);
    interner_free(&reader.metadata.shared);
    return ok;
}

const struct format format_tau_profile = {
    .name = "tau-profile",
    .summary = "TAU profiles: profile.N.C.T, loose or in MULTI__ folders",
    .probe = probe,
    .read = read_profile,
    .fills_folder = true,
    .subfolders = "MULTI__*",
};
