#include "analysis/time/longest.h"

#include "engine/pairing.h"
#include "engine/place.h"

enum { MOST_CALLS = 500000, MOST_MESSAGES = 50000, MOST_MESSAGE_ENDS = 400000 };

/* The calls of one block that are long enough. */
struct candidates {
    ARRAY(uint32_t) calls;
};

static int64_t next_limit(int64_t limit)
{
    return logarithmic_step_start(logarithmic_step(limit, LENGTH_STEP_BITS) + 1, LENGTH_STEP_BITS);
}

static void raise_limit(struct longest *longest, size_t most)
{
    for (; longest->long_enough > most; longest->shortest_call = next_limit(longest->shortest_call))
        longest->long_enough -=
            longest->calls_by_step[logarithmic_step(longest->shortest_call, LENGTH_STEP_BITS)];
}

void longest_keep_calls(struct longest *longest, size_t most)
{
    raise_limit(longest, most);
    struct long_call *calls = longest->calls.items;
    int64_t limit = longest->shortest_call;
    size_t kept = 0;
    for (size_t i = 0; i < longest->calls.count; i++) {
        struct long_call call = calls[i];
        calls[kept] = call;
        kept += call.length >= limit;
    }
    longest->calls.count = kept;
}

static int64_t messenger_length(const struct long_message *message)
{
    return max_i64(message->send.call_length, message->receive.call_length);
}

static void keep_messages(struct longest *longest, size_t most)
{
    while (longest->messages.count > most) {
        size_t kept = 0;
        longest->shortest_messenger = next_limit(longest->shortest_messenger);
        for (size_t i = 0; i < longest->messages.count; i++)
            if (messenger_length(&longest->messages.items[i]) >= longest->shortest_messenger)
                longest->messages.items[kept++] = longest->messages.items[i];
        longest->messages.count = kept;
    }
}

/* If the call around a message does not end in this block, its length is counted only up to the message. */
static void add_message_ends(const struct visit *visit, struct longest *longest)
{
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count && !longest->has_too_many_messages; i++) {
        const struct evt_record *record = evt_owner(block, i);
        const struct evt_message *message = &block->details.items[i].message;
        if ((record->kind != EVT_SEND && record->kind != EVT_RECEIVE) || !message->sequence)
            continue;
        longest->has_too_many_messages = ++longest->message_ends > MOST_MESSAGE_ENDS;
        const struct call *call = &visit->calls->calls[visit->calls->inside[i]];
        int64_t length =
            call->region == EVT_NONE ? 0 : (call_has_ended(call) ? call->end : record->time) - call->start;
        *(struct message_end *)pairing_add(
            longest->pairing, visit->trace->locations.items[block->location].rank, record, message) =
            (struct message_end){record->time, length, message->bytes, block->location};
    }
}

static void add_calls(const struct visit *visit, const uint32_t *found, size_t count)
{
    struct longest *longest = visit->result;
    int64_t limit = longest->shortest_call;
    if (longest->calls.count + count > (size_t)MOST_CALLS * 3 / 2)
        longest_keep_calls(longest, MOST_CALLS);
    array_reserve(&longest->calls, longest->calls.count + count);
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &visit->calls->calls[found[i]];
        int64_t length = call->end - call->start;
        if (length < limit || visit->trace->regions.items[call->region].category == EVT_CLASS_SUMMARY)
            continue;
        longest->calls.items[longest->calls.count++] =
            (struct long_call){call->start, length, visit->block->location, call->region};
        longest->calls_by_step[logarithmic_step(length, LENGTH_STEP_BITS)]++;
        longest->long_enough++;
    }
    raise_limit(longest, MOST_CALLS);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct longest *longest = visit->result;
    uint32_t location = visit->block->location;
    if (realm_of(&visit->trace->locations.items[location]) == REALM_ASIDE)
        return true;
    uint32_t *found = array_reserve(&((struct candidates *)visit->part)->calls, visit->calls->count);
    int64_t limit = longest->shortest_call;
    size_t count = 0;
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        found[count] = i;
        if (call_has_ended(call))
            count += call->end - call->start >= limit;
    }

    pthread_mutex_lock(&longest->lock);
    longest->all_calls += visit->calls->count - visit->calls->first_new;
    add_calls(visit, found, count);
    add_message_ends(visit, longest);
    pthread_mutex_unlock(&longest->lock);
    return true;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct longest *longest = result;
    longest_keep_calls(longest, MOST_CALLS);
    struct message_pair pair;
    enum step step = STEP_END;
    bool pairs = !(trace->flags & EVT_UNALIGNED) && !longest->has_too_many_messages;
    while (pairs && (step = pairing_next(longest->pairing, &pair, fault)) == STEP_ITEM) {
        if (!pair.send || !pair.receive)
            continue;
        struct long_message message = {*(const struct message_end *)pair.send,
                                       *(const struct message_end *)pair.receive};
        longest->all_messages++;
        if (messenger_length(&message) >= longest->shortest_messenger)
            *array_push(&longest->messages) = message;
        if (longest->messages.count > 2 * (size_t)MOST_MESSAGES)
            keep_messages(longest, MOST_MESSAGES);
    }
    keep_messages(longest, MOST_MESSAGES);
    return step == STEP_END;
}

static void free_candidates(void *part)
{
    array_free(&((struct candidates *)part)->calls);
}

struct pass longest_pass(struct longest *longest)
{
    longest->pairing = pairing_new(sizeof(struct message_end));
    return (struct pass){.needs = PASS_CALLS | PASS_IDENTITIES,
                         .result = longest,
                         .part_size = sizeof(struct candidates),
                         .take_block = take_block,
                         .finish = finish,
                         .free_part = free_candidates};
}

void longest_free(struct longest *longest)
{
    array_free(&longest->calls);
    array_free(&longest->messages);
    pairing_free(longest->pairing);
}
