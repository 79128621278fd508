/* The caveats that every result from a wait graph has to state, in one line for each matter. */
#ifndef EVT_ANALYSIS_WAITS_BASIS_H
#define EVT_ANALYSIS_WAITS_BASIS_H

#include "analysis/waits/graph.h"

/* Each returns a sentence without a capital or a full stop, which the caller frees, or NULL if all is well.
 */
char *basis_of_clocks(const struct evt_trace *trace, const struct wait_quality *quality);
char *basis_of_partners(const struct evt_trace *trace, const struct wait_quality *quality);
char *basis_of_guesses(const struct evt_trace *trace, const struct wait_quality *quality);

/* Returns such a sentence about the share of the blocking MPI time that has no known partners. There must be
 * some blocking time. */
char *basis_of_unpaired_time(const struct evt_trace *trace, const struct wait_quality *quality);

#endif
