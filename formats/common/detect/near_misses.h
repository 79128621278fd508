/* Recognises inputs that users mistake for a readable trace, so that the error can say what to do. */
#ifndef EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H
#define EVT_FORMATS_COMMON_DETECT_NEAR_MISSES_H

#include "formats/common/detect/format.h"

enum miss_kind {
    MISS_OTHER,     /* no trace, or nothing known */
    MISS_TRACE,     /* a trace in a format that is not read */
    MISS_COMPANION, /* the same, but its tool often leaves a readable trace beside it */
    MISS_ARCHIVE,   /* tar or zip, which may hold a trace */
    MISS_OPAQUE,    /* empty, damaged or encoded, so that only its name tells what it was meant to be */
};

/* Returns "NAME: this is WHAT: ADVICE", which the caller frees, or NULL if the input is nothing known. */
char *describe_near_miss(const struct candidate *candidate, const char *name, enum miss_kind *kind);

#endif
