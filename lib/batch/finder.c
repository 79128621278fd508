#include "batch/finder.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/hash.h"
#include "base/text/expression.h"
#include "base/text/text.h"
#include "evt/reader.h"
#include "formats/common/detect/detect.h"

/* A verdict says what a file or folder was found to be. It is one of these, or the index of a format. */
enum {
    VERDICT_STREAM = 1000,
    VERDICT_NOTHING,
    VERDICT_ARCHIVE,
    VERDICT_UNREADABLE,
    VERDICT_COMPANION,
    VERDICT_END
};

/* Raise this when a change may give the same file another verdict, so that stored verdicts are not used. */
enum { VERDICT_REVISION = 1 };

struct finder {
    const struct finder_options *options;
    struct history *history;
    struct found_traces *found;
    struct map stale_verdicts; /* remembered, and not yet asked for */
};

struct unreadable {
    const struct surveyed *file;
    bool is_companion; /* see MISS_COMPANION */
};

/* This holds what is known of the folder that is being visited. */
struct visit {
    const char *name;       /* below the root; empty for the root */
    struct interner groups; /* the names of the traces that its files make up */
    ARRAY(size_t) group_traces;
    struct interner stems; /* of OTF2 anchors, whose other files lie beside them under the same stem */
    ARRAY(size_t) stem_traces;
    struct interner read_stems; /* of the files that can be read */
    ARRAY(struct unreadable) unreadables;
};

static char *joined(const char *folder, const char *name)
{
    return memory_printf("%s%s%s", folder, *folder && *name ? "/" : "", name);
}

static struct found_trace *add_trace(struct finder *finder, const char *name, const char *format)
{
    struct found_trace *trace = array_push(&finder->found->traces);
    trace->name = memory_printf("%s", *name ? name : ".");
    trace->format = format;
    return trace;
}

static bool is_excluded(const struct finder *finder, const char *name)
{
    for (size_t i = 0; i < finder->options->excluded_count; i++)
        if (fnmatch(finder->options->excluded[i], name, 0) == 0 ||
            fnmatch(finder->options->excluded[i], path_name(name), 0) == 0)
            return true;
    return false;
}

static uint32_t probe_folder(const char *path)
{
    uint32_t verdict = VERDICT_NOTHING;
    enum recognition best = NOT_RECOGNISED;
    for (uint32_t i = 0; i < format_count; i++) {
        enum recognition holds =
            formats[i]->fills_folder
                ? formats[i]->probe(&(struct candidate){.path = path, .is_folder = true, .head = ""})
                : NOT_RECOGNISED;
        if (holds > best) {
            best = holds;
            verdict = i;
        }
    }
    return verdict;
}

/* Many jobs leave empty logs and zipped checkpoints in their folders, so such a file counts as a trace only
 * if its name says so. */
static uint32_t verdict_on_miss(const char *name, enum miss_kind miss)
{
    static const char archive[] = "*.@(tar|tar.*|tgz|tbz|tbz2|txz|tzst|zip)";
    static const char trace[] =
        "*.@(json|otf2|cali|trc|prv|evt|sqlite|nsys-rep|pftrace|tar|tgz|zip)?(.gz|.zst|.xz|.bz2|.lz4)";
    if (miss == MISS_ARCHIVE)
        return shell_pattern_matches_any_case(archive, name) ? VERDICT_ARCHIVE : VERDICT_NOTHING;
    if (miss == MISS_OPAQUE)
        return shell_pattern_matches_any_case(trace, name) ? VERDICT_UNREADABLE : VERDICT_NOTHING;
    return miss == MISS_TRACE       ? VERDICT_UNREADABLE
           : miss == MISS_COMPANION ? VERDICT_COMPANION
                                    : VERDICT_NOTHING;
}

static bool probe_file(const char *path, uint32_t *verdict, struct fault *fault)
{
    struct detection detection = {0};
    bool done = detect_unnamed(path, &detection, fault);
    *verdict = VERDICT_NOTHING;
    if (!detection.format && !detection.is_own)
        *verdict = evt_is_stream(path) ? VERDICT_STREAM : verdict_on_miss(path_name(path), detection.miss);
    for (uint32_t i = 0; detection.format && i < format_count; i++)
        if (formats[i] == detection.format && !formats[i]->fills_folder)
            *verdict = i;
    detection_free(&detection);
    return done;
}

/* Returns the stored verdict, or else probes the entry. A new version of evtools may know more formats, so it
 * probes again. */
