/* A merge join of two sorted sides, one for sends and one for receives. From the first tentative number
 * of a channel on, its pairs are set aside until the whole channel has been seen. */
#include "engine/pairing.h"

#include "base/memory.h"
#include "evt/trace.h"
#include "spill/bundler.h"
#include "spill/paged.h"
#include "spill/sorter.h"

/* A channel is a series. Its route is the receiver and the sender. */
enum series_word { ROUTE, TAG, COMMUNICATOR };

enum { RANK_BITS = 25, NO_RANK = EVT_MAX_RANKS };

enum { SET_ASIDE_MEMORY = 4 << 20, TIME_BITS = 48, SIZE_BITS = 15 };

/* Even aligned clocks differ a little, so a message may seem to arrive this long before it is sent. */
enum { CLOCK_ERROR_NS = 20000 };

/* What a guess is checked against. Every end carries it ahead of its payload, so it is packed into a word. */
struct evidence {
    uint64_t time : TIME_BITS; /* the low bits, which order times that are less than 39 hours apart */
    uint64_t size : SIZE_BITS; /* a hash; 0 if the size is unknown */
    uint64_t is_tentative : 1;
};

struct side {
    struct bundler *ends;
    const struct serial_key *head; /* NULL at the end */
    const void *item;              /* the head's evidence and payload */
    bool has_head;
};

/* A send, a receive or both, with one key. */
struct joined {
    struct serial_key key;
    const struct evidence *send, *receive;
};

/* The same, followed by the items of the send and the receive. */
struct set_aside {
    struct serial_key key;
    bool has_send, has_receive;
};

struct pairing {
    struct side sends, receives;
    size_t item_size;
    int64_t ambiguous_number; /* ends without a sequence get negative numbers of their own */

    /* The rest of the channel in hand. */
    struct paged set_aside;
    uint64_t set_aside_count, next_set_aside;
    bool ends_agree;
};

struct pairing *pairing_new(size_t payload_size)
{
    return pairing_new_within(payload_size, 2 * (size_t)SORTER_USUAL_MEMORY);
}

struct pairing *pairing_new_within(size_t payload_size, size_t memory)
{
    struct pairing *pairing = memory_zeroed(1, sizeof *pairing);
    pairing->item_size = sizeof(struct evidence) + (payload_size + 7) / 8 * 8;
    pairing->sends.ends = bundler_new(pairing->item_size, memory / 2);
    pairing->receives.ends = bundler_new(pairing->item_size, memory / 2);
    pairing->ambiguous_number = INT64_MIN;
    paged_start(&pairing->set_aside, sizeof(struct set_aside) + 2 * pairing->item_size, SET_ASIDE_MEMORY);
    return pairing;
}

static struct evidence evidence_of(const struct evt_record *record, const struct evt_message *message)
{
    enum { PRIME = 32749 }; /* sizes that are closer than this differ in their hashes */
    return (struct evidence){.time = (uint64_t)record->time & ((UINT64_C(1) << TIME_BITS) - 1),
                             .size = (message->bytes < 0 ? 0 : 1 + (uint64_t)message->bytes % PRIME) &
                                     ((1U << SIZE_BITS) - 1),
                             .is_tentative = message->sequence < 0};
}

void *pairing_add(struct pairing *pairing, uint32_t rank, const struct evt_record *record,
                  const struct evt_message *message)
{
    bool is_send = record->kind == EVT_SEND;
    bool has_peer = message->peer >= 0 && message->peer < EVT_MAX_RANKS;
    int64_t peer = has_peer ? message->peer : NO_RANK;
    int64_t number = evt_sequence_number(message->sequence);
    struct serial_key key = {
        .series = {[ROUTE] = is_send ? peer << RANK_BITS | rank : (int64_t)rank << RANK_BITS | peer,
                   [TAG] = message->tag,
                   [COMMUNICATOR] = record->subject},
        .number = has_peer && number > 0 ? number : pairing->ambiguous_number++,
    };
    struct evidence *evidence = bundler_add(is_send ? pairing->sends.ends : pairing->receives.ends, &key);
    *evidence = evidence_of(record, message);
    return evidence + 1;
}

