/* Puts the events of one file on a timeline, each as its phase demands. */
#ifndef EVT_FORMATS_CHROME_PHASES_H
#define EVT_FORMATS_CHROME_PHASES_H

#include "formats/chrome/roster.h"

struct chrome_phases;

/* `file` numbers the run's files. The path and the roster are borrowed. */
struct chrome_phases *phases_new(struct import *import, const char *path, uint32_t file,
                                 struct chrome_roster *roster);

bool phases_add(struct chrome_phases *phases, const struct chrome_batch *batch, struct fault *fault);

/* Joins begins and ends, and notes what was left out. If there were no events, the span's start lies after
 * its end. */
bool phases_finish(struct chrome_phases *phases, struct evt_span *span, struct fault *fault);

/* It accepts NULL too. */
void phases_free(struct chrome_phases *phases);

#endif