static uint32_t verdict_on(struct finder *finder, const char *name, const struct surveyed *entry)
{
    char *path = joined(finder->options->root, name);
    uint64_t facts[] = {hash_bytes(name, strlen(name)), entry->stamp.signature,
                        hash_bytes(EVT_VERSION, sizeof EVT_VERSION), format_count, VERDICT_REVISION};
    uint64_t key = hash_bytes(facts, sizeof facts);
    uint32_t verdict = map_remove(&finder->stale_verdicts, key);
    if (verdict == MAP_ABSENT) {
        struct fault fault = {0};
        if (entry->is_folder)
            verdict = probe_folder(path);
        if (entry->is_folder || probe_file(path, &verdict, &fault))
            history_run(finder->history, "INSERT OR REPLACE INTO probes VALUES (?, ?)", "ii", (int64_t)key,
                        (int64_t)verdict);
        else
            add_trace(finder, name, NULL)->error = memory_printf("%s", fault.text);
    }
    free(path);
    return verdict < format_count || (verdict >= VERDICT_STREAM && verdict < VERDICT_END) ? verdict
                                                                                          : VERDICT_NOTHING;
}

/* "rank-3.json" belongs to "rank-*.json". Other numbers in names are as likely to be dates or job ids. */
static char *without_rank(const char *file)
{
    for (const char *word = file; (word = strcasestr(word, "rank")); word++) {
        const char *digits = word + strlen("rank") + strspn(word + strlen("rank"), "-_.");
        if (isdigit((unsigned char)*digits))
            return memory_printf("%.*s*%s", (int)(digits - file), file,
                                 digits + strspn(digits, "0123456789"));
    }
    return memory_printf("%s", file);
}

static char *group_name(const struct finder *finder, const char *file, const char *format)
{
    if (text_equals(format, FORMAT_ARCHIVE) || text_equals(format, "cube") || text_equals(format, "paraver"))
        return memory_printf("%s", file);
    if (finder->options->joins_folders && !text_equals(format, "otf2"))
        return memory_printf("* (%s)", format);
    const struct format *known = format_named(format);
    char *process = known && known->run_pattern ? known->run_pattern(file) : NULL;
    char *group = without_rank(process ? process : file);
    free(process);
    return group;
}

