/* Reads rocprofv3's own database, in version 3 of its schema. The tables of a process end in a UUID, and a
 * merged database has a set of them for each:
 *
 *     rocpd_region_UUID(pid, tid, start, end, name_id, event_id)
 *     rocpd_event_UUID(id, category_id, stack_id, extdata)
 *
 * An event's stack_id links a launch to its work, and its extdata holds a marker's text. */
#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/rocprof/tables.h"

#define PROCESS_TABLE "rocpd_info_process"

struct rocpd {
    struct amd_reader *reader;
    struct db *database;
    const char *uuid;
    char *table; /* the name that table_named gave last */
    struct db_lookup *nodes, *correlations, *categories, *messages, *symbols, *tracks;
    /* By the id of their row: the number of a process in the recording, and the id of a thread in the
     * system. */
    struct map processes, threads;
    struct amd_names names; /* of the table that is being read */
    uint64_t unread_samples, scratch_allocations;
};

static const char *table_named(struct rocpd *rocpd, const char *name)
{
    free(rocpd->table);
    return rocpd->table = memory_printf("rocpd_%s%s", name, rocpd->uuid);
}

static const char *kept_text(struct rocpd *rocpd, const char *text, size_t size)
{
    return size ? arena_copy(&rocpd->reader->recording->texts, text, size) : NULL;
}

/* Only the rank is taken from the environment. The variables of launchers come before those of the batch
 * system that started them. */
static const char process_columns[] =
    "!id pid command environment.RANK|environment.OMPI_COMM_WORLD_RANK|environment.PMIX_RANK|"
    "environment.PMI_RANK|environment.PALS_RANKID|environment.FLUX_TASK_RANK|environment.SLURM_PROCID nid";

static bool visit_process(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    enum { ID, PID, COMMAND, RANK, NODE };
    struct rocpd *rocpd = context;
    size_t number = rocpd->reader->recording->processes.count;
    struct amd_process *process = amd_find_process(rocpd->reader, &number, sizeof number);
    map_put(&rocpd->processes, (uint64_t)row_integer_or(row, ID, 0), (uint32_t)number);
    process->pid = row_integer_or(row, PID, EVT_UNKNOWN);

    /* The arguments are left out, as they may hold secrets. */
    const char *program = row_text(row, COMMAND);
    program = kept_text(rocpd, program, strcspn(program, " "));
    process->command = program ? path_name(program) : NULL;

    uint64_t rank = 0;
    if (decimal_is_whole(row_text(row, RANK), &rank) && rank < EVT_MAX_RANKS)
        process->rank = (uint32_t)rank;
    const struct db_value *node = db_find(rocpd->database, rocpd->nodes, row_integer_or(row, NODE, 0));
    if (node)
        process->host = kept_text(rocpd, row_text(node, 0), strlen(row_text(node, 0)));
    return true;
}

static bool visit_thread(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    struct rocpd *rocpd = context;
    int64_t thread = row_integer_or(row, 1, 0);
    map_put(&rocpd->threads, (uint64_t)row_integer_or(row, 0, 0), (uint32_t)thread & INT32_MAX);
    labels_set(&rocpd->reader->recording->thread_names, thread, row_text(row, 2));
    return true;
}

static bool visit_agent(void *context, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    struct rocpd *rocpd = context;
    if (text_equals(row_text(row, 1), "GPU"))
        labels_set(&rocpd->reader->recording->gpu_models, row_integer_or(row, 0, 0),
                   *row_text(row, 2) ? row_text(row, 2) : "GPU");
    return true;
}

/* Events */

enum { ROW_PROCESS = ROW_OWN_COLUMNS, ROW_THREAD, ROW_EVENT, ROW_NAME, ROW_MORE };

static bool find_process(struct rocpd *rocpd, int64_t id, struct amd_event *event, struct fault *fault)
{
    uint32_t number = map_get(&rocpd->processes, (uint64_t)id);
    if (number == MAP_ABSENT)
        return failf(fault, PROCESS_TABLE " has no process %lld", (long long)id);
    event->process = &rocpd->reader->recording->processes.items[number];
    return true;
}

static bool read_event(struct rocpd *rocpd, const struct db_value *row, struct amd_event *event,
                       struct fault *fault)
{
    *event = (struct amd_event){.thread = row_integer_or(row, ROW_THREAD, 0)};
    return amd_row_span(row, &event->span, fault) &&
           find_process(rocpd, row_integer_or(row, ROW_PROCESS, 0), event, fault);
}

static int64_t thread_in_system(const struct rocpd *rocpd, int64_t id)
{
    uint32_t thread = map_get(&rocpd->threads, (uint64_t)id);
    return thread == MAP_ABSENT ? id : thread;
}

static const struct db_value *find_event(const struct rocpd *rocpd, struct db_lookup *lookup,
                                         const struct db_value *row)
{
    return db_find(rocpd->database, lookup, row_integer_or(row, ROW_EVENT, EVT_UNKNOWN));
}

