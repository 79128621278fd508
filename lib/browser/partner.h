/* Finds the partner of an event, which is the record that belongs to it:
 *
 *     a send or a receive           the other end, as the engine pairs messages
 *     a collective                  that of the rank which came last
 *     a request's post or end       the message or collective that it stands for
 *     a launch or another link      its other end */
#ifndef EVT_BROWSER_PARTNER_H
#define EVT_BROWSER_PARTNER_H

#include "browser/inspection.h"

bool event_has_partner(const struct event *event);

/* Returns the call's event with a partner that has this number, counted from 0. Returns NULL if it has fewer,
 * or if `call` is NULL. */
const struct event *event_with_partner(const struct inspected_call *call, int number);

/* The event must come from a thorough inspection, unless the stream is numbered. `remark` gets a sentence,
 * for the caller to free, that says what was found or why nothing was. */
bool partner_find(const struct event *event, struct feed *feed, struct spot *found, char **remark,
                  struct fault *fault);

#endif
