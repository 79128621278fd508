#include "base/text/expression.h"

#include <errno.h>
#include <fnmatch.h>

bool expression_compile(regex_t *expression, const char *text, struct fault *fault)
{
    int error = regcomp(expression, text, REG_EXTENDED);
    if (error == 0)
        return true;
    if (error == REG_ESPACE)
        memory_checked(NULL);
    char cause[128];
    regerror(error, expression, cause, sizeof cause);
    return fail_usage(fault, "%s", cause);
}

bool expression_matches(const regex_t *expression, const char *text, size_t group_count, regmatch_t *groups,
                        int flags)
{
    errno = 0;
    if (regexec(expression, text, group_count, groups, flags) == 0)
        return true;
    memory_check_errno();
    return false;
}

static bool matches_with(const char *pattern, const char *text, int flags)
{
    errno = 0;
    if (fnmatch(pattern, text, FNM_EXTMATCH | flags) == 0)
        return true;
    memory_check_errno();
    return false;
}

bool shell_pattern_matches(const char *pattern, const char *text)
{
    return matches_with(pattern, text, 0);
}

bool shell_pattern_matches_any_case(const char *pattern, const char *text)
{
    return matches_with(pattern, text, FNM_CASEFOLD);
}
