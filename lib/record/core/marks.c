/* Records the marks of evt_marks.h, and those of its Fortran and Python counterparts. */
#include "record/core/thread.h"
#include "record/evt_marks.h"

struct mark {
    enum evt_mark kind;
    const char *name;
    int64_t number;
};

static uint32_t mark_region(struct thread *thread, const char *name)
{
    uint32_t number = interner_add(&thread->mark_names, name, strlen(name));
    if (number == thread->mark_regions.count)
        *array_push(&thread->mark_regions) =
            evt_define_region(process.trace, &(struct evt_region){.name = name});
    return thread->mark_regions.items[number];
}

/* An end without a beginning is recorded as it is, so that the matcher counts it. */
static void end_region(struct thread *thread, int64_t time, uint32_t region)
{
    for (size_t i = thread->scopes.count; i-- > 0;) {
        if (thread->scopes.items[i].region == region) {
            thread_close_scope(thread, time, i);
            return;
        }
    }
    if (thread_records_at(thread, time))
        thread_add_boundary(thread, time, EVT_LEAVE, region);
}

static void record_mark(struct thread *thread, void *context)
{
    const struct mark *mark = context;
    int64_t time = thread_event_time(thread);
    if (mark->kind == EVT_MARK_BEGIN)
        thread_open_scope(thread, time, (struct scope){mark_region(thread, mark->name)});
    else if (mark->kind == EVT_MARK_END)
        end_region(thread, time, mark_region(thread, mark->name));
    else if (thread_records_at(thread, time))
        thread_add(thread, time, EVT_ITERATION, evt_define_name(process.trace, mark->name))->iteration =
            (struct evt_iteration){.number = mark->number, .ends = mark->kind == EVT_MARK_ITERATION_END};
}

EXPORTED void evt_record_mark(int mark, const char *name, long long number);

void evt_record_mark(int mark, const char *name, long long number)
{
    if (name)
        thread_work(record_mark, &(struct mark){(enum evt_mark)mark, name, number});
}
