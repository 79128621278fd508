/* Joins the two ends of every message, in bounded memory. The feed must have FEED_IDENTITIES.
 *
 *     struct pairing *pairing = pairing_new(sizeof(struct mine));
 *     struct mine *end = pairing_add(pairing, rank, record, &evt_fields(block, record)->message);
 *     ...
 *     struct message_pair pair;
 *     while ((step = pairing_next(pairing, &pair, fault)) == STEP_ITEM)
 *         if (pair.send && pair.receive)
 *             ...
 *
 * Pairs come by receiver and then by sender; the messages of one channel come in sequence. */
#ifndef EVT_ENGINE_PAIRING_H
#define EVT_ENGINE_PAIRING_H

#include <stddef.h>

#include "base/fault.h"
#include "evt/record.h"
#include "spill/bundler.h"

struct message_pair {
    uint32_t communicator;
    uint32_t sender, receiver; /* EVT_NONE for a peer that is not a valid rank */
    int64_t tag;
    int64_t sequence; /* 0 if the end is never paired, because it is ambiguous or its peer is not a rank */
    bool is_guessed;  /* a number was tentative, but the ends of the whole channel agree */
    /* The payloads live until the next call. One is NULL if the other end has no partner. */
    const void *send, *receive;
};

/* A guessed pair is checked against this evidence. Every end carries it, so it is packed into one word. */
enum { EVIDENCE_TIME_BITS = 48, EVIDENCE_SIZE_BITS = 15 };

struct evidence {
    uint64_t time : EVIDENCE_TIME_BITS; /* the low bits, which order times less than 39 hours apart */
    uint64_t size : EVIDENCE_SIZE_BITS; /* a hash; 0 if the size is unknown */
    uint64_t is_tentative : 1;
};

/* All that the pairing needs of a send or a receive, for callers that cannot add it at once. */
struct pairing_end {
    struct serial_key key; /* its number is 0 if the end is ambiguous */
    struct evidence evidence;
    bool is_send;
};

struct pairing;

struct pairing *pairing_new(size_t payload_size);

/* Does the same within a given amount of memory, for one of several pairings that share the messages. */
struct pairing *pairing_new_within(size_t payload_size, size_t memory);

/* Takes an EVT_SEND or EVT_RECEIVE from a location of `rank`. Returns room for its payload, which is aligned
 * to 8 bytes and not zeroed, for the caller to fill before the next call. A failure to spill is reported by
 * pairing_next. */
void *pairing_add(struct pairing *pairing, uint32_t rank, const struct evt_record *record,
                  const struct evt_message *message) __attribute__((returns_nonnull));

/* These do the same in two steps. */
void pairing_describe(struct pairing_end *end, uint32_t rank, const struct evt_record *record,
                      const struct evt_message *message);
void *pairing_add_described(struct pairing *pairing, const struct pairing_end *end)
    __attribute__((returns_nonnull));

/* Gives the pairs once all ends have been added. Every end comes out exactly once. */
enum step pairing_next(struct pairing *pairing, struct message_pair *pair, struct fault *fault);

/* It accepts NULL too. */
void pairing_free(struct pairing *pairing);

#endif
