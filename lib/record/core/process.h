/* Holds the state of one process's recording, with or without MPI, and starts and ends it. */
#ifndef EVT_RECORD_PROCESS_H
#define EVT_RECORD_PROCESS_H

#include <limits.h>

#include "evt/writer.h"
#include "record/core/guard.h"
#include "record/settings.h"
#include "record/tick_clock.h"

/* This marks the few symbols that the program sees. */
#define EXPORTED __attribute__((visibility("default")))

struct thread;

struct process {
    struct settings settings;
    bool has_settings;          /* it was started by evt-record */
    atomic_bool is_running;     /* from the end of MPI_Init to the start of MPI_Finalize */
    atomic_bool is_switched_on; /* by MPI_Pcontrol */
    atomic_bool is_writing;     /* this rank is chosen, and its file has not failed */
    atomic_bool has_omitted;    /* some messages are missing from the records, as after a pause */
    bool is_sampling;
    int rank, size;
    int64_t clock_shift; /* from this host's clock to the recording's */
    int64_t started_at;
    struct evt_trace *trace;
    struct evt_writer *writer;
    char host[HOST_NAME_MAX + 1];

    /* Adds an EVT_PENDING for each operation that the thread waits for. It is NULL without MPI. */
    void (*describe_wait)(struct thread *thread);
};

extern struct process process;

static inline int64_t process_time(void)
{
    return clock_read(CLOCK_MONOTONIC) + process.clock_shift;
}

/* Says whether the options and MPI_Pcontrol ask to record what happens at this time. */
static inline bool process_records_at(int64_t time)
{
    return process.is_switched_on && time >= process.settings.window.start &&
           time < process.settings.window.end;
}

/* Reads the settings, once. Other libraries may call the recorder before its constructor has run. */
void process_prepare(void);

/* Begins the stream in the file that sink_create has made, under a guard. The rank, the size and the clock's
 * shift must be set. `epoch` is time zero in nanoseconds since 1970. */
void process_begin_stream(int64_t epoch);

/* Adds this rank's elapsed time and use of resources, under a guard. */
void process_describe_usage(int64_t time);

void process_add_number(uint32_t rank, const char *key, int64_t value);

/* Says whether the launcher has made this process rank 0, or there is no launcher. A warning from outside a
 * recording uses it, so as to appear only once. */
bool process_is_launched_first(void);

typedef void any_function(void);

/* Returns the function of this name that the recorder's own one hides, or NULL. */
any_function *find_hidden_function(const char *symbol);

/* Gives the hidden function with its proper type, and looks it up only at the first use. */
#define HIDDEN(function)                                                                                     \
    __extension__({                                                                                          \
        static any_function *_Atomic found;                                                                  \
        any_function *hidden = atomic_load_explicit(&found, memory_order_relaxed);                           \
        if (UNLIKELY(!hidden))                                                                               \
            found = hidden = find_hidden_function(#function);                                                \
        (__typeof__(&function))hidden; /* NOLINT(bugprone-macro-parentheses): it is a name */                \
    })

/* Prints a line on stderr, even if no memory is left. */
void warn(const char *format, ...) PRINTF_LIKE(1);

#endif
