/* Decodes mpitrace's 48-byte records, in either byte order. */
#ifndef EVT_FORMATS_MPITRACE_RECORD_H
#define EVT_FORMATS_MPITRACE_RECORD_H

#include "formats/mpitrace/routines.h"

enum { MPITRACE_RECORD_SIZE = 48 };

enum mpitrace_order { ORDER_NEITHER, ORDER_LITTLE, ORDER_BIG };

/* The values of MPI_PROC_NULL. Each library uses the other one for MPI_ANY_SOURCE. */
enum { NULL_PEER_UNKNOWN = 0, NULL_PEER_MPICH = -1, NULL_PEER_OPEN_MPI = -2 };

struct mpitrace_record {
    int64_t start, end; /* nanoseconds */
    uint32_t rank, routine;
    int32_t source, destination; /* ranks in the call's communicator; negative for none */
    int64_t offset;              /* file routines store this in place of the two ranks */
    int32_t bytes;               /* -1 for none; wraps at 2 GiB */
    uint32_t callers[2];         /* the low halves of return addresses, innermost first; 0 if unknown */
};

/* Returns NULL, or the reason why the bytes are not a record. */
const char *mpitrace_decode(const char *bytes, enum mpitrace_order order, struct mpitrace_record *record);

/* Returns the byte order in which a file's first bytes are valid records. The format has no other
 * signature. */
enum mpitrace_order mpitrace_find_order(const char *head, size_t size);

/* Returns the value of MPI_PROC_NULL if the record reveals it, and otherwise NULL_PEER_UNKNOWN. */
int32_t mpitrace_null_peer(const struct mpitrace_record *record);

#endif
