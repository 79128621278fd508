#include "analysis/merge/reports.h"

struct thread_report {
    struct evt_block report; /* empty if the thread has moved on since the report */
    int64_t latest_time;
    uint32_t latest_region;
};

static void keep_report(struct thread_report *thread, struct evt_block *block)
{
    evt_block_clear(&thread->report);
    for (size_t i = 0; i < block->records.count; i++)
        evt_block_copy(&thread->report, block, &block->records.items[i]);
    thread->latest_time = block->records.items[0].time;
    bool is_last = block->last;
    evt_block_clear(block);
    block->last = is_last;
}

/* A loop that polls without success writes blocks between two reports, yet still waits for the same thing. */
static void note_progress(struct thread_report *thread, const struct evt_block *block)
{
    const struct evt_record *last = &block->records.items[block->records.count - 1];
    bool has_moved_on = last->kind != EVT_SAMPLE && last->subject != thread->latest_region;
    for (size_t detail = 0; !has_moved_on && detail < block->details.count; detail++)
        has_moved_on = evt_owner(block, detail)->kind != EVT_SAMPLE;
    if (has_moved_on)
        evt_block_clear(&thread->report);
    thread->latest_region = last->subject;
    thread->latest_time = last->time;
}

static void add_final_report(const struct thread_report *thread, struct evt_block *block)
{
    const struct evt_block *report = &thread->report;
    int64_t time = thread->latest_time;
    for (size_t i = 0; i < report->records.count; i++) {
        const struct evt_record *record = &report->records.items[i];
        struct evt_pending pending = evt_fields(report, record)->pending;
        time = max_i64(time, record->time + min_i64(max_i64(pending.elapsed, 0), EVT_TIME_LIMIT - 1));
        pending.elapsed = 0;
        evt_block_add(block, time, EVT_PENDING, record->subject)->pending = pending;
    }
}

static bool is_report(const struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++)
        if (block->records.items[i].kind != EVT_PENDING)
            return false;
    return true;
}

void wait_reports_take(struct wait_reports *reports, struct evt_block *block)
{
    struct thread_report *thread = array_at(&reports->threads, block->location);
    if (block->records.count && !is_report(block)) {
        note_progress(thread, block);
        return;
    }
    block->encoded = (struct cursor){0};
    if (block->records.count)
        keep_report(thread, block);
    else if (block->last)
        add_final_report(thread, block);
}

void wait_reports_free(struct wait_reports *reports)
{
    for (size_t i = 0; i < reports->threads.count; i++)
        evt_block_free(&reports->threads.items[i].report);
    array_free(&reports->threads);
}
