/* Reads an HPCToolkit database of format 4: a folder in which meta.db has the calling contexts, trace.db a
 * line of samples for each thread or GPU stream, and profile.db which one that is. */
#include "base/files/folder.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/detect/format.h"
#include "formats/hpctoolkit/samples.h"

enum { GENERAL_SECTION = 0 };

struct reading {
    struct import *import;
    struct database meta, profiles, samples;
    struct frame_tree tree;
    struct trace_lines lines;
    struct sample_source source;
    uint32_t *locations; /* by line; EVT_NONE for one that is not written */
};

/* Explains the folders that HPCToolkit makes and that hold no trace to read. */
static bool check_folder(const char *folder, struct fault *fault)
{
    if (!folder_holds(folder, "meta.db")) {
        if (folder_holds(folder, "*.hpcrun"))
            return failf(fault,
                         "%s: these are HPCToolkit measurements; run hpcprof on them, and give the database "
                         "that it makes",
                         folder);
        if (folder_holds(folder, "experiment.xml"))
            return database_is_too_old(folder, fault);
    } else if (!folder_holds(folder, "trace.db")) {
        return failf(fault, "%s: has no trace.db, so the run was not traced; measure it with hpcrun -t",
                     folder);
    }
    return true;
}

static bool open_files(struct reading *reading, const char *folder, struct fault *fault)
{
    return check_folder(folder, fault) &&
           database_open(&reading->samples, reading->import, folder, TRACE_DB, fault) &&
           database_open(&reading->meta, reading->import, folder, META_DB, fault) &&
           database_open(&reading->profiles, reading->import, folder, PROFILE_DB, fault);
}

static bool read_title(struct reading *reading, struct fault *fault)
{
    const char *title = database_text(&reading->meta, database_section(&reading->meta, GENERAL_SECTION));
    if (title)
        evt_add_metadata(reading->import->trace, EVT_NONE, "title", title);
    return database_ok(&reading->meta, fault);
}

/* The header's own earliest time can lie well before any sample. */
static void find_origin(struct reading *reading)
{
    uint64_t origin = UINT64_MAX;
    for (size_t i = 0; i < reading->lines.count; i++) {
        uint64_t start = samples_start(&reading->samples, &reading->lines.items[i]);
        origin = start < origin ? start : origin;
    }
    reading->source = (struct sample_source){reading->import, &reading->samples, &reading->tree, origin};
    if (origin <= INT64_MAX)
        import_set_epoch(reading->import, (int64_t)origin);
}

static void weigh_ranks(const struct reading *reading)
{
    ARRAY(uint64_t) weights = {0};
    for (size_t i = 0; i < reading->lines.count; i++) {
        const struct trace_line *line = &reading->lines.items[i];
        if (line->rank < IMPORT_MOST_WEIGHED_RANKS)
            *array_at(&weights, line->rank) += line->end - line->start;
    }
    import_weigh_ranks(reading->import, weights.items, weights.count);
    array_free(&weights);
}

static void define_locations(struct reading *reading)
{
    reading->locations = memory_zeroed(reading->lines.count + 1, sizeof *reading->locations);
    for (size_t i = 0; i < reading->lines.count; i++) {
        const struct trace_line *line = &reading->lines.items[i];
        bool is_wanted = line->start < line->end && import_takes_rank(reading->import, line->rank);
        reading->locations[i] = is_wanted ? trace_line_define(line, reading->import->trace) : EVT_NONE;
    }
}

static bool write_line(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    const struct reading *reading = context;
    return reading->locations[task] == EVT_NONE ||
           samples_write(&reading->source, &reading->lines.items[task], reading->locations[task], fault);
}

static bool read_folder(struct reading *reading, const char *folder, struct fault *fault)
{
    if (!open_files(reading, folder, fault) || !read_title(reading, fault) ||
        !frame_tree_read(&reading->tree, &reading->meta, fault) ||
        !trace_lines_read(&reading->lines, &reading->meta, &reading->profiles, &reading->samples, fault))
        return false;
    find_origin(reading);
    weigh_ranks(reading);
    define_locations(reading);
    return parallel_run(reading->lines.count, reading->import->options.jobs, write_line, reading, fault);
}

static char *folder_of(const char *path)
{
    return path_is_folder(path) ? memory_printf("%s", path) : path_parent(path);
}

/* The user may name the folder or any of its files. */
static bool check_paths(const struct import *import, const char *folder, struct fault *fault)
{
    bool agrees = true;
    for (size_t i = 0; agrees && i < import->path_count; i++) {
        if (text_equals(import->paths[i], "-"))
            return failf(fault, "stdin: an HPCToolkit database is several files; give its folder");
        char *other = folder_of(import->paths[i]);
        agrees = text_equals(other, folder) ||
                 failf(fault, "%s and %s: each HPCToolkit database is a whole run; give one", folder, other);
        free(other);
    }
    return agrees;
}

static bool read_database(struct import *import, struct fault *fault)
{
    struct reading reading = {.import = import};
    char *folder = folder_of(import->paths[0]);
    bool done = check_paths(import, folder, fault) && read_folder(&reading, folder, fault);
    free(reading.locations);
    array_free(&reading.lines);
    frame_tree_free(&reading.tree);
    database_close(&reading.meta);
    database_close(&reading.profiles);
    database_close(&reading.samples);
    free(folder);
    return done;
}

static bool is_database_folder(const char *folder)
{
    return folder_holds(folder, "meta.db") || folder_holds(folder, "experiment.xml") ||
           folder_holds(folder, "*.hpcrun") ||
           (folder_holds(folder, "trace.db") && folder_holds(folder, "profile.db"));
}

static enum recognition probe(const struct candidate *candidate)
{
    bool holds = candidate->is_folder ? is_database_folder(candidate->path)
                                      : text_starts_with(candidate->head, DATABASE_MAGIC) ||
                                            text_starts_with(candidate->head, OLD_DATABASE_MAGIC);
    return holds ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_hpctoolkit = {
    .name = "hpctoolkit",
    .summary = "an HPCToolkit database of format 4, with trace.db",
    .probe = probe,
    .read = read_database,
    .fills_folder = true,
};
