/* Starts and ends a recording, in MPI_Init, MPI_Finalize, MPI_Abort and MPI_Pcontrol, and on MPI errors.
 *
 * What is collective here happens on all ranks alike, whether or not they still record, so that none waits in
 * vain. It needs no memory, and stays outside the guards. */
#include <execinfo.h>
#include <inttypes.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "base/files/folder.h"
#include "record/core/keeper.h"
#include "record/core/sink.h"
#include "record/mpi/clock.h"
#include "record/mpi/facts.h"

/* MPI_Pcontrol also takes the levels that mpitrace uses. */
enum { PCONTROL_OFF = 0, PCONTROL_ON = 1, PCONTROL_TRACE_OFF = 100, PCONTROL_TRACE_ON = 101 };

static MPI_Comm own_comm;
static struct hosts hosts;
static int64_t first_offset, drift, epoch;
static bool all_were_well = true;
static atomic_bool has_warned_of_nothing;

static const char after_failure[] = "the program ran on, and evt-merge --salvage reads what was recorded";

/* Returns true if all ranks are well. Otherwise the first rank that is not well says why, so that the warning
 * appears only once. */
static bool agree(bool is_well, const struct fault *fault, const char *consequence)
{
    int first = is_well ? process.size : process.rank;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, own_comm);
    if (first == process.rank)
        warn("%s; %s", fault->text, consequence);
    return first == process.size;
}

/* Time zero is when the first rank called MPI_Init. The epoch is that moment as rank 0's calendar has it. */
static void set_clock(int64_t called_at)
{
    first_offset = hosts_clock_offset(&hosts);
    int64_t epoch_shift = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_MONOTONIC);
    int64_t least[] = {called_at + first_offset, process.rank == 0 ? epoch_shift : INT64_MAX};
    PMPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT64_T, MPI_MIN, own_comm);
    process.clock_shift = first_offset - least[0];
    epoch = least[0] + least[1];
}

static void describe_drift(void *unused)
{
    (void)unused;
    char *text = memory_printf("%" PRId64 " %" PRId64 " %" PRId64, process.started_at, process_time(), drift);
    if (drift)
        evt_add_metadata(process.trace, (uint32_t)process.rank, KEY_DRIFT, text);
    free(text);
}

/* The launcher is about to kill all ranks, whose keepers need a moment to save what came last. */
static void save_before_abort(void)
{
    keeper_save_now();
    if (process.size > 1)
        sleep_for(2 * (int64_t)KEEPER_DELAY);
}

static void print_traceback(const char *cause)
{
    void *frames[MAX_SITE_DEPTH];
    warn("rank %d: %s; it was called from:", process.rank, cause);
    backtrace_symbols_fd(frames, backtrace(frames, MAX_SITE_DEPTH), STDERR_FILENO);
}

/* NOLINTNEXTLINE(cert-dcl50-cpp, readability-non-const-parameter): MPI sets this signature. */
static void on_error(MPI_Comm *comm, int *code, ...)
{
    char cause[MPI_MAX_ERROR_STRING];
    int length;
    PMPI_Error_string(*code, cause, &length);
    print_traceback(cause);
    save_before_abort();
    REAL(Abort)(*comm, *code);
}