static int64_t correlation_of(const struct rocpd *rocpd, const struct db_value *row)
{
    const struct db_value *event = find_event(rocpd, rocpd->correlations, row);
    return event ? row_integer_or(event, 0, 0) : 0;
}

/* Returns the text of a marker, which is empty if the row's event has none. */
static const char *message_of(const struct rocpd *rocpd, const struct db_value *row)
{
    const struct db_value *event = find_event(rocpd, rocpd->messages, row);
    return event ? row_text(event, 0) : "";
}

/* A function always belongs to the same domain, so only its first call needs to look up the event. */
static const struct amd_name *name_of_call(struct rocpd *rocpd, const struct db_value *row,
                                           struct fault *fault)
{
    int64_t id = row_integer_or(row, ROW_NAME, EVT_UNKNOWN);
    const struct amd_name *name = amd_names_find(&rocpd->names, id);
    if (LIKELY(name))
        return name;
    const struct db_value *event = find_event(rocpd, rocpd->categories, row);
    const char *category = event ? db_string(rocpd->database, row_integer_or(event, 0, EVT_UNKNOWN)) : NULL;
    char *domain = memory_printf("%s", category ? category : "");
    const char *function = amd_string(rocpd->database, id, fault);
    if (function)
        name = amd_names_keep(&rocpd->names, id, amd_name_call(rocpd->reader->import, domain, function));
    free(domain);
    return name;
}

static bool visit_call(void *context, const struct db_value *row, struct fault *fault)
{
    struct rocpd *rocpd = context;
    struct amd_event event;
    const struct amd_name *name = name_of_call(rocpd, row, fault);
    if (!name || !read_event(rocpd, row, &event, fault))
        return false;
    event.thread = thread_in_system(rocpd, event.thread);
    if (name->role != AMD_MARKER) {
        event.correlation = name->role == AMD_LAUNCH ? correlation_of(rocpd, row) : 0;
        amd_add_call(rocpd->reader, &event, *name);
        return true;
    }
    const char *text = message_of(rocpd, row);
    text = *text ? text : amd_string(rocpd->database, row_integer_or(row, ROW_NAME, EVT_UNKNOWN), fault);
    if (text)
        amd_add_marker(rocpd->reader, &event, text, strlen(text));
    return text != NULL;
}

/* Marks are stored as samples. Other samples have no name. */
static bool visit_sample(void *context, const struct db_value *row, struct fault *fault)
{
    struct rocpd *rocpd = context;
    const char *text = message_of(rocpd, row);
    const struct db_value *track =
        *text ? db_find(rocpd->database, rocpd->tracks, row_integer_or(row, ROW_THREAD, EVT_UNKNOWN)) : NULL;
    if (!track) {
        rocpd->unread_samples++;
        return true;
    }
    struct amd_event event = {.thread = thread_in_system(rocpd, row_integer_or(track, 1, 0))};
    if (!amd_row_span(row, &event.span, fault) ||
        !find_process(rocpd, row_integer_or(track, 0, 0), &event, fault))
        return false;
    amd_add_marker(rocpd->reader, &event, text, strlen(text));
    return true;
}

static bool visit_kernel(void *context, const struct db_value *row, struct fault *fault)
{
    enum { AGENT = ROW_MORE, SHARED_MEMORY, GRID, WORKGROUP = GRID + 3 };
    struct rocpd *rocpd = context;
    int64_t id = row_integer_or(row, ROW_NAME, EVT_UNKNOWN);
    const struct amd_name *name = amd_names_find(&rocpd->names, id);
    if (!name) {
        const struct db_value *symbol = db_find(rocpd->database, rocpd->symbols, id);
        if (!symbol)
            return failf(fault, "rocpd_info_kernel_symbol has no kernel %lld", (long long)id);
        name = amd_names_keep(&rocpd->names, id, amd_name_kernel(rocpd->reader->import, row_text(symbol, 0)));
    }
    struct amd_event event;
    if (!read_event(rocpd, row, &event, fault))
        return false;
    event.correlation = correlation_of(rocpd, row);
    struct amd_kernel kernel = {.agent = row_integer_or(row, AGENT, 0),
                                .shared_memory = row_integer_or(row, SHARED_MEMORY, 0)};
    for (int i = 0; i < (int)COUNT_OF(kernel.workgroup); i++) {
        kernel.work_items[i] = row_integer_or(row, GRID + i, 0);
        kernel.workgroup[i] = row_integer_or(row, WORKGROUP + i, 0);
    }
    amd_add_kernel(rocpd->reader, &event, *name, &kernel);
    return true;
}

