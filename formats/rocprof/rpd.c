/* Reads the database of RPD, an older tracer. It may hold many processes:
 *
 *     rocpd_api(id, pid, tid, start, end, apiName_id, args_id)
 *     rocpd_op(id, gpuId, queueId, start, end, description_id, opType_id)
 *     rocpd_api_ops(api_id, op_id)
 *
 * GPU work names no process. It belongs to that of the call which launched it. */
#include "base/text/text.h"
#include "formats/rocprof/tables.h"
#include "spill/sorter.h"

enum { LINK_KEY_WORDS = 1, LINK_MEMORY = 8 << 20 };

struct link {
    int64_t work, call;
};

struct rpd {
    struct amd_reader *reader;
    struct db database;
    struct db_lookup *calls, *copies, *arguments;
    struct amd_names call_names, work_names;
    struct amd_process *process; /* of the row before */
    struct sorter *links;        /* by work, which is read in the same order */
    struct link link;            /* the link of the current work, or of later work */
};

static struct amd_process *process_with_pid(struct rpd *rpd, int64_t pid)
{
    if (!rpd->process || rpd->process->pid != pid) {
        rpd->process = amd_find_process(rpd->reader, &pid, sizeof pid);
        rpd->process->pid = pid;
    }
    return rpd->process;
}

static bool visit_call(void *context, const struct db_value *row, struct fault *fault)
{
    enum { ID = ROW_OWN_COLUMNS, PID, THREAD, NAME, ARGUMENTS };
    struct rpd *rpd = context;
    int64_t id = row_integer_or(row, NAME, EVT_UNKNOWN);
    const struct amd_name *name = amd_names_find(&rpd->call_names, id);
    const char *text = name ? NULL : amd_string(&rpd->database, id, fault);
    if (text)
        name = amd_names_keep(
            &rpd->call_names, id,
            amd_name_call(rpd->reader->import, text_equals(text, "UserMarker") ? "MARKER" : NULL, text));
    struct amd_event event = {.process = process_with_pid(rpd, row_integer_or(row, PID, 0)),
                              .thread = row_integer_or(row, THREAD, 0),
                              .correlation = row_integer_or(row, ID, 0)};
    if (!name || !amd_row_span(row, &event.span, fault))
        return false;
    if (name->role != AMD_MARKER) {
        amd_add_call(rpd->reader, &event, *name);
        return true;
    }
    const struct db_value *arguments =
        db_find(&rpd->database, rpd->arguments, row_integer_or(row, ARGUMENTS, EVT_UNKNOWN));
    if (!arguments)
        return failf(fault, "the text of the marker is missing");
    text = row_text(arguments, 0);
    amd_add_marker(rpd->reader, &event, text, strlen(text));
    return true;
}

static bool visit_link(void *links, const struct db_value *row, struct fault *fault)
{
    (void)fault;
    *(struct link *)sorter_add(links, sizeof(struct link)) =
        (struct link){row_integer_or(row, 0, 0), row_integer_or(row, 1, 0)};
    return true;
}

/* Work without a call stays with the process of the work before it, as each process has its range of ids. */
static bool find_launch(struct rpd *rpd, int64_t work, struct amd_event *event, struct fault *fault)
{
    while (rpd->link.work < work) {
        const void *item;
        enum step step = sorter_next(rpd->links, &item, NULL, fault);
        if (step == STEP_FAILED)
            return false;
        rpd->link = step == STEP_ITEM ? *(const struct link *)item : (struct link){INT64_MAX};
    }
    event->correlation = rpd->link.work == work ? rpd->link.call : 0;
    bool has_one_process = rpd->reader->recording->processes.count == 1;
    const struct db_value *call = event->correlation && !has_one_process
                                      ? db_find(&rpd->database, rpd->calls, event->correlation)
                                      : NULL;
    if (call)
        process_with_pid(rpd, row_integer_or(call, 0, 0));
    event->process = rpd->process ? rpd->process : process_with_pid(rpd, EVT_UNKNOWN);
    return true;
}

static struct amd_name name_work(struct import *import, const char *type, const char *description)
{
    const char *name = *description ? description : type;
    if (strcasestr(type, "copy") || strcasestr(type, "fill")) {
        struct amd_name copy = amd_name_copy(import, name);
        copy.direction = copy_direction(type);
        return copy;
    }
    if (!text_equals(type, "Marker") && !strstr(type, "Barrier"))
        return amd_name_kernel(import, name);
    struct evt_region region = {.name = name, .category = EVT_CLASS_SUMMARY, .group = "sync"};
    return (struct amd_name){import_region(import, &region), AMD_BARRIER};
}

