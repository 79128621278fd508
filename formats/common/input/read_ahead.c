#include "formats/common/input/read_ahead.h"

#include "engine/producer.h"

enum { BATCHES = 8 };

struct ring {
    batch_source *source;
    void *context;
    struct bytes batches[BATCHES];
    struct fault fault; /* the source's */
};

static bool fill_batch(void *context, size_t slot)
{
    struct ring *ring = context;
    struct bytes batch = ring->batches[slot]; /* a copy, which shares no cache line with the other batches */
    producer_reclaim(&batch);
    enum step step = ring->source(ring->context, &batch, &ring->fault);
    ring->batches[slot] = batch;
    return step == STEP_ITEM;
}

bool read_ahead(batch_source *source, batch_reader *reader, void *context, bool is_threaded,
                struct fault *fault)
{
    struct ring ring = {source, context};
    struct producer *producer = producer_new(is_threaded ? BATCHES : 2, is_threaded, fill_batch, &ring);
    bool done = true;
    for (size_t slot; done && producer_next(producer, &slot);)
        done = !ring.batches[slot].count ||
               reader(context, cursor_over(ring.batches[slot].items, ring.batches[slot].count), fault);
    producer_free(producer);
    for (size_t slot = 0; slot < BATCHES; slot++)
        array_free(&ring.batches[slot]);
    return done && fault_forward(fault, &ring.fault);
}
