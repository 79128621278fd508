/* The library of --io stands in front of the C library's file functions, and reports their calls to the
 * recorder through these. */
#ifndef EVT_RECORD_IO_H
#define EVT_RECORD_IO_H

#include "record/core/site.h"

struct io_call {
    const struct callee *callee;
    const void *site;
    enum evt_io_operation operation;
    int descriptor;   /* of an open, only at its end */
    const char *path; /* of an open */
    int64_t offset, bytes;

    /* The recorder fills in the rest. */
    bool is_recorded;
    uint32_t region, file;
    int64_t start;
};

/* These go before and after the real function. Both leave errno alone, and may run in a signal handler. */
EXPORTED void evt_record_io_begin(struct io_call *call);
EXPORTED void evt_record_io_end(struct io_call *call);

/* Tells the recorder that the descriptor may stand for another file from now on. */
EXPORTED void evt_record_io_forget(int descriptor);

#endif
