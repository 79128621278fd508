/* Turns the output of evt2chrome back into its records, one for one. */
#ifndef EVT_FORMATS_CHROME_REPLAY_H
#define EVT_FORMATS_CHROME_REPLAY_H

#include "formats/chrome/scanner.h"
#include "formats/common/import/import.h"

struct chrome_replay;

/* Whether a file with this first event is for replay. */
bool replay_recognises(const struct chrome_event *first);

struct chrome_replay *replay_new(struct import *import, const char *path);
bool replay_add(struct chrome_replay *replay, const struct chrome_batch *batch, struct fault *fault);

/* Ends the calls that are still open, closes the tracks and frees all. Takes NULL too. */
void replay_close(struct chrome_replay *replay);

#endif
