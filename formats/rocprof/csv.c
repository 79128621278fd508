/* Reads rocprofv3's CSV files. A process writes one for each kind of event, all with the same prefix:
 *
 *     "Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"
 *     "HIP_RUNTIME_API","hipLaunchKernel",4711,4711,630,3271053558029,3271053917667
 *
 * The header tells the kind. Columns come and go between versions. */
#include <inttypes.h>

#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/csv/rows.h"
#include "formats/rocprof/run.h"

enum column {
    START,
    END,
    CORRELATION,
    GUID,
    DOMAIN,
    FUNCTION,
    PROCESS,
    THREAD,
    KERNEL_NAME,
    AGENT,
    QUEUE,
    STREAM,
    LDS,
    GROUP_SEGMENT,
    GRID,
    WORKGROUP = GRID + 3,
    DIRECTION = WORKGROUP + 3,
    SOURCE,
    DESTINATION,
    OPERATION,
    SIZE,
    ADDRESS,
    NODE,
    AGENT_TYPE,
    PRODUCT,
    COUNTER,
    TOTAL_DURATION,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"starttimestamp",
                                                       "endtimestamp",
                                                       "correlationid",
                                                       "guid",
                                                       "domain",
                                                       "function",
                                                       "processid",
                                                       "threadid",
                                                       "kernelname",
                                                       "agentid",
                                                       "queueid",
                                                       "streamid",
                                                       "ldsblocksize",
                                                       "groupsegmentsize",
                                                       "gridsizex",
                                                       "gridsizey",
                                                       "gridsizez",
                                                       "workgroupsizex",
                                                       "workgroupsizey",
                                                       "workgroupsizez",
                                                       "direction",
                                                       "sourceagentid",
                                                       "destinationagentid",
                                                       "operation",
                                                       "allocationsize",
                                                       "address",
                                                       "logicalnodeid",
                                                       "agenttype",
                                                       "productname",
                                                       "countername",
                                                       "totaldurationns"};

struct csv_reader {
    struct amd_reader *reader;
    const struct file_kind *kind;
    size_t columns[COLUMN_COUNT];
    struct amd_process *process; /* of the row before */
    struct interner texts;
    ARRAY(struct amd_name) names; /* numbered as the texts */
    uint64_t unread_rows;
};

typedef bool row_reader(struct csv_reader *csv, const struct rows *rows, struct fault *fault);

struct file_kind {
    enum column signs[3]; /* the columns by which it is known; the first must have values */
    enum recognition holds;
    row_reader *read_row;
    const char *unread; /* what to call the rows in a note, if they are dropped */
};

static struct cell cell_of(const struct csv_reader *csv, const struct rows *rows, enum column column)
{
    return rows_cell(rows, csv->columns[column]);
}

/* A column that the file lacks leaves the number as it is. */
static bool read_number(const struct csv_reader *csv, const struct rows *rows, enum column column,
                        int64_t *number, struct fault *fault)
{
    return rows_number(rows, csv->columns[column], 0, number, fault);
}

/* An agent is "1", "Agent 1" or "GPU 1". */
static bool read_agent(const struct csv_reader *csv, const struct rows *rows, enum column column,
                       int64_t *agent, struct fault *fault)
{
    struct cell cell = cell_of(csv, rows, column);
    const char *blank = memchr(cell.text, ' ', cell.size), *end = cell.text + cell.size;
    uint64_t number = 0;
    if (blank && decimal_unsigned(blank + 1, end, &number) == end && number <= INT32_MAX) {
        *agent = (int64_t)number;
        return true;
    }
    return read_number(csv, rows, column, agent, fault);
}

