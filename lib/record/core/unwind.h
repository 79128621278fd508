/* Turns a copy of a thread's stack into a call path, with libdw's unwinder. One thread may use it at a time.
 * Each region of the path is a code address as module and offset, which evt-merge resolves. */
#ifndef EVT_RECORD_UNWIND_H
#define EVT_RECORD_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct snapshot {
    const uint64_t *registers;               /* as perf events give them; NULL for a sleeping thread */
    uint64_t stack_pointer, program_counter; /* all that is known of a sleeping thread */
    bool waits_for_thread;
    const void *stack; /* from the stack pointer on */
    size_t stack_size;
};

/* Returns the registers to ask perf events for, or 0 if stacks cannot be unwound here. */
uint64_t unwind_register_mask(void);

/* Returns the id of the call path, or EVT_NONE if the thread was not in the program's own work. */
uint32_t unwind_path(struct snapshot *snapshot);

#endif
