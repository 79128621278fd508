#include "browser/task.h"

#include <signal.h>

static bool open_feed(struct task *task)
{
    task->feed = feed_duplicate(task->original, &task->fault);
    if (!task->feed)
        return false;
    feed_set_watch(task->feed, &task->watch);
    return driver_read_definitions(task->feed, &task->fault);
}

static void run(void *context)
{
    struct task *task = context;
    task->has_succeeded = (task->feed || open_feed(task)) && task->work(task->job, task->feed, &task->fault);
    task->has_ended = true;
}

/* Signals from outside are for the screen's thread. The new thread, and the driver's after it, block them. */
static bool start_thread(struct task *task)
{
    static const int blocked[] = {SIGWINCH, SIGTSTP, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t signals, earlier;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        sigaddset(&signals, blocked[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &earlier);
    bool has_started = parallel_start(&task->thread, run, task);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return has_started;
}

void task_start(struct task *task, const struct feed *feed, task_work *work, void *job)
{
    task->is_busy = true;
    task->fault = (struct fault){0};
    task->original = feed;
    task->work = work;
    task->job = job;
    task->has_ended = false;
    task->watch.is_cancelled = false;
    task->watch.bytes_read = 0;
    if (!start_thread(task))
        run(task);
}

enum task_outcome task_poll(struct task *task)
{
    if (!task->is_busy || !task->has_ended)
        return TASK_NO_NEWS;
    parallel_wait(&task->thread);
    task->is_busy = false;
    if (task->watch.is_cancelled)
        return TASK_CANCELLED;
    return task->has_succeeded ? TASK_DONE : TASK_FAILED;
}

void task_cancel(struct task *task)
{
    task->watch.is_cancelled = true;
}

double task_progress(const struct task *task)
{
    uint64_t wanted = task->watch.bytes_wanted, read = task->watch.bytes_read;
    return wanted && read <= wanted ? (double)read / (double)wanted : 0;
}

void task_free(struct task *task)
{
    feed_close(task->feed);
    task->feed = NULL;
}
