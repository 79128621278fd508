/* Small files in memory, for the programs around the fuzzer. */
#ifndef EVT_FUZZ_FILES_H
#define EVT_FUZZ_FILES_H

#include "base/bytes.h"

/* For the caller to free. Aborts if the file cannot be read. */
struct bytes file_content(const char *path);

#endif
