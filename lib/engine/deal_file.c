/* All definitions are added while the blocks are listed, so the trace does not change while the threads
 * run. */
#include <stdatomic.h>

#include "engine/dealer.h"
#include "engine/parallel.h"

/* Starting a thread takes about as long as decoding this many bytes. */
enum { BYTES_WORTH_A_THREAD = 64 << 10 };

/* A file with more blocks is read as a pipe is, so that their list does not grow without bound. */
enum { MOST_LISTED_BLOCKS = 1 << 20 };

struct file_dealer {
    const struct dealing *dealing;
    struct block_list listed;
    bool is_excerpt;            /* the index has chosen the blocks */
    bool is_partial;            /* blocks are left out, so the end mark's totals do not apply */
    uint32_t *in_order;         /* the listed blocks by rank, thread and lane */
    ARRAY(size_t) group_starts; /* where each group starts in that order, and where the last one ends */
    uint64_t bytes;

    atomic_size_t next_group;
    atomic_bool has_failed;
    struct unpacked_totals *totals; /* by thread */
};

struct file_thread {
    struct file_dealer *dealer;
    size_t next, end; /* what is left of its group */
    struct block_batch batch;
    struct unpacker unpacker;
    struct evt_block reduced;
};

static void list_block(void *context, const struct listed_block *listed, const struct index_entry *entry)
{
    (void)entry;
    struct block_list *list = context;
    if (list->count < MOST_LISTED_BLOCKS)
        *array_push(list) = *listed;
}

static bool has_too_many_blocks(const struct file_dealer *dealer)
{
    return !dealer->is_excerpt && dealer->listed.count == MOST_LISTED_BLOCKS;
}

static bool list_from_headers(struct file_dealer *dealer, struct fault *fault)
{
    const struct dealing *dealing = dealer->dealing;
    struct listed_block listed;
    enum step step;
    while ((step = reader_next_listed(dealing->reader, &listed, fault)) == STEP_ITEM) {
        *array_push(&dealer->listed) = listed;
        if (has_too_many_blocks(dealer))
            return true;
    }
    dealer->is_partial = step == STEP_END && dealing->excerpt && dealing->excerpt->skips_other_ranks;
    if (dealer->is_partial)
        excerpt_drop_other_ranks(dealing->excerpt, dealing->matching.trace, &dealer->listed);
    return step == STEP_END;
}

/* The index spares a visit to every header, which on a disk costs as much as reading the whole file. */
static bool list_blocks(struct file_dealer *dealer, struct fault *fault)
{
    const struct dealing *dealing = dealer->dealing;
    enum step step =
        dealing->excerpt
            ? excerpt_list(dealing->reader, dealing->excerpt, &dealing->matching, &dealer->listed, fault)
            : reader_walk_index(dealing->reader, list_block, &dealer->listed, fault);
    if (step == STEP_END) /* there is no index */
        return list_from_headers(dealer, fault);
    dealer->is_partial = dealer->is_excerpt = dealing->excerpt != NULL;
    return step == STEP_ITEM;
}

/* A thread takes one group at a time. Small locations are put together until they make a group that is worth
 * a thread, so that their blocks can be read together. */
static void group_blocks(struct file_dealer *dealer)
{
    const struct evt_trace *trace = dealer->dealing->matching.trace;
    size_t *positions = memory_zeroed(trace->locations.count, sizeof *positions);
    uint64_t *bytes = memory_zeroed(trace->locations.count, sizeof *bytes);
    for (size_t i = 0; i < dealer->listed.count; i++) {
        positions[dealer->listed.items[i].location]++;
        bytes[dealer->listed.items[i].location] += dealer->listed.items[i].stored_size;
    }

    uint32_t *sorted = evt_sorted_locations(trace);
    size_t position = 0;
    uint64_t previous_group = UINT64_MAX, next_start = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        size_t count = positions[sorted[i]];
        uint64_t group = dealing_group(dealer->dealing, sorted[i]);
        if (count && group != previous_group && dealer->bytes >= next_start) {
            *array_push(&dealer->group_starts) = position;
            next_start = dealer->bytes + BYTES_WORTH_A_THREAD;
        }
        previous_group = count ? group : previous_group;
        dealer->bytes += bytes[sorted[i]];
        positions[sorted[i]] = position;
        position += count;
    }
    *array_push(&dealer->group_starts) = position;

    dealer->in_order = memory_zeroed(position, sizeof *dealer->in_order);
    for (size_t i = 0; i < dealer->listed.count; i++)
        dealer->in_order[positions[dealer->listed.items[i].location]++] = (uint32_t)i;
    free(sorted);
    free(bytes);
    free(positions);
}

