/* Reads one .trc file of a TAU trace, which is a bare array of 24-byte records, in its writer's byte order.
 *
 *     int32 event   uint16 node   uint16 thread   int64 parameter   uint64 microseconds
 */
#ifndef EVT_FORMATS_TAU_TRACE_FILE_H
#define EVT_FORMATS_TAU_TRACE_FILE_H

#include "formats/tau/edf.h"
#include "formats/tau/names.h"

enum { TAU_RECORD_SIZE = 24 };

struct tau_trace_file {
    const char *path;
    char *edf_path;
    bool is_merged;           /* by tau_merge: each record names its thread */
    struct tau_thread thread; /* unless it is merged */
    uint32_t location;        /* also only if it is not merged */
};

/* Returns whether these bytes are the record with which every trace starts. If so, it also gives that
 * record's time. */
bool tau_starts_trace(const char *head, size_t size, uint64_t *microseconds);

/* `origin` is the microsecond that becomes time zero. */
bool tau_trace_file_read(const struct tau_trace_file *file, struct import *import, uint64_t origin,
                         struct fault *fault);

#endif
