/* What users take for a trace that can be read. */
#ifndef EVT_FORMATS_NEAR_MISSES_H
#define EVT_FORMATS_NEAR_MISSES_H

#include "formats/format.h"

/* "NAME: this is WHAT: the way forward", for the caller to free; NULL if it is nothing known. */
char *describe_near_miss(const struct candidate *candidate, const char *name);

#endif