/* Only `rocpd convert` puts several processes into one file, and it names each by a GUID. */
static bool read_event(struct csv_reader *csv, const struct rows *rows, struct amd_event *event,
                       struct fault *fault)
{
    struct cell guid = cell_of(csv, rows, GUID);
    if (guid.size || !csv->process)
        csv->process = amd_find_process(csv->reader, guid.text, guid.size);
    *event = (struct amd_event){.process = csv->process};
    if (!rows_time(rows, (struct measure){csv->columns[START]}, &event->span.start, fault) ||
        !rows_time(rows, (struct measure){csv->columns[END]}, &event->span.end, fault))
        return false;
    if (event->span.start < 0 || event->span.start >= AMD_TIME_LIMIT || event->span.end < 0 ||
        event->span.end >= AMD_TIME_LIMIT)
        return fail_at_line(fault, rows->name, rows->line, "a time is out of range");
    if (event->span.end && event->span.end < event->span.start / 2)
        return fail_at_line(fault, rows->name, rows->line,
                            "the end lies far before the start: the row is cut short or damaged");
    return read_number(csv, rows, CORRELATION, &event->correlation, fault);
}

static struct amd_name name_in(struct csv_reader *csv, const struct rows *rows, enum column column)
{
    struct cell cell = cell_of(csv, rows, column);
    uint32_t number = interner_add(&csv->texts, cell.text, cell.size);
    if (UNLIKELY(number == csv->names.count)) {
        struct import *import = csv->reader->import;
        *array_push(&csv->names) = column == FUNCTION
                                       ? amd_name_call(import, cell_of(csv, rows, DOMAIN).text, cell.text)
                                   : column == DIRECTION ? amd_name_copy(import, cell.text)
                                                         : amd_name_kernel(import, cell.text);
    }
    return csv->names.items[number];
}

static bool is_marker(const struct csv_reader *csv, const struct rows *rows)
{
    return text_starts_with(cell_of(csv, rows, DOMAIN).text, "MARKER");
}

static bool read_call(struct csv_reader *csv, const struct rows *rows, struct fault *fault)
{
    struct amd_event event;
    if (!read_event(csv, rows, &event, fault) || !read_number(csv, rows, THREAD, &event.thread, fault))
        return false;
    int64_t pid = event.process->pid;
    if (!read_number(csv, rows, PROCESS, &pid, fault))
        return false;
    if (event.process->pid != EVT_UNKNOWN && event.process->pid != pid)
        return fail_at_line(fault, rows->name, rows->line,
                            "process %" PRId64 " has the same prefix as process %" PRId64
                            "; give each its own, as with: rocprofv3 -o run_%%pid%%",
                            pid, event.process->pid);
    event.process->pid = pid;
    struct cell function = cell_of(csv, rows, FUNCTION);
    if (is_marker(csv, rows))
        amd_add_marker(csv->reader, &event, function.text, function.size);
    else
        amd_add_call(csv->reader, &event, name_in(csv, rows, FUNCTION));
    return true;
}

/* If a row names both a stream and a queue, the stream is used, because the program chose it. */
static bool read_kernel(struct csv_reader *csv, const struct rows *rows, struct fault *fault)
{
    struct amd_event event;
    struct amd_kernel kernel = {0};
    bool done =
        read_event(csv, rows, &event, fault) && read_agent(csv, rows, AGENT, &kernel.agent, fault) &&
        read_number(csv, rows, csv->columns[STREAM] == NO_COLUMN ? QUEUE : STREAM, &event.thread, fault) &&
        read_number(csv, rows, csv->columns[LDS] == NO_COLUMN ? GROUP_SEGMENT : LDS, &kernel.shared_memory,
                    fault);
    for (unsigned i = 0; done && i < COUNT_OF(kernel.workgroup); i++)
        done = read_number(csv, rows, GRID + i, &kernel.work_items[i], fault) &&
               read_number(csv, rows, WORKGROUP + i, &kernel.workgroup[i], fault);
    if (done)
        amd_add_kernel(csv->reader, &event, name_in(csv, rows, KERNEL_NAME), &kernel);
    return done;
}

static bool read_copy(struct csv_reader *csv, const struct rows *rows, struct fault *fault)
{
    struct amd_event event;
    struct amd_copy copy = {.bytes = EVT_UNKNOWN};
    if (!read_event(csv, rows, &event, fault))
        return false;
    event.thread = AMD_COPY_STREAM;
    if (!read_number(csv, rows, STREAM, &event.thread, fault) ||
        !read_agent(csv, rows, SOURCE, &copy.source, fault) ||
        !read_agent(csv, rows, DESTINATION, &copy.destination, fault))
        return false;
    amd_add_copy(csv->reader, &event, name_in(csv, rows, DIRECTION), copy);
    return true;
}

