/* Cuts each location's exclusive times at the edges of time bins. */
#ifndef EVT_ANALYSIS_TIME_BIN_WALK_H
#define EVT_ANALYSIS_TIME_BIN_WALK_H

#include "engine/bins.h"
#include "engine/frames.h"

/* Gets time that a location spent in a bin: once for each block that touches it, so add the ledgers up. The
 * time outside any call is not complete. */
typedef void bin_visitor(void *context, uint32_t location, uint32_t bin, const struct ledger *ledger);

/* Reads the feed to its end. The bins must cover the trace's span. */
bool bin_walk(struct feed *feed, const struct bins *bins, bin_visitor *visit, void *context,
              struct fault *fault);

#endif
