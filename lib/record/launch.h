/* evt-record's side: checks the settings, picks the recorder for the program's MPI, and becomes the program.
 */
#ifndef EVT_RECORD_LAUNCH_H
#define EVT_RECORD_LAUNCH_H

#include "record/settings.h"

/* The MPI families that have a recorder each, and "none" for programs without MPI; ended by NULL. */
extern const char *const launch_families[];

/* `family` is one of those, or NULL to find out. `command` ends with NULL. Returns only on failure. */
bool launch(struct settings settings, const char *family, char *const *command, struct fault *fault);

#endif
