/* Reduces a timeline to a profile stream, which is small, and from which flat profiles, trees, comparisons
 * and the communication matrix come out as they do from the timeline. */
#ifndef EVT_ANALYSIS_PROFILE_REDUCE_H
#define EVT_ANALYSIS_PROFILE_REDUCE_H

#include "base/files/output.h"
#include "evt/feed.h"

struct reduce_options {
    const char *stage; /* the program's own entry in the provenance, or NULL */
    bool compress;
    /* Keeps home paths, host names, command lines and all metadata. A recording needs them until it is
     * merged; a baseline is meant to be committed, and must not have them. */
    bool keeps_origin;
    /* If this is set, it is given the profile so far about twice a second, as a stream without an end mark.
     * It is meant for the stream of a running program, whose EVT_PENDING records prompt the snapshots. The
     * feed must have one job. */
    void (*take_snapshot)(const struct bytes *stream);
};

/* Reads the feed to its end, and writes a whole stream. */
bool reduce_to_profile(struct feed *feed, const struct reduce_options *options, struct output *output,
                       struct fault *fault);

#endif
