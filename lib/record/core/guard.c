#include "record/core/guard.h"

#include "base/memory.h"

THREAD_LOCAL struct guarding guarding;
atomic_bool guard_has_given_up;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap sets these names. */
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __real_pthread_mutex_unlock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex);

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    int error = __real_pthread_mutex_lock(mutex);
    if (guarding.innermost) {
        guarding.locks[guarding.lock_count++] = mutex;
        guard_check();
    }
    return error;
}

/* Locks are released in the reverse order of taking them. */
int __wrap_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    guarding.lock_count -= guarding.innermost != NULL;
    return __real_pthread_mutex_unlock(mutex);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

void guard_give_up(void)
{
    struct guard *guard = guarding.innermost;
    guard_has_given_up = true;
    while (guarding.lock_count > guard->outer_locks)
        pthread_mutex_unlock(guarding.locks[guarding.lock_count - 1]);
    longjmp(guard->escape, 1);
}

static void give_up_in_child(void)
{
    guard_has_given_up = true;
}

void guards_prepare(void)
{
    memory_on_exhaustion(guard_give_up);
    pthread_atfork(NULL, NULL, give_up_in_child);
}

bool guarded(void (*work)(void *context), void *context)
{
    struct guard guard;
    guard_begin(&guard);
    if (setjmp(guard.escape) != 0) {
        guard_end(&guard);
        return false;
    }
    guard_check();
    work(context);
    guard_end(&guard);
    return true;
}
