/* What users take for a trace that can be read. */
#ifndef EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H
#define EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H

#include "formats/common/detect/format.h"

/* "NAME: this is WHAT: the way forward", for the caller to free; NULL if it is nothing known. */
char *describe_near_miss(const struct candidate *candidate, const char *name);

#endif
