/* Writes a stream as a TAU profile: a folder MULTI__NAME for the time and for each counter of calls. */
#ifndef EVT_FORMATS_TAU_WRITE_H
#define EVT_FORMATS_TAU_WRITE_H

#include "evt/feed.h"

struct tau_write_options {
    const char *folder;
    bool force;     /* replaces a folder that holds only a TAU profile */
    uint64_t depth; /* the most names in a call path; 1 writes none */
};

/* The folder appears only when it is whole. */
bool tau_write(struct feed *feed, const struct tau_write_options *options, struct fault *fault);

#endif