static const struct amd_name *name_of_work(struct rpd *rpd, int64_t type_id, int64_t description_id,
                                           struct fault *fault)
{
    int64_t id = (int64_t)((uint64_t)type_id * 0x9e3779b97f4a7c15U + (uint64_t)description_id);
    const struct amd_name *name = amd_names_find(&rpd->work_names, id);
    const char *text = name ? NULL : amd_string(&rpd->database, type_id, fault);
    if (!text)
        return name;
    char *type = memory_printf("%s", text);
    const char *description = amd_string(&rpd->database, description_id, fault);
    if (description)
        name = amd_names_keep(&rpd->work_names, id, name_work(rpd->reader->import, type, description));
    free(type);
    return name;
}

static bool visit_work(void *context, const struct db_value *row, struct fault *fault)
{
    enum { ID = ROW_OWN_COLUMNS, GPU, QUEUE, TYPE, DESCRIPTION };
    struct rpd *rpd = context;
    struct amd_event event = {.thread = row_integer_or(row, QUEUE, 0)};
    const struct amd_name *name = name_of_work(rpd, row_integer_or(row, TYPE, EVT_UNKNOWN),
                                               row_integer_or(row, DESCRIPTION, EVT_UNKNOWN), fault);
    if (!name || !amd_row_span(row, &event.span, fault) ||
        !find_launch(rpd, row_integer_or(row, ID, 0), &event, fault))
        return false;
    int64_t gpu = row_integer_or(row, GPU, 0);
    if (name->role != AMD_COPY) {
        amd_add_kernel(rpd->reader, &event, *name, &(struct amd_kernel){.agent = gpu});
        return true;
    }
    const struct db_value *copy = db_find(&rpd->database, rpd->copies, event.correlation);
    int64_t bytes = copy ? row_integer_or(copy, 0, EVT_UNKNOWN) : EVT_UNKNOWN;
    amd_add_copy(rpd->reader, &event, *name, (struct amd_copy){gpu, gpu, bytes});
    return true;
}

static bool read_tables(struct rpd *rpd, struct fault *fault)
{
    struct db *database = &rpd->database;
    database->strings = db_lookup(database, "rocpd_string", "id", "string");
    rpd->calls = db_lookup(database, "rocpd_api", "id", "pid");
    rpd->copies = db_lookup(database, "rocpd_copyapi", "api_ptr_id", "size");
    rpd->arguments = db_lookup(database, "rocpd_ustring", "id", "string"); /* from version 3 of the schema */
    rpd->arguments = rpd->arguments ? rpd->arguments : database->strings;
    amd_note_unread(database, "rocpd_monitor", "readings of the GPU monitor");
    if (!db_scan(database, "rocpd_api", "!start !end !id !pid !tid !apiName_id args_id", visit_call, rpd,
                 fault) ||
        !db_scan(database, "rocpd_api_ops", "!op_id !api_id", visit_link, rpd->links, fault))
        return false;
    rpd->process = rpd->reader->recording->processes.items;
    return db_scan_where(database, "rocpd_op", "!start !end !id gpuId queueId !opType_id !description_id",
                         "1 ORDER BY id", visit_work, rpd, fault);
}

static bool read_database(struct amd_reader *reader, struct fault *fault)
{
    struct rpd rpd = {
        .reader = reader, .links = sorter_new(LINK_KEY_WORDS, LINK_MEMORY), .link = {INT64_MIN}};
    bool done = db_open(&rpd.database, reader->import, reader->recording->paths.items[0], fault) &&
                read_tables(&rpd, fault);
    db_close(&rpd.database);
    sorter_free(rpd.links);
    amd_names_free(&rpd.call_names);
    amd_names_free(&rpd.work_names);
    return done;
}

static bool read_run(struct import *import, struct fault *fault)
{
    return amd_read_run(import, NULL, read_database, fault);
}

static enum recognition probe(const struct candidate *candidate)
{
    return db_probe(candidate, "rocpd_op") ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format format_rpd = {
    .name = "rpd",
    .summary = "database of AMD's RPD tracer",
    .probe = probe,
    .read = read_run,
};
