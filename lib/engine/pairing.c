/* The sends and the receives are sorted separately, and then joined by merging. From a channel's first
 * tentative number on, its pairs are set aside until the whole channel has been seen. */
#include "engine/pairing.h"

#include "base/memory.h"
#include "evt/trace.h"
#include "spill/paged.h"
#include "spill/sorter.h"

/* Each channel is one series of the bundler. Its route combines the receiver and the sender. */
enum series_word { ROUTE, TAG, COMMUNICATOR };

enum { RANK_BITS = 25, NO_RANK = EVT_MAX_RANKS };

enum { SET_ASIDE_MEMORY = 4 << 20 };

/* Even aligned clocks differ a little, so a message may seem to arrive this long before it is sent. */
enum { CLOCK_ERROR_NS = 20000 };

struct side {
    struct bundler *ends;
    struct bundler_window window; /* each item is the evidence of an end, and then its payload */
    size_t next;                  /* the first end in the window that has not been passed */
};

/* The ends that have the same key: a send, a receive, or both. */
struct joined {
    const int64_t *series;
    int64_t number;
    const struct evidence *send, *receive;
};

/* Such ends while they are set aside. The items of the send and the receive follow this struct. */
struct set_aside {
    int64_t number;
    bool has_send, has_receive;
};

struct pairing {
    struct side sends, receives;
    int series_order; /* how the series of the two windows compare; a side that has ended comes last */
    size_t item_size;
    int64_t ambiguous_number; /* ends without a sequence get negative numbers of their own */

    /* These hold the part of the current channel that has been set aside. */
    int64_t channel[BUNDLER_SERIES_WORDS];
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
    return (struct evidence){.time = (uint64_t)record->time & ((UINT64_C(1) << EVIDENCE_TIME_BITS) - 1),
                             .size = (message->bytes < 0 ? 0 : 1 + (uint64_t)message->bytes % PRIME) &
                                     ((1U << EVIDENCE_SIZE_BITS) - 1),
                             .is_tentative = message->sequence < 0};
}

void pairing_describe(struct pairing_end *end, uint32_t rank, const struct evt_record *record,
                      const struct evt_message *message)
{
    bool has_peer = message->peer >= 0 && message->peer < EVT_MAX_RANKS;
    int64_t peer = has_peer ? message->peer : NO_RANK;
    end->is_send = record->kind == EVT_SEND;
    end->key.series[ROUTE] = end->is_send ? peer << RANK_BITS | rank : (int64_t)rank << RANK_BITS | peer;
    end->key.series[TAG] = message->tag;
    end->key.series[COMMUNICATOR] = record->subject;
    end->key.number = has_peer ? max_i64(evt_sequence_number(message->sequence), 0) : 0;
    end->evidence = evidence_of(record, message);
}

void *pairing_add_described(struct pairing *pairing, const struct pairing_end *end)
{
    const struct serial_key *key = &end->key;
    struct serial_key numbered;
    if (UNLIKELY(!key->number)) {
        numbered = *key;
        numbered.number = pairing->ambiguous_number++;
        key = &numbered;
    }
    struct evidence *evidence = bundler_add(end->is_send ? pairing->sends.ends : pairing->receives.ends, key);
    *evidence = end->evidence;
    return evidence + 1;
}

void *pairing_add(struct pairing *pairing, uint32_t rank, const struct evt_record *record,
                  const struct evt_message *message)
{
    struct pairing_end end;
    pairing_describe(&end, rank, record, message);
    return pairing_add_described(pairing, &end);
}

static bool is_used_up(const struct side *side)
{
    return side->next == side->window.count;
}

/* A side that has ended gets an empty window that can never be used up. */
static bool load_window(struct side *side, struct fault *fault)
{
    if (!is_used_up(side))
        return true;
    enum step step = bundler_next(side->ends, &side->window, fault);
    side->next = step == STEP_END ? SIZE_MAX : 0;
    return step != STEP_FAILED;
}

static __attribute__((noinline)) bool load_windows(struct pairing *pairing, struct fault *fault)
{
    if (!load_window(&pairing->sends, fault) || !load_window(&pairing->receives, fault))
        return false;
    const struct bundler_window *sends = &pairing->sends.window, *receives = &pairing->receives.window;
    pairing->series_order = COMPARE(!sends->count, !receives->count);
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS && !pairing->series_order; i++)
        pairing->series_order = COMPARE(sends->series[i], receives->series[i]);
    return true;
}

static uint32_t rank_at(int64_t route, int shift)
{
    uint32_t rank = (uint32_t)(route >> shift) & ((1U << RANK_BITS) - 1);
    return rank == NO_RANK ? EVT_NONE : rank;
}

