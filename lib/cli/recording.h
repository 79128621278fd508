/* Lets every program read a recording's folder as if it were the stream that evt-merge makes of it. */
#ifndef EVT_CLI_RECORDING_H
#define EVT_CLI_RECORDING_H

#include "base/fault.h"

/* This is an evt_folder_opener. A run that was killed or is still going on is read as far as it goes, and
 * marked as partial. */
bool recording_open(const char *folder, int *descriptor, struct fault *fault);

#endif
