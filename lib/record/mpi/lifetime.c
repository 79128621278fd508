/* The start and end of a recording: MPI_Init, MPI_Finalize, MPI_Abort, MPI_Pcontrol and MPI errors.
 *
 * What is collective here happens on all ranks alike, whether or not they still record, so that none waits in
 * vain. It needs no memory, and stays outside the guards. */
#include <errno.h>
#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "base/files/file.h"
#include "base/text/number_set.h"
#include "base/text/text.h"
#include "record/mpi/clock.h"
#include "record/mpi/facts.h"
#include "record/mpi/sink.h"

/* mpitrace's levels work too. */
enum { PCONTROL_OFF = 0, PCONTROL_ON = 1, PCONTROL_TRACE_OFF = 100, PCONTROL_TRACE_ON = 101 };

static MPI_Comm own_comm;
static int64_t first_offset, drift, epoch, started_at;
static struct rusage first_usage;

static void say(void *text)
{
    text_say("evt-record", text);
}

void warn(const char *format, ...)
{
    struct fault cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    char line[sizeof cause.text + sizeof "evt-record: \n"];
    if (!guarded(say, cause.text))
        file_write(STDERR_FILENO, line, (size_t)snprintf(line, sizeof line, "evt-record: %s\n", cause.text));
}

static int64_t recording_time(void)
{
    return clock_read(CLOCK_MONOTONIC) + process.clock_shift;
}

static void add_number(uint32_t rank, const char *key, int64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    *text_put_integer(digits, value) = '\0';
    evt_add_metadata(process.trace, rank, key, digits);
}

/* True if all ranks are well. Otherwise the first that is not says why, once for all. */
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
    first_offset = clock_offset(own_comm, process.rank, process.size);
    int64_t epoch_shift = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_MONOTONIC);
    int64_t least[] = {called_at + first_offset, process.rank == 0 ? epoch_shift : INT64_MAX};
    PMPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT64_T, MPI_MIN, own_comm);
    process.clock_shift = first_offset - least[0];
    started_at = recording_time();
    epoch = least[0] + least[1];
}

static void describe_run(void)
{
    char *shard = memory_printf("%d/%d", process.rank, process.size);
    evt_add_stage(process.trace, process.settings.stage);
    evt_add_metadata(process.trace, EVT_NONE, EVT_KEY_SHARD, shard);
    add_number(EVT_NONE, EVT_KEY_SHARD_TRACE, epoch);
    add_number(EVT_NONE, EVT_KEY_EPOCH, epoch);
    add_number(EVT_NONE, EVT_KEY_WORLD_SIZE, process.size);
    evt_add_metadata(process.trace, EVT_NONE, KEY_RECORDED, program_invocation_short_name);
    evt_add_metadata(process.trace, (uint32_t)process.rank, "host", process.host);
    if (first_offset)
        add_number((uint32_t)process.rank, EVT_KEY_OFFSET, first_offset);
    free(shard);
}

static int64_t nanoseconds_between(struct timeval from, struct timeval to)
{
    return ((int64_t)(to.tv_sec - from.tv_sec) * 1000000 + to.tv_usec - from.tv_usec) * 1000;
}

static void describe_rank(int64_t time)
{
    uint32_t rank = (uint32_t)process.rank;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    add_number(rank, "elapsed_ns", time - started_at);
    add_number(rank, "user_ns", nanoseconds_between(first_usage.ru_utime, usage.ru_utime));
    add_number(rank, "system_ns", nanoseconds_between(first_usage.ru_stime, usage.ru_stime));
    add_number(rank, "peak_memory_bytes", (int64_t)usage.ru_maxrss * 1024);
}

static void describe_drift(void)
{
    char *text = memory_printf("%" PRId64 " %" PRId64 " %" PRId64, started_at, recording_time(), drift);
    if (drift)
        evt_add_metadata(process.trace, (uint32_t)process.rank, KEY_DRIFT, text);
    free(text);
}

static bool is_chosen_rank(void)
{
    struct number_set ranks = {0};
    bool is_chosen =
        !process.settings.ranks || (number_set_parse(&ranks, process.settings.ranks, &(struct fault){0}) &&
                                    number_set_holds(&ranks, (uint32_t)process.rank));
    array_free(&ranks.ranges);
    return is_chosen;
}

/* What this thread has recorded is then in the file, for evt-merge --salvage. */
static void save(void *unused)
{
    (void)unused;
    if (here.thread && here.thread->track.writer)
        evt_track_flush(&here.thread->track);
    evt_writer_flush(process.writer);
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
    guarded(save, NULL);
    REAL(Abort)(*comm, *code);
}

