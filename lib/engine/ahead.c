#include "engine/ahead.h"

#include "base/memory.h"
#include "engine/parallel.h"

struct ahead {
    size_t slot_count;
    ahead_filler *fill;
    void *context;
    size_t delivered;
    bool is_threaded;
    struct background filler;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    size_t filled, released;
    bool has_ended, must_stop;
};

/* A side that has had to wait sleeps until half the ring is its own, so that the two rarely wake each other.
 */
static void wake_if_due(struct ahead *ahead)
{
    if (ahead->has_ended || ahead->filled - ahead->released == ahead->slot_count / 2)
        pthread_cond_signal(&ahead->changed);
}

/* Called with the lock held, which it lets go of meanwhile. */
static void fill_slot(struct ahead *ahead)
{
    size_t slot = ahead->filled % ahead->slot_count;
    pthread_mutex_unlock(&ahead->lock);
    bool goes_on = ahead->fill(ahead->context, slot);
    pthread_mutex_lock(&ahead->lock);
    ahead->filled++;
    ahead->has_ended = !goes_on;
    wake_if_due(ahead);
}

static void keep_filled(void *context)
{
    struct ahead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->has_ended && !ahead->must_stop) {
        if (ahead->filled - ahead->released < ahead->slot_count)
            fill_slot(ahead);
        else
            pthread_cond_wait(&ahead->changed, &ahead->lock);
    }
    pthread_mutex_unlock(&ahead->lock);
}

struct ahead *ahead_new(size_t slot_count, bool is_threaded, ahead_filler *fill, void *context)
{
    struct ahead *ahead = memory_zeroed(1, sizeof *ahead);
    *ahead = (struct ahead){
        .slot_count = slot_count, .is_threaded = is_threaded, .fill = fill, .context = context};
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    return ahead;
}

bool ahead_next(struct ahead *ahead, size_t *slot)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->released = ahead->delivered;
    wake_if_due(ahead);
    if (ahead->delivered == 1 && ahead->is_threaded && !ahead->has_ended)
        parallel_start(&ahead->filler, keep_filled, ahead);
    while (ahead->filled == ahead->delivered && !ahead->has_ended) {
        if (ahead->filler.is_running)
            pthread_cond_wait(&ahead->changed, &ahead->lock);
        else
            fill_slot(ahead);
    }
    bool has_slot = ahead->filled > ahead->delivered;
    pthread_mutex_unlock(&ahead->lock);
    *slot = ahead->delivered % ahead->slot_count;
    ahead->delivered += has_slot;
    return has_slot;
}

void ahead_free(struct ahead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->must_stop = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    parallel_wait(&ahead->filler);
    pthread_cond_destroy(&ahead->changed);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}
