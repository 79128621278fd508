#include "base/text/name_patterns.h"

#include "base/text/expression.h"
#include "base/text/text.h"

bool name_patterns_add(struct name_patterns *patterns, const char *text, struct fault *fault)
{
    struct name_pattern pattern = {.text = text};
    if (*text != '=' && strpbrk(text, "\\.[]()*+?{}|^$")) {
        pattern.regex = memory_zeroed(1, sizeof *pattern.regex);
        struct fault cause = {0};
        if (!expression_compile(pattern.regex, text, &cause)) {
            free(pattern.regex);
            return fail_usage(fault, "'%s' is not a regular expression (%s); '=%s' takes it as a plain name",
                              text, cause.text, text);
        }
    }
    *array_push(&patterns->list) = pattern;
    return true;
}

/* Whether a match that leaves this rest covers the whole name. TAU ends a function's name with brackets. */
static bool ends_name(const char *rest)
{
    return !*rest || text_equals(rest, "()");
}

static bool matches(const struct name_pattern *pattern, const char *name)
{
    if (*pattern->text == '=')
        return text_equals(pattern->text + 1, name);
    if (!pattern->regex)
        return text_starts_with(name, pattern->text) && ends_name(name + strlen(pattern->text));
    if (text_equals(pattern->text, name))
        return true;
    regmatch_t match;
    if (!expression_matches(pattern->regex, name, 1, &match, 0))
        return false;
    bool has_anchor = *pattern->text == '^' || text_ends_with(pattern->text, "$");
    return has_anchor || (match.rm_so == 0 && ends_name(name + match.rm_eo));
}

bool name_patterns_match(struct name_patterns *patterns, const char *name)
{
    bool any = false;
    for (size_t i = 0; i < patterns->list.count; i++)
        if (matches(&patterns->list.items[i], name))
            patterns->list.items[i].has_matched = any = true;
    return any;
}

void name_patterns_free(struct name_patterns *patterns)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        if (patterns->list.items[i].regex)
            regfree(patterns->list.items[i].regex);
        free(patterns->list.items[i].regex);
    }
    array_free(&patterns->list);
}
