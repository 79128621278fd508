/* Takes the samples of --sample, without using signals. The kernel copies a running thread's registers and
 * stack into a ring at each tick of its processor time. A thread that sleeps has no such ticks, so the keeper
 * copies its stack instead. Either way the thread is never interrupted in a system call. */
#ifndef EVT_RECORD_SAMPLER_H
#define EVT_RECORD_SAMPLER_H

#include "base/memory.h"

/* These are nanoseconds. The period is not a round number, so that it does not keep step with a program's own
 * timing. */
enum { SAMPLER_PERIOD = 4003000, SAMPLER_POLL_INTERVAL = 10000000 };

struct sample {
    int64_t time, period;
    uint32_t path;
};

/* A sampler is idle when zeroed. All samplers share one lock, which their functions take. */
struct sampler {
    bool has_begun;
    struct perf_event_mmap_page *ring; /* NULL if the kernel has refused */
    size_t ring_size;
    ARRAY(struct sample) samples; /* unwound, and not yet among the thread's records */
    bool has_worked;              /* it has had a sample while it ran */
    int64_t cpu_time;             /* the thread's, at the last poll */
    uint32_t asleep_path;         /* where it slept then, or EVT_NONE */
};

struct thread;

/* The keeper calls this. It begins to sample a new thread, unwinds the samples that have come in, and looks
 * at a thread that sleeps. */
void sampler_poll(struct thread *thread);

/* Returns the time of the oldest sample that is waiting, or THREAD_NO_TIME. */
int64_t sampler_first_time(struct thread *thread);

/* Sorts the samples up to this time into the thread's block. */
void sampler_insert(struct thread *thread, int64_t until);

void sampler_close(struct sampler *sampler);

/* Returns the reason why this process cannot be sampled, or NULL if it can. */
const char *sampler_obstacle(void);

#endif
