#include "formats/sqlite/calls.h"

static void begin_calls(struct sql_calls *calls, const struct evt_block *block,
                        const struct block_calls *found)
{
    struct call_rows *open = array_at(&calls->open, block->location);
    array_extend(open, 1);
    struct call_row *rows = array_reserve(&calls->rows, found->count);
    memcpy(rows, open->items + found->base_depth, found->first_new * sizeof *rows);
    for (uint32_t i = found->first_new; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        const struct call_row *parent = &rows[call->parent];
        rows[i] = (struct call_row){
            .id = ++calls->count,
            .parent_id = parent->id,
            .node = call_tree_child(calls->tree, calls->records->trace, parent->node, call->region),
            .depth = parent->depth + 1,
            .is_resumed = block->records.items[call->opener].kind == EVT_RESUME,
        };
    }
    for (uint32_t i = 1; i < found->count; i++)
        if (call_has_ended(&found->calls[i]))
            rows[found->calls[i].parent].children += found->calls[i].end - found->calls[i].start;
}

static void add_call(struct sql_database *database, const struct evt_block *block, const struct call *call,
                     const struct call_row *row)
{
    const struct evt_record *closer = &block->records.items[call->closer];
    struct sql_rows *rows = sql_row(database, SQL_CALLS);
    sql_integer(rows, row->id);
    sql_integer(rows, block->location);
    sql_integer(rows, call->region);
    sql_integer(rows, row->node);
    sql_reference(rows, row->parent_id);
    sql_integer(rows, row->depth - 1);
    sql_integer(rows, call->start);
    sql_integer(rows, call->end + evt_remaining(block, closer));
    sql_integer(rows, call->end - call->start - row->children);
    sql_integer(rows, row->is_resumed);
    sql_integer(rows, closer->kind == EVT_CUT && evt_fields(block, closer)->cut.repairs);
}

/* In the order of their ids, so that SQLite mostly appends. */
static void end_calls(struct sql_calls *calls, const struct evt_block *block, const struct block_calls *found)
{
    struct call_rows *open = &calls->open.items[block->location];
    for (uint32_t i = 0; i < found->count; i++) {
        const struct call_row *row = &calls->rows.items[i];
        if (i > 0 && call_has_ended(&found->calls[i]))
            add_call(calls->records->database, block, &found->calls[i], row);
        else
            *array_at(open, row->depth) = *row;
    }
    if (block->last)
        array_free(open);
}

static void add_records(struct sql_calls *calls, const struct evt_block *block,
                        const struct block_calls *found)
{
    uint32_t inside = found->first_new - 1, next = found->first_new;
    for (size_t i = 0; i < block->records.count; i = evt_attributes_end(block, i)) {
        const struct evt_record *record = &block->records.items[i];
        if (evt_opens(record->kind))
            inside = next++;
        sql_add_record(calls->records, &(struct sql_record){block, record, calls->rows.items[inside].id});
        if (evt_closes(record->kind))
            inside = found->calls[inside].parent;
    }
}

void sql_add_block(struct sql_calls *calls, const struct evt_block *block)
{
    const struct block_calls *found = calls_of(&calls->walker, block);
    begin_calls(calls, block, found);
    add_records(calls, block, found);
    end_calls(calls, block, found);
}

void sql_calls_free(struct sql_calls *calls)
{
    for (size_t i = 0; i < calls->open.count; i++)
        array_free(&calls->open.items[i]);
    array_free(&calls->open);
    array_free(&calls->rows);
    call_walker_free(&calls->walker);
}
