/* Some profilers use pids for things that are not processes, and only the names say what they are. */
#ifndef EVT_FORMATS_CHROME_PROCESS_NAMES_H
#define EVT_FORMATS_CHROME_PROCESS_NAMES_H

#include <stdint.h>

enum process_kind {
    PROCESS_PLAIN,
    PROCESS_ROCPROF_API, /* "CPU HIP API": one layer of the calls of the one real process */
    PROCESS_KERNELS,     /* rocprof's "GPU0", and TensorFlow 1's "/device:GPU:0/stream:13" */
    PROCESS_COPIES,      /* rocprof's "COPY", for all devices */
    PROCESS_XLA_GPU,     /* "/device:GPU:0" of JAX and TensorFlow 2, where only some rows are streams */
    PROCESS_XLA_TPU,
    PROCESS_XLA_HOST,
    PROCESS_NO_WORK, /* belongs to a device, but only repeats its work or is not work */
};

/* What a thread's events are, as far as names tell. */
enum thread_content { HOLDS_ANYTHING, HOLDS_XLA_CALLS, HOLDS_GPU_WORK, HOLDS_COPIES, HOLDS_SUMMARIES };

/* Sets `*device` too, if the name has one. */
enum process_kind process_kind_named(const char *name, uint32_t *device);

/* `thread_name` may be NULL. */
enum thread_content thread_content_of(enum process_kind kind, const char *thread_name);

#endif
