#include "engine/shared_pairing.h"

#include "base/number.h"
#include "engine/parallel.h"

enum { USUAL_MEMORY = 32 << 20 };

struct share {
    pthread_mutex_t lock;
    struct pairing *ends;
};

struct shared_pairing {
    size_t payload_size;
    bool by_receiver;
    unsigned share_count; /* a power of 2, which spares a division for each end */
    unsigned jobs;
    struct share shares[PAIRING_MOST_SHARES];
    pair_taker *take;
    void *context;
};

struct shared_pairing *shared_pairing_new(struct pairing_options options)
{
    struct shared_pairing *pairing = memory_zeroed(1, sizeof *pairing);
    pairing->payload_size = options.payload_size;
    pairing->jobs = options.jobs;
    pairing->by_receiver = options.by_receiver;
    pairing->share_count = 1;
    while (pairing->share_count < min_size(options.jobs, PAIRING_MOST_SHARES))
        pairing->share_count *= 2;
    size_t memory = (options.memory ? options.memory : USUAL_MEMORY) / pairing->share_count;
    for (unsigned i = 0; i < pairing->share_count; i++)
        pairing->shares[i] =
            (struct share){PTHREAD_MUTEX_INITIALIZER, pairing_new_within(options.payload_size, memory)};
    return pairing;
}

/* In `found`, each end is followed by its payload. */
void *shared_pairing_add(const struct shared_pairing *pairing, struct found_ends *found, uint32_t rank,
                         const struct evt_record *record, const struct evt_message *message)
{
    uint32_t owner = (record->kind == EVT_SEND) == pairing->by_receiver ? (uint32_t)message->peer : rank;
    struct bytes *ends = &found->shares[owner & (pairing->share_count - 1)];
    struct pairing_end *end = (void *)bytes_room(ends, sizeof *end + pairing->payload_size);
    ends->count += sizeof *end + pairing->payload_size;
    pairing_describe(end, rank, record, message);
    return end + 1;
}

/* Each rank starts at another share, so that threads seldom ask for the same lock. */
void shared_pairing_end_block(struct shared_pairing *pairing, struct found_ends *found, uint32_t rank)
{
    for (unsigned turn = 0; turn < pairing->share_count; turn++) {
        unsigned number = (rank + turn) % pairing->share_count;
        struct share *share = &pairing->shares[number];
        struct bytes *ends = &found->shares[number];
        if (!ends->count)
            continue;
        pthread_mutex_lock(&share->lock);
        for (size_t at = 0; at < ends->count; at += sizeof(struct pairing_end) + pairing->payload_size) {
            const struct pairing_end *end = (const void *)(ends->items + at);
            memcpy(pairing_add_described(share->ends, end), end + 1, pairing->payload_size);
        }
        pthread_mutex_unlock(&share->lock);
        ends->count = 0;
    }
}

void found_ends_free(struct found_ends *found)
{
    for (size_t share = 0; share < PAIRING_MOST_SHARES; share++)
        array_free(&found->shares[share]);
}

size_t shared_pairing_count(const struct shared_pairing *pairing)
{
    return pairing->share_count;
}

struct pairing *shared_pairing_take(struct shared_pairing *pairing, size_t share)
{
    struct pairing *ends = pairing->shares[share].ends;
    pairing->shares[share].ends = NULL;
    return ends;
}

static bool join_share(void *context, size_t share, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct shared_pairing *pairing = context;
    struct pairing *ends = shared_pairing_take(pairing, share);
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(ends, &pair, fault)) == STEP_ITEM)
        pairing->take(pairing->context, share, &pair);
    pairing_free(ends);
    return step == STEP_END;
}

bool shared_pairing_join(struct shared_pairing *pairing, pair_taker *take, void *context, struct fault *fault)
{
    pairing->take = take;
    pairing->context = context;
    return parallel_run(pairing->share_count, pairing->jobs, join_share, pairing, fault);
}

void shared_pairing_free(struct shared_pairing *pairing)
{
    for (unsigned i = 0; pairing && i < pairing->share_count; i++)
        pairing_free(pairing->shares[i].ends);
    free(pairing);
}
