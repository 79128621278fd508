#include "formats/chrome/series.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/files/folder.h"
#include "formats/chrome/document.h"
#include "formats/chrome/phases.h"
#include "formats/chrome/replay.h"
#include "formats/common/gpu/rank_names.h"

/* Returns the size of WORKER in PyTorch's "WORKER.TIME.pt.trace.json", or 0. */
static int worker_name_size(const char *name)
{
    const char *ending = strstr(name, ".pt.trace.json");
    const char *time = ending;
    while (time && time > name && isdigit((unsigned char)time[-1]))
        time--;
    return time && time < ending && time > name && time[-1] == '.' ? (int)(time - 1 - name) : 0;
}

/* Returns a text that all files of a series share, which the caller frees, or NULL. Damage is ignored here,
 * and reported when the file is read. */
static char *series_key(struct import *import, const char *path)
{
    struct fault ignored = {0};
    struct chrome_document document = {.import = import};
    if (import->path_count == 1 || !path_is_file(path) || !(document.input = input_open(path, &ignored)))
        return NULL;
    chrome_document_peek(&document, &ignored);
    input_close(document.input);
    const char *name = path_name(path);
    uint32_t rank = document.header.rank != EVT_NONE ? document.header.rank : rank_in_name(name);
    if (rank != EVT_NONE)
        return memory_printf("%" PRIu32, rank);
    int size = worker_name_size(name);
    return size
               ? memory_printf("%" PRId64 " %.*s", document.header.base_time, (int)(name - path) + size, path)
               : NULL;
}

struct series_list series_find(struct import *import)
{
    struct series_list list = {0};
    struct interner keys = {0};
    for (uint32_t file = 0; file < import->path_count; file++) {
        char *key = series_key(import, import->paths[file]);
        key = key ? key : memory_printf("file %" PRIu32, file);
        uint32_t number = interner_add(&keys, key, strlen(key));
        struct series *series = array_at(&list.all, number);
        *array_push(&series->files) = (struct series_file){.number = file, .span = {INT64_MAX, INT64_MIN}};
        free(key);
    }
    interner_free(&keys);
    return list;
}

/* The state of one file while it is read. It is replayed if evt2chrome wrote it, and otherwise read by the
 * phases of its events. */
struct reading {
    struct import *import;
    struct chrome_roster *roster;
    uint32_t number;
    const char *name;
    struct chrome_phases *phases;
    struct chrome_replay *replay;
};

static bool consume(void *context, const struct chrome_batch *batch, struct fault *fault)
{
    struct reading *file = context;
    if (!file->phases && !file->replay) {
        if (!replay_recognises(&batch->events.items[0]))
            file->phases = phases_new(file->import, file->name, file->number, file->roster);
        else if (file->import->path_count == 1)
            file->replay = replay_new(file->import, file->name);
        else
            return failf(fault, "%s: evt2chrome wrote this as a whole run; read it alone", file->name);
    }
    return file->replay ? replay_add(file->replay, batch, fault) : phases_add(file->phases, batch, fault);
}

static bool read_file(struct series *series, struct series_file *file, struct import *import,
                      bool is_threaded, struct fault *fault)
{
    struct input *input = import_open(import, import->paths[file->number], fault);
    if (!input)
        return false;
    struct reading reading = {import, &series->roster, file->number, input->name};
    struct chrome_document document = {.import = import,
                                       .input = input,
                                       .consume = consume,
                                       .context = &reading,
                                       .is_threaded = is_threaded};
    bool done = chrome_document_read(&document, fault) &&
                (!reading.phases || phases_finish(reading.phases, &file->span, fault));
    series->header = document.header;
    phases_free(reading.phases);
    replay_close(reading.replay);
    input_close(input);
    return done;
}

static int compare_starts(const void *left, const void *right)
{
    const struct series_file *a = left, *b = right;
    return a->span.start != b->span.start ? COMPARE(a->span.start, b->span.start)
                                          : COMPARE(a->number, b->number);
}

static bool refuse_as_two_runs(const struct series *series, const struct import *import, size_t later,
                               struct fault *fault)
{
    const char *first = import->paths[series->files.items[later - 1].number];
    const char *second = import->paths[series->files.items[later].number];
    uint32_t rank = series->header.rank != EVT_NONE ? series->header.rank : rank_in_name(path_name(first));
    if (rank == EVT_NONE)
        return failf(fault, "%s and %s record one process at the same time; name the files of one run only",
                     first, second);
    return failf(fault,
                 "%s and %s both hold rank %" PRIu32 " at the same time; name the files of one run only",
                 first, second, rank);
}

/* Files that share only a worker's name may hold different processes, which then become different ranks. */
static bool join_windows(struct series *series, const struct import *import, struct fault *fault)
{
    array_sort(&series->files, compare_starts);
    const struct series_file *files = series->files.items;
    series->span = files[0].span;
    if (series->files.count > 1 && series->groups.ranks.count > 1) {
        if (series->header.rank != EVT_NONE ||
            rank_in_name(path_name(import->paths[files->number])) != EVT_NONE)
            return refuse_as_two_runs(series, import, 1, fault);
        series->groups.are_workers = false;
    }
    for (size_t i = 1; i < series->files.count && files[i].span.start != INT64_MAX; i++) {
        if (files[i].span.start < series->span.end && series->groups.ranks.count == 1)
            return refuse_as_two_runs(series, import, i, fault);
        if (files[i].span.start > series->span.end)
            roster_add_gap(&series->roster, (struct evt_span){series->span.end, files[i].span.start});
        series->span.end = max_i64(series->span.end, files[i].span.end);
    }
    return true;
}

bool series_read(struct series *series, struct import *import, bool is_threaded, struct fault *fault)
{
    for (size_t i = 0; i < series->files.count; i++) {
        int64_t base_time = series->header.base_time;
        if (!read_file(series, &series->files.items[i], import, is_threaded, fault))
            return false;
        if (i && series->header.base_time != base_time) /* the base time of a process never changes */
            return refuse_as_two_runs(series, import, i, fault);
    }
    series->groups = chrome_groups_of(&series->roster, series->header.is_pytorch);
    return join_windows(series, import, fault);
}

void series_list_free(struct series_list *list)
{
    for (size_t i = 0; i < list->all.count; i++) {
        array_free(&list->all.items[i].files);
        array_free(&list->all.items[i].groups.ranks);
        roster_free(&list->all.items[i].roster);
    }
    array_free(&list->all);
}
