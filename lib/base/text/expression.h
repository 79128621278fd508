/* Matches regular expressions and shell patterns. When glibc runs out of memory it answers "no match", and
 * these functions do not. */
#ifndef EVT_BASE_TEXT_EXPRESSION_H
#define EVT_BASE_TEXT_EXPRESSION_H

#include <regex.h>

#include "base/memory.h"

/* On failure, the fault holds only the cause, without the text. Release the expression with regfree. */
bool expression_compile(regex_t *expression, const char *text, struct fault *fault);

/* The arguments are those of regexec. */
bool expression_matches(const regex_t *expression, const char *text, size_t group_count, regmatch_t *groups,
                        int flags);

/* Matches a shell pattern, which may use the extended forms such as @(a|b). */
bool shell_pattern_matches(const char *pattern, const char *text);
bool shell_pattern_matches_any_case(const char *pattern, const char *text);

#endif
