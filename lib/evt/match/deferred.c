#include "evt/match/deferred.h"

enum { SORTER_MEMORY = 4 << 20, CHANNEL_WORDS = 3 };

struct late_sequence {
    int64_t detail, sequence;
};

/* The sort is stable, so the operations of a channel stay in the order of their posting. */
struct uncounted_operation {
    int64_t channel[CHANNEL_WORDS];
    int64_t signed_detail; /* its complement if the sequence is tentative */
};

void deferred_open(struct deferred *deferred)
{
    *deferred = (struct deferred){.blocks = evt_spool_new(),
                                  .operations = sorter_new(DEFERRED_KEY_WORDS, SORTER_MEMORY),
                                  .split_requests = split_requests_new(SORTER_MEMORY),
                                  .uncounted = sorter_new(CHANNEL_WORDS, SORTER_MEMORY),
                                  .sequences = sorter_new(1, SORTER_MEMORY)};
}

void deferred_add_operation(struct deferred *deferred, struct deferred_operation operation)
{
    *(struct deferred_operation *)sorter_add(deferred->operations, sizeof operation) = operation;
}

bool deferred_add_block(struct deferred *deferred, const struct evt_block *block, struct fault *fault)
{
    deferred->details += (int64_t)block->details.count;
    return evt_spool_add(deferred->blocks, block, fault) && sorter_ok(deferred->operations, fault) &&
           sorter_ok(deferred->uncounted, fault);
}

void deferred_add_uncounted(struct deferred *deferred, int64_t rank, const struct channel *channel,
                            int64_t detail, int64_t sequence)
{
    int64_t scope = (int64_t)map_pair((uint32_t)rank * SERIES_COUNT + channel->series, channel->communicator);
    *(struct uncounted_operation *)sorter_add(deferred->uncounted, sizeof(struct uncounted_operation)) =
        (struct uncounted_operation){{scope, channel->tag, channel->peer}, sequence < 0 ? ~detail : detail};
}

static void set_sequence(struct deferred *deferred, int64_t detail, int64_t sequence)
{
    *(struct late_sequence *)sorter_add(deferred->sequences, sizeof(struct late_sequence)) =
        (struct late_sequence){detail, sequence};
}

static bool number_operations(struct deferred *deferred, struct channel_counts *counts, struct fault *fault)
{
    int64_t previous_rank = -1;
    const void *item;
    enum step step;
    while ((step = sorter_next(deferred->operations, &item, NULL, fault)) == STEP_ITEM) {
        const struct deferred_operation *operation = item;
        if (previous_rank >= 0 && previous_rank != operation->rank)
            channel_counts_forget(counts, channel_counts_of_rank(counts, previous_rank));
        previous_rank = operation->rank;
        int64_t sequence;
        if (!channel_counts_next(counts, channel_counts_of_rank(counts, operation->rank), &operation->channel,
                                 &sequence))
            deferred_add_uncounted(deferred, operation->rank, &operation->channel, operation->detail,
                                   sequence);
        if (sequence)
            set_sequence(deferred, operation->detail, sequence);
        else
            counts->doubts.unnumbered += operation->detail != NO_DETAIL;
    }
    return step == STEP_END;
}

/* The first operation of each channel already has the right sequence. The others get one that replaces
 * theirs. */
static bool number_uncounted(struct deferred *deferred, struct fault *fault)
{
    struct uncounted_operation previous = {.channel = {-1}};
    int64_t count = 0;
    const void *item;
    enum step step;
    while ((step = sorter_next(deferred->uncounted, &item, NULL, fault)) == STEP_ITEM) {
        const struct uncounted_operation *operation = item;
        count = memcmp(operation->channel, previous.channel, sizeof previous.channel) == 0 ? count + 1 : 1;
        previous = *operation;
        if (count > 1 && operation->signed_detail < 0)
            set_sequence(deferred, ~operation->signed_detail, -count);
        else if (count > 1)
            set_sequence(deferred, operation->signed_detail, count);
    }
    return step == STEP_END;
}

static bool advance_sequences(struct deferred *deferred, struct fault *fault)
{
    const void *item = NULL;
    enum step step = sorter_next(deferred->sequences, &item, NULL, fault);
    deferred->next_sequence = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static void free_operations(struct deferred *deferred)
{
    sorter_free(deferred->split_requests);
    sorter_free(deferred->operations);
    sorter_free(deferred->uncounted);
    deferred->split_requests = deferred->operations = deferred->uncounted = NULL;
}

enum step deferred_release(struct deferred *deferred, struct channel_counts *counts, struct evt_block **block,
                           struct fault *fault)
{
    if (deferred->operations) {
        bool is_numbered = split_requests_join(deferred->split_requests, deferred->operations, fault) &&
                           number_operations(deferred, counts, fault) && number_uncounted(deferred, fault);
        free_operations(deferred);
        if (!is_numbered || !advance_sequences(deferred, fault))
            return STEP_FAILED;
    }
    enum step step = evt_spool_next(deferred->blocks, block, fault);
    if (step != STEP_ITEM)
        return step;
    int64_t first = deferred->released_details;
    deferred->released_details += (int64_t)(*block)->details.count;
    for (const struct late_sequence *late;
         (late = deferred->next_sequence) && late->detail < deferred->released_details;) {
        *sequence_of(*block, (size_t)(late->detail - first)) = late->sequence;
        if (!advance_sequences(deferred, fault))
            return STEP_FAILED;
    }
    return STEP_ITEM;
}

void deferred_close(struct deferred *deferred)
{
    free_operations(deferred);
    sorter_free(deferred->sequences);
    evt_spool_free(deferred->blocks);
}
