/* Reads what threads did: NVTX ranges and marks, and calls into CUDA, its libraries and the operating
 * system. */
#include "base/text/text.h"
#include "formats/common/import/region_cache.h"
#include "formats/nsight/export.h"

enum nvtx_type {
    NVTX_MARK = 34,
    NVTX_THREAD_NAME = 39,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
    NVTXT_MARK = 65, /* these three were imported from a text file */
    NVTXT_PUSH_POP = 70,
    NVTXT_START_END = 71,
    NVTX_FIRST_HALF_RANGE = 35, /* a push, pop, start or end on its own */
    NVTX_LAST_HALF_RANGE = 38,
};

enum { CLASS_OS_CALL = 27, CLASS_BACKTRACE_DUPLICATE = 67 };

enum { NVTX_TYPE = COMMON_COLUMNS, NVTX_TEXT, NVTX_TEXT_ID, NVTX_END_THREAD, NVTX_PAYLOAD };
static const char nvtx_columns[] =
    "!start end globalTid eventType text textId endGlobalTid "
    "uint64Value|int64Value|doubleValue|uint32Value|int32Value|floatValue|jsonText";

enum { CALL_NAME = COMMON_COLUMNS, CALL_CLASS, CALL_CORRELATION };
static const char call_columns[] = "!start end globalTid nameId eventClass correlationId";

struct nvtx_scan {
    struct export *export;
    struct region_cache regions;
    uint64_t half_ranges;
};

/* `*suffix` is the part of the text that is left out of the name. It lives until the next row. */
static bool nvtx_region(struct nvtx_scan *scan, const struct db_value *row, uint32_t *region,
                        const char **suffix, struct fault *fault)
{
    const char *text = row_has(row, NVTX_TEXT) ? row_text(row, NVTX_TEXT) : NULL;
    if (text) {
        *suffix = text + nsight_name_size(NSIGHT_NVTX, text);
        *region = region_cache_find(&scan->regions, text, (size_t)(*suffix - text));
        return true;
    }
    struct named_region named;
    if (!export_named_region(scan->export, NSIGHT_NVTX, row, NVTX_TEXT_ID, &named, fault))
        return false;
    *region = named.region;
    text = named.has_suffix ? db_string(scan->export->database, row_integer_or(row, NVTX_TEXT_ID, 0)) : NULL;
    *suffix = text ? text + nsight_name_size(NSIGHT_NVTX, text) : "";
    return true;
}

static void add_payload(struct export *export, const struct db_value *row)
{
    uint32_t name = export->names.payload;
    int type = row[NVTX_PAYLOAD].type;
    if (type == SQLITE_INTEGER) {
        timeline_number(export->timeline, name, evt_integer(row[NVTX_PAYLOAD].integer));
    } else if (type == SQLITE_FLOAT) {
        timeline_number(export->timeline, name, evt_real(row[NVTX_PAYLOAD].real));
    } else if (type == SQLITE_TEXT) {
        const char *text = row_text(row, NVTX_PAYLOAD);
        timeline_text(export->timeline, name, EVT_TEXT, text, strlen(text));
    }
}

/* A range that another thread ends says nothing about what this thread calls meanwhile, so it goes to a
 * lane. */
static bool add_nvtx_event(struct nvtx_scan *scan, const struct db_value *row, bool is_mark,
                           struct fault *fault)
{
    struct export *export = scan->export;
    struct row_head head;
    uint32_t region;
    const char *suffix;
    if (!export_row_head(row, &head, fault) || !nvtx_region(scan, row, &region, &suffix, fault))
        return false;
    int64_t end_thread = row_integer_or(row, NVTX_END_THREAD, 0);
    uint32_t slot = export_thread(export, head.owner, end_thread && end_thread != head.owner);
    if (is_mark)
        timeline_point(export->timeline, slot, head.start, EVT_INSTANT, region);
    else
        timeline_interval(export->timeline, slot, head.start, head.end, region);
    name_suffix_add_attributes(&export->names.suffix_keys, export->timeline, suffix);
    add_payload(export, row);
    return true;
}

