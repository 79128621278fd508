#include "record/mpi/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "analysis/profile/reduce.h"
#include "base/files/file.h"

static char *path;
static struct output file;

/* With --summary, the stream goes through a pipe to a thread that does what `evt-cct -f evt` does. */
static struct {
    int ends[2];
    struct output input;
    pthread_t thread;
    bool has_thread;
    struct fault fault;
} reducer;

static void make_folders(void)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
}

/* A limit on file sizes would kill the program at a write of ours. */
static void survive_size_limit(void)
{
    struct rlimit limit;
    struct sigaction action;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
        sigaction(SIGXFSZ, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        signal(SIGXFSZ, SIG_IGN);
}

static void reduce(void *unused)
{
    (void)unused;
    char *input = memory_printf("/proc/self/fd/%d", reducer.ends[0]);
    struct feed *feed = feed_open(input, 0, &reducer.fault);
    struct reduce_options options = {.compress = process.settings.compress, .keeps_origin = true};
    if (feed)
        reduce_to_profile(feed, &options, &file, &reducer.fault);
    feed_close(feed);
    free(input);
}

static void *run_reducer(void *unused)
{
    guarded(reduce, unused);
    /* After a failure the program must still be able to write. */
    for (char rest[4096]; file_read(reducer.ends[0], rest, 1, sizeof rest) > 0;)
        continue;
    return NULL;
}

/* The thread takes none of the program's signals. */
static bool start_reducer(struct fault *fault)
{
    if (pipe2(reducer.ends, O_CLOEXEC) != 0)
        return fail_errno(fault, path);
    output_to_descriptor(&reducer.input, reducer.ends[1], path);
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    errno = pthread_create(&reducer.thread, NULL, run_reducer, NULL);
    reducer.has_thread = errno == 0 || fail_errno(fault, path);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return reducer.has_thread;
}

static void stop_reducer(void)
{
    if (!reducer.has_thread)
        return;
    close(reducer.ends[1]);
    pthread_join(reducer.thread, NULL);
    close(reducer.ends[0]);
}

/* Does the work, which reports to the fault. Having run out of memory, now or earlier, is a fault too. */
static bool attempt(void (*work)(void *fault), struct fault *fault)
{
    if (!guarded(work, fault))
        return failf(fault, "rank %d: the recorder ran out of memory", process.rank);
    return fault->kind == FAULT_NONE;
}

static void create(void *fault)
{
    path = memory_printf("%s/" RECORDING_FILE, process.settings.folder, process.rank);
    make_folders();
    survive_size_limit();
    if (!output_create(&file, path, fault))
        return;
    /* By this lock evt-merge --follow tells a slow run from a dead one. */
    fcntl(file.descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    if (process.settings.summary)
        start_reducer(fault);
}

bool sink_create(struct fault *fault)
{
    return attempt(create, fault);
}

void sink_withdraw(void)
{
    stop_reducer();
    if (file.owns_descriptor)
        unlink(path);
    output_discard(&file);
}

void sink_start(void)
{
    struct evt_writer_options options = {.compress = process.settings.compress && !process.settings.summary};
    process.writer =
        evt_writer_new(process.settings.summary ? &reducer.input : &file, process.trace, &options);
}

static void check(void *fault)
{
    evt_writer_ok(process.writer, fault);
}

bool sink_ok(struct fault *fault)
{
    return attempt(check, fault);
}

static void end_stream(void *fault)
{
    if (evt_writer_ok(process.writer, fault))
        evt_writer_finish(process.writer, fault);
}

static void commit(void *fault)
{
    if (fault_forward(fault, &reducer.fault))
        output_commit(&file, fault);
}

bool sink_finish(struct fault *fault)
{
    bool has_ended = attempt(end_stream, fault);
    stop_reducer();
    bool done = has_ended && attempt(commit, fault);
    output_discard(&file);
    return done;
}
