/* Requests that one thread of a rank posts and another completes. This header is private to the message
 * matcher. */
#ifndef EVT_MATCH_SPLIT_REQUESTS_H
#define EVT_MATCH_SPLIT_REQUESTS_H

#include "evt/match/operation.h"
#include "spill/sorter.h"

struct sorter *split_requests_new(size_t memory);

/* Takes either a post that its location never completed, which has no detail, or a completion that its
 * location never posted. */
void split_requests_add(struct sorter *parts, int64_t request, struct deferred_operation operation);

/* Moves all parts to `operations`. A completion that follows a post of the same request takes that post's
 * place in the order. */
bool split_requests_join(struct sorter *parts, struct sorter *operations, struct fault *fault);

#endif
