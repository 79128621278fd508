/* Reduces a timeline to a profile stream, which is small, and from which flat profiles, trees and the
 * communication matrix come out as they do from the timeline. */
#ifndef EVT_ANALYSIS_PROFILE_REDUCE_H
#define EVT_ANALYSIS_PROFILE_REDUCE_H

#include "evt/feed.h"
#include "evt/writer.h"

/* The writer must be new, and for the feed's trace. Reads the feed to its end. */
bool reduce_to_profile(struct feed *feed, struct evt_writer *writer, struct fault *fault);

#endif
