#include "engine/keyed_rows.h"

void *keyed_row(struct keyed_rows *rows, struct row_key key, size_t row_size)
{
    size_t number = interner_add(&rows->keys, &key, sizeof key);
    rows->row_size = row_size;
    rows->items = array_extended(rows->items, &rows->count, &rows->capacity, number + 1, row_size);
    return (char *)rows->items + number * row_size;
}

void keyed_rows_fold(struct keyed_rows *rows, const struct keyed_rows *from,
                     void (*add)(void *row, const void *other))
{
    for (size_t i = 0; i < from->count; i++) {
        size_t known = rows->count;
        const void *other = (const char *)from->items + i * from->row_size;
        void *row = keyed_row(rows, *(const struct row_key *)from->keys.keys.items[i].bytes, from->row_size);
        if (rows->count > known)
            memcpy(row, other, from->row_size);
        else
            add(row, other);
    }
}

void keyed_rows_sort(struct keyed_rows *rows, int (*compare)(const void *a, const void *b))
{
    interner_free(&rows->keys);
    if (rows->count)
        qsort(rows->items, rows->count, rows->row_size, compare);
}

void keyed_rows_free(void *keyed_rows)
{
    struct keyed_rows *rows = keyed_rows;
    array_free(rows);
    interner_free(&rows->keys);
}
