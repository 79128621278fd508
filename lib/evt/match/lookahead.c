#include "evt/match/lookahead.h"

void lookahead_add_open_call(struct lookahead *lookahead, uint32_t row)
{
    uint32_t call = lookahead->call_count++, namesake = map_get(&lookahead->innermost_by_row, row);
    map_put(&lookahead->open_calls, call, namesake == MAP_ABSENT ? call : namesake);
    map_put(&lookahead->innermost_by_row, row, call);
}

static void close_call(struct lookahead *lookahead, uint32_t row)
{
    uint32_t call = map_remove(&lookahead->innermost_by_row, row);
    if (call == MAP_ABSENT)
        return;
    uint32_t namesake = map_remove(&lookahead->open_calls, call);
    if (namesake != call)
        map_put(&lookahead->innermost_by_row, row, namesake);
}

static struct task_calls *running_task(struct lookahead *lookahead)
{
    uint32_t number = map_number(&lookahead->task_numbers, (uint64_t)lookahead->task);
    return array_at(&lookahead->tasks, number);
}

static void take_close(struct lookahead *lookahead, uint32_t region, uint32_t row)
{
    struct task_calls *task = running_task(lookahead);
    if (task->open)
        task->open--;
    else if (lookahead->task != 0)
        *array_push(&task->inherited) = region;
    close_call(lookahead, row);
}

void lookahead_add_block(struct lookahead *lookahead, const struct evt_trace *trace,
                         const struct evt_block *block)
{
    for (size_t i = 0; i < block->loose_ends.count; i++) {
        const struct evt_record *record = &block->records.items[block->loose_ends.items[i]];
        if (evt_opens(record->kind)) {
            running_task(lookahead)->open++;
            lookahead_add_open_call(lookahead, trace->row_of.items[record->subject]);
        } else if (evt_closes(record->kind)) {
            take_close(lookahead, record->subject, trace->row_of.items[record->subject]);
        } else if (record->kind == EVT_TASK_SWITCH) {
            lookahead->task = evt_fields(block, record)->task.id;
        }
    }
    /* If a thread never switches back from a task, the calls that it leaves in that task are its own and not
     * inherited. */
    if (block->last)
        running_task(lookahead)->inherited.count = 0;
}

struct task_calls *lookahead_task(const struct lookahead *lookahead, int64_t task)
{
    uint32_t number = map_get(&lookahead->task_numbers, (uint64_t)task);
    return number == MAP_ABSENT ? NULL : &lookahead->tasks.items[number];
}

void lookahead_free(struct lookahead *lookahead)
{
    map_free(&lookahead->innermost_by_row);
    map_free(&lookahead->open_calls);
    map_free(&lookahead->task_numbers);
    for (size_t i = 0; i < lookahead->tasks.count; i++)
        array_free(&lookahead->tasks.items[i].inherited);
    array_free(&lookahead->tasks);
    *lookahead = (struct lookahead){0};
}
