#include "cli/option.h"

#include <ctype.h>
#include <math.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

bool cli_flag(const char *text, void *target, struct fault *fault)
{
    (void)text, (void)fault;
    *(bool *)target = true;
    return true;
}

bool cli_text(const char *text, void *target, struct fault *fault)
{
    (void)fault;
    *(const char **)target = text;
    return true;
}

bool cli_texts(const char *text, void *target, struct fault *fault)
{
    (void)fault;
    struct cli_texts *texts = target;
    *array_push(&texts->list) = text;
    return true;
}

char *cli_join(const char *const *names, const char *separator)
{
    struct output text;
    output_to_memory(&text);
    for (size_t i = 0; names[i]; i++)
        output_printf(&text, "%s%s", i ? separator : "", names[i]);
    return output_as_text(&text);
}

bool cli_choice(const char *text, void *target, struct fault *fault)
{
    struct cli_choice *choice = target;
    for (int i = 0; choice->names[i]; i++) {
        if (text_equals(text, choice->names[i])) {
            choice->chosen = i;
            return true;
        }
    }
    char *names = cli_join(choice->names, ", ");
    fault_set(fault, FAULT_USAGE, "'%s' is not one of: %s", text, names);
    free(names);
    return false;
}

bool cli_choose_many(const char *text, const char *const *names, unsigned *chosen, struct fault *fault)
{
    struct cli_choice choice = {.names = names};
    char *copy = memory_printf("%s", text);
    bool known = true;
    for (char *rest = copy; known && rest;) {
        known = cli_choice(strsep(&rest, ","), &choice, fault);
        *chosen |= 1U << choice.chosen;
    }
    free(copy);
    return known;
}

bool cli_count(const char *text, void *target, struct fault *fault)
{
    uint64_t *count = target;
    const char *end = decimal_unsigned(text, text + strlen(text), count);
    return (end && !*end && *count >= 1 && *count <= INT32_MAX) ||
           fail_usage(fault, "'%s' is not a whole number from 1 to %d", text, INT32_MAX);
}

bool cli_real(const char *text, void *target, struct fault *fault)
{
    double *real = target;
    char *end;
    *real = strtod(text, &end);
    return (end > text && (!*end || text_equals(end, "%")) && isfinite(*real) && *real >= 0) ||
           fail_usage(fault, "'%s' is not a number of 0 or more", text);
}

bool cli_duration(const char *text, void *target, struct fault *fault)
{
    static const struct {
        const char *name;
        int scale;
        int64_t factor;
    } units[] = {{"ns", 0, 1}, {"us", 3, 1},   {"µs", 3, 1}, {"ms", 6, 1},
                 {"s", 9, 1},  {"min", 9, 60}, {"m", 9, 60}, {"h", 9, 3600}};
    int64_t *duration = target;
    const char *end = text + strlen(text);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const char *unit = decimal_scaled(text, end, units[i].scale, duration);
        bool needs_no_unit = unit && !*unit && strspn(text, "0") == strlen(text);
        if (unit && (needs_no_unit || text_equals(unit, units[i].name)) &&
            !__builtin_mul_overflow(*duration, units[i].factor, duration))
            return true;
    }
    return fail_usage(fault, "'%s' is not a time such as 1.5ms; the units are ns, us, ms, s, m and h", text);
}

bool cli_size(const char *text, void *target, struct fault *fault)
{
    static const char prefixes[] = "KMGT";
    char *unit;
    double size = strtod(text, &unit);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        unit += 1 + (unit[1] == 'i');
    }
    if (!(size >= 1 && size < 0x1p62) || (*unit && !text_equals(unit, "B")))
        return fail_usage(fault, "'%s' is not a size such as 200M; the units are K, M, G and T", text);
    *(uint64_t *)target = (uint64_t)size;
    return true;
}
