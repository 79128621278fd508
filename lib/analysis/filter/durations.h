/* Tells whether a call is shorter than a limit as soon as it is entered, without holding any records back.
 *
 * For most calls the block itself gives the answer. A first reading notes the few calls that only turn out to
 * be long after their block. */
#ifndef EVT_ANALYSIS_FILTER_DURATIONS_H
#define EVT_ANALYSIS_FILTER_DURATIONS_H

#include "engine/driver.h"

/* Set the limit, and zero the rest. */
struct durations {
    int64_t limit;
    struct map long_calls; /* its keys are a location and a serial number */
};

/* This pass is the first reading. */
struct pass durations_pass(struct durations *durations);

/* In the second reading, this marks the record that enters each short call. `undecided` counts the location's
 * undecided calls, and starts at 0. */
void durations_mark_short(const struct durations *durations, const struct visit *visit, uint32_t *undecided,
                          uint8_t *is_short);

#endif
