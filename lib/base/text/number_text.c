#include "base/text/number_text.h"

#include <math.h>
#include <stdio.h>

/* Returns the eight decimal digits of a number below 10^8, one in each byte, with the most significant in the
 * lowest. Each step halves all groups of digits at once, and divides by multiplying. */
static uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = fours * 10486 >> 20 & 0x7f0000007fU;
    uint64_t pairs = high | (fours - 100 * high) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0xf000f000f000fU;
    return tens | (pairs - 10 * tens) << 8;
}

char *text_put_integer(char *to, int64_t value)
{
    static const uint64_t group = 100000000, zeros = 0x3030303030303030U;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (value < 0)
        *to++ = '-';
    uint64_t lower[2];
    size_t count = 0;
    for (; rest >= group; rest /= group)
        lower[count++] = rest % group;
    uint64_t digits = spread_digits(rest);
    unsigned leading_zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_le64(to, (digits + zeros) >> 8 * leading_zeros);
    for (to += sizeof digits - leading_zeros; count; to += sizeof digits)
        store_le64(to, spread_digits(lower[--count]) + zeros);
    return to;
}

void text_write_integer(struct output *output, int64_t value)
{
    output_end_at(output, text_put_integer(output_room(output, NUMBER_TEXT_SIZE), value));
}

enum { LEAST_DIGITS = 15, MOST_DIGITS = 17, FRACTION_BITS = 52 };

/* Nearly all reals of a table can be turned into decimal within 128 bits. The rest are left to printf, which
 * takes ten times as long. */
static bool is_usual(double value)
{
    return fabs(value) > 1e-15 && fabs(value) < 1e15;
}

/* The magnitude of a usual real is `significand` * 2^(`exponent` - FRACTION_BITS). */
struct binary_real {
    uint64_t significand;
    int exponent;
    bool is_power_of_two;
};

static struct binary_real binary_real_of(double value)
{
    uint64_t bits = (uint64_t)bits_of_real(fabs(value)), one = UINT64_C(1) << FRACTION_BITS;
    return (struct binary_real){one + bits % one, (int)(bits >> FRACTION_BITS) - 1023, bits % one == 0};
}

/* In decimal, it is (`whole` + `rest` / 2^`shift`) * 10^(`exponent` - 16), where `whole` has 17 digits. */
struct decimal_real {
    uint64_t whole;
    uint128 rest;
    uint128 gap_above, gap_below; /* to the neighbouring doubles, in half the units of `rest` */
    int shift, exponent;
};

