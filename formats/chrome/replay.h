/* Turns the output of evt2chrome back into its records, one for one. */
#ifndef EVT_FORMATS_CHROME_REPLAY_H
#define EVT_FORMATS_CHROME_REPLAY_H

#include "formats/chrome/scanner.h"
#include "formats/common/import/import.h"

struct chrome_replay;

/* Returns whether a file with this first event was written by evt2chrome. */
bool replay_recognises(const struct chrome_event *first);

struct chrome_replay *replay_new(struct import *import, const char *path);
bool replay_add(struct chrome_replay *replay, const struct chrome_batch *batch, struct fault *fault);

/* Ends the calls that are still open, closes the tracks, and frees the replay. It accepts NULL too. */
void replay_close(struct chrome_replay *replay);

#endif
