#include "formats/chrome/relay.h"

#include <pthread.h>

/* A side that has had to wait sleeps until half the ring is its own, so that the two rarely wake each other.
 */
enum { SLOTS = 16, WAKING_LEAD = SLOTS / 2 };

struct ring {
    const struct chrome_relay *relay;
    struct chrome_batch slots[SLOTS];
    struct fault fault; /* the producer's */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t produced, consumed;
    bool has_stopped; /* either side */
};

/* Counts one side's batch, or stops the ring. Then waits while `blocked_at` batches are in it. */
static bool advance(struct ring *ring, size_t *count, bool succeeded, size_t blocked_at)
{
    pthread_mutex_lock(&ring->lock);
    *count += succeeded;
    ring->has_stopped |= !succeeded;
    if (ring->has_stopped || ring->produced - ring->consumed == WAKING_LEAD)
        pthread_cond_signal(&ring->changed);
    while (!ring->has_stopped && ring->produced - ring->consumed == blocked_at)
        pthread_cond_wait(&ring->changed, &ring->lock);
    bool may_go_on = blocked_at ? !ring->has_stopped : succeeded && ring->produced > ring->consumed;
    pthread_mutex_unlock(&ring->lock);
    return may_go_on;
}

static enum step produce(struct ring *ring, size_t slot)
{
    return ring->relay->produce(ring->relay->producer_context, &ring->slots[slot % SLOTS], &ring->fault);
}

static bool consume(struct ring *ring, size_t slot, struct fault *fault)
{
    return ring->relay->consume(ring->relay->consumer_context, &ring->slots[slot % SLOTS], fault);
}

static void *produce_all(void *context)
{
    struct ring *ring = context;
    while (advance(ring, &ring->produced, produce(ring, ring->produced) == STEP_ITEM, SLOTS))
        continue;
    return NULL;
}

/* The first batch is there already. */
static bool consume_all(struct ring *ring, struct fault *fault)
{
    pthread_t producer;
    bool done = true;
    ring->produced = 1;
    if (ring->relay->is_threaded && pthread_create(&producer, NULL, produce_all, ring) == 0) {
        do
            done = consume(ring, ring->consumed, fault);
        while (advance(ring, &ring->consumed, done, 0));
        pthread_join(producer, NULL);
        return done;
    }
    do
        done = consume(ring, 0, fault);
    while (done && produce(ring, 0) == STEP_ITEM);
    return done;
}

bool chrome_relay_run(const struct chrome_relay *relay, struct fault *fault)
{
    struct ring ring = {
        .relay = relay, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    bool done =
        (produce(&ring, 0) != STEP_ITEM || consume_all(&ring, fault)) && fault_forward(fault, &ring.fault);
    for (size_t slot = 0; slot < SLOTS; slot++)
        chrome_batch_free(&ring.slots[slot]);
    return done;
}
