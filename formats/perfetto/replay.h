/* Gives back the stream that evt2perfetto was given. Its events are in order already, one location after
 * another, and fields of our own say what track events cannot. */
#ifndef EVT_FORMATS_PERFETTO_REPLAY_H
#define EVT_FORMATS_PERFETTO_REPLAY_H

#include "formats/perfetto/packets.h"

bool perfetto_is_own(const struct packet *first);

/* Reads the rest of the file after its first packet. */
bool perfetto_replay(struct import *import, struct packets *packets, const struct packet *first,
                     struct fault *fault);

#endif
