/* Reads decimal numbers exactly. A time never passes through a double, which cannot hold the nanoseconds
 * since 1970. */
#ifndef EVT_BASE_TEXT_DECIMAL_H
#define EVT_BASE_TEXT_DECIMAL_H

#include "base/bytes.h"
#include <stdbool.h>

/* Reads [sign] digits [. digits] [e [sign] digits] from the start of [text, end), multiplies it by
 * 10^`scale`, and rounds half away from zero: scale 3 turns microseconds into nanoseconds.
 * Returns the position after the number, or NULL if there is none or the result does not fit. */
const char *decimal_scaled(const char *text, const char *end, int scale, int64_t *value);

enum { DECIMAL_WORD_DIGITS = 8 };

#define DECIMAL_ZEROS UINT64_C(0x3030303030303030)

static inline bool decimal_is_digit(const char *at, const char *end)
{
    return at < end && (unsigned)(*at - '0') < 10;
}

static inline bool decimal_are_eight_digits(const char *at, const char *end)
{
    if (end - at < DECIMAL_WORD_DIGITS)
        return false;
    uint64_t word = load_le64(at);
    return !(((word + 0x4646464646464646U) | (word - DECIMAL_ZEROS)) & 0x8080808080808080U);
}

/* Joins neighbouring digits into pairs, fours and the whole, all at once. */
static inline uint64_t decimal_join_digits(uint64_t word)
{
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    return (word * 10000 + (word >> 32)) & UINT32_MAX;
}

static inline uint64_t decimal_eight_digits(const char *at)
{
    return decimal_join_digits(load_le64(at) - DECIMAL_ZEROS);
}

/* Reads digits only. Returns the position after them, or NULL if there are none or they do not fit. */
static inline const char *decimal_unsigned(const char *text, const char *end, uint64_t *value)
{
    const char *at = text;
    uint64_t sum = 0;
    if (decimal_are_eight_digits(at, end)) {
        sum = decimal_eight_digits(at);
        at += DECIMAL_WORD_DIGITS;
    }
    for (; decimal_is_digit(at, end); at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (UNLIKELY(sum >= UINT64_MAX / 10) && sum > (UINT64_MAX - digit) / 10)
            return NULL;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return at > text ? at : NULL;
}

/* Also takes a minus sign. A number beyond int64_t wraps around, since many tools print negative numbers as
 * unsigned ones. The byte at `text` must be readable even if the text is empty. */
static inline const char *decimal_signed(const char *text, const char *end, int64_t *value)
{
    bool is_negative = *text == '-';
    uint64_t magnitude = 0;
    const char *after = decimal_unsigned(text + is_negative, end, &magnitude);
    *value = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return after;
}

/* Says whether a text is nothing but digits, whose number fits. NULL is not a number. */
static inline bool decimal_is_whole(const char *text, uint64_t *value)
{
    const char *end = text ? text + strlen(text) : NULL;
    return text && decimal_unsigned(text, end, value) == end;
}

#endif
