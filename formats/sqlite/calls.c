#include "formats/sqlite/calls.h"

static struct call_row *row_of(const struct call_values *rows, uint32_t call)
{
    return call_value(rows, call);
}

static void begin_calls(struct sql_calls *calls, const struct call_values *rows, const struct visit *visit)
{
    const struct block_calls *found = visit->calls;
    for (uint32_t i = found->first_new; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        const struct call_row *parent = row_of(rows, call->parent);
        *row_of(rows, i) = (struct call_row){
            .id = ++calls->count,
            .parent_id = parent->id,
            .node = call_tree_child(calls->tree, visit->trace, parent->node, call->region),
            .depth = parent->depth + 1,
            .is_resumed = visit->block->records.items[call->opener].kind == EVT_RESUME,
        };
    }
    for (uint32_t i = 1; i < found->count; i++)
        if (call_has_ended(&found->calls[i]))
            row_of(rows, found->calls[i].parent)->children += found->calls[i].end - found->calls[i].start;
}

static void add_call(struct sql_calls *calls, const struct evt_block *block, const struct call *call,
                     const struct call_row *row)
{
    const struct evt_record *closer = &block->records.items[call->closer];
    struct sql_rows *rows = sql_row(calls->records->database, SQL_CALLS);
    /* For NULL, SQLite takes the next id itself, and is spared a search. */
    sql_integer_if(rows, row->id != calls->highest_written + 1, row->id);
    calls->highest_written = max_i64(calls->highest_written, row->id);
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

static void add_records(struct sql_calls *calls, const struct call_values *rows, const struct visit *visit)
{
    const struct evt_block *block = visit->block;
    struct call_cursor cursor = call_cursor_start(visit->calls);
    for (size_t i = 0; i < block->records.count; i = evt_attributes_end(block, i)) {
        const struct evt_record *record = &block->records.items[i];
        uint32_t before = cursor.innermost;
        call_cursor_pass(&cursor, record);
        uint32_t call = evt_closes(record->kind) ? before : cursor.innermost;
        sql_add_record(calls->records, &(struct sql_record){block, record, row_of(rows, call)->id});
    }
}

void sql_add_block(struct sql_calls *calls, struct call_values *rows, const struct visit *visit)
{
    const struct block_calls *found = visit->calls;
    call_values_prepare(rows, found, sizeof(struct call_row), &calls->room);
    begin_calls(calls, rows, visit);
    add_records(calls, rows, visit);
    /* Calls are added in the order of their ids, so that SQLite mostly appends. */
    for (uint32_t i = 1; i < found->count; i++)
        if (call_has_ended(&found->calls[i]))
            add_call(calls, visit->block, &found->calls[i], row_of(rows, i));
    call_values_keep(rows);
}