static size_t stem_length(const char *name, bool is_folder)
{
    const char *dot = is_folder ? NULL : strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

static void add_file(struct finder *finder, struct visit *visit, const struct surveyed *file,
                     const char *name, const char *format)
{
    char *group = group_name(finder, file->name, format);
    uint32_t number = interner_add(&visit->groups, group, strlen(group));
    if (number == visit->group_traces.count) {
        char *group_path = joined(visit->name, group);
        *array_push(&visit->group_traces) = finder->found->traces.count;
        add_trace(finder, group_path, format);
        free(group_path);
    }
    free(group);
    interner_add(&visit->read_stems, file->name, stem_length(file->name, false));
    size_t index = visit->group_traces.items[number];
    struct found_trace *trace = &finder->found->traces.items[index];
    *array_push(&trace->inputs) = joined(finder->options->root, name);
    stamp_add(&trace->stamp, file->stamp);
    if (text_equals(format, "otf2")) {
        uint32_t stem = interner_add(&visit->stems, file->name, stem_length(file->name, false));
        *array_at(&visit->stem_traces, stem) = index;
    }
}

/* If the entry holds the definitions or the events of an OTF2 anchor beside it, this adds it to that trace
 * and returns true. */
static bool add_companion(struct finder *finder, const struct visit *visit, const struct surveyed *entry)
{
    uint32_t stem = interner_find(&visit->stems, entry->name, stem_length(entry->name, entry->is_folder));
    if (stem >= visit->stem_traces.count || !(entry->is_folder || text_ends_with(entry->name, ".def")))
        return false;
    stamp_add(&finder->found->traces.items[visit->stem_traces.items[stem]].stamp, entry->stamp);
    return true;
}

static const char *format_of(uint32_t verdict)
{
    if (verdict < format_count)
        return formats[verdict]->name;
    return verdict == VERDICT_STREAM ? FORMAT_STREAM : verdict == VERDICT_ARCHIVE ? FORMAT_ARCHIVE : NULL;
}

/* A file is passed over if what can be read of it lies beside it, as run.sqlite does beside run.nsys-rep. */
static void add_unreadables(struct finder *finder, const struct visit *visit)
{
    for (size_t i = 0; i < visit->unreadables.count; i++) {
        const struct surveyed *file = visit->unreadables.items[i].file;
        if ((visit->unreadables.items[i].is_companion && visit->group_traces.count) ||
            interner_find(&visit->read_stems, file->name, stem_length(file->name, false)) != MAP_ABSENT)
            continue;
        char *name = joined(visit->name, file->name);
        struct found_trace *trace = add_trace(finder, name, FORMAT_UNREADABLE);
        *array_push(&trace->inputs) = joined(finder->options->root, name);
        trace->stamp = file->stamp;
        free(name);
    }
}

/* Score-P and Scalasca leave several views of one run in its folder. Only the richest of them is the run. */
static bool repeats_better_file(const struct finder *finder, const struct visit *visit, const char *file)
{
    static const char *const best_first[] = {"*.otf2", "profile.cubex", "scout.cubex", "summary.cubex",
                                             "trace.cubex"};
    size_t place = 1;
    while (place < COUNT_OF(best_first) && !text_equals(file, best_first[place]))
        place++;
    if (place == COUNT_OF(best_first))
        return false;
    char *folder = joined(finder->options->root, visit->name);
    bool has_better = false;
    while (place-- && !has_better)
        has_better = folder_holds(folder, best_first[place]);
    free(folder);
    return has_better;
}

static void visit_folder(struct finder *finder, const struct surveyed *folder, const char *name);

/* Returns whether the entry is or holds a trace of its own. */
static bool visit_entry(struct finder *finder, struct visit *visit, const struct surveyed *entry)
{
    size_t traces_before = finder->found->traces.count;
    char *name = joined(visit->name, entry->name);
    bool is_taken = is_excluded(finder, name) || add_companion(finder, visit, entry) ||
                    repeats_better_file(finder, visit, entry->name);
    if (!is_taken && entry->is_folder) {
        visit_folder(finder, entry, name);
    } else if (!is_taken) {
        uint32_t verdict = verdict_on(finder, name, entry);
        const char *format = format_of(verdict);
        is_taken = format != NULL;
        if (format)
            add_file(finder, visit, entry, name, format);
        else if (verdict != VERDICT_NOTHING)
            *array_push(&visit->unreadables) = (struct unreadable){entry, verdict == VERDICT_COMPANION};
    }
    free(name);
    return is_taken || finder->found->traces.count > traces_before;
}

/* Anchors come before the files and folders that may belong to them. */
static bool is_early(const struct surveyed *entry)
{
    return !entry->is_folder && !text_ends_with(entry->name, ".def");
}

static void visit_folder(struct finder *finder, const struct surveyed *folder, const char *name)
{
    char *path = joined(finder->options->root, name);
    if (folder->error)
        add_trace(finder, name, NULL)->error = memory_printf("%s: %s", path, strerror(folder->error));
    uint32_t verdict = folder->error ? VERDICT_NOTHING : verdict_on(finder, name, folder);
    const struct format *format = verdict < format_count ? formats[verdict] : NULL;
    struct visit visit = {.name = name};
    struct stamp rest = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < folder->entries.count; i++) {
            const struct surveyed *entry = &folder->entries.items[i];
            bool is_part = format && format->subfolders && fnmatch(format->subfolders, entry->name, 0) == 0;
            if (is_early(entry) == (pass == 0) && (is_part || !visit_entry(finder, &visit, entry)))
                stamp_add(&rest, entry->stamp);
        }
    }
    if (format) {
        struct found_trace *trace = add_trace(finder, name, format->name);
        *array_push(&trace->inputs) = memory_printf("%s", path);
        trace->stamp = rest;
    } else {
        add_unreadables(finder, &visit);
    }
    interner_free(&visit.read_stems);
    array_free(&visit.unreadables);
    interner_free(&visit.groups);
    array_free(&visit.group_traces);
    interner_free(&visit.stems);
    array_free(&visit.stem_traces);
    free(path);
}

void find_traces(const struct finder_options *options, struct history *history, struct found_traces *found)
{
    struct finder finder = {.options = options, .history = history, .found = found};
    struct surveyed root = {0};
    survey_folder(options->root, &root);
    history_run(history, "BEGIN", "");
    sqlite3_stmt *rows = history_query(history, "SELECT key, verdict FROM probes", "");
    while (history_row(history, rows))
        map_put(&finder.stale_verdicts, (uint64_t)sqlite3_column_int64(rows, 0),
                (uint32_t)sqlite3_column_int(rows, 1));
    visit_folder(&finder, &root, "");
    for (size_t i = 0; i < finder.stale_verdicts.capacity; i++)
        if (finder.stale_verdicts.slots[i].value != MAP_ABSENT)
            history_run(history, "DELETE FROM probes WHERE key = ?", "i",
                        (int64_t)finder.stale_verdicts.slots[i].key);
    history_run(history, "COMMIT", "");
    map_free(&finder.stale_verdicts);
    survey_free(&root);
}

void found_traces_free(struct found_traces *found)
{
    for (size_t i = 0; i < found->traces.count; i++) {
        free(found->traces.items[i].name);
        free(found->traces.items[i].error);
        paths_free(&found->traces.items[i].inputs);
    }
    array_free(&found->traces);
}
