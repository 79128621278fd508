/* Reads the logs of a Vapro run: log0_RANK.txt has a rank's computation, and log1_RANK.txt its MPI calls. */
#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/detect/format.h"
#include "formats/vapro/track.h"

/* The digit in a log's name. The others are Vapro's own results. */
enum log_kind { COMPUTATION_LOG, CALL_LOG, GRAPH_LOG_KINDS };

enum { SORT_MEMORY_OF_ALL_JOBS = 96 << 20 };

static const char GRAPH_LOGS[] = "log[01]_[0-9]*.txt*";

struct rank_logs {
    uint32_t rank;
    const char *paths[GRAPH_LOG_KINDS]; /* NULL where there is none */
};

struct reading {
    struct import *import;
    struct paths files;
    struct map by_rank;
    ARRAY(struct rank_logs) ranks;
};

static bool parse_log_name(const char *path, unsigned *kind, uint32_t *rank)
{
    const char *name = path_name(path);
    uint64_t number;
    if (!text_starts_with(name, "log") || name[3] < '0' || name[3] > '9' || name[4] != '_')
        return false;
    const char *suffix = decimal_unsigned(name + strlen("log0_"), name + strlen(name), &number);
    if (!suffix || number >= EVT_MAX_RANKS ||
        !(text_equals(suffix, ".txt") || text_equals(suffix, ".txt.gz")))
        return false;
    *kind = (unsigned)(name[3] - '0');
    *rank = (uint32_t)number;
    return true;
}

static bool assign_log(struct reading *reading, const char *path, struct fault *fault)
{
    unsigned kind;
    uint32_t rank;
    if (!parse_log_name(path, &kind, &rank))
        return failf(fault,
                     "%s: a Vapro log must be named log0_RANK.txt or log1_RANK.txt, which gives its rank",
                     path);
    if (kind >= GRAPH_LOG_KINDS)
        return true;
    uint32_t index = map_number(&reading->by_rank, rank);
    struct rank_logs *logs = array_at(&reading->ranks, index);
    logs->rank = rank;
    logs->paths[kind] = path;
    return import_claim_rank(reading->import, rank, kind, path, fault);
}

static bool find_logs(struct reading *reading, struct fault *fault)
{
    const struct import *import = reading->import;
    for (size_t i = 0; i < import->path_count; i++)
        if (!paths_add(&reading->files, import->paths[i], GRAPH_LOGS, fault))
            return false;
    for (size_t i = 0; i < reading->files.count; i++)
        if (!assign_log(reading, reading->files.items[i], fault))
            return false;
    return reading->ranks.count > 0 ||
           failf(fault,
                 "%s: there are no fragments here; Vapro writes them to log0_RANK.txt and log1_RANK.txt",
                 import->paths[0]);
}

static bool read_log(struct import *import, const char *path, enum log_kind kind, struct vapro_graph *graph,
                     struct fault *fault)
{
    if (!path) {
        evt_note(import->trace, EVT_DROPPED,
                 kind == CALL_LOG ? "missing call logs (log1_RANK.txt)"
                                  : "missing computation logs (log0_RANK.txt)",
                 1);
        return true;
    }
    struct input *input = import_open(import, path, fault);
    bool done =
        input && (vapro_parse(graph, input, kind == CALL_LOG, fault) || import_salvage(import, fault));
    input_close(input);
    return done;
}

static bool read_rank(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    const struct reading *reading = context;
    struct import *import = reading->import;
    const struct rank_logs *logs = &reading->ranks.items[task];
    if (!import_takes_rank(import, logs->rank))
        return true;
    size_t memory = min_size(SORTER_USUAL_MEMORY, SORT_MEMORY_OF_ALL_JOBS / import->options.jobs);
    struct vapro_graph graph = {.fragments = sorter_new(1, memory)};
    bool done = read_log(import, logs->paths[COMPUTATION_LOG], COMPUTATION_LOG, &graph, fault) &&
                read_log(import, logs->paths[CALL_LOG], CALL_LOG, &graph, fault) &&
                vapro_write_rank(import, logs->rank, &graph, fault);
    sorter_free(graph.fragments);
    array_free(&graph.edges);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    struct reading reading = {.import = import};
    bool done = find_logs(&reading, fault) &&
                parallel_run(reading.ranks.count, import->options.jobs, read_rank, &reading, fault);
    array_free(&reading.ranks);
    map_free(&reading.by_rank);
    paths_free(&reading.files);
    return done;
}

static enum recognition probe(const struct candidate *candidate)
{
    unsigned kind;
    uint32_t rank;
    bool holds = candidate->is_folder ? folder_holds(candidate->path, GRAPH_LOGS)
                                      : text_starts_with(candidate->head, "{\"edge\":[{") ||
                                            parse_log_name(candidate->path, &kind, &rank);
    return holds ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_vapro = {
    .name = "vapro",
    .summary = "Vapro's fragment logs",
    .probe = probe,
    .read = read_run,
    .fills_folder = true,
};
