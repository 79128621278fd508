/* These are small helpers for integers. */
#ifndef EVT_BASE_NUMBER_H
#define EVT_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Gives -1, 0 or 1, as comparison functions return. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Returns the value's step on a logarithmic scale that has 2^bits steps for each doubling. Small values each
 * have a step of their own. */
static inline uint32_t logarithmic_step(int64_t value, unsigned bits)
{
    if (value < INT64_C(1) << bits)
        return value > 0 ? (uint32_t)value : 0;
    unsigned shift = 63 - (unsigned)__builtin_clzll((uint64_t)value) - bits;
    return (shift << bits) + (uint32_t)(value >> shift);
}

/* Returns the least value that has this step. */
static inline int64_t logarithmic_step_start(uint32_t step, unsigned bits)
{
    unsigned shift = step >> bits ? (step >> bits) - 1 : 0;
    return (int64_t)(step - (shift << bits)) << shift;
}

static inline int64_t bits_of_real(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline double real_of_bits(int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

#endif
