/* All definitions are entered while the blocks are listed, so the trace stands still for the threads. */
#include <stdatomic.h>

#include "engine/dealer.h"
#include "engine/parallel.h"

/* Starting a thread takes about as long as decoding this many bytes. */
enum { BYTES_WORTH_A_THREAD = 64 << 10 };

/* A location's blocks, as a range of `in_order`. */
struct location_blocks {
    size_t first, count;
};

struct file_dealer {
    const struct dealing *dealing;
    ARRAY(struct listed_block) listed;
    struct listed_block *in_order; /* by rank, thread and lane */
    ARRAY(size_t) group_starts;    /* in that order, and its end */
    uint64_t bytes;

    atomic_size_t next_group;
    atomic_bool has_failed;
    struct unpacked_totals *totals; /* by thread */
};

struct file_thread {
    struct file_dealer *dealer;
    size_t next, end; /* what is left of its group */
    struct bytes buffer;
    struct unpacker unpacker;
};

static bool list_blocks(struct file_dealer *dealer, struct fault *fault)
{
    struct listed_block listed;
    enum step step;
    while ((step = reader_next_listed(dealer->dealing->reader, &listed, fault)) == STEP_ITEM) {
        *array_push(&dealer->listed) = listed;
        dealer->bytes += listed.stored_size;
    }
    return step == STEP_END;
}

static void group_blocks(struct file_dealer *dealer)
{
    const struct evt_trace *trace = dealer->dealing->matching.trace;
    size_t *positions = memory_zeroed(trace->locations.count, sizeof *positions);
    for (size_t i = 0; i < dealer->listed.count; i++)
        positions[dealer->listed.items[i].location]++;

    uint32_t *sorted = evt_sorted_locations(trace);
    size_t position = 0;
    uint64_t previous_group = UINT64_MAX;
    for (size_t i = 0; i < trace->locations.count; i++) {
        size_t count = positions[sorted[i]];
        uint64_t group = dealing_group(dealer->dealing, sorted[i]);
        if (count && group != previous_group) {
            *array_push(&dealer->group_starts) = position;
            previous_group = group;
        }
        positions[sorted[i]] = position;
        position += count;
    }
    *array_push(&dealer->group_starts) = position;

    dealer->in_order = memory_zeroed(position, sizeof *dealer->in_order);
    for (size_t i = 0; i < dealer->listed.count; i++)
        dealer->in_order[positions[dealer->listed.items[i].location]++] = dealer->listed.items[i];
    array_free(&dealer->listed);
    free(sorted);
    free(positions);
}

static enum step next_block(void *context, struct evt_block **block, struct fault *fault)
{
    struct file_thread *thread = context;
    struct file_dealer *dealer = thread->dealer;
    if (thread->next == thread->end) {
        /* A thread ends its group even after another has failed, so that the first fault is always found. */
        size_t group = dealer->has_failed ? SIZE_MAX : atomic_fetch_add(&dealer->next_group, 1);
        if (group >= dealer->group_starts.count - 1)
            return STEP_END;
        thread->next = dealer->group_starts.items[group];
        thread->end = dealer->group_starts.items[group + 1];
    }
    const struct evt_reader *reader = dealer->dealing->reader;
    struct packed_block packed;
    *block = &thread->unpacker.block;
    return reader_load(reader, &dealer->in_order[thread->next++], &packed, &thread->buffer, fault) &&
                   reader_unpack(reader, &thread->unpacker, &packed, fault)
               ? STEP_ITEM
               : STEP_FAILED;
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
    array_free(&thread.buffer);
    unpacker_free(&thread.unpacker);
    return done;
}

static bool run_threads(struct file_dealer *dealer, struct fault *fault)
{
    size_t useful = min_size(dealer->group_starts.count - 1, dealer->bytes / BYTES_WORTH_A_THREAD);
    size_t jobs = max_size(min_size(dealer->dealing->jobs, useful), 1);
    dealer->totals = memory_zeroed(jobs, sizeof *dealer->totals);
    if (!parallel_run(jobs, (unsigned)jobs, run_thread, dealer, fault))
        return false;
    for (size_t i = 1; i < jobs; i++)
        unpacked_totals_add(dealer->totals, &dealer->totals[i]);
    return reader_end(dealer->dealing->reader, dealer->totals, fault);
}

bool deal_file(const struct dealing *dealing, struct fault *fault)
{
    struct file_dealer dealer = {.dealing = dealing};
    bool done = list_blocks(&dealer, fault);
    if (done) {
        group_blocks(&dealer);
        done = run_threads(&dealer, fault);
    }
    array_free(&dealer.listed);
    array_free(&dealer.group_starts);
    free(dealer.in_order);
    free(dealer.totals);
    return done;
}
