/* A task is a reading of the stream that runs beside the screen, so that keys never wait for it.
 *
 * Each task has a feed and a trace of its own. While it is busy its job belongs to its thread, and the
 * screen may look only at the parts that ask the question. */
#ifndef EVT_BROWSER_TASK_H
#define EVT_BROWSER_TASK_H

#include "engine/driver.h"
#include "engine/parallel.h"

typedef bool task_work(void *job, struct feed *feed, struct fault *fault);

/* It is idle when zeroed. */
struct task {
    bool is_busy; /* from its start until task_poll has told its outcome */
    struct fault fault;

    /* The rest is private to task.c. */
    const struct feed *original;
    struct feed *feed;
    struct feed_watch watch;
    task_work *work;
    void *job;
    struct background thread;
    bool has_succeeded;
    atomic_bool has_ended;
};

enum task_outcome { TASK_NO_NEWS, TASK_DONE, TASK_CANCELLED, TASK_FAILED };

/* The task must be idle. It reads a duplicate of the feed, whose definitions are complete. */
void task_start(struct task *task, const struct feed *feed, task_work *work, void *job);

/* Neither of these waits. A task that has been cancelled never counts as done. */
enum task_outcome task_poll(struct task *task);
void task_cancel(struct task *task);

/* Returns the progress of the current reading, from 0 to 1. */
double task_progress(const struct task *task);

/* The task must be idle. */
void task_free(struct task *task);

#endif
