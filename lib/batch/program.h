/* Decides which runs are of one program. Few traces name theirs, so the others are told apart by their
 * regions. Private to lib/batch. */
#ifndef EVT_BATCH_PROGRAM_H
#define EVT_BATCH_PROGRAM_H

#include "analysis/profile/flat.h"
#include "base/interner.h"
#include "batch/history.h"

/* It is empty when zeroed. */
struct program {
    char *name;              /* NULL if the trace does not give it */
    struct interner regions; /* but for those that every program has */
    size_t ranks;
};

/* Reads the flat profile of a stream on so many threads. Returns the feed, for the caller to close, or NULL
 * after a failure. */
struct feed *program_read_profile(const char *stream, unsigned jobs, struct flat_profile *flat,
                                  struct fault *fault);

void program_describe(struct program *program, const struct evt_trace *trace,
                      const struct flat_profile *flat);

/* Loads the program that was entered for a run. */
void program_load(struct program *program, struct history *history, int64_t run);

/* This does not compare the rank counts. */
bool program_is_same(const struct program *a, const struct program *b);

/* Sets the column `program` of a run whose regions have been entered. */
void program_enter(const struct program *program, struct history *history, int64_t run);

void program_free(struct program *program);

#endif
