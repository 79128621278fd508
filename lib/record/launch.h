/* This is evt-record's own part. It checks the settings, picks the recorder for the program's MPI, and
 * becomes the program. */
#ifndef EVT_RECORD_LAUNCH_H
#define EVT_RECORD_LAUNCH_H

#include "record/settings.h"

/* These are the MPI families that have a recorder each, and "none" for programs without MPI. NULL ends the
 * list. */
extern const char *const launch_families[];

/* `family` is one of those names, or NULL to find it out. `command` ends with NULL. This returns only on
 * failure. */
bool launch(struct settings settings, const char *family, char *const *command, struct fault *fault);

#endif
