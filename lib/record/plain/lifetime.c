/* Records a program without MPI as one rank, from when the program is loaded until it exits. */
#include <errno.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "record/core/keeper.h"
#include "record/core/sink.h"

/* evt-record has checked that there was no such file. So if there is one now, this process wrote it before it
 * called exec. */
static void remove_own_file(void *unused)
{
    (void)unused;
    char *path = memory_printf("%s/" RECORDING_FILE, process.settings.folder, 0);
    unlink(path);
    free(path);
}

static void begin_stream(void *unused)
{
    (void)unused;
    process.clock_shift = -clock_read(CLOCK_MONOTONIC);
    process_begin_stream(clock_read(CLOCK_REALTIME));
    struct thread *thread = thread_here();
    struct evt_region program = {.name = program_invocation_short_name};
    thread_open_scope(thread, process.started_at, (struct scope){evt_define_region(process.trace, &program)});
    keeper_start();
    process.is_running = true;
}

/* The programs that this one starts load the recorder too, and leave the recording alone. */
__attribute__((constructor)) static void start_recording(void)
{
    process_prepare();
    if (!process.has_settings)
        return;
    bool is_program = process.settings.process_id == getpid();
    if (!is_program && find_hidden_function("PMPI_Init") && process_is_launched_first())
        warn("the MPI calls of %s are not recorded: put evt-record after mpirun, or name the library with "
             "--mpi",
             program_invocation_short_name);
    if (!is_program)
        return;
    int program_errno = errno;
    here.is_inside = true;
    process.size = 1;
    struct fault fault = {0};
    guarded(remove_own_file, NULL);
    if (sink_create(&fault))
        guarded(begin_stream, NULL);
    else
        warn("%s; the program runs on, and nothing is recorded", fault.text);
    here.is_inside = false;
    errno = program_errno;
}

static void describe_usage(void *time)
{
    process_describe_usage(*(int64_t *)time);
}

__attribute__((destructor)) static void end_recording(void)
{
    if (process.settings.process_id != getpid() || !atomic_exchange(&process.is_running, false))
        return;
    here.is_inside = true;
    int64_t time = process_time();
    if (!keeper_finish(time))
        return;
    guarded(describe_usage, &time);
    struct fault fault = {0};
    if (!sink_finish(&fault))
        warn("%s; the program ran on, and evt-merge --salvage reads what was recorded", fault.text);
}
