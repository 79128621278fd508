#include "record/core/io.h"

#include <errno.h>
#include <unistd.h>
#include <unwind.h>

#include "base/text/text.h"

/* For each descriptor we keep one of these values, or FIRST_NAME plus the id of its file's name. */
enum { NOT_LOOKED_AT, NO_FILE, FIRST_NAME };
enum { REMEMBERED_DESCRIPTORS = 1 << 16, RECORDS_OF_A_CALL = 32 };

static _Atomic uint32_t descriptors[REMEMBERED_DESCRIPTORS];

static uint32_t recall(int descriptor)
{
    return descriptor < 0                        ? NO_FILE
           : descriptor < REMEMBERED_DESCRIPTORS ? descriptors[descriptor]
                                                 : NOT_LOOKED_AT;
}

static void remember(int descriptor, uint32_t knowledge)
{
    if (descriptor >= 0 && descriptor < REMEMBERED_DESCRIPTORS)
        descriptors[descriptor] = knowledge;
}

void evt_record_io_forget(int descriptor)
{
    remember(descriptor, NOT_LOOKED_AT);
}

static bool is_system_path(const char *path)
{
    static const char *const starts[] = {"/proc/", "/sys/", "/dev/pts/", "/dev/tty"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(path, starts[i]))
            return true;
    return false;
}

static _Unwind_Reason_Code look_for_signal(struct _Unwind_Context *frame, void *found)
{
    _Unwind_GetIPInfo(frame, found);
    return *(int *)found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* A signal handler may write to a file while its thread is inside malloc, so it must not make the recorder
 * allocate. This test takes microseconds, so it is made only before work that would allocate. */
static bool is_in_signal_handler(void)
{
    int found = 0;
    _Unwind_Backtrace(look_for_signal, &found);
    return found;
}

/* Returns the id of the file's name, or EVT_NONE for a socket, a pipe, a terminal and the like. */
static uint32_t find_file(int descriptor)
{
    uint32_t known = recall(descriptor);
    if (known != NOT_LOOKED_AT)
        return known == NO_FILE ? EVT_NONE : known - FIRST_NAME;
    /* /proc/self shows no descriptors once the main thread has ended. */
    char link[sizeof "/proc/thread-self/fd/" + NUMBER_TEXT_SIZE] = "/proc/thread-self/fd/";
    char path[PATH_MAX];
    *text_put_integer(link + strlen(link), descriptor) = '\0';
    ssize_t size = readlink(link, path, sizeof path - 1);
    if (size <= 0)
        return EVT_NONE;
    path[size] = '\0';
    if (path[0] != '/' || is_system_path(path)) {
        remember(descriptor, NO_FILE);
        return EVT_NONE;
    }
    if (is_in_signal_handler())
        return EVT_NONE;
    uint32_t name = evt_define_name(process.trace, path);
    remember(descriptor, FIRST_NAME + name);
    return name;
}

static bool would_allocate(const struct thread *thread, const struct io_call *call)
{
    return thread->is_save_due || !thread->has_location || process.settings.depth > 1 ||
           thread->block.records.count + RECORDS_OF_A_CALL >= THREAD_RECORDS ||
           thread->block.details.count + RECORDS_OF_A_CALL >= THREAD_DETAILS ||
           site_find(thread, call->callee, call->site) == MAP_ABSENT;
}

static void begin(struct thread *thread, void *context)
{
    struct io_call *call = context;
    if (would_allocate(thread, call) && is_in_signal_handler()) {
        thread->is_save_due = false;
        return;
    }
    call->file = call->path ? EVT_NONE : find_file(call->descriptor);
    if (call->path ? is_system_path(call->path) : call->file == EVT_NONE)
        return;
    call->region = process.settings.depth > 1 ? site_region_with_callers(thread, call->callee, call->site)
                                              : site_region(thread, call->callee, call->site);
    call->start = thread_event_time(thread);
    call->is_recorded = thread_records_at(thread, call->start);
    if (call->is_recorded) {
        thread_add_boundary(thread, call->start, EVT_ENTER, call->region);
        thread_set_in_call(thread, call->start);
    }
}

void evt_record_io_begin(struct io_call *call)
{
    if (process.is_running && process.is_writing && (call->path || recall(call->descriptor) != NO_FILE))
        thread_work(begin, call);
}

static void end(struct thread *thread, void *context)
{
    struct io_call *call = context;
    int64_t time = thread_time(thread);
    if (thread->is_save_due && is_in_signal_handler())
        thread->is_save_due = false;
    thread_set_in_call(thread, INT64_MAX);
    if (!thread->has_location || !process.is_writing)
        return;
    uint32_t file = call->path ? find_file(call->descriptor) : call->file;
    if (file != EVT_NONE)
        thread_add(thread, time, EVT_IO, file)->io = (struct evt_io){.operation = call->operation,
                                                                     .bytes = call->bytes,
                                                                     .offset = call->offset,
                                                                     .duration = time - call->start};
    thread_add_boundary(thread, time, EVT_LEAVE, call->region);
}

void evt_record_io_end(struct io_call *call)
{
    if (call->operation == EVT_OPEN || call->operation == EVT_CLOSE)
        evt_record_io_forget(call->descriptor);
    if (call->is_recorded)
        thread_work(end, call);
}
