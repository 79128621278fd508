/* Reads TAU's binary traces: tautrace.N.C.T.trc with events.N.edf, or tau_merge's NAME.trc with NAME.edf. */
#include <inttypes.h>
#include <unistd.h>

#include "base/files/folder.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/clocks/align.h"
#include "formats/common/detect/format.h"
#include "formats/common/import/metadata.h"
#include "formats/tau/trace_file.h"

#define THREAD_PATTERN "tautrace.*.trc*"
#define MERGED_PATTERN "*.trc"

/* The times are whole microseconds on the wall clocks of the hosts. */
static const struct clock_source HOST_CLOCKS = {CLOCKS_CLOSE, .resolution = 2000,
                                                .largest_offset = 10000000000};

struct reader {
    struct import *import;
    struct paths paths;
    ARRAY(struct tau_trace_file) files;
    struct run_metadata metadata;
    uint64_t origin;
    struct interner hosts;
    bool has_unknown_host;
};

static enum recognition probe(const struct candidate *candidate)
{
    const char *path = candidate->path;
    if (tau_starts_edf(candidate->head)) /* such a file is often left beside a profile, without its events */
        return MAY_HOLD_TRACE;
    uint64_t time;
    bool found = candidate->is_folder
                     ? folder_holds(path, THREAD_PATTERN) ||
                           (folder_holds(path, MERGED_PATTERN) && folder_holds(path, "*.edf"))
                     : tau_starts_trace(candidate->head, candidate->head_size, &time);
    return found ? HOLDS_TRACE : NOT_RECOGNISED;
}

static char *edf_beside(const struct tau_trace_file *file)
{
    const char *name = path_name(file->path), *suffix = strstr(name, ".trc");
    char *edf =
        file->is_merged
            ? memory_printf("%.*s.edf", (int)(suffix ? (size_t)(suffix - file->path) : strlen(file->path)),
                            file->path)
            : memory_printf("%.*sevents.%d.edf", (int)(name - file->path), file->path, file->thread.node);
    char *packed = memory_printf("%s.gz", edf);
    bool is_packed = access(edf, F_OK) != 0 && access(packed, F_OK) == 0;
    free(is_packed ? edf : packed);
    return is_packed ? packed : edf;
}

/* With --salvage, a file that lacks the first record is left out. */
static bool add_file(struct reader *reader, const char *path, struct fault *fault)
{
    if (text_equals(path, "-"))
        return failf(fault, "a TAU trace cannot be read from a pipe: its .edf file must lie beside it");
    struct input *input = import_open(reader->import, path, fault);
    uint64_t start = 0;
    bool ok = input && input_need(input, TAU_RECORD_SIZE, fault) != STEP_FAILED &&
              (tau_starts_trace(input->at, (size_t)(input->end - input->at), &start) ||
               fail_at_byte(fault, path, 0, "the file does not start with TAU's first record"));
    input_close(input);
    if (!ok)
        return import_salvage(reader->import, fault);
    struct tau_trace_file *file = array_push(&reader->files);
    file->path = path;
    file->is_merged = !tau_thread_of(path_name(path), "tautrace.", ".trc", &file->thread);
    file->edf_path = edf_beside(file);
    reader->origin = start < reader->origin ? start : reader->origin;
    return true;
}

static int compare_files(const void *first, const void *second)
{
    const struct tau_trace_file *a = first, *b = second;
    int order = tau_compare_threads(&a->thread, &b->thread);
    return order ? order : strcmp(a->path, b->path);
}

/* In a folder, the threads' own files are preferred to a merged copy. The definitions are found by their
 * name, whether or not the user gave them. */
static bool find_files(struct reader *reader, struct fault *fault)
{
    struct import *import = reader->import;
    for (size_t i = 0; i < import->path_count; i++) {
        const char *path = import->paths[i];
        const char *pattern = folder_holds(path, THREAD_PATTERN) ? THREAD_PATTERN : MERGED_PATTERN;
        if (!strstr(path_name(path), ".edf") && !paths_add(&reader->paths, path, pattern, fault))
            return false;
    }
    for (size_t i = 0; i < reader->paths.count; i++)
        if (!add_file(reader, reader->paths.items[i], fault))
            return false;
    array_sort(&reader->files, compare_files);
    return reader->files.count ||
           failf(fault, "%s: there are no events here; give the .trc files or their folder",
                 import->paths[0]);
}

