/* Requests that one thread of a rank posts and another completes. Private to the message matcher. */
#ifndef EVT_MATCH_SPLIT_REQUESTS_H
#define EVT_MATCH_SPLIT_REQUESTS_H

#include "evt/match/operation.h"
#include "spill/sorter.h"

struct sorter *split_requests_new(size_t memory);

/* Takes a post that its location never completed, which has no detail, or a completion that it never posted.
 */
void split_requests_add(struct sorter *parts, int64_t request, struct deferred_operation operation);

/* Moves them to `operations`. A completion that follows a post of its request counts as posted there. */
bool split_requests_join(struct sorter *parts, struct sorter *operations, struct fault *fault);

#endif
