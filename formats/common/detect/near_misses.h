/* What users take for a trace that can be read. */
#ifndef EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H
#define EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H

#include "formats/common/detect/format.h"

enum miss_kind {
    MISS_OTHER,     /* no trace, or nothing known */
    MISS_TRACE,     /* a trace in a format that is not read */
    MISS_COMPANION, /* likewise, but its tool often leaves a readable trace beside it */
    MISS_ARCHIVE,   /* tar or zip, which may hold a trace */
    MISS_OPAQUE,    /* empty, damaged or encoded, so that only its name tells what it was meant to be */
};

/* "NAME: this is WHAT: the way forward", for the caller to free; NULL if it is nothing known. */
char *describe_near_miss(const struct candidate *candidate, const char *name, enum miss_kind *kind);

#endif