static uint128 power_of_five(int exponent)
{
    static const uint32_t small[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    uint128 power = small[exponent % 8];
    for (; exponent >= 8; exponent -= 8)
        power *= 390625;
    return power;
}

static struct decimal_real decimal_real_of(double value)
{
    static const uint64_t past_17_digits = UINT64_C(100000000000000000);
    struct binary_real binary = binary_real_of(value);
    /* This estimate is right or one too low. */
    for (int exponent = (int)(binary.exponent * 0.30103 + 100) - 100;; exponent++) {
        int scale = MOST_DIGITS - 1 - exponent, shift = FRACTION_BITS - binary.exponent - scale;
        uint128 step = power_of_five(scale), scaled = binary.significand * step;
        uint64_t whole = (uint64_t)(scaled >> shift);
        if (whole < past_17_digits)
            return (struct decimal_real){whole,    scaled - ((uint128)whole << shift),
                                         2 * step, binary.is_power_of_two ? step : 2 * step,
                                         shift,    exponent};
    }
}

/* Rounds to the nearest multiple of `unit`, or the even one. Returns whether that reads back as the real. */
static inline bool round_real(const struct decimal_real *real, uint64_t unit, uint64_t *rounded)
{
    uint64_t multiple = real->whole / unit;
    uint128 down = ((uint128)(real->whole % unit) << real->shift) + real->rest;
    uint128 up = ((uint128)unit << real->shift) - down;
    bool goes_up = up < down + multiple % 2;
    *rounded = (multiple + goes_up) * unit;
    return goes_up ? 4 * up < real->gap_above : 4 * down < real->gap_below;
}

/* Writes what "%.*g" would, with the lowest precision that reads back. The real must be usual and not whole.
 */
static char *put_fraction(char *to, double value)
{
    struct decimal_real real = decimal_real_of(value);
    uint64_t rounded;
    if (!round_real(&real, 100, &rounded) && !round_real(&real, 10, &rounded))
        round_real(&real, 1, &rounded);
    char digits[NUMBER_TEXT_SIZE], *end = text_put_integer(digits, (int64_t)rounded);
    int exponent = real.exponent + (end - digits > MOST_DIGITS);
    while (end[-1] == '0')
        end--;

    bool is_scientific = exponent < -4;
    size_t before_point = is_scientific ? 1 : (size_t)max_i64(exponent + 1, 0);
    if (value < 0)
        *to++ = '-';
    to = before_point ? mempcpy(to, digits, before_point) : mempcpy(to, "0.000", (size_t)(1 - exponent));
    if (before_point && digits + before_point < end)
        *to++ = '.';
    to = mempcpy(to, digits + before_point, (size_t)(end - digits) - before_point);
    return is_scientific ? text_put_integer(stpcpy(to, exponent > -10 ? "e-0" : "e-"), -exponent) : to;
}

static char *put_real(char *to, double value)
{
    if (bits_of_real(value) == 0 || is_usual(value))
        return value == (double)(int64_t)value ? text_put_integer(to, (int64_t)value)
                                               : put_fraction(to, value);
    for (int digits = LEAST_DIGITS;; digits++) {
        int length = snprintf(to, NUMBER_TEXT_SIZE, "%.*g", digits, value);
        if (digits == MOST_DIGITS || strtod(to, NULL) == value)
            return to + length;
    }
}

struct number_text text_real(double value)
{
    struct number_text number;
    *put_real(number.text, value) = '\0';
    return number;
}

void text_write_real(struct output *output, double value)
{
    output_end_at(output, put_real(output_room(output, NUMBER_TEXT_SIZE), value));
}

static const uint64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                         100000, 1000000, 10000000, 100000000, 1000000000};

struct number_text text_decimal(bool is_negative, uint64_t digits, int decimals, const char *suffix)
{
    struct number_text number;
    uint64_t one = powers_of_ten[decimals];
    char *to = text_put_integer(stpcpy(number.text, is_negative ? "-" : ""), (int64_t)(digits / one));
    if (decimals) {
        char *point = to;
        to = text_put_integer(point, (int64_t)(one + digits % one));
        *point = '.';
    }
    stpcpy(to, suffix);
    return number;
}

struct number_text text_fixed(double value, int decimals, const char *suffix)
{
    if (value == 0)
        return text_decimal(signbit(value), 0, decimals, suffix);
    if (!is_usual(value)) {
        struct number_text number;
        snprintf(number.text, sizeof number.text, "%.*f%s", decimals, value, suffix);
        return number;
    }
    struct binary_real real = binary_real_of(value);
    int shift = FRACTION_BITS - real.exponent;
    uint128 scaled = (uint128)real.significand * powers_of_ten[decimals];
    uint128 below_half = ((uint128)1 << (shift - 1)) - 1;
    uint64_t rounded = (uint64_t)((scaled + below_half + (scaled >> shift) % 2) >> shift);
    return text_decimal(value < 0, rounded, decimals, suffix);
}

/* Gives three significant digits, in the largest unit that the value reaches. A whole number of the first
 * unit gets no decimals. */
static struct number_text scaled(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; unit[1] && fabs(value) >= 999.5; unit++)
        value /= step;
    bool whole = fabs(value) >= 99.95 || (unit == units && value == floor(value));
    int decimals = whole ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return text_fixed(value, decimals, *unit);
}

struct number_text text_duration(double nanoseconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    return scaled(nanoseconds, 1000, units);
}

struct number_text text_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    return scaled(bytes, 1024, units);
}

struct number_text text_count(int64_t count)
{
    char digits[NUMBER_TEXT_SIZE];
    const char *end = text_put_integer(digits, count);
    struct number_text number = {0};
    char *to = number.text;
    for (const char *digit = digits; digit < end; digit++) {
        *to++ = *digit;
        if (*digit != '-' && end - digit > 1 && (end - digit) % 3 == 1)
            *to++ = ',';
    }
    return number;
}