static bool load_head(struct side *side, struct fault *fault)
{
    if (side->has_head)
        return true;
    side->has_head = true;
    side->head = NULL;
    return bundler_next(side->ends, &side->head, &side->item, fault) != STEP_FAILED;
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

/* The ends with the least key. They stay the heads of their sides until they are passed. */
static inline enum step peek(struct pairing *pairing, struct joined *next, struct fault *fault)
{
    if (!load_head(&pairing->sends, fault) || !load_head(&pairing->receives, fault))
        return STEP_FAILED;
    const struct serial_key *send = pairing->sends.head, *receive = pairing->receives.head;
    if (!send && !receive)
        return STEP_END;
    int order = send && receive ? compare_ends(send, receive) : send ? -1 : 1;
    *next = (struct joined){.key = order <= 0 ? *send : *receive,
                            .send = order <= 0 ? pairing->sends.item : NULL,
                            .receive = order >= 0 ? pairing->receives.item : NULL};
    return STEP_ITEM;
}

static void pass(struct pairing *pairing, const struct joined *ends)
{
    pairing->sends.has_head = !ends->send;
    pairing->receives.has_head = !ends->receive;
}

static bool is_tentative(const struct joined *ends)
{
    return (ends->send && ends->send->is_tentative) || (ends->receive && ends->receive->is_tentative);
}

static bool could_be_one_message(const struct evidence *send, const struct evidence *receive)
{
    bool is_received_early =
        ((uint64_t)receive->time + CLOCK_ERROR_NS - (uint64_t)send->time) >> (TIME_BITS - 1) & 1;
    return !is_received_early && (send->size == receive->size || !send->size || !receive->size);
}

static void set_aside(struct pairing *pairing, const struct joined *ends)
{
    struct set_aside *stored = paged_change(&pairing->set_aside, pairing->set_aside_count++);
    *stored = (struct set_aside){ends->key, ends->send != NULL, ends->receive != NULL};
    if (ends->send)
        memcpy(stored + 1, ends->send, pairing->item_size);
    if (ends->receive)
        memcpy((char *)(stored + 1) + pairing->item_size, ends->receive, pairing->item_size);
}

/* Sets the rest of a channel aside, and finds whether its two ends agree in counts, sizes and causality. Lone
 * ends before the first pair are no evidence: numbers start at 1, so a filter has removed their partners. */
static bool judge_channel(struct pairing *pairing, struct joined ends, struct fault *fault)
{
    struct serial_key channel = ends.key;
    bool has_pair = false;
    pairing->set_aside_count = pairing->next_set_aside = 0;
    pairing->ends_agree = true;
    enum step step;
    do {
        if (ends.send && ends.receive) {
            has_pair = true;
            pairing->ends_agree &= could_be_one_message(ends.send, ends.receive);
        } else if (has_pair) {
            pairing->ends_agree = false;
        }
        set_aside(pairing, &ends);
        pass(pairing, &ends);
    } while ((step = peek(pairing, &ends, fault)) == STEP_ITEM &&
             memcmp(ends.key.series, channel.series, sizeof channel.series) == 0);
    return step != STEP_FAILED;
}

static inline struct message_pair pair_of(const struct joined *ends)
{
    return (struct message_pair){
        .communicator = (uint32_t)ends->key.series[COMMUNICATOR],
        .sender = rank_at(ends->key.series[ROUTE], 0),
        .receiver = rank_at(ends->key.series[ROUTE], RANK_BITS),
        .tag = ends->key.series[TAG],
        .sequence = max_i64(ends->key.number, 0),
        .send = ends->send ? ends->send + 1 : NULL,
        .receive = ends->receive ? ends->receive + 1 : NULL,
    };
}

/* The two ends of a guess that was refused come out one after the other. */
static struct message_pair next_set_aside(struct pairing *pairing)
{
    struct set_aside *stored = paged_change(&pairing->set_aside, pairing->next_set_aside);
    const void *send = stored + 1, *receive = (const char *)send + pairing->item_size;
    struct joined ends = {stored->key, stored->has_send ? send : NULL, stored->has_receive ? receive : NULL};
    bool is_whole = ends.send && ends.receive;
    if (is_whole && is_tentative(&ends) && !pairing->ends_agree) {
        stored->has_send = is_whole = false;
        ends.receive = NULL;
    } else {
        pairing->next_set_aside++;
    }
    struct message_pair pair = pair_of(&ends);
    pair.is_guessed = is_whole && is_tentative(&ends);
    if (!is_whole && is_tentative(&ends))
        pair.sequence = 0;
    return pair;
}

enum step pairing_next(struct pairing *pairing, struct message_pair *pair, struct fault *fault)
{
    if (LIKELY(pairing->next_set_aside == pairing->set_aside_count)) {
        struct joined ends;
        enum step step = peek(pairing, &ends, fault);
        if (step != STEP_ITEM)
            return step;
        if (LIKELY(!is_tentative(&ends))) {
            pass(pairing, &ends);
            *pair = pair_of(&ends);
            return STEP_ITEM;
        }
        if (!judge_channel(pairing, ends, fault))
            return STEP_FAILED;
    }
    *pair = next_set_aside(pairing);
    return paged_ok(&pairing->set_aside, fault) ? STEP_ITEM : STEP_FAILED;
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    bundler_free(pairing->sends.ends);
    bundler_free(pairing->receives.ends);
    paged_free(&pairing->set_aside);
    free(pairing);
}
