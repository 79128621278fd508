#include "base/text/decimal.h"

enum { LARGEST_EXPONENT = 100000 };

static bool append_digit(uint64_t *value, unsigned digit)
{
    return !__builtin_mul_overflow(*value, 10, value) && !__builtin_add_overflow(*value, digit, value);
}

static inline const char *skip_digits(const char *at, const char *end)
{
    while (decimal_are_eight_digits(at, end))
        at += DECIMAL_WORD_DIGITS;
    while (decimal_is_digit(at, end))
        at++;
    return at;
}

/* Appends the digits of [at, end), as far as `*wanted` reaches. Returns the position after them, or NULL. */
static inline const char *append_digits(uint64_t *value, const char *at, const char *end, ptrdiff_t *wanted)
{
    end = at + max_i64(min_i64(end - at, *wanted), 0);
    *wanted -= end - at;
    for (; end - at >= DECIMAL_WORD_DIGITS; at += DECIMAL_WORD_DIGITS)
        if (__builtin_mul_overflow(*value, 100000000, value) ||
            __builtin_add_overflow(*value, decimal_eight_digits(at), value))
            return NULL;
    for (; at < end; at++)
        if (!append_digit(value, (unsigned)(*at - '0')))
            return NULL;
    return at;
}

static const char *skip_sign(const char *at, const char *end)
{
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

/* Returns `at` itself if no exponent stands there. */
static const char *read_exponent(const char *at, const char *end, ptrdiff_t *exponent)
{
    *exponent = 0;
    if (at == end || (*at != 'e' && *at != 'E') || !decimal_is_digit(skip_sign(at + 1, end), end))
        return at;
    bool negative = at[1] == '-';
    for (at = skip_sign(at + 1, end); decimal_is_digit(at, end); at++)
        if (*exponent < LARGEST_EXPONENT)
            *exponent = *exponent * 10 + (*at - '0');
    if (negative)
        *exponent = -*exponent;
    return at;
}

const char *decimal_scaled(const char *text, const char *end, int scale, int64_t *value)
{
    const char *digits = skip_sign(text, end);
    const char *point = skip_digits(digits, end);
    const char *digits_end = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    if (point == digits && digits_end <= point + 1)
        return NULL;
    ptrdiff_t exponent;
    const char *after = read_exponent(digits_end, end, &exponent);

    /* This many digits stand before the point once it has moved; the next one rounds. */
    ptrdiff_t wanted = point - digits + exponent + scale;
    uint64_t magnitude = 0;
    const char *at = append_digits(&magnitude, digits, point, &wanted);
    if (at == point && point < digits_end)
        at = append_digits(&magnitude, point + 1, digits_end, &wanted);
    if (!at)
        return NULL;
    bool rounds_up = wanted == 0 && at < digits_end && *at >= '5';
    for (; wanted > 0 && magnitude; wanted--)
        if (!append_digit(&magnitude, 0))
            return NULL;
    if (magnitude > (uint64_t)INT64_MAX - rounds_up)
        return NULL;
    *value = (int64_t)(magnitude + rounds_up) * (*text == '-' ? -1 : 1);
    return after;
}