static void apply_settings(void)
{
    int level;
    PMPI_Query_thread(&level);
    mpi.has_concurrent_calls = level == MPI_THREAD_MULTIPLE;
    process.describe_wait = describe_wait;
    for (size_t routine = 0; routine < ROUTINE_COUNT; routine++) {
        mpi.routines[routine] = (struct callee){routine_names[routine], EVT_CLASS_MPI};
        mpi.is_excluded[routine] = settings_list_matches(process.settings.excluded, routine_names[routine]);
    }
    MPI_Errhandler handler;
    if (process.settings.traceback && PMPI_Comm_create_errhandler(on_error, &handler) == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

static void begin_stream(void *called_at)
{
    struct call *call = &calling.call;
    apply_settings();
    if (first_offset)
        process_add_number((uint32_t)process.rank, EVT_KEY_OFFSET, first_offset);
    process_begin_stream(epoch);
    call_prepare(call);
    call_enter_at(call, *(int64_t *)called_at + process.clock_shift);
    keeper_start();
    call_return(call, MPI_SUCCESS);
    note_management(call, MPI_COMM_WORLD);
    call_end(call);
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, latest first. Libraries still communicate
 * in those callbacks, so the ranks may wait for each other only in ours, which runs last. */
static int meet_at_end(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    drift = hosts_clock_offset(&hosts) - first_offset;
    guarded(describe_drift, NULL);
    keeper_save_now();
    struct fault fault = {0};
    all_were_well = agree(sink_ok(&fault), &fault, after_failure);
    hosts_free(&hosts);
    PMPI_Comm_free(&own_comm);
    return MPI_SUCCESS;
}

static void start_recording(int64_t called_at)
{
    PMPI_Comm_rank(MPI_COMM_WORLD, &process.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &process.size);
    PMPI_Comm_dup(MPI_COMM_WORLD, &own_comm);
    struct fault fault = {0};
    if (!agree(sink_create(&fault), &fault, "the program runs on, and nothing is recorded")) {
        sink_withdraw();
        PMPI_Comm_free(&own_comm);
        return;
    }
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_at_end, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    hosts_find(&hosts, own_comm);
    set_clock(called_at);
    guarded(begin_stream, &called_at);
    process.is_running = true;
}

static int after_init(int result, enum routine routine, const void *return_address, int64_t called_at)
{
    process_prepare();
    call_describe(&calling.call, routine, return_address);
    /* Processes that the program spawns have a world of their own, and no place in this recording. */
    MPI_Comm parent = MPI_COMM_NULL;
    if (result == MPI_SUCCESS && process.size == 0 && process.has_settings &&
        PMPI_Comm_get_parent(&parent) == MPI_SUCCESS && parent == MPI_COMM_NULL)
        start_recording(called_at);
    return result;
}

EXPORTED int MPI_Init(int *argc, char ***argv)
{
    int64_t called_at = clock_read(CLOCK_MONOTONIC);
    if (here.is_inside)
        return REAL(Init)(argc, argv);
    here.is_inside = true;
    int result = after_init(REAL(Init)(argc, argv), ROUTINE_Init, __builtin_return_address(0), called_at);
    here.is_inside = false;
    return result;
}

EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int64_t called_at = clock_read(CLOCK_MONOTONIC);
    if (here.is_inside)
        return REAL(Init_thread)(argc, argv, required, provided);
    here.is_inside = true;
    int result = after_init(REAL(Init_thread)(argc, argv, required, provided), ROUTINE_Init_thread,
                            __builtin_return_address(0), called_at);
    here.is_inside = false;
    return result;
}

/* A call may never return, as when an error handler throws an exception. All later calls were then taken for
 * inner ones, and not recorded. */
static void note_unreturned_call(void *unused)
{
    (void)unused;
    evt_note(process.trace, EVT_DROPPED, "the later calls of ranks on which an MPI call never returned", 1);
}

static void enter_finalize(void *context)
{
    struct call *call = context;
    call_prepare(call);
    comm_find(MPI_COMM_WORLD);
    await_collective(call, MPI_COMM_WORLD, EVT_UNKNOWN);
    call_enter(call);
    process_describe_usage(call->start);
}

/* MPI_COMM_WORLD is known by now, so this calls no MPI. */
static void leave_finalize(void *context)
{
    struct call *call = context;
    call_return(call, MPI_SUCCESS);
    note_management(call, MPI_COMM_WORLD);
    call->thread->call = NULL;
    call_end(call);
}

/* MPI_Finalize is recorded even inside another call, such as from an error handler, because the other ranks
 * wait for this one to take part. */
EXPORTED int MPI_Finalize(void)
{
    if (!atomic_exchange(&process.is_running, false))
        return REAL(Finalize)();
    struct call call = {0};
    call_describe(&call, ROUTINE_Finalize, __builtin_return_address(0));
    if (here.is_inside)
        guarded(note_unreturned_call, NULL);
    here.is_inside = true;
    guarded(enter_finalize, &call);
    int result = REAL(Finalize)();
    guarded(leave_finalize, &call);
    struct fault fault = {0};
    if (keeper_finish(call.end) && !sink_finish(&fault) && all_were_well)
        warn("%s; %s", fault.text, after_failure);
    return result;
}

static void enter_abort(void *call)
{
    call_prepare(call);
    call_enter(call);
}

EXPORTED int MPI_Abort(MPI_Comm comm, int code)
{
    if (call_is_outermost(ROUTINE_Abort)) {
        here.is_inside = true;
        call_describe(&calling.call, ROUTINE_Abort, __builtin_return_address(0));
        if (process.settings.traceback)
            print_traceback("MPI_Abort");
        guarded(enter_abort, &calling.call);
        save_before_abort();
    }
    return REAL(Abort)(comm, code);
}

static void record_switch(struct thread *thread, void *unused)
{
    (void)unused;
    thread_records_at(thread, thread_event_time(thread));
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    if (!process.is_running || here.is_inside)
        return MPI_SUCCESS;
    if (level == PCONTROL_OFF || level == PCONTROL_TRACE_OFF)
        process.is_switched_on = false;
    else if (level == PCONTROL_ON || level == PCONTROL_TRACE_ON)
        process.is_switched_on = true;
    thread_work(record_switch, NULL);
    return MPI_SUCCESS;
}

#if MPI_VERSION >= 4
/* The clocks and the files are agreed on in MPI_COMM_WORLD, which a program of sessions alone does not have.
 */
EXPORTED int MPI_Session_finalize(MPI_Session *session)
{
    if (process.size == 0 && process_is_launched_first() && !atomic_exchange(&has_warned_of_nothing, true))
        warn("nothing was recorded in this session, as the program has not called MPI_Init");
    return REAL(Session_finalize)(session);
}
#endif

/* A script may have started the real program, which has then made its files. */
static void warn_if_unrecorded(void *unused)
{
    (void)unused;
    if (!folder_holds(process.settings.folder, "rank-*.evt") &&
        !atomic_exchange(&has_warned_of_nothing, true))
        warn("nothing was recorded, as the program has not called MPI_Init; --mpi none records one without "
             "MPI");
}

/* Saves the records of a program that exits without MPI_Finalize, and warns if it never called MPI_Init. */
__attribute__((destructor)) static void at_exit(void)
{
    here.is_inside = true;
    if (process.is_running)
        keeper_save_now();
    else if (process.size == 0 && process.settings.process_id == getpid() && process_is_launched_first())
        guarded(warn_if_unrecorded, NULL);
}

EXPORTED int PMPI_Init(int *argc, char ***argv) __attribute__((alias("MPI_Init")));
EXPORTED int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
    __attribute__((alias("MPI_Init_thread")));
EXPORTED int PMPI_Finalize(void) __attribute__((alias("MPI_Finalize")));
EXPORTED int PMPI_Abort(MPI_Comm comm, int code) __attribute__((alias("MPI_Abort")));
EXPORTED int PMPI_Pcontrol(const int level, ...) __attribute__((alias("MPI_Pcontrol")));