static bool visit_nvtx(void *context, const struct db_value *row, struct fault *fault)
{
    struct nvtx_scan *scan = context;
    int64_t type = row_integer_or(row, NVTX_TYPE, NVTX_PUSH_POP);
    switch (type) {
    case NVTX_PUSH_POP:
    case NVTX_START_END:
    case NVTXT_PUSH_POP:
    case NVTXT_START_END:
        return add_nvtx_event(scan, row, false, fault);
    case NVTX_MARK:
    case NVTXT_MARK:
        return add_nvtx_event(scan, row, true, fault);
    case NVTX_THREAD_NAME:
        labels_set(&scan->export->thread_names, row_integer_or(row, COLUMN_OWNER, 0),
                   row_text(row, NVTX_TEXT));
        return true;
    default:
        scan->half_ranges += type >= NVTX_FIRST_HALF_RANGE && type <= NVTX_LAST_HALF_RANGE;
        return true;
    }
}

static bool read_nvtx(struct export *export, struct fault *fault)
{
    struct nvtx_scan scan = {.export = export,
                             .regions = {.import = export->import, .group = nsight_kind_names[NSIGHT_NVTX]}};
    bool done = db_scan(export->database, "NVTX_EVENTS", nvtx_columns, visit_nvtx, &scan, fault);
    import_note(export->import, export->sole_rank, EVT_DROPPED,
                "starts or ends of NVTX ranges that stand alone", scan.half_ranges);
    region_cache_free(&scan.regions);
    return done;
}

struct call_scan {
    struct export *export;
    enum nsight_kind kind;
};

static bool is_call(enum nsight_kind kind, const struct db_value *row)
{
    int64_t event_class = row_integer_or(row, CALL_CLASS, CLASS_OS_CALL);
    return kind == NSIGHT_OSRT ? event_class == CLASS_OS_CALL : event_class != CLASS_BACKTRACE_DUPLICATE;
}

static bool visit_call(void *context, const struct db_value *row, struct fault *fault)
{
    const struct call_scan *scan = context;
    struct export *export = scan->export;
    if (!is_call(scan->kind, row))
        return true;
    struct row_head head;
    struct named_region named;
    if (!export_row_head(row, &head, fault) ||
        !export_named_region(export, scan->kind, row, CALL_NAME, &named, fault))
        return false;
    if (export_wants(export, scan->kind)) {
        timeline_interval(export->timeline, export_thread(export, head.owner, false), head.start, head.end,
                          named.region);
        if (named.launches)
            export_link(export, EVT_LINK_FROM, head.owner, row_integer_or(row, CALL_CORRELATION, 0));
    }
    if (named.may_wait && export_wants(export, NSIGHT_SYNC))
        export_add_waiting_call(export, head.owner, row_integer_or(row, CALL_CORRELATION, 0),
                                row_integer_or(row, CALL_NAME, 0));
    return true;
}

static bool read_calls(struct export *export, enum nsight_kind kind, const char *table, struct fault *fault)
{
    struct call_scan scan = {export, kind};
    return db_scan(export->database, table, call_columns, visit_call, &scan, fault);
}

static bool is_library_table(const char *table)
{
    return text_equals(table, "CUBLAS_EVENTS") || text_equals(table, "CUDNN_EVENTS") ||
           text_starts_with(table, "CUPTI_ACTIVITY_KIND_OPENACC_") ||
           text_starts_with(table, "OPENMP_EVENT_KIND_");
}

static bool read_libraries(struct export *export, struct fault *fault)
{
    const struct interner *tables = &export->database->tables;
    for (size_t i = 0; i < tables->keys.count; i++) {
        const char *table = tables->keys.items[i].bytes;
        if (is_library_table(table) && db_has_column(export->database, table, "nameId") &&
            !read_calls(export, NSIGHT_LIBRARY, table, fault))
            return false;
    }
    return true;
}

/* Outer kinds come first, so that they stay outside when two intervals have the same times. */
bool export_read_host(struct export *export, struct fault *fault)
{
    bool needs_cuda = export_wants(export, NSIGHT_CUDA_API) || export_wants(export, NSIGHT_SYNC);
    return (!export_wants(export, NSIGHT_NVTX) || read_nvtx(export, fault)) &&
           (!export_wants(export, NSIGHT_MPI) || export_read_mpi(export, fault)) &&
           (!export_wants(export, NSIGHT_LIBRARY) || read_libraries(export, fault)) &&
           (!needs_cuda || read_calls(export, NSIGHT_CUDA_API, "CUPTI_ACTIVITY_KIND_RUNTIME", fault)) &&
           (!export_wants(export, NSIGHT_OSRT) || read_calls(export, NSIGHT_OSRT, "OSRT_API", fault));
}
