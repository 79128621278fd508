/* A merge join of two sorted sides, one for sends and one for receives. */
#include "engine/pairing.h"

#include "base/memory.h"
#include "evt/trace.h"
#include "spill/bundler.h"
#include "spill/sorter.h"

/* A channel is a series. Its route is the receiver and the sender. */
enum series_word { ROUTE, TAG, COMMUNICATOR };

enum { RANK_BITS = 25, NO_RANK = EVT_MAX_RANKS };

struct side {
    struct bundler *ends;
    const struct serial_key *head; /* NULL at the end */
    const void *payload;
    bool has_head;
};

struct pairing {
    struct side sends, receives;
    int64_t ambiguous_number; /* ends without a sequence get negative numbers of their own */
};

struct pairing *pairing_new(size_t payload_size)
{
    return pairing_new_within(payload_size, 2 * (size_t)SORTER_USUAL_MEMORY);
}

struct pairing *pairing_new_within(size_t payload_size, size_t memory)
{
    struct pairing *pairing = memory_zeroed(1, sizeof *pairing);
    pairing->sends.ends = bundler_new(payload_size, memory / 2);
    pairing->receives.ends = bundler_new(payload_size, memory / 2);
    pairing->ambiguous_number = INT64_MIN;
    return pairing;
}

void *pairing_add(struct pairing *pairing, uint32_t rank, const struct evt_record *record,
                  const struct evt_message *message)
{
    bool is_send = record->kind == EVT_SEND;
    bool has_peer = message->peer >= 0 && message->peer < EVT_MAX_RANKS;
    int64_t peer = has_peer ? message->peer : NO_RANK;
    struct serial_key key = {
        .series = {[ROUTE] = is_send ? peer << RANK_BITS | rank : (int64_t)rank << RANK_BITS | peer,
                   [TAG] = message->tag,
                   [COMMUNICATOR] = record->subject},
        .number = has_peer && message->sequence > 0 ? message->sequence : pairing->ambiguous_number++,
    };
    return bundler_add(is_send ? pairing->sends.ends : pairing->receives.ends, &key);
}

static bool load_head(struct side *side, struct fault *fault)
{
    if (side->has_head)
        return true;
    side->has_head = true;
    side->head = NULL;
    return bundler_next(side->ends, &side->head, &side->payload, fault) != STEP_FAILED;
}

static int compare_ends(const struct serial_key *a, const struct serial_key *b)
{
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS; i++)
        if (a->series[i] != b->series[i])
            return COMPARE(a->series[i], b->series[i]);
    return COMPARE(a->number, b->number);
}

static uint32_t rank_at(int64_t route, int shift)
{
    uint32_t rank = (uint32_t)(route >> shift) & ((1U << RANK_BITS) - 1);
    return rank == NO_RANK ? EVT_NONE : rank;
}

static const void *take_payload(struct side *side)
{
    side->has_head = false;
    return side->payload;
}

enum step pairing_next(struct pairing *pairing, struct message_pair *pair, struct fault *fault)
{
    if (!load_head(&pairing->sends, fault) || !load_head(&pairing->receives, fault))
        return STEP_FAILED;
    const struct serial_key *send = pairing->sends.head;
    const struct serial_key *receive = pairing->receives.head;
    if (!send && !receive)
        return STEP_END;
    if (send && receive) {
        int order = compare_ends(send, receive);
        if (order > 0)
            send = NULL;
        else if (order < 0)
            receive = NULL;
    }
    const struct serial_key *first = send ? send : receive;
    *pair = (struct message_pair){
        .communicator = (uint32_t)first->series[COMMUNICATOR],
        .sender = rank_at(first->series[ROUTE], 0),
        .receiver = rank_at(first->series[ROUTE], RANK_BITS),
        .tag = first->series[TAG],
        .sequence = max_i64(first->number, 0),
        .send = send ? take_payload(&pairing->sends) : NULL,
        .receive = receive ? take_payload(&pairing->receives) : NULL,
    };
    return STEP_ITEM;
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    bundler_free(pairing->sends.ends);
    bundler_free(pairing->receives.ends);
    free(pairing);
}
