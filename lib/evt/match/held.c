#include "evt/match/held.h"

enum { SORTER_MEMORY = 8 << 20 };

struct held_sequence {
    int64_t detail, sequence;
};

void numbering_release(struct numbering *numbering)
{
    map_free(&numbering->channel_numbers);
    array_free(&numbering->channels);
}

void held_open(struct held *held)
{
    *held = (struct held){.spool = evt_spool_new(),
                          .operations = sorter_new(POSTING_KEY_WORDS, SORTER_MEMORY),
                          .handovers = handovers_new(SORTER_MEMORY)};
}

struct numbering *held_numbering(struct held *held, int64_t rank)
{
    uint32_t number = map_number(&held->rank_numbers, (uint64_t)rank);
    return array_at(&held->ranks, number);
}

void held_add_operation(struct held *held, struct held_operation operation)
{
    *(struct held_operation *)sorter_add(held->operations, sizeof operation) = operation;
}

bool held_add_block(struct held *held, const struct evt_block *block, struct fault *fault)
{
    held->details += (int64_t)block->details.count;
    return evt_spool_add(held->spool, block, fault) && sorter_ok(held->operations, fault);
}

static bool advance_sequences(struct held *held, struct fault *fault)
{
    const void *item = NULL;
    enum step step = sorter_next(held->sequences, &item, NULL, fault);
    held->next_sequence = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static bool number_operations(struct held *held, struct fault *fault)
{
    if (!handovers_join(held->handovers, held->operations, fault))
        return false;
    held->sequences = sorter_new(1, SORTER_MEMORY);
    struct numbering *previous = NULL;
    const void *item;
    enum step step;
    while ((step = sorter_next(held->operations, &item, NULL, fault)) == STEP_ITEM) {
        const struct held_operation *operation = item;
        struct numbering *numbering = held_numbering(held, operation->posting.rank);
        if (previous && previous != numbering)
            numbering_release(previous);
        previous = numbering;
        int64_t sequence = numbering_next(numbering, &operation->channel);
        held->ambiguous += operation->detail != NO_DETAIL && sequence == 0;
        if (sequence)
            *(struct held_sequence *)sorter_add(held->sequences, sizeof(struct held_sequence)) =
                (struct held_sequence){.detail = operation->detail, .sequence = sequence};
    }
    sorter_free(held->operations);
    held->operations = NULL;
    return step == STEP_END && advance_sequences(held, fault);
}

enum step held_release(struct held *held, struct evt_block **block, struct fault *fault)
{
    if (held->operations && !number_operations(held, fault))
        return STEP_FAILED;
    enum step step = evt_spool_next(held->spool, block, fault);
    if (step != STEP_ITEM)
        return step;
    int64_t first = held->released_details;
    held->released_details += (int64_t)(*block)->details.count;
    while (held->next_sequence && held->next_sequence->detail < held->released_details) {
        *sequence_of(*block, (size_t)(held->next_sequence->detail - first)) = held->next_sequence->sequence;
        if (!advance_sequences(held, fault))
            return STEP_FAILED;
    }
    return STEP_ITEM;
}

void held_close(struct held *held)
{
    for (size_t i = 0; i < held->ranks.count; i++)
        numbering_release(&held->ranks.items[i]);
    array_free(&held->ranks);
    map_free(&held->rank_numbers);
    evt_spool_free(held->spool);
    sorter_free(held->operations);
    sorter_free(held->handovers);
    sorter_free(held->sequences);
}
