/* Matches the names of regions as users choose them, by the name itself or by a regular expression.
 *
 *     MPI_Send  MPI_(Isend|Irecv)    the name itself, or an extended expression that matches all of it
 *     ^MPI_  _kernel$                an expression with an anchor, which may match a part
 *     =operator[]                    only the name after the =
 *
 * Without the =, a pattern need not cover a "()" at the end of the name.
 */
#ifndef EVT_BASE_TEXT_NAME_PATTERNS_H
#define EVT_BASE_TEXT_NAME_PATTERNS_H

#include <regex.h>
#include <stdatomic.h>

#include "base/memory.h"

struct name_pattern {
    const char *text; /* borrowed */
    regex_t *regex;   /* NULL for a plain name */
    atomic_bool has_matched;
};

/* It is empty when zeroed. */
struct name_patterns {
    ARRAY(struct name_pattern) list;
};

/* A bad expression is a usage error. */
bool name_patterns_add(struct name_patterns *patterns, const char *text, struct fault *fault);

/* Says whether any pattern matches, and marks all that do. Several threads may call it at the same time. */
bool name_patterns_match(struct name_patterns *patterns, const char *name);
void name_patterns_free(struct name_patterns *patterns);

#endif
