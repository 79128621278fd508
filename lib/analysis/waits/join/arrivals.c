#include "analysis/waits/join/arrivals.h"

#include "engine/producer.h"

enum { BATCHES = 16, BATCH_ITEMS = 2048 };

/* The first two fields are its key. */
struct lone_send {
    int64_t start, sender;
    struct message_end end;
};

enum { LONE_KEY_WORDS = 2 };

struct arrivals {
    struct producer *producer;
    struct arrival_batch batches[BATCHES];

    /* The rest is the producer's, until that has ended. */
    struct pairing *messages;
    const struct map *silent_ranks;
    struct message_pair pair; /* the next one, while `step` is STEP_ITEM */
    enum step step;
    uint32_t receiver;
    struct sorter *lone_sends; /* to that receiver */
    bool has_lone_sends;
    struct wait_quality counts;
    struct fault fault;
};

static void take_pair(struct arrivals *arrivals, struct arrival_batch *batch)
{
    const struct message_pair *pair = &arrivals->pair;
    const struct message_end *send = pair->send, *receive = pair->receive;
    arrivals->receiver = pair->receiver;
    if (pair->sequence == 0) {
        arrivals->counts.ambiguous_ends++;
    } else if (!send) {
        arrivals->counts.unmatched_receives++;
    } else if (receive) {
        arrivals->counts.messages++;
        arrivals->counts.counted_across_gaps += pair->is_guessed;
        batch->items[batch->count++] = (struct arrival){*send, *receive, pair->receiver};
    } else {
        arrivals->counts.unmatched_sends++;
        if (map_get(arrivals->silent_ranks, pair->receiver) != MAP_ABSENT) {
            *(struct lone_send *)sorter_add(arrivals->lone_sends, sizeof(struct lone_send)) =
                (struct lone_send){send_start(send), pair->sender, *send};
            arrivals->has_lone_sends = true;
        }
    }
    arrivals->step = pairing_next(arrivals->messages, &arrivals->pair, &arrivals->fault);
}

static void take_lone_send(struct arrivals *arrivals, struct arrival_batch *batch)
{
    const void *item;
    enum step step = sorter_next(arrivals->lone_sends, &item, NULL, &arrivals->fault);
    if (step == STEP_ITEM) {
        batch->items[batch->count++] = (struct arrival){
            .send = ((const struct lone_send *)item)->end, .receiver = arrivals->receiver, .is_lone = true};
    } else if (step == STEP_END) {
        sorter_clear(arrivals->lone_sends);
        arrivals->has_lone_sends = false;
    } else {
        arrivals->step = STEP_FAILED;
    }
}

static bool fill_batch(void *context, size_t slot)
{
    struct arrivals *arrivals = context;
    struct arrival_batch batch = arrivals->batches[slot];
    producer_reclaim(&batch);
    array_reserve(&batch, BATCH_ITEMS);
    while (batch.count < BATCH_ITEMS && arrivals->step != STEP_FAILED) {
        bool has_pair = arrivals->step == STEP_ITEM;
        if (arrivals->has_lone_sends && (!has_pair || arrivals->pair.receiver != arrivals->receiver))
            take_lone_send(arrivals, &batch);
        else if (has_pair)
            take_pair(arrivals, &batch);
        else
            break;
    }
    arrivals->batches[slot] = batch;
    return batch.count == BATCH_ITEMS;
}

struct arrivals *arrivals_open(struct pairing *messages, const struct map *silent_ranks, bool is_threaded)
{
    struct arrivals *arrivals = memory_zeroed(1, sizeof *arrivals);
    arrivals->messages = messages;
    arrivals->silent_ranks = silent_ranks;
    arrivals->lone_sends = sorter_new(LONE_KEY_WORDS, SORTER_USUAL_MEMORY);
    arrivals->step = pairing_next(messages, &arrivals->pair, &arrivals->fault);
    arrivals->producer = producer_new(BATCHES, is_threaded, fill_batch, arrivals);
    return arrivals;
}

const struct arrival_batch *arrivals_next(struct arrivals *arrivals)
{
    size_t slot;
    return producer_next(arrivals->producer, &slot) ? &arrivals->batches[slot] : NULL;
}

bool arrivals_close(struct arrivals *arrivals, struct wait_quality *quality, struct fault *fault)
{
    producer_free(arrivals->producer);
    quality->messages += arrivals->counts.messages;
    quality->counted_across_gaps += arrivals->counts.counted_across_gaps;
    quality->ambiguous_ends += arrivals->counts.ambiguous_ends;
    quality->unmatched_sends += arrivals->counts.unmatched_sends;
    quality->unmatched_receives += arrivals->counts.unmatched_receives;
    bool done = fault_forward(fault, &arrivals->fault);
    for (size_t slot = 0; slot < BATCHES; slot++)
        array_free(&arrivals->batches[slot]);
    sorter_free(arrivals->lone_sends);
    free(arrivals);
    return done;
}
