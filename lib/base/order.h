/* Sorts many things in memory by a 64-bit key each, without comparing or moving them.
 *
 *     for (uint32_t i = 0; i < count; i++)
 *         order_add(&order, order_falling(rows[i].time), i);
 *     order_sort(&order);
 *     order_break_ties(&order, compare_names, rows);      now rows[order.items[0].index] comes first
 */
#ifndef EVT_BASE_ORDER_H
#define EVT_BASE_ORDER_H

#include "base/memory.h"
#include "base/number.h"

struct ordered {
    uint64_t key;
    uint32_t index;
};

/* This has the members of an ARRAY. It is empty when zeroed, and array_free releases it. */
struct order {
    struct ordered *items;
    size_t count, capacity;
};

static inline void order_add(struct order *order, uint64_t key, uint32_t index)
{
    array_reserve(order, order->count + 1);
    order->items[order->count++] = (struct ordered){key, index};
}

/* Makes a key that puts the smallest number first. */
static inline uint64_t order_rising(int64_t number)
{
    return (uint64_t)number - (uint64_t)INT64_MIN;
}

/* These make keys that put the largest number first. */
static inline uint64_t order_falling(int64_t number)
{
    return (uint64_t)INT64_MAX - (uint64_t)number;
}

static inline uint64_t order_falling_real(double number)
{
    int64_t bits = bits_of_real(number == 0 ? 0 : number);
    return order_falling(bits < 0 ? bits ^ INT64_MAX : bits);
}

/* Sorts by rising key. The sort is stable, so to sort by several keys, begin with the least important. */
void order_sort(struct order *order);

/* Compares two indices as for qsort. */
typedef int order_comparison(const void *context, uint32_t a, uint32_t b);

/* Sorts each run of equal keys. */
void order_break_ties(struct order *order, order_comparison *compare, const void *context);

/* Returns, for each index below `count`, its place when all are sorted. The caller frees the array. */
uint32_t *order_positions(size_t count, order_comparison *compare, const void *context);

/* Moves the things, all of which must have been added, to their places. Leaves the order empty. */
void order_apply(struct order *order, void *things, size_t size);

/* Comparisons for qsort and array_sort that put plain numbers in rising order. */
int compare_u32(const void *a, const void *b);
int compare_i64(const void *a, const void *b);

/* Sorts the values, of which there must be at least one, and returns their median. */
double sort_for_median(double *values, size_t count);

#endif
