/* Marks regions and loop iterations of your own for evt-record. For C and C++; there is nothing to link
 * (but -ldl before glibc 2.34). When the program is not being recorded, a mark costs one test.
 *
 *     evt_region_begin("solve");
 *     for (int step = 0; step < steps; step++) {
 *         evt_iteration_begin("steps", step);
 *         ...
 *         evt_iteration_end("steps", step);
 *     }
 *     evt_region_end("solve");
 */
#ifndef EVT_MARKS_H
#define EVT_MARKS_H

#include <dlfcn.h>
#include <string.h>

enum evt_mark { EVT_MARK_BEGIN, EVT_MARK_END, EVT_MARK_ITERATION_BEGIN, EVT_MARK_ITERATION_END };

static void (*evt_mark_function)(int mark, const char *name, long long number);

__attribute__((constructor)) static void evt_find_recorder(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    void *found = program ? dlsym(program, "evt_record_mark") : NULL;
    memcpy(&evt_mark_function, &found, sizeof found);
}

static inline void evt_mark(enum evt_mark mark, const char *name, long long number)
{
    if (evt_mark_function)
        evt_mark_function((int)mark, name, number);
}

static inline void evt_region_begin(const char *name)
{
    evt_mark(EVT_MARK_BEGIN, name, 0);
}

static inline void evt_region_end(const char *name)
{
    evt_mark(EVT_MARK_END, name, 0);
}

static inline void evt_iteration_begin(const char *loop, long long number)
{
    evt_mark(EVT_MARK_ITERATION_BEGIN, loop, number);
}

static inline void evt_iteration_end(const char *loop, long long number)
{
    evt_mark(EVT_MARK_ITERATION_END, loop, number);
}

#endif
