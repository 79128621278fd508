/* Communicators are not recorded, so aligning on one call could shift a group by how far it ran ahead of
 * another. Calls count as the world's only if several agree on all ranks, and one small shift for each rank
 * explains them all. */
#include "formats/mpitrace/clocks.h"

#include "formats/common/clocks/align.h"

enum { FEWEST_CALLS = 2, MOST_CALLS = 64, LARGEST_OFFSET = 20000000 };

/* Times are whole microseconds, with some noise from rounding. */
enum { TOLERANCE = 2000 };

struct sync_call {
    int64_t start, end;
    uint32_t routine;
    int32_t bytes;
};

struct mpitrace_clock {
    uint32_t rank;
    int64_t offset;
    ARRAY(struct sync_call) calls;
};

static bool synchronises(const struct mpitrace_record *record)
{
    const struct mpitrace_routine *routine = &mpitrace_routines[record->routine];
    return routine->role == ROLE_COLLECTIVE &&
           (routine->operation == EVT_BARRIER || (routine->operation == EVT_ALLREDUCE && record->bytes > 0));
}

void mpitrace_clocks_add(struct mpitrace_clocks *clocks, const struct mpitrace_record *record)
{
    uint32_t index = map_number(&clocks->index_of_rank, record->rank);
    struct mpitrace_clock *clock = array_at(&clocks->ranks, index);
    clock->rank = record->rank;
    if (clock->calls.count < MOST_CALLS && synchronises(record))
        *array_push(&clock->calls) =
            (struct sync_call){record->start, record->end, record->routine, record->bytes};
}

static bool is_on_all_ranks(const struct mpitrace_clocks *clocks, size_t call)
{
    const struct mpitrace_clock *first = clocks->ranks.items;
    for (const struct mpitrace_clock *clock = first; clock < first + clocks->ranks.count; clock++)
        if (call >= clock->calls.count ||
            clock->calls.items[call].routine != first->calls.items[call].routine ||
            clock->calls.items[call].bytes != first->calls.items[call].bytes)
            return false;
    return clocks->ranks.count > 0;
}

/* Delays the ranks that leave the call before the last has entered. Returns the largest new offset, or 0. */
static int64_t delay_early_ranks(struct mpitrace_clocks *clocks, size_t call)
{
    struct mpitrace_clock *end = clocks->ranks.items + clocks->ranks.count;
    int64_t last_start = INT64_MIN;
    for (const struct mpitrace_clock *clock = clocks->ranks.items; clock < end; clock++)
        last_start = max_i64(last_start, clock->calls.items[call].start + clock->offset);
    int64_t largest = 0;
    for (struct mpitrace_clock *clock = clocks->ranks.items; clock < end; clock++) {
        int64_t needed = last_start - clock->calls.items[call].end;
        if (needed > clock->offset + TOLERANCE) {
            clock->offset = needed;
            largest = max_i64(largest, needed);
        }
    }
    return largest;
}

/* A delay can force others, through each call at most once. If they go on, the calls contradict each other.
 */
static bool settle(struct mpitrace_clocks *clocks, size_t call_count)
{
    for (size_t round = 0; round <= call_count; round++) {
        int64_t largest = 0;
        for (size_t call = 0; call < call_count; call++)
            largest = max_i64(largest, delay_early_ranks(clocks, call));
        if (largest == 0 || largest > LARGEST_OFFSET)
            return largest == 0;
    }
    return false;
}

void mpitrace_clocks_align(struct mpitrace_clocks *clocks, struct import *import)
{
    size_t call_count = 0;
    while (is_on_all_ranks(clocks, call_count))
        call_count++;
    bool is_settled = !import->options.raw_clock && call_count >= FEWEST_CALLS && settle(clocks, call_count);
    for (size_t i = 0; i < clocks->ranks.count; i++) {
        struct mpitrace_clock *clock = &clocks->ranks.items[i];
        clock->offset = is_settled ? clock->offset : 0;
        if (clock->offset)
            align_store_offset(import, clock->rank, clock->offset,
                               "rank clock offsets, from calls that a rank left before another entered");
    }
}

int64_t mpitrace_clock_offset(const struct mpitrace_clocks *clocks, uint32_t rank)
{
    uint32_t index = map_get(&clocks->index_of_rank, rank);
    return index == MAP_ABSENT ? 0 : clocks->ranks.items[index].offset;
}

void mpitrace_clocks_free(struct mpitrace_clocks *clocks)
{
    for (size_t i = 0; i < clocks->ranks.count; i++)
        array_free(&clocks->ranks.items[i].calls);
    array_free(&clocks->ranks);
    map_free(&clocks->index_of_rank);
}
