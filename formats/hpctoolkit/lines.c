#include "formats/hpctoolkit/lines.h"

#include <inttypes.h>

#include "base/text/text.h"

enum { KIND_NAMES_SECTION = 1, KIND_NAMES_COUNT = 8, WORD = 8 };

/* Offsets within structures. */
enum { LINE_PROFILE = 0, LINE_START = 8, LINE_END = 16, LINE_SIZE = 24 };
enum { PROFILE_TUPLE = 32, PROFILE_SIZE = 40 };
enum { TUPLE_IDENTIFIERS = 8, IDENTIFIER_LOGICAL = 4, IDENTIFIER_SIZE = 16 };

static const char *const identifier_names[IDENTIFIER_COUNT] = {
    [ID_RANK] = "RANK",        [ID_NODE] = "NODE",
    [ID_DEVICE] = "GPUDEVICE", [ID_GPU_CONTEXT] = "GPUCONTEXT",
    [ID_STREAM] = "GPUSTREAM", [ID_THREAD] = "THREAD",
};

/* What each of the database's own kind numbers means; IDENTIFIER_COUNT for one that is of no use. */
struct identifier_kinds {
    uint8_t meaning[UINT8_MAX + 1];
};

static struct identifier_kinds read_kinds(struct database *meta)
{
    struct identifier_kinds kinds;
    memset(kinds.meaning, IDENTIFIER_COUNT, sizeof kinds.meaning);
    uint64_t section = database_section(meta, KIND_NAMES_SECTION);
    uint64_t count = database_number(meta, section + KIND_NAMES_COUNT, 1);
    uint64_t names = database_follow(meta, section, count * WORD);
    for (uint64_t kind = 0; names && kind < count; kind++) {
        const char *name = database_text(meta, names + kind * WORD);
        for (unsigned id = 0; name && id < IDENTIFIER_COUNT; id++)
            if (text_equals(name, identifier_names[id]))
                kinds.meaning[kind] = (uint8_t)id;
    }
    return kinds;
}

static void read_tuple(struct database *profiles, uint64_t profile, const struct identifier_kinds *kinds,
                       struct trace_line *line)
{
    for (size_t id = 0; id < IDENTIFIER_COUNT; id++)
        line->ids[id] = EVT_UNKNOWN;
    uint64_t tuple = database_follow(profiles, profile + PROFILE_TUPLE, TUPLE_IDENTIFIERS);
    uint64_t count = tuple ? database_number(profiles, tuple, 2) : 0;
    for (uint64_t i = 0; i < count && profiles->fault.kind == FAULT_NONE; i++) {
        uint64_t at = tuple + TUPLE_IDENTIFIERS + i * IDENTIFIER_SIZE;
        uint8_t id = kinds->meaning[database_number(profiles, at, 1)];
        if (id < IDENTIFIER_COUNT)
            line->ids[id] = (int64_t)database_number(profiles, at + IDENTIFIER_LOGICAL, 4);
    }
    if (line->ids[ID_RANK] >= EVT_MAX_RANKS / 2)
        database_reject(profiles, tuple, "a profile has an impossible rank");
}

static void read_extent(struct database *samples, uint64_t header, struct trace_line *line)
{
    line->profile = (uint32_t)database_number(samples, header + LINE_PROFILE, 4);
    line->start = database_number(samples, header + LINE_START, WORD);
    line->end = database_number(samples, header + LINE_END, WORD);
    if (line->end < line->start || (line->end - line->start) % SAMPLE_SIZE != 0 ||
        (line->end > samples->size && !samples->is_cut))
        database_reject(samples, header, "a line is not a run of whole samples inside the file");
    if (line->end > samples->size)
        line->end = samples->size > line->start ? samples->size - (samples->size - line->start) % SAMPLE_SIZE
                                                : line->start;
}

static int compare_ids(const struct trace_line *a, const struct trace_line *b)
{
    for (size_t id = 0; id < IDENTIFIER_COUNT; id++)
        if (a->ids[id] != b->ids[id])
            return COMPARE(a->ids[id], b->ids[id]);
    return 0;
}