static bool read_allocation(struct csv_reader *csv, const struct rows *rows, struct fault *fault)
{
    struct amd_event event;
    struct amd_allocation allocation = {0};
    if (!read_event(csv, rows, &event, fault) || !read_agent(csv, rows, AGENT, &allocation.agent, fault) ||
        !read_number(csv, rows, SIZE, &allocation.bytes, fault))
        return false;
    char *end;
    allocation.address = (int64_t)strtoull(cell_of(csv, rows, ADDRESS).text, &end, 0);
    if (*end)
        return rows_refuse(rows, csv->columns[ADDRESS], "an address", fault);
    allocation.process = event.process->key;
    allocation.time = event.span.start;
    if (strcasestr(cell_of(csv, rows, OPERATION).text, "FREE"))
        allocation.bytes = EVT_UNKNOWN;
    amd_add_allocation(csv->reader, allocation);
    return true;
}

static bool read_agent_info(struct csv_reader *csv, const struct rows *rows, struct fault *fault)
{
    int64_t agent = 0;
    const char *model = cell_of(csv, rows, PRODUCT).text;
    if (!read_number(csv, rows, NODE, &agent, fault))
        return false;
    if (cell_is_named(cell_of(csv, rows, AGENT_TYPE).text, "gpu"))
        labels_set(&csv->reader->recording->gpu_models, agent, *model ? model : "GPU");
    return true;
}

/* The first kind that fits a header is taken. Files without a timeline are listed too, so that the user can
 * name PREFIX_*.csv. */
static const struct file_kind kinds[] = {
    {{COUNTER, KERNEL_NAME, AGENT}, MAY_HOLD_TRACE, .unread = "values of hardware counters"},
    {{FUNCTION, DOMAIN, START}, HOLDS_TRACE, read_call},
    {{KERNEL_NAME, AGENT, START}, HOLDS_TRACE, read_kernel},
    {{DIRECTION, SOURCE, START}, HOLDS_TRACE, read_copy},
    {{SIZE, ADDRESS, START}, HOLDS_TRACE, read_allocation},
    {{OPERATION, AGENT, START}, MAY_HOLD_TRACE, .unread = "allocations of scratch memory"},
    {{NODE, AGENT_TYPE, AGENT_TYPE}, MAY_HOLD_TRACE, read_agent_info},
    {{TOTAL_DURATION, TOTAL_DURATION, TOTAL_DURATION}, MAY_HOLD_TRACE},
};

static bool is_of_kind(const struct rows *rows, const struct file_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(kind->signs); i++)
        if (rows_column(rows, column_names[kind->signs[i]]) == NO_COLUMN)
            return false;
    return true;
}