static enum step next_block(void *context, struct evt_block **block, struct fault *fault)
{
    struct file_thread *thread = context;
    struct file_dealer *dealer = thread->dealer;
    if (thread->next == thread->end) {
        size_t group = dealer->has_failed ? SIZE_MAX : atomic_fetch_add(&dealer->next_group, 1);
        if (group >= dealer->group_starts.count - 1)
            return STEP_END;
        thread->next = dealer->group_starts.items[group];
        thread->end = dealer->group_starts.items[group + 1];
    }
    const struct evt_reader *reader = dealer->dealing->reader;
    size_t left = thread->end - thread->next;
    const uint32_t *wanted = &dealer->in_order[thread->next++];
    const struct listed_block *listed = &dealer->listed.items[*wanted];
    struct packed_block packed;
    dealer->dealing->watch->bytes_read += listed->stored_size;
    if (!dealing_goes_on(dealer->dealing, fault) ||
        !reader_load(reader, dealer->listed.items, wanted, left, &thread->batch, &packed, fault))
        return STEP_FAILED;
    if (dealer->is_excerpt)
        *block = excerpt_unpack(reader, &thread->unpacker, listed, &packed, &thread->reduced, fault);
    else
        *block = reader_unpack(reader, &thread->unpacker, &packed, fault) ? &thread->unpacker.block : NULL;
    return *block ? STEP_ITEM : STEP_FAILED;
}

static bool run_thread(void *context, size_t number, unsigned unused, struct fault *fault)
{
    (void)unused;
    struct file_dealer *dealer = context;
    struct file_thread thread = {.dealer = dealer};
    bool done = dealing_work(dealer->dealing, (unsigned)number, next_block, &thread, fault);
    if (!done)
        dealer->has_failed = true;
    dealer->totals[number] = thread.unpacker.totals;
    array_free(&thread.batch.buffer);
    unpacker_free(&thread.unpacker);
    evt_block_free(&thread.reduced);
    return done;
}

static bool run_threads(struct file_dealer *dealer, struct fault *fault)
{
    size_t useful = min_size(dealer->group_starts.count - 1, dealer->bytes / BYTES_WORTH_A_THREAD);
    size_t jobs = max_size(min_size(dealing_most_threads(dealer->dealing), useful), 1);
    dealer->totals = memory_zeroed(jobs, sizeof *dealer->totals);
    dealer->dealing->watch->bytes_read = 0;
    dealer->dealing->watch->bytes_wanted = dealer->bytes;
    if (!parallel_run(jobs, (unsigned)jobs, run_thread, dealer, fault))
        return false;
    for (size_t i = 1; i < jobs; i++)
        unpacked_totals_add(dealer->totals, &dealer->totals[i]);
    if (dealer->is_partial)
        reader_end_excerpt(dealer->dealing->reader, dealer->totals, dealer->bytes);
    return dealer->is_partial || reader_end(dealer->dealing->reader, dealer->totals, fault);
}

bool deal_file(const struct dealing *dealing, struct fault *fault)
{
    struct file_dealer dealer = {.dealing = dealing};
    bool done = list_blocks(&dealer, fault);
    if (done && has_too_many_blocks(&dealer)) {
        array_free(&dealer.listed);
        return evt_reader_rewind(dealing->reader, fault) && deal_pipe(dealing, fault);
    }
    if (done) {
        dealing->matching.trace->is_complete = true;
        group_blocks(&dealer);
        done = run_threads(&dealer, fault);
    }
    array_free(&dealer.listed);
    array_free(&dealer.group_starts);
    free(dealer.in_order);
    free(dealer.totals);
    return done;
}
