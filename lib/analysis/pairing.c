/* A merge join of two sorters, one for sends and one for receives. */
#include "analysis/pairing.h"

#include "base/memory.h"
#include "base/sorter.h"
#include "stream/trace.h"

/* The first two words tell nearly all ends apart, and those are the ones that the sorter compares quickly. */
struct end {
    int64_t route; /* the receiver, the sender and the tag's low bits */
    int64_t sequence, tag, communicator;
    int64_t payload[];
};

enum { KEY_WORDS = 4, TAG_BITS = 13, RANK_BITS = 25, NO_RANK = EVT_MAX_RANKS };

struct side {
    struct sorter *sorter;
    const struct end *head; /* NULL at the end */
    bool has_head;
};

struct pairing {
    size_t payload_size;
    struct side sends, receives;
};

struct pairing *pairing_new(size_t payload_size)
{
    struct pairing *pairing = memory_zeroed(1, sizeof *pairing);
    pairing->payload_size = payload_size;
    pairing->sends.sorter = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    pairing->receives.sorter = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    return pairing;
}

void *pairing_add(struct pairing *pairing, uint32_t rank, const struct evt_record *record,
                  const struct evt_message *message)
{
    bool is_send = record->kind == EVT_SEND;
    bool has_peer = message->peer >= 0 && message->peer < EVT_MAX_RANKS;
    int64_t peer = has_peer ? message->peer : NO_RANK;
    int64_t ranks = is_send ? peer << RANK_BITS | rank : (int64_t)rank << RANK_BITS | peer;
    struct side *side = is_send ? &pairing->sends : &pairing->receives;
    struct end *end = sorter_add(side->sorter, sizeof *end + pairing->payload_size);
    end->route = ranks << TAG_BITS | (message->tag & ((1 << TAG_BITS) - 1));
    end->sequence = has_peer ? message->sequence : 0;
    end->tag = message->tag;
    end->communicator = record->subject;
    return end->payload;
}

static bool load_head(struct side *side, struct fault *fault)
{
    if (side->has_head)
        return true;
    const void *item = NULL;
    enum step step = sorter_next(side->sorter, &item, NULL, fault);
    side->head = step == STEP_ITEM ? item : NULL;
    side->has_head = true;
    return step != STEP_FAILED;
}

static int compare_ends(const struct end *a, const struct end *b)
{
    if (a->route != b->route)
        return COMPARE(a->route, b->route);
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    return a->tag != b->tag ? COMPARE(a->tag, b->tag) : COMPARE(a->communicator, b->communicator);
}

static uint32_t rank_at(int64_t route, int shift)
{
    uint32_t rank = (uint32_t)(route >> shift) & ((1U << RANK_BITS) - 1);
    return rank == NO_RANK ? EVT_NONE : rank;
}

static const void *take_payload(struct side *side)
{
    side->has_head = false;
    return side->head->payload;
}

enum step pairing_next(struct pairing *pairing, struct message_pair *pair, struct fault *fault)
{
    if (!load_head(&pairing->sends, fault) || !load_head(&pairing->receives, fault))
        return STEP_FAILED;
    const struct end *send = pairing->sends.head;
    const struct end *receive = pairing->receives.head;
    if (!send && !receive)
        return STEP_END;
    if (send && receive) {
        int order = compare_ends(send, receive);
        if (order > 0)
            send = NULL;
        else if (order < 0 || send->sequence == 0)
            receive = NULL;
    }
    const struct end *first = send ? send : receive;
    *pair = (struct message_pair){
        .communicator = (uint32_t)first->communicator,
        .sender = rank_at(first->route, TAG_BITS),
        .receiver = rank_at(first->route, TAG_BITS + RANK_BITS),
        .tag = first->tag,
        .sequence = first->sequence,
        .send = send ? take_payload(&pairing->sends) : NULL,
        .receive = receive ? take_payload(&pairing->receives) : NULL,
    };
    return STEP_ITEM;
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    sorter_free(pairing->sends.sorter);
    sorter_free(pairing->receives.sorter);
    free(pairing);
}