static int compare_identities(const void *left, const void *right)
{
    const struct trace_line *a = left, *b = right;
    int order = compare_ids(a, b);
    return order ? order : COMPARE(a->profile, b->profile);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct trace_line *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : compare_identities(a, b);
}

/* Without MPI a process is known by its node, and a second profile with the same ids is a forked process. */
static void number_ranks(struct trace_lines *lines)
{
    array_sort(lines, compare_identities);
    uint32_t first_free = (uint32_t)(lines->items[lines->count - 1].ids[ID_RANK] + 1), twins = 0;
    struct map processes = {0};
    for (size_t i = 0; i < lines->count; i++) {
        struct trace_line *line = &lines->items[i];
        twins = i > 0 && compare_ids(line - 1, line) == 0 ? twins + 1 : 0;
        line->rank = line->ids[ID_RANK] != EVT_UNKNOWN
                         ? (uint32_t)line->ids[ID_RANK]
                         : first_free + map_number(&processes, map_pair((uint32_t)line->ids[ID_NODE], twins));
    }
    map_free(&processes);
}

static void number_threads(struct trace_lines *lines)
{
    array_sort(lines, compare_ranks);
    for (size_t i = 1; i < lines->count; i++)
        if (lines->items[i].rank == lines->items[i - 1].rank)
            lines->items[i].thread = lines->items[i - 1].thread + 1;
}

bool trace_lines_read(struct trace_lines *lines, struct database *meta, struct database *profiles,
                      struct database *samples, struct fault *fault)
{
    struct identifier_kinds kinds = read_kinds(meta);
    struct database_array owners = database_array(profiles, database_section(profiles, 0), 4, PROFILE_SIZE);
    struct database_array headers = database_array(samples, database_section(samples, 0), 4, LINE_SIZE);
    for (uint32_t i = 0; i < headers.count; i++) {
        struct trace_line *line = array_push(lines);
        read_extent(samples, database_element(headers, i), line);
        if (line->profile < owners.count)
            read_tuple(profiles, database_element(owners, line->profile), &kinds, line);
        else
            database_reject(samples, database_element(headers, i), "a line's profile is not in profile.db");
    }
    if (!database_ok(meta, fault) || !database_ok(profiles, fault) || !database_ok(samples, fault))
        return false;
    if (lines->count > 0) {
        number_ranks(lines);
        number_threads(lines);
    }
    return true;
}

/* Returns a name such as "thread 3" or "context 1 stream 7". The caller frees the result. */
static char *describe(const struct trace_line *line, enum identifier first, enum identifier last)
{
    static const char *const words[IDENTIFIER_COUNT] = {
        [ID_NODE] = "node",     [ID_DEVICE] = "device", [ID_GPU_CONTEXT] = "context",
        [ID_STREAM] = "stream", [ID_THREAD] = "thread",
    };
    char *text = NULL;
    for (enum identifier id = first; id <= last; id++) {
        if (line->ids[id] == EVT_UNKNOWN)
            continue;
        char *longer =
            memory_printf("%s%s%s %" PRId64, text ? text : "", text ? " " : "", words[id], line->ids[id]);
        free(text);
        text = longer;
    }
    return text;
}

uint32_t trace_line_define(const struct trace_line *line, struct evt_trace *trace)
{
    bool is_gpu = line->ids[ID_STREAM] != EVT_UNKNOWN || line->ids[ID_GPU_CONTEXT] != EVT_UNKNOWN ||
                  line->ids[ID_DEVICE] != EVT_UNKNOWN;
    char *name = describe(line, ID_DEVICE, ID_THREAD), *host = describe(line, ID_NODE, ID_NODE);
    uint32_t location = evt_define_location(
        trace, &(struct evt_location){.kind = is_gpu ? EVT_GPU_STREAM : EVT_THREAD,
                                      .rank = line->rank,
                                      .thread = line->thread,
                                      .device = (uint32_t)max_i64(line->ids[ID_DEVICE], 0),
                                      .name = name,
                                      .host = host});
    free(name);
    free(host);
    return location;
}