static bool visit_copy(void *context, const struct db_value *row, struct fault *fault)
{
    enum { SOURCE = ROW_MORE, DESTINATION, BYTES };
    struct rocpd *rocpd = context;
    int64_t id = row_integer_or(row, ROW_NAME, EVT_UNKNOWN);
    const struct amd_name *name = amd_names_find(&rocpd->names, id);
    const char *text = name ? NULL : amd_string(rocpd->database, id, fault);
    if (text)
        name = amd_names_keep(&rocpd->names, id, amd_name_copy(rocpd->reader->import, text));
    struct amd_event event;
    if (!name || !read_event(rocpd, row, &event, fault))
        return false;
    event.correlation = correlation_of(rocpd, row);
    amd_add_copy(rocpd->reader, &event, *name,
                 (struct amd_copy){row_integer_or(row, SOURCE, 0), row_integer_or(row, DESTINATION, 0),
                                   row_integer_or(row, BYTES, EVT_UNKNOWN)});
    return true;
}

static bool visit_allocation(void *context, const struct db_value *row, struct fault *fault)
{
    enum { TYPE = ROW_THREAD + 1, LEVEL, ADDRESS, AGENT, BYTES };
    struct rocpd *rocpd = context;
    struct amd_event event;
    if (!read_event(rocpd, row, &event, fault))
        return false;
    bool allocates = text_equals(row_text(row, TYPE), "ALLOC");
    if (text_equals(row_text(row, LEVEL), "SCRATCH"))
        rocpd->scratch_allocations++;
    else
        amd_add_allocation(rocpd->reader,
                           (struct amd_allocation){event.process->key, row_integer_or(row, ADDRESS, 0),
                                                   event.span.start, row_integer_or(row, AGENT, 0),
                                                   allocates ? row_integer_or(row, BYTES, 0) : EVT_UNKNOWN});
    return true;
}

static const struct {
    const char *name, *columns;
    row_visitor *visit;
} tables[] = {
    {"info_process", process_columns, visit_process},
    {"info_thread", "!id !tid name", visit_thread},
    {"info_agent", "!id type product_name|name", visit_agent},
    {"region", "!start !end !pid !tid event_id !name_id", visit_call},
    {"sample", "!timestamp timestamp pid !track_id event_id", visit_sample},
    {"kernel_dispatch",
     "!start !end !pid stream_id|queue_id event_id !kernel_id agent_id group_segment_size "
     "grid_size_x grid_size_y grid_size_z workgroup_size_x workgroup_size_y workgroup_size_z",
     visit_kernel},
    {"memory_copy", "!start !end !pid stream_id event_id !name_id src_agent_id dst_agent_id size",
     visit_copy},
    {"memory_allocate", "!start !end !pid tid type level address agent_id size", visit_allocation},
};

static bool read_tables(struct amd_reader *reader, struct db *database, const char *uuid, struct fault *fault)
{
    struct rocpd rocpd = {reader, database, uuid};
    database->strings = db_lookup(database, table_named(&rocpd, "string"), "id", "string");
    rocpd.nodes = db_lookup(database, table_named(&rocpd, "info_node"), "id", "hostname");
    rocpd.correlations = db_lookup(database, table_named(&rocpd, "event"), "id", "stack_id");
    rocpd.categories = db_lookup(database, table_named(&rocpd, "event"), "id", "category_id");
    rocpd.messages = db_lookup(database, table_named(&rocpd, "event"), "id", "extdata.message");
    rocpd.symbols =
        db_lookup(database, table_named(&rocpd, "info_kernel_symbol"), "id", "display_name|kernel_name");
    rocpd.tracks = db_lookup(database, table_named(&rocpd, "track"), "id", "pid tid");
    bool done =
        !db_has_column(database, table_named(&rocpd, "timestamp"), "value") ||
        failf(fault,
              "%s: version 4 of the rocpd schema is not read; use: rocpd convert -i FILE --output-format csv",
              database->name);
    for (size_t i = 0; done && i < COUNT_OF(tables); i++) {
        done = db_scan(database, table_named(&rocpd, tables[i].name), tables[i].columns, tables[i].visit,
                       &rocpd, fault);
        amd_names_free(&rocpd.names);
    }
    amd_note_unread(database, table_named(&rocpd, "pmc_event"), "values of hardware counters");
    import_note(reader->import, EVT_NONE, EVT_DROPPED, "samples, and calls of no length",
                rocpd.unread_samples);
    import_note(reader->import, EVT_NONE, EVT_DROPPED, "allocations of scratch memory",
                rocpd.scratch_allocations);
    map_free(&rocpd.processes);
    map_free(&rocpd.threads);
    free(rocpd.table);
    return done;
}

static bool read_database(struct amd_reader *reader, struct fault *fault)
{
    struct db database;
    bool done = db_open(&database, reader->import, reader->recording->paths.items[0], fault);
    for (size_t i = 0; done && i < database.tables.keys.count; i++) {
        const char *table = database.tables.keys.items[i].bytes;
        if (text_starts_with(table, PROCESS_TABLE))
            done = read_tables(reader, &database, table + strlen(PROCESS_TABLE), fault);
    }
    db_close(&database);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return amd_read_run(import, NULL, read_database, fault);
}

static enum recognition probe(const struct candidate *candidate)
{
    return db_probe(candidate, PROCESS_TABLE) ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_rocpd = {
    .name = "rocpd",
    .summary = "rocprofv3 database",
    .probe = probe,
    .read = read_run,
};
