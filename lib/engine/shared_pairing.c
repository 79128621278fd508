#include "engine/shared_pairing.h"

#include "engine/parallel.h"

/* For all shares together. */
enum { MEMORY = 32 << 20 };

struct share {
    pthread_mutex_t lock;
    struct pairing *ends;
};

struct shared_pairing {
    size_t payload_size;
    unsigned share_count;
    struct share shares[PAIRING_MOST_SHARES];
    pair_taker *take;
    void *context;
};

/* Its payload follows it. */
struct found_end {
    const struct evt_record *record;
};

struct shared_pairing *shared_pairing_new(size_t payload_size, unsigned jobs)
{
    struct shared_pairing *pairing = memory_zeroed(1, sizeof *pairing);
    pairing->payload_size = payload_size;
    pairing->share_count = (unsigned)min_size(jobs, PAIRING_MOST_SHARES);
    for (unsigned i = 0; i < pairing->share_count; i++)
        pairing->shares[i] = (struct share){PTHREAD_MUTEX_INITIALIZER,
                                            pairing_new_within(payload_size, MEMORY / pairing->share_count)};
    return pairing;
}

void *shared_pairing_add(const struct shared_pairing *pairing, struct found_ends *found, uint32_t rank,
                         const struct evt_block *block, const struct evt_record *record)
{
    uint32_t sender = record->kind == EVT_SEND ? rank : (uint32_t)evt_fields(block, record)->message.peer;
    struct bytes *ends = &found->shares[sender % pairing->share_count];
    struct found_end *end = (void *)bytes_room(ends, sizeof *end + pairing->payload_size);
    ends->count += sizeof *end + pairing->payload_size;
    end->record = record;
    return end + 1;
}

/* Each rank starts at another share, so that threads seldom ask for the same lock. */
void shared_pairing_end_block(struct shared_pairing *pairing, struct found_ends *found, uint32_t rank,
                              const struct evt_block *block)
{
    for (unsigned turn = 0; turn < pairing->share_count; turn++) {
        unsigned number = (rank + turn) % pairing->share_count;
        struct share *share = &pairing->shares[number];
        struct bytes *ends = &found->shares[number];
        if (!ends->count)
            continue;
        pthread_mutex_lock(&share->lock);
        for (size_t at = 0; at < ends->count; at += sizeof(struct found_end) + pairing->payload_size) {
            const struct found_end *end = (const void *)(ends->items + at);
            memcpy(pairing_add(share->ends, rank, end->record, &evt_fields(block, end->record)->message),
                   end + 1, pairing->payload_size);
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

static bool join_share(void *context, size_t share, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct shared_pairing *pairing = context;
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(pairing->shares[share].ends, &pair, fault)) == STEP_ITEM)
        pairing->take(pairing->context, share, &pair);
    pairing_free(pairing->shares[share].ends);
    pairing->shares[share].ends = NULL;
    return step == STEP_END;
}

bool shared_pairing_join(struct shared_pairing *pairing, pair_taker *take, void *context, struct fault *fault)
{
    pairing->take = take;
    pairing->context = context;
    return parallel_run(pairing->share_count, pairing->share_count, join_share, pairing, fault);
}

void shared_pairing_free(struct shared_pairing *pairing)
{
    for (unsigned i = 0; pairing && i < pairing->share_count; i++)
        pairing_free(pairing->shares[i].ends);
    free(pairing);
}
