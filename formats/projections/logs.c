#include "formats/projections/logs.h"

#include <inttypes.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

static const char SUBFOLDER_MARK[] = "projdir.";

void list_sts_files(const char *folder, struct paths *paths)
{
    struct paths all = {0};
    struct fault ignored = {0};
    folder_list(folder, "*.sts", &all, &ignored);
    for (size_t i = 0; i < all.count; i++)
        if (!text_ends_with(all.items[i], ".sum.sts"))
            *array_push(paths) = memory_printf("%s", all.items[i]);
    paths_free(&all);
}

/* Returns what follows "NAME." in the name of a file of the run, or NULL if it is not one. */
static const char *after_run_name(const char *path, const char *sts)
{
    const char *name = path_name(path), *run = path_name(sts);
    size_t length = strlen(run) - strlen("sts");
    return strncmp(name, run, length) == 0 ? name + length : NULL;
}

/* A log may lie one folder below its .sts file. */
static char *run_folder(const char *path)
{
    char *folder = path_is_folder(path) ? memory_printf("%s", path) : path_parent(path);
    if (!strstr(path_name(folder), SUBFOLDER_MARK))
        return folder;
    char *parent = path_parent(folder);
    free(folder);
    return parent;
}

/* The longest name wins, as a.b.0.log belongs to a.b.sts and not to a.sts. */
static const char *owner_of(const char *path, const struct paths *candidates)
{
    const char *owner = NULL;
    for (size_t i = 0; i < candidates->count; i++) {
        const char *sts = candidates->items[i];
        if (after_run_name(path, sts) && (!owner || strlen(sts) > strlen(owner)))
            owner = sts;
    }
    return owner;
}

static bool choose_sts(struct run_files *files, const char *path, const struct paths *candidates,
                       struct fault *fault)
{
    bool names_folder = path_is_folder(path) && !strstr(path_name(path), SUBFOLDER_MARK);
    if (names_folder && candidates->count > 1)
        return failf(fault, "%s holds several runs, such as %s and %s: name the .sts file of one", path,
                     path_name(candidates->items[0]), path_name(candidates->items[1]));
    const char *sts = names_folder && candidates->count ? candidates->items[0] : owner_of(path, candidates);
    if (!sts)
        return failf(fault,
                     "%s: Projections logs are read from their folder, which must hold the run's NAME.sts",
                     path);
    if (!files->sts)
        files->sts = memory_printf("%s", sts);
    return text_equals(files->sts, sts) || failf(fault, "%s and %s are two runs: give one", files->sts, sts);
}

/* A folder is listed once, however many of its files are named. */
static bool find_sts(struct run_files *files, const struct import *import, struct fault *fault)
{
    struct paths candidates = {0};
    char *listed = NULL;
    bool done = true;
    for (size_t i = 0; done && i < import->path_count; i++) {
        char *folder = run_folder(import->paths[i]);
        if (!listed || !text_equals(folder, listed)) {
            paths_free(&candidates);
            list_sts_files(folder, &candidates);
        }
        free(listed);
        listed = folder;
        done = choose_sts(files, import->paths[i], &candidates, fault);
    }
    paths_free(&candidates);
    free(listed);
    return done;
}

static void consider_log(struct run_files *files, const char *path)
{
    const char *rest = after_run_name(path, files->sts);
    uint64_t pe;
    const char *suffix = rest ? decimal_unsigned(rest, rest + strlen(rest), &pe) : NULL;
    if (suffix && pe < EVT_MAX_RANKS && (text_equals(suffix, ".log") || text_equals(suffix, ".log.gz")))
        *array_push(&files->logs) = (struct pe_log){(uint32_t)pe, memory_printf("%s", path)};
}

static bool list_logs(struct run_files *files, struct fault *fault)
{
    struct paths entries = {0};
    char *folder = path_parent(files->sts);
    bool done = folder_list(folder, "*", &entries, fault);
    for (size_t i = 0, beside = entries.count; done && i < entries.count; i++) {
        const char *path = entries.items[i], *rest = after_run_name(path, files->sts);
        if (i < beside && rest && text_starts_with(rest, SUBFOLDER_MARK))
            done = folder_list(path, "*", &entries, fault);
        else
            consider_log(files, path);
    }
    paths_free(&entries);
    free(folder);
    return done;
}

static int compare_logs(const void *left, const void *right)
{
    const struct pe_log *a = left, *b = right;
    return a->pe != b->pe ? COMPARE(a->pe, b->pe) : strcmp(a->path, b->path);
}

bool run_files_find(struct run_files *files, const struct import *import, struct fault *fault)
{
    if (!find_sts(files, import, fault) || !list_logs(files, fault))
        return false;
    array_sort(&files->logs, compare_logs);
    return files->logs.count > 0 ||
           failf(fault, "%s: no NAME.PE.log or NAME.PE.log.gz lies beside it", files->sts);
}

void run_files_free(struct run_files *files)
{
    for (size_t i = 0; i < files->logs.count; i++)
        free(files->logs.items[i].path);
    array_free(&files->logs);
    free(files->sts);
}

/* The header's count covers only the first flush, and is ignored. */
static bool read_header(struct input *input, struct fault *fault)
{
    char *line;
    size_t length;
    if (input_need(input, sizeof(int32_t), fault) == STEP_ITEM && memchr(input->at, 0, sizeof(int32_t)))
        return fail_at_byte(fault, input->name, 0,
                            "this is a binary log, which is not read; run the program without +binary-trace");
    enum step step;
    while ((step = input_line(input, &line, &length, NULL, fault)) == STEP_ITEM && length == 0)
        continue;
    return (step == STEP_ITEM && text_starts_with(line, LOG_HEADER)) ||
           fail_at_line(fault, input->name, input->line, "expected " LOG_HEADER);
}

struct input *log_open(const struct pe_log *log, struct fault *fault)
{
    struct input *input = input_open(log->path, fault);
    if (input && read_header(input, fault))
        return input;
    input_close(input);
    return NULL;
}
