/* Exact decimal numbers. A time never passes through a double, which cannot hold nanoseconds since 1970. */
#ifndef EVT_BASE_DECIMAL_H
#define EVT_BASE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

/* Reads [sign] digits [. digits] [e [sign] digits] from the start of [text, end), multiplies it by
 * 10^`scale`, and rounds half away from zero: scale 3 turns microseconds into nanoseconds.
 * Returns the position after the number, or NULL if there is none or the result does not fit. */
const char *decimal_scaled(const char *text, const char *end, int scale, int64_t *value);

/* Reads digits only. Returns the position after them, or NULL if there are none or they do not fit. */
const char *decimal_unsigned(const char *text, const char *end, uint64_t *value);

#endif