static const struct file_kind *kind_of(const struct rows *rows)
{
    for (const struct file_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (is_of_kind(rows, kind))
            return kind;
    return NULL;
}

static bool is_header(const struct rows *rows)
{
    return kind_of(rows) != NULL;
}

static bool is_trace_header(const struct rows *rows)
{
    const struct file_kind *kind = kind_of(rows);
    return kind && kind->holds == HOLDS_TRACE;
}

static void forget_names(struct csv_reader *csv)
{
    interner_free(&csv->texts);
    array_free(&csv->names);
}

static bool on_header(void *context, struct rows *rows, struct fault *fault)
{
    struct csv_reader *csv = context;
    forget_names(csv);
    csv->kind = kind_of(rows);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        csv->columns[i] = rows_column(rows, column_names[i]);
    return csv->kind->holds != HOLDS_TRACE || csv->columns[END] != NO_COLUMN ||
           fail_at_line(fault, rows->name, rows->line, "the column End_Timestamp is missing");
}

static bool on_row(void *context, struct rows *rows, struct fault *fault)
{
    struct csv_reader *csv = context;
    enum column name = csv->kind->signs[0];
    if (csv->kind->holds == HOLDS_TRACE && !cell_of(csv, rows, name).size && !is_marker(csv, rows))
        return rows_refuse(rows, csv->columns[name], "a value", fault);
    if (csv->kind->read_row)
        return csv->kind->read_row(csv, rows, fault);
    csv->unread_rows++;
    return true;
}

static bool read_file(struct amd_reader *reader, const char *path, struct fault *fault)
{
    static const struct rows_reader rows_reader = {is_header, "the columns of one of rocprofv3's files",
                                                   on_header, on_row};
    struct csv_reader csv = {.reader = reader};
    bool done = rows_read(reader->import, path, &rows_reader, &csv, fault);
    if (done && csv.kind->unread)
        import_note(reader->import, EVT_NONE, EVT_DROPPED, csv.kind->unread, csv.unread_rows);
    forget_names(&csv);
    return done;
}

/* Finds the part of a path that names the kind, as "kernel_trace" in "out/4711_kernel_trace.csv". */
static const char *find_kind_name(const char *path, size_t *size)
{
    static const char *const names[] = {"hip_api",
                                        "hsa_api",
                                        "marker_api",
                                        "rccl_api",
                                        "rccl",
                                        "rocdecode_api",
                                        "rocjpeg_api",
                                        "kernel",
                                        "memory_copy",
                                        "memory_allocation",
                                        "scratch_memory",
                                        "agent_info",
                                        "counter_collection",
                                        "domain",
                                        "regions"};
    const char *file = path_name(path);
    for (const char *at = file + strlen(file); at-- > file;) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            *size = strlen(names[i]);
            if (strncasecmp(at, names[i], *size) != 0)
                continue;
            if (!strncasecmp(at + *size, "_trace", strlen("_trace")) ||
                !strncasecmp(at + *size, "_stats", strlen("_stats")))
                *size += strlen("_trace");
            return at;
        }
    }
    return NULL;
}

/* Returns the path with the name of another kind in it, and without an ending such as ".gz". The caller frees
 * it. */
static char *path_of_kind(const char *path, const char *kind)
{
    size_t size;
    const char *name = find_kind_name(path, &size);
    if (!name)
        return memory_printf("%s", path);
    const char *rest = name + size, *ending = strcasestr(rest, ".csv");
    size_t kept = ending ? (size_t)(ending - rest) + strlen(".csv") : strlen(rest);
    return memory_printf("%.*s%s%.*s", (int)(name - path), path, kind, (int)kept, rest);
}

static char *run_pattern(const char *path)
{
    return path_of_kind(path, "*");
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Markers come first, so that they stay outside a call with the same times. By their names, HIP then comes
 * before HSA, and kernels before copies. The list of agents is read even if it was not named. */
static bool read_files(struct amd_reader *reader, struct fault *fault)
{
    struct amd_recording *recording = reader->recording;
    array_sort(&recording->paths, compare_paths);
    char *agents = path_of_kind(recording->paths.items[0], "agent_info");
    bool lacks_agents = path_is_file(agents), done = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; done && i < recording->paths.count; i++) {
            const char *path = recording->paths.items[i];
            lacks_agents &= !text_equals(path, agents);
            if ((strstr(path_name(path), "marker_api") != NULL) == (pass == 0))
                done = read_file(reader, path, fault);
        }
    }
    done = done && (!lacks_agents || read_file(reader, agents, fault));
    free(agents);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return amd_read_run(import, run_pattern, read_files, fault);
}

static enum recognition probe(const struct candidate *candidate)
{
    if (!rows_probe(candidate, is_header))
        return NOT_RECOGNISED;
    return rows_probe(candidate, is_trace_header) ? HOLDS_TRACE : MAY_HOLD_TRACE;
}

const struct format format_rocprof_csv = {
    .name = "rocprof-csv",
    .summary = "rocprofv3 CSV traces",
    .probe = probe,
    .read = read_run,
    .run_pattern = run_pattern,
};
