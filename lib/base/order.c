#include "base/order.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW = 32 };

static void sort_by_insertion(struct ordered *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct ordered item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const struct ordered *from, struct ordered *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* This is a radix sort, which looks only at the bits in which the keys differ. */
void order_sort(struct order *order)
{
    if (order->count <= FEW) {
        sort_by_insertion(order->items, order->count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < order->count; i++)
        differing |= order->items[i].key ^ order->items[0].key;
    struct order spare = {.count = order->count};
    array_reserve(&spare, order->count);
    while (differing) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        sort_by_digit(order->items, spare.items, order->count, shift);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        struct order sorted = spare;
        spare = *order;
        *order = sorted;
    }
    array_free(&spare);
}

struct tie_break {
    order_comparison *compare;
    const void *context;
};

static int compare_tied(const void *first, const void *second, void *context)
{
    const struct tie_break *tie_break = context;
    const struct ordered *a = first, *b = second;
    return tie_break->compare(tie_break->context, a->index, b->index);
}

void order_break_ties(struct order *order, order_comparison *compare, const void *context)
{
    for (size_t first = 0, end; first < order->count; first = end) {
        for (end = first + 1; end < order->count && order->items[end].key == order->items[first].key;)
            end++;
        if (end - first > 1)
            qsort_r(order->items + first, end - first, sizeof *order->items, compare_tied,
                    &(struct tie_break){compare, context});
    }
}

uint32_t *order_positions(size_t count, order_comparison *compare, const void *context)
{
    struct order order = {0};
    for (uint32_t index = 0; index < count; index++)
        order_add(&order, 0, index);
    order_break_ties(&order, compare, context);
    uint32_t *positions = memory_zeroed(count, sizeof *positions);
    for (uint32_t position = 0; position < count; position++)
        positions[order.items[position].index] = position;
    array_free(&order);
    return positions;
}

/* Follows each cycle of the permutation, so as to need room for only one thing. */
void order_apply(struct order *order, void *things, size_t size)
{
    char *bytes = things, *lifted = memory_resize(NULL, 1, size);
    for (uint32_t first = 0; first < order->count; first++) {
        if (order->items[first].index == first)
            continue;
        memcpy(lifted, bytes + first * size, size);
        for (uint32_t hole = first, from; (from = order->items[hole].index) != hole; hole = from) {
            memcpy(bytes + hole * size, from == first ? lifted : bytes + from * size, size);
            order->items[hole].index = hole;
        }
    }
    free(lifted);
    order->count = 0;
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

int compare_i64(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_reals);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
