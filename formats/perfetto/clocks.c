#include "formats/perfetto/clocks.h"

#include "evt/record.h"

static struct clock *clock_at(struct clocks *clocks, uint32_t sequence, uint32_t id)
{
    uint32_t number = map_number(&clocks->numbers, clocks_key(sequence, id));
    return array_at(&clocks->all, number);
}

struct clock *clocks_presume(struct clocks *clocks, uint32_t id)
{
    if (clock_is_private(id))
        return NULL;
    struct clock *clock = clock_at(clocks, 0, id);
    *clock = (struct clock){.unit = 1, .is_fixed = true};
    clocks->unrelated++;
    return clock;
}

static uint32_t id_of(struct message clock)
{
    return (uint32_t)message_find(clock, NUMBER_TAG(CLOCK_ID)).number;
}

static struct clock state_of(struct message clock)
{
    uint64_t unit = message_find(clock, NUMBER_TAG(CLOCK_UNIT)).number;
    return (struct clock){.unit = unit ? unit : 1,
                          .reading = message_find(clock, NUMBER_TAG(CLOCK_TIMESTAMP)).number,
                          .is_incremental = message_find(clock, NUMBER_TAG(CLOCK_IS_INCREMENTAL)).number};
}

/* Chooses the clock of a snapshot by which the others are set. A fixed clock is best, and then any that is
 * known already. */
static struct message choose_anchor(struct clocks *clocks, struct message snapshot)
{
    enum { PRIVATE = 1, UNKNOWN, THE_TRACES, KNOWN, FIXED };
    struct message best = {0};
    int best_worth = 0;
    for (struct field field; message_next(&snapshot, &field);) {
        uint32_t id = field.tag == SIZED_TAG(SNAPSHOT_CLOCK) ? id_of(field.content) : 0;
        if (!id)
            continue;
        const struct clock *known = clock_is_private(id) ? NULL : clocks_find(clocks, 0, id, false);
        int worth = clock_is_private(id) ? PRIVATE : UNKNOWN;
        if (known)
            worth = known->is_fixed ? FIXED : KNOWN;
        else if (id == (clocks->trace_clock ? clocks->trace_clock : TRACE_CLOCK))
            worth = THE_TRACES;
        if (worth > best_worth) {
            best_worth = worth;
            best = field.content;
        }
    }
    return best;
}

void clocks_read_snapshot(struct clocks *clocks, uint32_t sequence, struct message snapshot)
{
    if (!clocks->trace_clock)
        clocks->trace_clock = (uint32_t)message_find(snapshot, NUMBER_TAG(SNAPSHOT_TRACE_CLOCK)).number;
    struct message anchor = choose_anchor(clocks, snapshot);
    if (!anchor.at)
        return;
    const struct clock *known = clocks_find(clocks, sequence, id_of(anchor), true);
    uint64_t now = state_of(anchor).reading * state_of(anchor).unit + (known ? known->offset : 0);
    for (struct field field; message_next(&snapshot, &field);) {
        if (field.tag != SIZED_TAG(SNAPSHOT_CLOCK))
            continue;
        struct clock *clock = clock_at(clocks, sequence, id_of(field.content));
        struct clock state = state_of(field.content);
        state.is_fixed = clock->is_fixed;
        state.offset = clock->is_fixed ? clock->offset : now - state.reading * state.unit;
        *clock = state;
    }
}

int64_t clocks_epoch(const struct clocks *clocks)
{
    uint32_t number = map_get(&clocks->numbers, clocks_key(0, WALL_CLOCK));
    uint64_t epoch = number == MAP_ABSENT ? 0 : 0 - clocks->all.items[number].offset;
    return epoch < EVT_TIME_LIMIT ? (int64_t)epoch : 0;
}

void clocks_free(struct clocks *clocks)
{
    map_free(&clocks->numbers);
    array_free(&clocks->all);
}
