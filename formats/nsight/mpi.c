/* Reads the MPI tables. One call can be several rows: a wait has one for each request, and MPI_Sendrecv one
 * for each half. A wait names only requests, which earlier rows of another table explain. So the rows of all
 * four tables are sorted by process and time first. */
#include "base/text/text.h"
#include "engine/mpi_table.h"
#include "formats/nsight/export.h"
#include "spill/sorter.h"

enum mpi_table { P2P_TABLE, COLLECTIVE_TABLE, WAIT_TABLE, OTHER_TABLE, TABLE_COUNT };

enum { NAME = COMMON_COLUMNS, REQUEST, HANDLE, PEER, TAG, SIZE, RECEIVED_SIZE };
static const char columns[] =
    "!start end globalTid textId requestHandle commHandle|commUid remoteRank|rootRank tag size recvSize";

/* What a function does with its rows. */
enum action {
    SENDS = 1,
    RECEIVES = 2,
    PREPARES = 4,
    STARTS = 8,
    COMPLETES = 16,
    MAY_COMPLETE = 32,
    COLLECTS = 64
};

struct function {
    uint32_t region;
    unsigned actions;
    enum evt_operation operation;
};

/* The rows of one call sort together, the longest first. */
struct mpi_row {
    int64_t process, start, global_thread, function, negated_end;
    int64_t request, handle, peer, tag, size, received_size;
};

enum { MPI_KEY_WORDS = 5, MPI_MEMORY = 16 << 20 };

/* A message or collective. One that has a request is kept until the request is used again. */
struct operation {
    unsigned actions;
    bool is_active;
    uint32_t communicator;
    union evt_fields fields;
};

struct mpi_scan {
    struct export *export;
    enum mpi_table table;
    struct sorter *rows;
    struct map function_of; /* by table and region */
    ARRAY(struct function) functions;
    struct map operation_of; /* by request, in the current process */
    ARRAY(struct operation) operations;
    uint32_t rank, hidden_communicator;
    uint64_t unresolved, wildcards, doubtful;
};

static unsigned p2p_actions(unsigned roles)
{
    unsigned actions = (roles & ROLE_SENDS ? SENDS : 0U) | (roles & ROLE_RECEIVES ? RECEIVES : 0U);
    return actions && roles & ROLE_PREPARES ? actions | PREPARES : actions;
}

static unsigned wait_actions(unsigned roles)
{
    if (roles & ROLE_STARTS)
        return STARTS;
    if (roles & ROLE_COMPLETES_ALL)
        return COMPLETES;
    return roles & ROLE_COMPLETES ? MAY_COMPLETE : 0;
}

static struct function describe_function(enum mpi_table table, uint32_t region, const char *name)
{
    struct mpi_routine routine = mpi_routine_named(name);
    struct function function = {.region = region, .operation = routine.operation};
    if (table == P2P_TABLE)
        function.actions = p2p_actions(routine.roles);
    else if (table == WAIT_TABLE)
        function.actions = wait_actions(routine.roles);
    else if (routine.operation != EVT_OPERATION_OTHER && table == COLLECTIVE_TABLE)
        function.actions = COLLECTS;
    return function;
}

static uint32_t find_function(struct mpi_scan *scan, int64_t name_id, uint32_t region)
{
    uint32_t index = map_number(&scan->function_of, map_pair(scan->table, (uint32_t)name_id));
    if (index == scan->functions.count) {
        const char *name = db_string(scan->export->database, name_id);
        *array_push(&scan->functions) = describe_function(scan->table, region, name ? name : "");
    }
    return index;
}

/* Some versions store MPI's negative constants as unsigned numbers. */
static int64_t mpi_integer(const struct db_value *row, int column)
{
    return (int32_t)row_integer_or(row, column, INT32_MIN);
}

static bool visit_row(void *context, const struct db_value *row, struct fault *fault)
{
    struct mpi_scan *scan = context;
    struct row_head head;
    struct named_region named;
    if (!export_row_head(row, &head, fault) ||
        !export_named_region(scan->export, NSIGHT_MPI, row, NAME, &named, fault))
        return false;
    *(struct mpi_row *)sorter_add(scan->rows, sizeof(struct mpi_row)) = (struct mpi_row){
        .process = process_of(head.owner),
        .start = head.start,
        .global_thread = head.owner,
        .function = find_function(scan, row_integer_or(row, NAME, EVT_UNKNOWN), named.region),
        .negated_end = -head.end,
        .request = row_integer_or(row, REQUEST, 0),
        .handle = row_integer_or(row, HANDLE, 0),
        .peer = mpi_integer(row, PEER),
        .tag = mpi_integer(row, TAG),
        .size = row_integer_or(row, SIZE, 0),
        .received_size = row_integer_or(row, RECEIVED_SIZE, 0),
    };
    return true;
}

