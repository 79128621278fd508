#include "record/core/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "analysis/profile/reduce.h"
#include "base/files/file.h"
#include "record/core/keeper.h"

enum { HIGH_DESCRIPTOR = 700 };

static char *path;
static struct output file;
static struct stat created;

/* With --summary, the stream goes through a pipe to a thread that does what `evt-cct -f evt` does. Until
 * the end, that thread keeps a snapshot of the profile beside the file. */
static struct {
    int ends[2];
    struct stat pipe;
    char *snapshot, *next_snapshot;
    sem_t has_started;
    struct output input;
    pthread_t thread;
    bool has_thread;
    struct fault fault;
} reducer;

/* The program may have closed all descriptors that it did not know, and another file may then have taken
 * ours. */
static bool is_still(int descriptor, const struct stat *original, struct stat *status)
{
    if (fstat(descriptor, status) != 0)
        return false;
    errno = EBADF;
    return status->st_dev == original->st_dev && status->st_ino == original->st_ino;
}

static bool is_still_ours(int descriptor, struct stat *status)
{
    return is_still(descriptor, &created, status);
}

static bool is_still_our_pipe(int descriptor)
{
    return is_still(descriptor, &reducer.pipe, &(struct stat){0});
}

/* A write past the limit on file sizes would kill the program. */
static bool is_allowed_size(rlim_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static bool append(int descriptor, const void *bytes, size_t size)
{
    struct stat status;
    return is_still_ours(descriptor, &status) && is_allowed_size((rlim_t)status.st_size + size) &&
           file_write(descriptor, bytes, size);
}

static bool append_by_path(const void *bytes, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool done = append(descriptor, bytes, size);
    return close(descriptor) == 0 && done;
}

/* A thread that is cancelled must not end here, where it holds our locks. */
static bool write_harmlessly(struct output *output, const struct bytes *written)
{
    int descriptor = output->descriptor;
    const void *bytes = written->items;
    size_t size = written->count;
    if (size == 0)
        return true;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    bool done;
    if (output == &reducer.input)
        done = is_still_our_pipe(descriptor) && file_write(descriptor, bytes, size);
    else if (is_still_ours(descriptor, &(struct stat){0}))
        done = append(descriptor, bytes, size);
    else
        done = append_by_path(bytes, size);
    pthread_setcancelstate(cancelling, NULL);
    return done;
}

/* Programs and shells choose low descriptors for themselves, so ours move to high ones. */
static void move_aside(int *descriptor)
{
    int high = fcntl(*descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        return;
    close(*descriptor);
    *descriptor = high;
}

/* The earlier snapshot stays until the next is whole, and also if that cannot be written. */
static void replace_snapshot(const struct bytes *stream)
{
    int descriptor = open(reducer.next_snapshot, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    bool is_whole = is_allowed_size(stream->count) && file_write(descriptor, stream->items, stream->count);
    if (close(descriptor) != 0 || !is_whole || rename(reducer.next_snapshot, reducer.snapshot) != 0)
        unlink(reducer.next_snapshot);
}

static void remove_snapshots(void)
{
    unlink(reducer.snapshot);
    unlink(reducer.next_snapshot);
}

static void reduce(void *unused)
{
    (void)unused;
    char *input = memory_printf("/proc/thread-self/fd/%d", reducer.ends[0]);
    struct feed *feed = feed_open(input, 0, &reducer.fault);
    struct reduce_options options = {
        .compress = process.settings.compress, .keeps_origin = true, .take_snapshot = replace_snapshot};
    if (feed)
        reduce_to_profile(feed, &options, &file, &reducer.fault);
    feed_close(feed);
    free(input);
}

static void *run_reducer(void *unused)
{
    int input = reducer.ends[0], output = file.descriptor;
    take_own_descriptors(input < output ? input : output, input < output ? output : input);
    sem_post(&reducer.has_started);
    guarded(reduce, unused);
    /* After a failure the pipe is still emptied, or the program's threads would block on it. */
    for (char rest[4096]; file_read(reducer.ends[0], rest, 1, sizeof rest) > 0;)
        continue;
    return NULL;
}

static bool start_reducer(struct fault *fault)
{
    if (pipe2(reducer.ends, O_CLOEXEC) != 0)
        return fail_errno(fault, path);
    move_aside(&reducer.ends[0]);
    move_aside(&reducer.ends[1]);
    output_to_descriptor(&reducer.input, reducer.ends[1], path);
    fstat(reducer.ends[1], &reducer.pipe);
    reducer.input.write = write_harmlessly;
    sem_init(&reducer.has_started, 0, 0);
    errno = start_own_thread(&reducer.thread, run_reducer);
    reducer.has_thread = errno == 0 || fail_errno(fault, path);
    while (reducer.has_thread && sem_wait(&reducer.has_started) != 0)
        continue;
    return reducer.has_thread;
}

static void stop_reducer(void)
{
    if (!reducer.has_thread)
        return;
    if (is_still_our_pipe(reducer.ends[1]))
        close(reducer.ends[1]);
    pthread_join(reducer.thread, NULL);
    if (is_still_our_pipe(reducer.ends[0]))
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
    recording_make_folder(process.settings.folder);
    if (!output_create(&file, path, fault))
        return;
    move_aside(&file.descriptor);
    fcntl(file.descriptor, F_SETFL, O_APPEND);
    fstat(file.descriptor, &created);
    file.write = write_harmlessly;
    /* By this lock evt-merge --follow tells a slow run from a dead one. */
    fcntl(file.descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    reducer.snapshot = memory_printf("%s" SNAPSHOT_ENDING, path);
    reducer.next_snapshot = memory_printf("%s.new", reducer.snapshot);
    remove_snapshots(); /* those of an earlier run would be taken for this one's */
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

int sink_descriptor(void)
{
    return process.settings.summary ? reducer.ends[1] : file.descriptor;
}

void sink_show_alive(void)
{
    utimensat(AT_FDCWD, path, NULL, 0);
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
    if (!is_still_ours(file.descriptor, &(struct stat){0}))
        file.owns_descriptor = false;
    bool done = has_ended && attempt(commit, fault);
    if (done && process.settings.summary)
        remove_snapshots();
    output_discard(&file);
    return done;
}
