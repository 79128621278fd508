#include "engine/rank_claims.h"

#include <inttypes.h>

#include "base/files/output.h"
#include "base/order.h"

enum { MOST_NAMED_RANGES = 8 };

bool rank_claim(struct rank_claims *claims, uint32_t rank, uint64_t part, const char *path,
                struct fault *fault)
{
    const uint64_t key[] = {rank, part};
    uint32_t number = interner_add(&claims->keys, key, sizeof key);
    if (number == claims->list.count)
        *array_push(&claims->list) = (struct rank_claim){rank, path};
    if (rank >= claims->end)
        claims->end = rank + 1;
    claims->has_several_files |= path != claims->list.items[0].path;
    const char *owner = claims->list.items[number].path;
    return owner == path ||
           failf(fault, "%s and %s both hold rank %" PRIu32 "; name the files of one run only", owner, path,
                 rank);
}

struct gaps {
    struct output names;
    uint64_t ranges, ranks;
};

/* `end` is one past the gap's last rank. */
static void add_gap(struct gaps *gaps, uint64_t first, uint64_t end)
{
    if (first >= end)
        return;
    gaps->ranks += end - first;
    if (gaps->ranges < MOST_NAMED_RANGES) {
        output_printf(&gaps->names, "%s%" PRIu64, gaps->ranges ? "," : "", first);
        if (end - first > 1)
            output_printf(&gaps->names, "-%" PRIu64, end - 1);
    }
    gaps->ranges++;
}

uint64_t rank_claims_missing(const struct rank_claims *claims, const struct number_set *expected, char **note)
{
    struct order held = {0};
    for (uint32_t i = 0; i < claims->list.count; i++)
        order_add(&held, claims->list.items[i].rank, i);
    order_sort(&held);
    struct gaps gaps = {0};
    output_to_memory(&gaps.names);
    for (size_t i = 0; i < expected->ranges.count; i++) {
        struct number_range range = expected->ranges.items[i];
        uint64_t next = range.first;
        for (size_t at = 0; at < held.count; at++) {
            uint32_t rank = (uint32_t)held.items[at].key;
            if (range_holds(range, rank)) {
                add_gap(&gaps, next, rank);
                next = (uint64_t)rank + 1;
            }
        }
        add_gap(&gaps, next, (uint64_t)range.last + 1);
    }
    output_char(&gaps.names, '\0');
    *note = gaps.ranks
                ? memory_printf(MISSING_RANKS_NOTE " (rank %s%s)", (const char *)gaps.names.buffer.items,
                                gaps.ranges > MOST_NAMED_RANGES ? " and more" : "")
                : NULL;
    output_discard(&gaps.names);
    array_free(&held);
    return gaps.ranks;
}

void rank_claims_free(struct rank_claims *claims)
{
    interner_free(&claims->keys);
    array_free(&claims->list);
}
