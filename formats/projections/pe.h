/* Turns the records of one PE into those of a stream. */
#ifndef EVT_FORMATS_PROJECTIONS_PE_H
#define EVT_FORMATS_PROJECTIONS_PE_H

#include "formats/projections/deliveries.h"
#include "formats/projections/names.h"
#include "formats/projections/user.h"

enum { MAX_OPEN_CALLS = 1024 };

struct open_activity {
    enum log_type ended_by;
    uint32_t region;
};

struct pe_writer {
    struct run_names *names;
    struct window window;
    struct user_events user;
    struct delivery_cursor delivered, repeated;
    uint32_t communicator;
    int64_t now;
    struct open_activity open[MAX_OPEN_CALLS];
    size_t depth;
    int64_t totals[1 + MAX_PAPI_COUNTERS]; /* the CPU time, then the PAPI counters, as last written */
    bool is_paused, has_ended;
    uint64_t unknown, unbegun, early, undelivered;
};

/* The writer must be zeroed. `log` is the index of the PE's log. */
void pe_open(struct pe_writer *pe, struct run_names *names, const struct deliveries *deliveries, size_t log,
             uint32_t number);

/* Returns NULL, or what is wrong with the record. */
const char *pe_add(struct pe_writer *pe, const struct log_record *record, uint64_t line);
bool pe_close(struct pe_writer *pe, struct fault *fault);

#endif
