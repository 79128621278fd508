#include "evt/excerpt.h"

enum excerpt_phase { BEFORE_WINDOW, IN_WINDOW, AFTER_WINDOW };

/* A block before the window that has left a call open, or has set a level that is still current. */
struct early_block {
    struct listed_block listed; /* with the number of its calls that are still open */
    uint64_t levels;            /* those that no later block has set */
};

struct location_plan {
    enum excerpt_phase phase;
    bool needs_repair; /* the matcher then looks ahead to the location's end */
    ARRAY(struct early_block) early;
    /* The latest block with records before the window. It is held back because it may be needed whole. */
    struct listed_block latest;
    struct index_entry latest_entry;
};

struct plan {
    const struct excerpt *excerpt;
    const struct matcher_options *matching;
    bool keeps_ranks_whole; /* because their messages have yet to be numbered */
    struct map kept_ranks;
    bool has_messages;
    ARRAY(struct location_plan) locations;
    struct block_list *list;
};

/* Takes note of a block before the window. Earlier blocks are forgotten once it has closed their calls and
 * replaced their levels. */
static void pass_over(struct location_plan *location, const struct listed_block *listed,
                      const struct index_entry *entry)
{
    uint32_t closes = entry->closes;
    for (size_t i = location->early.count; i-- > 0;) {
        struct early_block *early = &location->early.items[i];
        uint32_t closed = (uint32_t)min_size(closes, early->listed.open_calls);
        closes -= closed;
        early->listed.open_calls -= closed;
        early->levels &= ~entry->levels | INDEX_SHARED_LEVEL;
        if (!early->listed.open_calls && !early->levels)
            memmove(early, early + 1, (--location->early.count - i) * sizeof *early);
    }
    if (entry->opens || entry->levels) {
        struct early_block *early = array_push(&location->early);
        *early = (struct early_block){*listed, entry->levels};
        early->listed.open_calls = (uint32_t)min_size(entry->opens, EVT_BLOCK_MAX_RECORDS);
    }
}

static void plan_location(struct plan *plan, const struct listed_block *listed,
                          const struct index_entry *entry)
{
    struct location_plan *location = array_at(&plan->locations, listed->location);
    struct evt_span window = plan->excerpt->window;
    location->needs_repair |= entry->flags & INDEX_TANGLED && plan->matching->policy != ALREADY_MATCHED;
    if (location->phase == BEFORE_WINDOW) {
        if ((!entry->records || entry->span.end < window.start) &&
            (!location->needs_repair || entry->flags & INDEX_LAST)) {
            if (entry->records) {
                pass_over(location, &location->latest, &location->latest_entry);
                location->latest = *listed;
                location->latest_entry = *entry;
            }
            return;
        }
        /* If the window starts between two blocks, only the earlier one shows that the location had already
         * begun. */
        bool needs_latest = location->latest_entry.records && entry->span.start >= window.start;
        if (!needs_latest)
            pass_over(location, &location->latest, &location->latest_entry);
        for (size_t i = 0; i < location->early.count; i++)
            *array_push(plan->list) = location->early.items[i].listed;
        if (needs_latest)
            *array_push(plan->list) = location->latest;
        array_free(&location->early);
        location->phase = IN_WINDOW;
    }
    if (location->phase == IN_WINDOW)
        *array_push(plan->list) = *listed;
    if (entry->records && entry->span.end > window.end && !location->needs_repair)
        location->phase = AFTER_WINDOW;
}

static void plan_block(void *context, const struct listed_block *listed, const struct index_entry *entry)
{
    struct plan *plan = context;
    const struct evt_location *location = &plan->matching->trace->locations.items[listed->location];
    if (plan->keeps_ranks_whole) {
        if (map_get(&plan->kept_ranks, location->rank) != MAP_ABSENT)
            *array_push(plan->list) = *listed;
        return;
    }
    plan->has_messages |= (entry->flags & INDEX_MESSAGES) != 0;
    if (excerpt_keeps(plan->excerpt, location))
        plan_location(plan, listed, entry);
}

/* Returns the ranks that have a location which the excerpt keeps. */
static struct map ranks_of(const struct excerpt *excerpt, const struct evt_trace *trace)
{
    struct map ranks = {0};
    for (size_t id = 0; id < trace->locations.count; id++)
        if (excerpt_keeps(excerpt, &trace->locations.items[id]))
            map_put(&ranks, trace->locations.items[id].rank, 0);
    return ranks;
}

void excerpt_drop_other_ranks(const struct excerpt *excerpt, const struct evt_trace *trace,
                              struct block_list *list)
{
    struct map ranks = ranks_of(excerpt, trace);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (map_get(&ranks, trace->locations.items[list->items[i].location].rank) != MAP_ABSENT)
            list->items[kept++] = list->items[i];
    list->count = kept;
    map_free(&ranks);
}

enum step excerpt_list(struct evt_reader *reader, const struct excerpt *excerpt,
                       const struct matcher_options *matching, struct block_list *list, struct fault *fault)
{
    struct plan plan = {.excerpt = excerpt, .matching = matching, .list = list};
    enum step step = reader_walk_index(reader, plan_block, &plan, fault);
    if (step == STEP_ITEM && plan.has_messages && matching->numbers_messages) {
        plan.keeps_ranks_whole = true;
        plan.kept_ranks = ranks_of(excerpt, matching->trace);
        list->count = 0;
        step = reader_walk_index(reader, plan_block, &plan, fault);
    }
    for (size_t i = 0; i < plan.locations.count; i++)
        array_free(&plan.locations.items[i].early);
    array_free(&plan.locations);
    map_free(&plan.kept_ranks);
    return step;
}

/* Keeps only the block's counters and gaps, and the outermost `open_calls` of the calls that it leaves open,
 * with their attributes. */
static void reduce(const struct evt_block *block, size_t open_calls, struct evt_block *reduced)
{
    struct record_indices openers = {0};
    evt_find_open_calls(block, 0, block->records.count, &openers);
    evt_block_clear(reduced);
    reduced->location = block->location;
    for (size_t call = 0, detail = 0; call <= open_calls; call++) {
        bool has_call = call < min_size(open_calls, openers.count);
        size_t opener = has_call ? openers.items[openers.count - 1 - call] : block->records.count;
        for (; detail < block->details.count && block->owners.items[detail] < opener; detail++)
            if (evt_owner(block, detail)->kind == EVT_COUNTER || evt_owner(block, detail)->kind == EVT_GAP)
                evt_block_copy(reduced, block, evt_owner(block, detail));
        if (!has_call)
            break;
        *array_push(&reduced->loose_ends) = (uint16_t)reduced->records.count;
        for (size_t i = opener, end = evt_attributes_end(block, opener); i < end; i++)
            evt_block_copy(reduced, block, &block->records.items[i]);
    }
    array_free(&openers);
}

struct evt_block *excerpt_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                                 const struct listed_block *listed, const struct packed_block *packed,
                                 struct evt_block *reduced, struct fault *fault)
{
    if (!reader_unpack(reader, unpacker, packed, fault))
        return NULL;
    if (index_entry_own_hash(&unpacker->entry) != listed->entry_hash) {
        reader_reject_index(reader, listed->offset, fault);
        return NULL;
    }
    if (listed->open_calls == WHOLE_BLOCK)
        return &unpacker->block;
    reduce(&unpacker->block, listed->open_calls, reduced);
    return reduced;
}
