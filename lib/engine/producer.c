#include "engine/producer.h"

#include "base/memory.h"
#include "engine/parallel.h"

struct producer {
    size_t slot_count;
    producer_filler *fill;
    void *context;
    size_t delivered;
    bool is_threaded;
    struct background filler;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    size_t filled, released;
    bool has_ended, must_stop;
};

/* A side that has had to wait sleeps until half of the ring is ready for it, so that the two seldom wake each
 * other. */
static void wake_if_due(struct producer *producer)
{
    if (producer->has_ended || producer->filled - producer->released == producer->slot_count / 2)
        pthread_cond_signal(&producer->changed);
}

/* The caller holds the lock, which is released while the slot is being filled. */
static void fill_slot(struct producer *producer)
{
    size_t slot = producer->filled % producer->slot_count;
    pthread_mutex_unlock(&producer->lock);
    bool goes_on = producer->fill(producer->context, slot);
    pthread_mutex_lock(&producer->lock);
    producer->filled++;
    producer->has_ended = !goes_on;
    wake_if_due(producer);
}

static void keep_filled(void *context)
{
    struct producer *producer = context;
    pthread_mutex_lock(&producer->lock);
    while (!producer->has_ended && !producer->must_stop) {
        if (producer->filled - producer->released < producer->slot_count)
            fill_slot(producer);
        else
            pthread_cond_wait(&producer->changed, &producer->lock);
    }
    pthread_mutex_unlock(&producer->lock);
}

struct producer *producer_new(size_t slot_count, bool is_threaded, producer_filler *fill, void *context)
{
    struct producer *producer = memory_zeroed(1, sizeof *producer);
    *producer = (struct producer){
        .slot_count = slot_count, .is_threaded = is_threaded, .fill = fill, .context = context};
    pthread_mutex_init(&producer->lock, NULL);
    pthread_cond_init(&producer->changed, NULL);
    return producer;
}

bool producer_next(struct producer *producer, size_t *slot)
{
    pthread_mutex_lock(&producer->lock);
    producer->released = producer->delivered;
    wake_if_due(producer);
    if (producer->delivered == 1 && producer->is_threaded && !producer->has_ended)
        parallel_start(&producer->filler, keep_filled, producer);
    while (producer->filled == producer->delivered && !producer->has_ended) {
        if (producer->filler.is_running)
            pthread_cond_wait(&producer->changed, &producer->lock);
        else
            fill_slot(producer);
    }
    bool has_slot = producer->filled > producer->delivered;
    pthread_mutex_unlock(&producer->lock);
    *slot = producer->delivered % producer->slot_count;
    producer->delivered += has_slot;
    return has_slot;
}

void producer_free(struct producer *producer)
{
    if (!producer)
        return;
    pthread_mutex_lock(&producer->lock);
    producer->must_stop = true;
    pthread_cond_signal(&producer->changed);
    pthread_mutex_unlock(&producer->lock);
    parallel_wait(&producer->filler);
    pthread_cond_destroy(&producer->changed);
    pthread_mutex_destroy(&producer->lock);
    free(producer);
}