/* Open MPI's handles are addresses, which can be small numbers too. MPICH's handles have 32 bits. The top two
 * are not both 0, and for a communicator the next four are 0001. */
static bool is_mpich_communicator(int64_t handle)
{
    uint32_t bits = (uint32_t)handle;
    return (handle == bits || handle == (int32_t)bits) && bits >> 30 && (bits >> 26 & 0xf) == 1;
}

/* Each library gives MPI_PROC_NULL the value that the other gives MPI_ANY_SOURCE. */
static bool has_null_peer(const struct mpi_row *row)
{
    return row->peer == (is_mpich_communicator(row->handle) ? -1 : -2);
}

/* Returns the row's communicator, and gives its peer or root as a world rank if that can be known. */
static uint32_t resolve(struct mpi_scan *scan, const struct mpi_row *row, int64_t *peer)
{
    const struct communicator *communicator =
        communicators_find(scan->export->communicators, scan->rank, row->handle, -row->negated_end);
    if (communicator) {
        *peer = communicator_world_rank(communicator, row->peer);
        return communicator->id;
    }
    if (scan->hidden_communicator == EVT_NONE)
        scan->hidden_communicator =
            evt_define_communicator(scan->export->import->trace, &(struct evt_communicator){.hidden = true});
    scan->unresolved++;
    *peer = max_i64(row->peer, EVT_UNKNOWN);
    return scan->hidden_communicator;
}

/* The export counts the buffer of an allreduce, and of a broadcast's root, once for every member. */
static void count_buffers_once(const struct mpi_scan *scan, const struct mpi_row *row,
                               struct evt_collective *collective)
{
    const struct communicator *communicator =
        communicators_find(scan->export->communicators, scan->rank, row->handle, -row->negated_end);
    if (communicator && (collective->operation == EVT_ALLREDUCE || collective->operation == EVT_BROADCAST))
        collective->sent /= communicator->size;
    if (communicator && collective->operation == EVT_ALLREDUCE)
        collective->received /= communicator->size;
}

static struct operation describe_operation(struct mpi_scan *scan, const struct mpi_row *row, unsigned actions)
{
    int64_t peer;
    struct operation operation = {.actions = actions, .communicator = resolve(scan, row, &peer)};
    bool nonblocking = row->request != 0;
    if (actions & COLLECTS)
        operation.fields.collective =
            (struct evt_collective){.operation = scan->functions.items[row->function].operation,
                                    .root = peer,
                                    .sent = row->size,
                                    .received = row->received_size,
                                    .request = row->request,
                                    .nonblocking = nonblocking};
    else
        operation.fields.message = (struct evt_message){.peer = peer,
                                                        .tag = max_i64(row->tag, EVT_UNKNOWN),
                                                        .bytes = row->size,
                                                        .request = row->request,
                                                        .nonblocking = nonblocking};
    if (actions & COLLECTS)
        count_buffers_once(scan, row, &operation.fields.collective);
    return operation;
}

static void start_operation(struct mpi_scan *scan, struct operation *operation, int64_t request)
{
    struct timeline *timeline = scan->export->timeline;
    operation->is_active = true;
    if (operation->actions & SENDS)
        timeline_attach(timeline, AFTER_ENTER, EVT_SEND, operation->communicator)->message =
            operation->fields.message;
    else if (request)
        timeline_attach(timeline, AFTER_ENTER, operation->actions & COLLECTS ? EVT_COLLECTIVE_POST : EVT_POST,
                        EVT_NONE)
            ->request.id = request;
}

/* The post of a receive with a wildcard is never completed, which tells the matcher that later receives are
 * in doubt. */
static void complete_operation(struct mpi_scan *scan, struct operation *operation, const struct mpi_row *call,
                               int64_t request)
{
    struct timeline *timeline = scan->export->timeline;
    const union evt_fields *fields = &operation->fields;
    operation->is_active = false;
    if (call->negated_end == -TIMELINE_NO_END)
        return;
    if (operation->actions & COLLECTS) {
        operation->fields.collective.duration = max_i64(-call->negated_end - call->start, 0);
        timeline_attach(timeline, BEFORE_LEAVE, EVT_COLLECTIVE, operation->communicator)->collective =
            fields->collective;
    } else if (operation->actions & SENDS) {
        if (request)
            timeline_attach(timeline, BEFORE_LEAVE, EVT_SEND_DONE, EVT_NONE)->request.id = request;
    } else if (fields->message.peer == EVT_UNKNOWN || fields->message.tag == EVT_UNKNOWN) {
        scan->wildcards++;
    } else {
        timeline_attach(timeline, BEFORE_LEAVE, EVT_RECEIVE, operation->communicator)->message =
            fields->message;
    }
}