/* Damage to the definitions is reported where the events are read. Gives the host's name, or NULL. */
static const char *add_metadata(struct reader *reader, const struct tau_trace_file *file, struct tau_edf *edf)
{
    struct fault later = {0};
    tau_edf_read(edf, reader->import, file->edf_path, &later);
    const char *host = NULL;
    for (size_t i = 0; i < edf->events.count; i++) {
        const struct tau_event *event = &edf->events.items[i];
        if (event->kind != TAU_METADATA || tau_is_environment(event->name))
            continue;
        run_metadata_add(&reader->metadata, tau_rank(&file->thread), event->name, event->detail);
        host = text_equals(event->name, "Hostname") ? event->detail : host;
    }
    return host;
}

static void define_rank(struct reader *reader, struct tau_trace_file *files, size_t count)
{
    struct tau_edf edf = {0};
    struct evt_location location = {.host = add_metadata(reader, files, &edf), .sole_messenger = count == 1};
    reader->has_unknown_host |= !location.host || files->is_merged;
    if (location.host)
        interner_add(&reader->hosts, location.host, strlen(location.host));
    for (size_t i = 0; i < count && !files->is_merged; i++) {
        location.thread = (uint32_t)max_size(location.thread, files[i].thread.thread);
        files[i].location = tau_define_location(reader->import->trace, &files[i].thread, location);
        location.thread++;
    }
    tau_edf_free(&edf);
}

static bool define_ranks(struct reader *reader, struct fault *fault)
{
    struct tau_trace_file *files = reader->files.items;
    size_t count = reader->files.count;
    for (size_t i = 0; i < count; i++) {
        if (files[i].is_merged && count > 1)
            return failf(
                fault,
                "%s and %s may hold the same thread; give one merged trace, or each thread's file once",
                files[i].path, files[i ? 0 : 1].path);
        if (!files[i].is_merged &&
            !tau_claim_thread(reader->import, &files[i].thread, "", files[i].path, fault))
            return false;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tau_rank(&files[end].thread) == tau_rank(&files[first].thread))
            end++;
        define_rank(reader, &files[first], end - first);
    }
    return true;
}

static bool read_file(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct reader *reader = context;
    const struct tau_trace_file *file = &reader->files.items[task];
    if (!file->is_merged && !import_takes_rank(reader->import, tau_rank(&file->thread)))
        return true;
    struct fault own = {0};
    if (!tau_trace_file_read(file, reader->import, reader->origin, &own) &&
        evt_writer_ok(reader->import->writer, fault))
        import_salvage(reader->import, &own);
    return fault_forward(fault, &own);
}

static void add_epoch(struct reader *reader)
{
    static const uint64_t year_1990 =
        UINT64_C(631152000) * 1000 * 1000; /* a smaller time counts from a boot */
    if (reader->origin >= year_1990 && reader->origin <= INT64_MAX / 1000)
        import_set_epoch(reader->import, (int64_t)reader->origin * 1000);
}

static bool read_trace(struct import *import, struct fault *fault)
{
    struct reader reader = {.import = import, .metadata.trace = import->trace, .origin = UINT64_MAX};
    bool ok = find_files(&reader, fault) && define_ranks(&reader, fault);
    add_epoch(&reader);
    if (ok && (reader.hosts.keys.count > 1 || reader.has_unknown_host))
        align_clocks(import, &HOST_CLOCKS);
    interner_free(&reader.hosts);
    ok = ok && parallel_run(reader.files.count, import->options.jobs, read_file, &reader, fault);
    for (size_t i = 0; i < reader.files.count; i++)
        free(reader.files.items[i].edf_path);
    array_free(&reader.files);
    paths_free(&reader.paths);
    interner_free(&reader.metadata.shared);
    return ok;
}

const struct format format_tau_trace = {
    .name = "tau-trace",
    .summary = "TAU binary traces: .trc files with their .edf",
    .probe = probe,
    .read = read_trace,
    .fills_folder = true,
};