static void apply_settings(void)
{
    int level;
    int length;
    PMPI_Query_thread(&level);
    PMPI_Get_processor_name(process.host, &length);
    process.has_concurrent_calls = level == MPI_THREAD_MULTIPLE;
    process.is_switched_on = !process.settings.paused;
    process.is_writing = is_chosen_rank();
    for (size_t routine = 0; routine < ROUTINE_COUNT; routine++)
        process.is_excluded[routine] =
            settings_list_matches(process.settings.excluded, routine_names[routine]);
    MPI_Errhandler handler;
    if (process.settings.traceback && PMPI_Comm_create_errhandler(on_error, &handler) == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

static void begin_stream(void *called_at)
{
    apply_settings();
    sink_start();
    describe_run();
    evt_writer_flush(process.writer);
    getrusage(RUSAGE_SELF, &first_usage);
    call_enter_at(&here.call, *(int64_t *)called_at + process.clock_shift);
    call_return(&here.call, MPI_SUCCESS);
    note_management(&here.call, MPI_COMM_WORLD);
    call_end(&here.call);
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
    set_clock(called_at);
    guarded(begin_stream, &called_at);
    process.is_running = true;
}

static int after_init(int result, enum routine routine, const void *return_address, int64_t called_at)
{
    call_describe(&here.call, routine, return_address);
    /* Processes that the program spawns have a world of their own, and no place in this recording. */
    MPI_Comm parent = MPI_COMM_NULL;
    if (result == MPI_SUCCESS && process.size == 0 && settings_import(&process.settings) &&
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

/* As when an error handler throws an exception: all later calls have passed for inner ones. */
static void note_unreturned_call(void *unused)
{
    (void)unused;
    evt_note(process.trace, EVT_DROPPED, "ends of ranks, after an MPI call that never returned", 1);
}

static void enter_finalize(void *call)
{
    call_enter(call);
    describe_rank(((struct call *)call)->start);
    comm_find(MPI_COMM_WORLD);
}

static void save_with_drift(void *unused)
{
    describe_drift();
    save(unused);
}

static void leave_finalize(void *context)
{
    struct call *call = context;
    call_return(call, MPI_SUCCESS);
    note_management(call, MPI_COMM_WORLD);
    call_end(call);
    threads_finish(call->end);
}

/* It is recorded even inside another call, as from an error handler: the other ranks count on this one. */
EXPORTED int MPI_Finalize(void)
{
    if (!atomic_exchange(&process.is_running, false))
        return REAL(Finalize)();
    struct call call;
    call_describe(&call, ROUTINE_Finalize, __builtin_return_address(0));
    if (here.is_inside)
        guarded(note_unreturned_call, NULL);
    here.is_inside = true;
    guarded(enter_finalize, &call);
    drift = clock_offset(own_comm, process.rank, process.size) - first_offset;
    guarded(save_with_drift, NULL);
    struct fault fault = {0};
    static const char consequence[] = "the program ran on, and evt-merge --salvage reads what was recorded";
    bool all_were_well = agree(sink_ok(&fault), &fault, consequence);
    PMPI_Comm_free(&own_comm);
    int result = REAL(Finalize)();
    guarded(leave_finalize, &call);
    if (!sink_finish(&fault) && all_were_well)
        warn("%s; %s", fault.text, consequence);
    return result;
}

static void enter_abort(void *call)
{
    call_enter(call);
    save(NULL);
}

EXPORTED int MPI_Abort(MPI_Comm comm, int code)
{
    if (call_is_outermost(ROUTINE_Abort)) {
        here.is_inside = true;
        call_describe(&here.call, ROUTINE_Abort, __builtin_return_address(0));
        if (process.settings.traceback)
            print_traceback("MPI_Abort");
        guarded(enter_abort, &here.call);
    }
    return REAL(Abort)(comm, code);
}

static void record_switch(void *unused)
{
    (void)unused;
    thread_track(thread_here(), thread_time(thread_here()));
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    if (!process.is_running || here.is_inside)
        return MPI_SUCCESS;
    if (level == PCONTROL_OFF || level == PCONTROL_TRACE_OFF)
        process.is_switched_on = false;
    else if (level == PCONTROL_ON || level == PCONTROL_TRACE_ON)
        process.is_switched_on = true;
    guarded(record_switch, NULL);
    return MPI_SUCCESS;
}

#if MPI_VERSION >= 4
/* The clocks and the files are agreed on in MPI_COMM_WORLD, which a program of sessions alone does not have.
 */
EXPORTED int MPI_Session_finalize(MPI_Session *session)
{
    static atomic_bool has_warned;
    const char *rank = getenv("PMI_RANK");
    if (process.size == 0 && (!rank || text_equals(rank, "0")) && !atomic_exchange(&has_warned, true))
        warn("nothing was recorded in this session, as the program has not called MPI_Init");
    return REAL(Session_finalize)(session);
}
#endif

/* A program that exits without MPI_Finalize. */
__attribute__((destructor)) static void at_exit(void)
{
    if (process.is_running)
        guarded(save, NULL);
}

EXPORTED int PMPI_Init(int *argc, char ***argv) __attribute__((alias("MPI_Init")));
EXPORTED int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
    __attribute__((alias("MPI_Init_thread")));
EXPORTED int PMPI_Finalize(void) __attribute__((alias("MPI_Finalize")));
EXPORTED int PMPI_Abort(MPI_Comm comm, int code) __attribute__((alias("MPI_Abort")));
EXPORTED int PMPI_Pcontrol(const int level, ...) __attribute__((alias("MPI_Pcontrol")));
