#include "formats/otf2/library.h"

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/memory.h"

/* The library has one error callback for the process, and calls it on the thread that failed. Each layer
 * complains in turn, and only the first knows the cause. */
static _Thread_local char complaint[512];
static _Thread_local jmp_buf *way_out;

static OTF2_ErrorCode keep_complaint(void *context, const char *file, uint64_t line, const char *function,
                                     OTF2_ErrorCode code, const char *format, va_list arguments)
    __attribute__((format(printf, 6, 0)));

static OTF2_ErrorCode keep_complaint(void *context, const char *file, uint64_t line, const char *function,
                                     OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function;
    if (complaint[0] || code == OTF2_WARNING || code == OTF2_DEPRECATED)
        return code;
    char detail[sizeof complaint / 2] = "";
    if (format)
        vsnprintf(detail, sizeof detail, format, arguments);
    snprintf(complaint, sizeof complaint, "%s (libotf2: %s)", OTF2_Error_GetDescription(code), detail);
    if (way_out)
        longjmp(*way_out, 1);
    return code;
}

static void register_callback(void)
{
    OTF2_Error_RegisterCallback(keep_complaint, NULL);
}

void otf_catch_errors(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_callback);
    complaint[0] = '\0';
}

bool otf_check(OTF2_ErrorCode code, const char *name, struct fault *fault)
{
    if (code == OTF2_SUCCESS && !complaint[0])
        return true;
    fault_set(fault, FAULT_INPUT, "%s: %s", name, complaint[0] ? complaint : OTF2_Error_GetDescription(code));
    complaint[0] = '\0';
    return false;
}

bool otf_check_handle(const void *handle, const char *name, struct fault *fault)
{
    return otf_check(handle ? OTF2_SUCCESS : OTF2_ERROR_INVALID, name, fault) && handle;
}

bool otf_run_until_complaint(otf_task *task, void *context, const char *name, struct fault *fault)
{
    jmp_buf start;
    if (setjmp(start)) {
        way_out = NULL;
        return otf_check(OTF2_ERROR_INVALID, name, fault);
    }
    way_out = &start;
    bool done = task(context, fault);
    way_out = NULL;
    return done;
}

void otf_keep_chunks_in_heap(uint64_t chunk_size)
{
    enum { KEPT_CHUNKS = 4 };
    int room = (int)(chunk_size + OTF2_CHUNK_SIZE_EVENTS_DEFAULT);
    mallopt(M_MMAP_THRESHOLD, room);
    mallopt(M_TRIM_THRESHOLD, KEPT_CHUNKS * room);
}

void otf_expect_chunk(uint64_t chunk_size)
{
    enum { HUGE_PAGE_SIZE = 2 << 20 };
    char *chunk = chunk_size >= 2 * HUGE_PAGE_SIZE ? malloc(chunk_size) : NULL;
    if (!chunk)
        return;
    memory_prefer_huge_pages(chunk, chunk_size);
    free(chunk);
}