/* Finds the ends with the least key. They stay the next of their sides until they are passed. */
static ALWAYS_INLINE enum step peek(struct pairing *pairing, struct joined *next, struct fault *fault)
{
    const struct side *sends = &pairing->sends, *receives = &pairing->receives;
    if (UNLIKELY(is_used_up(sends) || is_used_up(receives)) && !load_windows(pairing, fault))
        return STEP_FAILED;
    if (UNLIKELY(!sends->window.count && !receives->window.count))
        return STEP_END;
    int order = pairing->series_order ? pairing->series_order
                                      : COMPARE(sends->window.items[sends->next].number,
                                                receives->window.items[receives->next].number);
    const struct side *least = order <= 0 ? sends : receives;
    *next = (struct joined){least->window.series, least->window.items[least->next].number,
                            order <= 0 ? sends->window.items[sends->next].item : NULL,
                            order >= 0 ? receives->window.items[receives->next].item : NULL};
    return STEP_ITEM;
}

static void step_past(struct pairing *pairing, const struct joined *ends)
{
    pairing->sends.next += ends->send != NULL;
    pairing->receives.next += ends->receive != NULL;
}

static bool is_tentative(const struct joined *ends)
{
    return (ends->send && ends->send->is_tentative) || (ends->receive && ends->receive->is_tentative);
}

static bool could_be_one_message(const struct evidence *send, const struct evidence *receive)
{
    bool is_received_early =
        ((uint64_t)receive->time + CLOCK_ERROR_NS - (uint64_t)send->time) >> (EVIDENCE_TIME_BITS - 1) & 1;
    return !is_received_early && (send->size == receive->size || !send->size || !receive->size);
}

static void set_aside(struct pairing *pairing, const struct joined *ends)
{
    struct set_aside *stored = paged_change(&pairing->set_aside, pairing->set_aside_count++);
    *stored = (struct set_aside){ends->number, ends->send != NULL, ends->receive != NULL};
    if (ends->send)
        memcpy(stored + 1, ends->send, pairing->item_size);
    if (ends->receive)
        memcpy((char *)(stored + 1) + pairing->item_size, ends->receive, pairing->item_size);
}

/* Sets the rest of a channel aside, and finds whether its sends and receives agree in their counts, sizes and
 * times. Lone ends before the first pair do not count against that, because a filter must have removed their
 * partners. */
static __attribute__((noinline)) bool judge_channel(struct pairing *pairing, struct fault *fault)
{
    struct joined ends;
    enum step step = peek(pairing, &ends, fault);
    if (step != STEP_ITEM)
        return false;
    memcpy(pairing->channel, ends.series, sizeof pairing->channel);
    bool has_pair = false;
    pairing->set_aside_count = pairing->next_set_aside = 0;
    pairing->ends_agree = true;
    do {
        if (ends.send && ends.receive) {
            has_pair = true;
            pairing->ends_agree &= could_be_one_message(ends.send, ends.receive);
        } else if (has_pair) {
            pairing->ends_agree = false;
        }
        set_aside(pairing, &ends);
        step_past(pairing, &ends);
    } while ((step = peek(pairing, &ends, fault)) == STEP_ITEM &&
             memcmp(ends.series, pairing->channel, sizeof pairing->channel) == 0);
    return step != STEP_FAILED;
}

static inline void describe_pair(struct message_pair *pair, const struct joined *ends)
{
    pair->communicator = (uint32_t)ends->series[COMMUNICATOR];
    pair->sender = rank_at(ends->series[ROUTE], 0);
    pair->receiver = rank_at(ends->series[ROUTE], RANK_BITS);
    pair->tag = ends->series[TAG];
    pair->sequence = max_i64(ends->number, 0);
    pair->is_guessed = false;
    pair->send = ends->send ? ends->send + 1 : NULL;
    pair->receive = ends->receive ? ends->receive + 1 : NULL;
}

/* The two ends of a guess that was refused come out one after the other. */
static __attribute__((noinline)) void next_set_aside(struct pairing *pairing, struct message_pair *pair)
{
    struct set_aside *stored = paged_change(&pairing->set_aside, pairing->next_set_aside);
    const void *send = stored + 1, *receive = (const char *)send + pairing->item_size;
    struct joined ends = {pairing->channel, stored->number, stored->has_send ? send : NULL,
                          stored->has_receive ? receive : NULL};
    bool is_whole = ends.send && ends.receive;
    if (is_whole && is_tentative(&ends) && !pairing->ends_agree) {
        stored->has_send = is_whole = false;
        ends.receive = NULL;
    } else {
        pairing->next_set_aside++;
    }
    describe_pair(pair, &ends);
    pair->is_guessed = is_whole && is_tentative(&ends);
    if (!is_whole && is_tentative(&ends))
        pair->sequence = 0;
}

enum step pairing_next(struct pairing *pairing, struct message_pair *pair, struct fault *fault)
{
    if (LIKELY(pairing->next_set_aside == pairing->set_aside_count)) {
        struct joined ends;
        enum step step = peek(pairing, &ends, fault);
        if (step != STEP_ITEM)
            return step;
        if (LIKELY(!is_tentative(&ends))) {
            step_past(pairing, &ends);
            describe_pair(pair, &ends);
            return STEP_ITEM;
        }
        if (!judge_channel(pairing, fault))
            return STEP_FAILED;
    }
    next_set_aside(pairing, pair);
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
