/* POSIX extended regular expressions. glibc reports exhausted memory as "no match", which these do not. */
#ifndef EVT_BASE_TEXT_EXPRESSION_H
#define EVT_BASE_TEXT_EXPRESSION_H

#include <regex.h>

#include "base/memory.h"

/* On failure the fault holds the cause alone. Release with regfree. */
bool expression_compile(regex_t *expression, const char *text, struct fault *fault);

/* The arguments are those of regexec. */
bool expression_matches(const regex_t *expression, const char *text, size_t group_count, regmatch_t *groups,
                        int flags);

#endif
