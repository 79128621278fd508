#include "engine/block_store.h"

#include "base/order.h"

/* In the size of a chapter, this many bytes of text count as one record. */
enum { TEXT_PER_RECORD = 32 };

struct stored_block {
    const struct evt_spool *spool;
    uint64_t records_before;
    uint32_t number; /* in the spool */
    uint32_t location, weight;
    bool joins_previous;
};

/* The blocks that one thread has kept. */
struct keeper {
    struct evt_spool *spool;
    ARRAY(struct stored_block) blocks;
};

struct location_state {
    uint64_t records;
    int64_t overlap; /* how far the calls that were cut reach beyond the latest block */
    int64_t time;    /* of that block's last record */
};

static void follow_overlaps(struct location_state *state, const struct evt_block *block)
{
    int64_t end = block->records.items[block->records.count - 1].time;
    state->overlap = state->overlap ? max_i64(state->overlap - (end - state->time), 0) : 0;
    state->time = end;
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        if (evt_remaining(block, record) > 0)
            state->overlap = max_i64(state->overlap, evt_remaining(block, record) - (end - record->time));
    }
}

static bool keep_block(const struct visit *visit, struct fault *fault)
{
    const struct block_store *store = visit->result;
    const struct evt_block *block = visit->block;
    struct keeper *keeper = visit->part;
    struct location_state *state = visit->location;
    if (!block->records.count)
        return true;
    if (!keeper->spool)
        keeper->spool = evt_spool_new();
    *array_push(&keeper->blocks) = (struct stored_block){
        .spool = keeper->spool,
        .records_before = state->records,
        .number = (uint32_t)evt_spool_count(keeper->spool),
        .location = block->location,
        .weight = (uint32_t)(block->records.count + block->text.count / TEXT_PER_RECORD),
        .joins_previous = state->overlap > 0};
    state->records += block->records.count;
    if (store->joins_overlaps)
        follow_overlaps(state, block);
    return evt_spool_add(keeper->spool, block, fault);
}

static bool take_over(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct block_store *store = result;
    struct keeper *keeper = part;
    *array_push(&store->spools) = keeper->spool;
    keeper->spool = NULL;
    for (size_t i = 0; i < keeper->blocks.count; i++)
        *array_push(&store->blocks) = keeper->blocks.items[i];
    return true;
}

static void free_keeper(void *part)
{
    struct keeper *keeper = part;
    evt_spool_free(keeper->spool);
    array_free(&keeper->blocks);
}

/* All blocks of a location come from one thread, so a stable sort leaves them in their order. */
static bool divide(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct block_store *store = result;
    uint32_t *positions = evt_location_positions(trace);
    struct order order = {0};
    for (uint32_t i = 0; i < store->blocks.count; i++)
        order_add(&order, positions[store->blocks.items[i].location], i);
    order_sort(&order);
    order_apply(&order, store->blocks.items, sizeof *store->blocks.items);
    array_free(&order);
    free(positions);

    for (size_t i = 0, weight = 0; i < store->blocks.count; weight += store->blocks.items[i++].weight) {
        if (weight >= store->chapter_records && !store->blocks.items[i].joins_previous) {
            *array_push(&store->chapter_ends) = i;
            weight = 0;
        }
    }
    *array_push(&store->chapter_ends) = store->blocks.count;
    return true;
}

struct pass block_store_pass(struct block_store *store)
{
    return (struct pass){.needs = PASS_IDENTITIES,
                         .result = store,
                         .part_size = sizeof(struct keeper),
                         .location_size = sizeof(struct location_state),
                         .take_block = keep_block,
                         .combine = take_over,
                         .finish = divide,
                         .free_part = free_keeper};
}

void block_store_free(struct block_store *store)
{
    for (size_t i = 0; i < store->spools.count; i++)
        evt_spool_free(store->spools.items[i]);
    array_free(&store->spools);
    array_free(&store->blocks);
    array_free(&store->chapter_ends);
}

void block_cursor_start(struct block_cursor *cursor, const struct block_store *store, size_t chapter)
{
    cursor->next = cursor->end = NULL;
    if (store->blocks.count) {
        cursor->next = store->blocks.items + (chapter ? store->chapter_ends.items[chapter - 1] : 0);
        cursor->end = store->blocks.items + store->chapter_ends.items[chapter];
    }
}

enum step block_cursor_next(struct block_cursor *cursor, const struct evt_block **block, struct fault *fault)
{
    if (cursor->next == cursor->end)
        return STEP_END;
    const struct stored_block *stored = cursor->next++;
    cursor->records_before = stored->records_before;
    *block = evt_spool_read(stored->spool, stored->number, &cursor->reader, fault);
    return *block ? STEP_ITEM : STEP_FAILED;
}

void block_cursor_free(struct block_cursor *cursor)
{
    spool_reader_free(&cursor->reader);
}
