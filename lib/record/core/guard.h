/* Keeps the program alive when the recorder runs out of memory.
 *
 * The library does not return that failure (base/memory.h), so all of the recorder's work runs under a guard,
 * to which the failure jumps back. What was being changed may be half done, so recording is given up for
 * good, and other threads jump back too as soon as they hold a lock. For that the linker sends all locking of
 * mutexes through here. */
#ifndef EVT_RECORD_GUARD_H
#define EVT_RECORD_GUARD_H

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/number.h"

/* The library is loaded with the program, so it may use the quickest kind of thread-local storage. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

struct guard {
    jmp_buf escape;
    struct guard *outer;
    size_t outer_locks;
};

enum { GUARD_MAX_LOCKS = 8 };

extern THREAD_LOCAL struct guarding {
    struct guard *innermost;
    size_t lock_count;
    pthread_mutex_t *locks[GUARD_MAX_LOCKS];
} guarding;

extern atomic_bool guard_has_given_up;

/* Makes exhausted memory jump back to the innermost guard. A child of fork gives up recording too, because it
 * must not write to its parent's file. */
void guards_prepare(void);

/* Does the work, unless recording has been given up. Returns false if the work was not done to its end. */
bool guarded(void (*work)(void *context), void *context);

/* For work that must begin in any case, put `if (setjmp(guard.escape) == 0) work();` between these two. */
static inline void guard_begin(struct guard *guard)
{
    guard->outer = guarding.innermost;
    guard->outer_locks = guarding.lock_count;
    guarding.innermost = guard;
}

static inline void guard_end(const struct guard *guard)
{
    guarding.innermost = guard->outer;
}

_Noreturn void guard_give_up(void);

/* Such work calls this before it touches anything that lasts. */
static inline void guard_check(void)
{
    if (UNLIKELY(atomic_load_explicit(&guard_has_given_up, memory_order_relaxed)))
        guard_give_up();
}

#endif
