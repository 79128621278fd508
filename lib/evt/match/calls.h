/* Balances the calls of every location, by the repair rule of evt-match(1). The feed runs it. */
#ifndef EVT_MATCH_CALLS_H
#define EVT_MATCH_CALLS_H

#include "evt/block.h"
#include "evt/trace.h"

enum repair_policy {
    REPAIR_CALLS,
    REFUSE_REPAIRS,
    ALREADY_MATCHED, /* only checks, so that no analysis has to */
};

struct call_matcher;

/* `name` is the input's, for messages. */
struct call_matcher *call_matcher_new(struct evt_trace *trace, const char *name, enum repair_policy policy);

/* Takes the next block of some location, as decoded. Call call_matcher_next until it gives NULL before the
 * next one. */
bool call_matcher_take(struct call_matcher *matcher, const struct evt_block *block, struct fault *fault);

/* The block itself if it needed no change; else its repaired parts. A location whose calls do not nest may
 * give nothing until its last block, and then all the rest. Each block lives until the next call. A failure
 * here ends the location early, and is set in the fault that call_matcher_take was given. */
const struct evt_block *call_matcher_next(struct call_matcher *matcher);

/* Adds the repairs of this pass to the trace's notes. */
void call_matcher_note(const struct call_matcher *matcher);

/* Takes NULL too. */
void call_matcher_free(struct call_matcher *matcher);

#endif