static void add_operation(struct mpi_scan *scan, const struct mpi_row *call, const struct mpi_row *row,
                          unsigned actions)
{
    struct operation operation = {0};
    if (actions & COLLECTS || !has_null_peer(row))
        operation = describe_operation(scan, row, actions);
    if (operation.actions && !(actions & PREPARES))
        start_operation(scan, &operation, row->request);
    if (row->request) {
        uint32_t index = map_number(&scan->operation_of, (uint64_t)row->request);
        *array_at(&scan->operations, index) = operation;
    } else if (operation.is_active) {
        complete_operation(scan, &operation, call, 0);
    }
}

static void use_request(struct mpi_scan *scan, const struct mpi_row *call, int64_t request, unsigned actions)
{
    uint32_t index = map_get(&scan->operation_of, (uint64_t)request);
    if (index >= scan->operations.count)
        return;
    struct operation *operation = &scan->operations.items[index];
    if (actions & STARTS && operation->actions & PREPARES) {
        start_operation(scan, operation, request);
    } else if (!(actions & STARTS) && operation->is_active) {
        scan->doubtful += (actions & MAY_COMPLETE) != 0;
        complete_operation(scan, operation, call, request);
    }
}

/* MPI_Sendrecv has two rows. That of the send has no length, so that of the receive sorts first. */
static void add_row(struct mpi_scan *scan, const struct mpi_row *call, const struct mpi_row *row)
{
    unsigned actions = scan->functions.items[row->function].actions;
    if (actions & SENDS && actions & RECEIVES)
        actions = row->negated_end == -row->start ? SENDS : RECEIVES;
    if (actions & (SENDS | RECEIVES | COLLECTS))
        add_operation(scan, call, row, actions);
    else if (actions)
        use_request(scan, call, row->request, actions);
}

static void end_process(struct mpi_scan *scan)
{
    struct import *import = scan->export->import;
    import_note(import, scan->rank, EVT_GUESSED, "peers in communicators whose members were not all recorded",
                scan->unresolved);
    import_note(import, scan->rank, EVT_DROPPED, "receives whose source or tag was not recorded",
                scan->wildcards);
    import_note(import, scan->rank, EVT_GUESSED,
                "that requests complete at the first test or partial wait that names them", scan->doubtful);
    scan->unresolved = scan->wildcards = scan->doubtful = 0;
    map_free(&scan->operation_of);
    array_free(&scan->operations);
}

static void start_call(struct mpi_scan *scan, struct mpi_row *call, const struct mpi_row *row)
{
    struct export *export = scan->export;
    if (row->process != call->process) {
        end_process(scan);
        scan->rank = map_get(export->rank_of, (uint64_t)row->process);
    }
    *call = *row;
    timeline_interval(export->timeline, export_thread(export, row->global_thread, false), row->start,
                      -row->negated_end, scan->functions.items[row->function].region);
}

static bool add_calls(struct mpi_scan *scan, struct fault *fault)
{
    struct mpi_row call = {.process = EVT_UNKNOWN};
    const void *item;
    enum step step;
    while ((step = sorter_next(scan->rows, &item, NULL, fault)) == STEP_ITEM) {
        if (memcmp(item, &call, offsetof(struct mpi_row, negated_end)) != 0)
            start_call(scan, &call, item);
        add_row(scan, &call, item);
    }
    end_process(scan);
    return step == STEP_END;
}

bool export_read_mpi(struct export *export, struct fault *fault)
{
    static const char *const tables[TABLE_COUNT] = {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS",
                                                    "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"};
    struct mpi_scan scan = {
        .export = export, .rows = sorter_new(MPI_KEY_WORDS, MPI_MEMORY), .hidden_communicator = EVT_NONE};
    bool done = true;
    for (; done && scan.table < TABLE_COUNT; scan.table++)
        done = db_scan(export->database, tables[scan.table], columns, visit_row, &scan, fault);
    done = done && add_calls(&scan, fault);
    sorter_free(scan.rows);
    map_free(&scan.function_of);
    array_free(&scan.functions);
    return done;
}
