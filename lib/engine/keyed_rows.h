/* Rows of sums that are found by a key of a few numbers, and that one thread can fold into another's.
 *
 *     struct my_row *row = keyed_row(rows, (struct row_key){place.id, region}, sizeof *row);
 */
#ifndef EVT_ENGINE_KEYED_ROWS_H
#define EVT_ENGINE_KEYED_ROWS_H

#include "base/interner.h"

/* The numbers of a key must mean the same on all threads, as the ids of the trace do. */
struct row_key {
    uint32_t first, second, third, fourth;
};

/* Empty when zeroed. */
struct keyed_rows {
    void *items;
    size_t count, capacity;
    size_t row_size;
    struct interner keys;
};

/* Returns the row with this key, which is zeroed if it is new. Its address is valid until another row is
 * made. */
void *keyed_row(struct keyed_rows *rows, struct row_key key, size_t row_size);

/* Copies the rows whose keys are new, and calls `add` for the others. */
void keyed_rows_fold(struct keyed_rows *rows, const struct keyed_rows *from,
                     void (*add)(void *row, const void *other));

/* After this, rows can no longer be found by key. */
void keyed_rows_sort(struct keyed_rows *rows, int (*compare)(const void *a, const void *b));

/* Takes a struct keyed_rows, so it can release the part of a pass or the result of a view. */
void keyed_rows_free(void *keyed_rows);

#endif
