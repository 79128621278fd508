/* Each thread's track, the gaps in it, and the marks of evt_marks.h. */
#include "record/evt_marks.h"
#include "record/mpi/recorder.h"

static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *threads;
static pthread_key_t thread_key;
static atomic_uint locations;

static void enter_open_marks(struct thread *thread, int64_t time)
{
    counters_record(&thread->counters, &thread->track, time);
    for (size_t i = 0; i < thread->open_marks.count; i++)
        evt_enter(&thread->track, time, thread->open_marks.items[i]);
}

static void leave_open_marks(struct thread *thread, int64_t time)
{
    for (size_t i = thread->open_marks.count; i-- > 0;)
        evt_leave(&thread->track, time, thread->open_marks.items[i]);
}

static void open_track(struct thread *thread, int64_t time)
{
    struct evt_location location = {
        .rank = (uint32_t)process.rank, .thread = locations++, .host = process.host};
    evt_track_open(&thread->track, process.writer, evt_define_location(process.trace, &location));
    struct fault fault = {0};
    if (!counters_open(&thread->counters, process.settings.counters, process.trace, &fault) &&
        process.rank == 0 && location.thread == 0)
        warn("%s", fault.text);
    enter_open_marks(thread, time);
}

static void close_track(struct thread *thread, int64_t time)
{
    if (thread->track.writer && !thread->is_in_gap && thread->open_marks.count) {
        counters_record(&thread->counters, &thread->track, time);
        leave_open_marks(thread, time);
    }
    evt_track_close(&thread->track);
    counters_close(&thread->counters);
}

void thread_switch(struct thread *thread, int64_t time, bool is_in_gap)
{
    if (!thread->track.writer)
        open_track(thread, time);
    if (is_in_gap == thread->is_in_gap)
        return;
    thread->is_in_gap = is_in_gap;
    if (is_in_gap)
        leave_open_marks(thread, time);
    evt_add(&thread->track, time, EVT_GAP, EVT_NONE)->gap.ends = !is_in_gap;
    if (!is_in_gap)
        enter_open_marks(thread, time);
}

static void end_thread(void *state)
{
    struct thread *thread = state;
    pthread_mutex_lock(&threads_lock);
    close_track(thread, thread_time(thread));
    struct thread **link = &threads;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    pthread_mutex_unlock(&threads_lock);
    map_free(&thread->regions_by_site);
    interner_free(&thread->mark_names);
    array_free(&thread->mark_regions);
    array_free(&thread->open_marks);
    array_free(&thread->requests);
    array_free(&thread->statuses);
    pthread_mutex_destroy(&thread->mark_lock);
    free(thread);
    here.thread = NULL;
}

static void on_thread_exit(void *state)
{
    guarded(end_thread, state);
}

static void make_trace(void *unused)
{
    (void)unused;
    process.trace = evt_trace_new();
}

__attribute__((constructor)) static void prepare_process(void)
{
    pthread_key_create(&thread_key, on_thread_exit);
    tick_clocks_prepare();
    guards_prepare();
    guarded(make_trace, NULL);
}

struct thread *thread_make(void)
{
    struct thread *thread = memory_zeroed(1, sizeof *thread);
    pthread_mutex_init(&thread->mark_lock, NULL);
    pthread_setspecific(thread_key, thread);
    pthread_mutex_lock(&threads_lock);
    thread->next = threads;
    threads = thread;
    pthread_mutex_unlock(&threads_lock);
    return here.thread = thread;
}

void threads_finish(int64_t time)
{
    pthread_mutex_lock(&threads_lock);
    for (struct thread *thread = threads; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->mark_lock);
        close_track(thread, thread == here.thread ? time : thread_time(thread));
        pthread_mutex_unlock(&thread->mark_lock);
    }
    pthread_mutex_unlock(&threads_lock);
}

static uint32_t mark_region(struct thread *thread, const char *name)
{
    uint32_t number = interner_add(&thread->mark_names, name, strlen(name));
    if (number == thread->mark_regions.count)
        *array_push(&thread->mark_regions) =
            evt_define_region(process.trace, &(struct evt_region){.name = name});
    return thread->mark_regions.items[number];
}

/* Open regions are remembered even while nothing is recorded, so that they appear once something is. */
static void remember_mark(struct thread *thread, bool begins, uint32_t region)
{
    if (begins) {
        *array_push(&thread->open_marks) = region;
        return;
    }
    uint32_t *open = thread->open_marks.items;
    for (size_t i = thread->open_marks.count; i-- > 0;) {
        if (open[i] == region) {
            memmove(&open[i], &open[i + 1], (--thread->open_marks.count - i) * sizeof *open);
            return;
        }
    }
}

struct mark {
    enum evt_mark kind;
    const char *name;
    int64_t number;
};

static void record_mark(void *context)
{
    const struct mark *mark = context;
    struct thread *thread = thread_here();
    pthread_mutex_lock(&thread->mark_lock);
    int64_t time = process.is_running ? thread_time(thread) : INT64_MIN;
    struct evt_track *track = time != INT64_MIN ? thread_track(thread, time) : NULL;
    if (mark->kind == EVT_MARK_BEGIN || mark->kind == EVT_MARK_END) {
        uint32_t region = mark_region(thread, mark->name);
        remember_mark(thread, mark->kind == EVT_MARK_BEGIN, region);
        if (track) {
            counters_record(&thread->counters, track, time);
            evt_add_bare(track, time, mark->kind == EVT_MARK_BEGIN ? EVT_ENTER : EVT_LEAVE, region);
        }
    } else if (track) {
        evt_add(track, time, EVT_ITERATION, evt_define_name(process.trace, mark->name))->iteration =
            (struct evt_iteration){.number = mark->number, .ends = mark->kind == EVT_MARK_ITERATION_END};
    }
    pthread_mutex_unlock(&thread->mark_lock);
}

EXPORTED void evt_record_mark(int mark, const char *name, long long number);

void evt_record_mark(int mark, const char *name, long long number)
{
    if (!here.is_inside && name && process.trace)
        guarded(record_mark, &(struct mark){(enum evt_mark)mark, name, number});
}
