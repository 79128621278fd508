/* Balances the calls of every location, by the rule for repairs that evt-match(1) gives. */
#ifndef EVT_MATCH_CALLS_H
#define EVT_MATCH_CALLS_H

#include "evt/block.h"
#include "evt/trace.h"

enum repair_policy {
    REPAIR_CALLS,
    REFUSE_REPAIRS,
    ALREADY_MATCHED, /* the calls are only checked, so that analyses can rely on them */
};

struct call_matcher;

/* `name` is the name of the input, which is used in messages. */
struct call_matcher *call_matcher_new(struct evt_trace *trace, const char *name, enum repair_policy policy);

/* Takes the next block of some location, as it was decoded. Before giving it another, call call_matcher_next
 * until that returns NULL. */
bool call_matcher_take(struct call_matcher *matcher, const struct evt_block *block, struct fault *fault);

/* Returns the block itself if it needed no change, and otherwise its repaired parts in turn. A location whose
 * calls do not nest may yield nothing until its last block has come, and then all the rest. Each block lives
 * until the next call. A failure ends the location early, and is set in the fault that call_matcher_take was
 * given. */
const struct evt_block *call_matcher_next(struct call_matcher *matcher);

/* Adds the repairs of this pass to the trace's notes. */
void call_matcher_note(const struct call_matcher *matcher);

/* It accepts NULL too. */
void call_matcher_free(struct call_matcher *matcher);

#endif
