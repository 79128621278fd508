/* What the reader and the writer share about libotf2. Names here start with otf_, because the library exports
 * many that start with otf2_. */
#ifndef EVT_FORMATS_OTF2_LIBRARY_H
#define EVT_FORMATS_OTF2_LIBRARY_H

#include <otf2/otf2.h>

#include "base/fault.h"

/* What evt2otf2 adds to an archive so that reading it back loses less. Other tools show or ignore them. */
#define OTF_OWN_CREATOR "evt2otf2"
#define OTF_OWN_FLAGS "EVTOOLS::FLAGS"           /* archive property: a set of enum evt_flag */
#define OTF_OWN_WORLD_SIZE "EVTOOLS::WORLD_SIZE" /* archive property: the metadata of that name */
#define OTF_OWN_LANE_OF "evtools:lane of"        /* location property: the base location */
#define OTF_OWN_THREAD "evtools:thread"          /* location property: its number in the rank */
#define OTF_OWN_DEVICE "evtools:device"          /* location property: the number of its GPU */

/* A communicator whose members are unknown is written as the world, with one of these names for its group. */
#define OTF_OWN_UNKNOWN_MEMBERS "evtools:members unknown"
#define OTF_OWN_HIDDEN "evtools:any communicator"

enum { OTF_COLLECTIVE_FIELDS = 8 }; /* the last is the sequence, which is kept only for GPU kernels */

enum otf_own_attribute {
    OTF_OWN_RESUMED,   /* of an enter: the length of the call's earlier pieces */
    OTF_OWN_CUT,       /* of a leave: an enum evt_cut_reason */
    OTF_OWN_REPAIRS,   /* of such a leave: 1 if it makes the call count as repaired */
    OTF_OWN_REMAINING, /* of such a leave: how much later the call really ended */
    OTF_OWN_PERIOD,    /* of a sample */
    OTF_OWN_OFFSET,    /* of an I/O operation, under Score-P's name */
    OTF_OWN_FIELDS,    /* and those after it: the fields of an OTF_OWN_COLLECTIVE */
    OTF_OWN_ATTRIBUTE_COUNT = OTF_OWN_FIELDS + OTF_COLLECTIVE_FIELDS
};

enum otf_own_parameter {
    OTF_OWN_INSTANT,    /* a string: the name of an instant */
    OTF_OWN_COLLECTIVE, /* a number: the communicator of a collective that other tools have no name for */
};

/* Score-P's names, which viewers know. */
#define OTF_CALLSITE "callsite id"
#define OTF_IO_OFFSET "Offset"

/* Stops the library from printing, and forgets what it has reported on this thread. */
void otf_catch_errors(void);

/* Fails with "NAME: the library's first complaint", if it made one on this thread or `code` is an error. */
bool otf_check(OTF2_ErrorCode code, const char *name, struct fault *fault);

/* Does the same for a call that returns a handle. */
bool otf_check_handle(const void *handle, const char *name, struct fault *fault);

typedef bool otf_task(void *context, struct fault *fault);

/* Runs a task, but leaves it at the library's first complaint, and then fails as otf_check does. The handles
 * that the task used must not be touched again: after a failed write, libotf2 3.0 frees a buffer that it goes
 * on to use. */
bool otf_run_until_complaint(otf_task *task, void *context, const char *name, struct fault *fault);

/* The library allocates and clears a chunk for every file. This keeps freed ones of up to that size in the
 * heap, where the next costs no page faults. */
void otf_keep_chunks_in_heap(uint64_t chunk_size);

/* Asks for huge pages where this thread's next chunk will lie. Without them, a chunk of 16 MiB takes 4096
 * page faults. */
void otf_expect_chunk(uint64_t chunk_size);

#endif
