#include "formats/common/import/archives.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/files/file.h"
#include "base/text/text.h"
#include "formats/common/input/extract.h"

struct search {
    const struct format *only;
    struct detection best;
    char *folder; /* the folder of the best trace */
    char *rival;  /* another folder with an equally good trace */
    char *advice; /* about the first thing that was recognised but cannot be read */
};

static void consider(struct search *search, const char *folder, struct detection *found)
{
    if (found->holds == search->best.holds && !search->rival) {
        search->rival = memory_printf("%s", folder);
    } else if (found->holds > search->best.holds) {
        detection_free(&search->best);
        free(search->folder);
        free(search->rival);
        search->best = *found;
        *found = (struct detection){0};
        search->folder = memory_printf("%s", folder);
        search->rival = NULL;
    }
}

/* The subfolders of a trace are parts of it, so the search stops there. */
static bool search_folder(struct search *search, const char *folder,
                          struct fault *fault) /* NOLINT(misc-no-recursion) */
{
    struct detection found = {0};
    struct paths entries = {0};
    bool done = detect_format(folder, search->only, &found, fault) &&
                (found.holds >= HOLDS_PROFILE || folder_list(folder, "*", &entries, fault));
    if (found.format)
        consider(search, folder, &found);
    else if (found.advice && !search->advice)
        search->advice = memory_printf("%s", found.advice);
    detection_free(&found);
    for (size_t i = 0; done && i < entries.count; i++)
        done = !path_is_folder(entries.items[i]) || search_folder(search, entries.items[i], fault);
    paths_free(&entries);
    return done;
}

static bool find_trace(const char *folder, const char *name, struct search *search, struct fault *fault)
{
    if (!search_folder(search, folder, fault))
        return false;
    if (!search->folder)
        return failf(fault, "%s: " ARCHIVE_WITHOUT_TRACE "%s%s", name, search->advice ? "; " : "",
                     search->advice ? search->advice : "");
    return !search->rival ||
           failf(fault, "%s holds several traces, such as %s and %s: unpack it, and name one", name,
                 search->folder, search->rival);
}

static bool extract_into(struct archives *archives, const char *folder, const char *path,
                         struct detection *found, struct fault *fault)
{
    if (mkdir(folder, 0700) != 0)
        return scratch_failed(fault);
    struct input *input = found->pipe ? found->pipe : input_open(path, fault);
    bool done = input && extract_archive(input, found->pipe ? NULL : path, folder, &archives->skipped, fault);
    if (!found->pipe)
        input_close(input);
    return done;
}

bool archives_unpack(struct archives *archives, const char *path, const struct format *only,
                     struct detection *found, char **unpacked, struct fault *fault)
{
    if (!archives->scratch.path && !staged_scratch_folder(&archives->scratch, fault))
        return false;
    char *folder = memory_printf("%s/%zu", archives->scratch.path, archives->names.count);
    char *name = memory_printf("%s", found->pipe ? found->pipe->name : path);
    *array_push(&archives->names) = name;
    struct search search = {.only = only};
    bool done =
        extract_into(archives, folder, path, found, fault) && find_trace(folder, name, &search, fault);
    detection_free(found);
    *found = search.best;
    *unpacked = search.folder;
    free(search.rival);
    free(search.advice);
    free(folder);
    return done;
}

void archives_name_members(const struct archives *archives, struct fault *fault)
{
    if (!archives->scratch.path)
        return;
    char *prefix = memory_printf("%s/", archives->scratch.path);
    for (char *at = fault->text; (at = strstr(at, prefix)); at++) {
        char *rest;
        size_t number = strtoul(at + strlen(prefix), &rest, 10);
        char *tail =
            memory_printf("%s%s", archives->names.items[min_size(number, archives->names.count - 1)], rest);
        snprintf(at, sizeof fault->text - (size_t)(at - fault->text), "%s", tail);
        free(tail);
    }
    free(prefix);
}

void archives_free(struct archives *archives)
{
    staged_discard(&archives->scratch);
    paths_free(&archives->names);
}
