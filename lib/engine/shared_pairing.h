/* A pairing (engine/pairing.h) that all threads fill at once, and that is then joined on several threads. The
 * messages are divided into shares by their sender or their receiver. Each share is a pairing with a lock of
 * its own. */
#ifndef EVT_ENGINE_SHARED_PAIRING_H
#define EVT_ENGINE_SHARED_PAIRING_H

#include "base/bytes.h"
#include "engine/pairing.h"

enum { PAIRING_MOST_SHARES = 16 };

/* The ends that one thread has found in the current block, by share. It is empty when zeroed. */
struct found_ends {
    struct bytes shares[PAIRING_MOST_SHARES];
};

struct pairing_options {
    size_t payload_size; /* a multiple of 8 */
    unsigned jobs;
    bool by_receiver; /* all messages to one rank are in one share, rather than all messages from one rank */
    size_t memory;    /* for all shares together; 0 gives the usual amount */
};

struct shared_pairing;

struct shared_pairing *shared_pairing_new(struct pairing_options options);

/* Works like pairing_add, but the end waits in `found`, so that each lock is taken only once for a block. */
void *shared_pairing_add(const struct shared_pairing *pairing, struct found_ends *found, uint32_t rank,
                         const struct evt_record *record, const struct evt_message *message);

/* Call this after each block of `rank`. It leaves `found` empty. */
void shared_pairing_end_block(struct shared_pairing *pairing, struct found_ends *found, uint32_t rank);
void found_ends_free(struct found_ends *found);

/* Gets the pairs of one share, in the order of pairing_next. `share` is below PAIRING_MOST_SHARES. */
typedef void pair_taker(void *context, size_t share, const struct message_pair *pair);

/* Call this once, after all additions. It joins the shares in parallel, and frees their memory. */
bool shared_pairing_join(struct shared_pairing *pairing, pair_taker *take, void *context,
                         struct fault *fault);

/* These are for a caller that joins the shares itself. It has to free each share that it takes. */
size_t shared_pairing_count(const struct shared_pairing *pairing);
struct pairing *shared_pairing_take(struct shared_pairing *pairing, size_t share);

/* It accepts NULL too. */
void shared_pairing_free(struct shared_pairing *pairing);

#endif
