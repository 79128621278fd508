#include "formats/common/import/rename.h"

#include <ctype.h>
#include <regex.h>

#include "base/text/expression.h"
#include "base/text/text.h"

enum { MAX_GROUPS = 10 };

struct rename_rule {
    regex_t pattern;
    char *replacement;
    bool is_global;
};

/* Returns the text up to an unescaped delimiter, which the caller frees, or NULL if there is no such
 * delimiter. */
static char *take_part(const char **text, char delimiter)
{
    char *part = memory_zeroed(strlen(*text) + 1, 1);
    char *to = part;
    for (const char *at = *text; *at; *to++ = *at++) {
        if (*at == delimiter) {
            *text = at + 1;
            return part;
        }
        if (*at == '\\' && at[1] == delimiter)
            at++;
        else if (*at == '\\' && at[1])
            *to++ = *at++;
    }
    free(part);
    return NULL;
}

static bool groups_exist(const struct rename_rule *rule)
{
    for (const char *at = rule->replacement; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (isdigit((unsigned char)at[1]) && (size_t)(at[1] - '0') > rule->pattern.re_nsub)
            return false;
    return true;
}

static bool compile(struct rename_rule *rule, const char *text, const char *pattern, struct fault *fault)
{
    struct fault cause = {0};
    if (!expression_compile(&rule->pattern, pattern, &cause))
        return fail_usage(fault, "--rename %s: %s", text, cause.text);
    if (groups_exist(rule))
        return true;
    regfree(&rule->pattern);
    return fail_usage(fault, "--rename %s: the replacement names a group that the pattern lacks", text);
}

bool renamer_add(struct renamer *renamer, const char *text, struct fault *fault)
{
    struct rename_rule *rule = memory_zeroed(1, sizeof *rule);
    bool has_start = text[0] == 's' && ispunct((unsigned char)text[1]) && text[1] != '\\';
    const char *rest = has_start ? text + 2 : "";
    char *pattern = has_start ? take_part(&rest, text[1]) : NULL;
    rule->replacement = pattern ? take_part(&rest, text[1]) : NULL;
    rule->is_global = text_equals(rest, "g");
    bool is_valid =
        rule->replacement && *pattern && (rule->is_global || !*rest)
            ? compile(rule, text, pattern, fault)
            : fail_usage(fault, "--rename %s: expected s/PATTERN/REPLACEMENT/, and perhaps g", text);
    free(pattern);
    if (is_valid) {
        *array_push(&renamer->rules) = rule;
    } else {
        free(rule->replacement);
        free(rule);
    }
    return is_valid;
}

static void add_replacement(struct bytes *result, const char *replacement, const char *subject,
                            const regmatch_t *groups)
{
    for (const char *at = replacement; *at; at++) {
        bool is_escaped = *at == '\\' && at[1];
        at += is_escaped;
        if (is_escaped ? !isdigit((unsigned char)*at) : *at != '&') {
            bytes_add(result, at, 1);
            continue;
        }
        regmatch_t group = groups[is_escaped ? *at - '0' : 0];
        if (group.rm_so >= 0)
            bytes_add(result, subject + group.rm_so, (size_t)(group.rm_eo - group.rm_so));
    }
}

static char *apply_rule(const struct rename_rule *rule, const char *name)
{
    struct bytes result = {0};
    regmatch_t groups[MAX_GROUPS];
    size_t group_count = min_size(rule->pattern.re_nsub + 1, MAX_GROUPS);
    bool has_matched = false;
    while (expression_matches(&rule->pattern, name, group_count, groups, has_matched ? REG_NOTBOL : 0)) {
        has_matched = true;
        bytes_add(&result, name, (size_t)groups[0].rm_so);
        add_replacement(&result, rule->replacement, name, groups);
        name += groups[0].rm_eo;
        if (*name && groups[0].rm_so == groups[0].rm_eo)
            bytes_add(&result, name++, 1);
        if (!*name || !rule->is_global)
            break;
    }
    if (has_matched)
        bytes_add_text(&result, name);
    return (char *)result.items;
}

char *renamer_apply(const struct renamer *renamer, const char *name)
{
    char *renamed = NULL;
    for (size_t i = 0; i < renamer->rules.count; i++) {
        char *next = apply_rule(renamer->rules.items[i], renamed ? renamed : name);
        if (next) {
            free(renamed);
            renamed = next;
        }
    }
    return renamed;
}

void renamer_free(struct renamer *renamer)
{
    for (size_t i = 0; i < renamer->rules.count; i++) {
        regfree(&renamer->rules.items[i]->pattern);
        free(renamer->rules.items[i]->replacement);
        free(renamer->rules.items[i]);
    }
    array_free(&renamer->rules);
}
