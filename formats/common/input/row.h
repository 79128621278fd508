/* A row of an SQLite table as an array of values. It is a copy, so it can be passed to another thread. */
#ifndef EVT_FORMATS_COMMON_INPUT_ROW_H
#define EVT_FORMATS_COMMON_INPUT_ROW_H

#include <sqlite3.h>

#include "base/bytes.h"

struct db_value {
    int type;           /* SQLITE_INTEGER or the like */
    uint32_t row_words; /* in the first value: the size of the row with its texts */
    union {
        int64_t integer;
        double real;
        size_t text_offset; /* from this value; the texts follow the row */
    };
};

/* Appends a row to `rows`, where the next one then starts row_size bytes later. */
void row_copy(struct bytes *rows, sqlite3_value **values, size_t count);

static inline size_t row_size(const struct db_value *row)
{
    return row->row_words * sizeof(int64_t);
}

static inline bool row_has(const struct db_value *row, int column)
{
    return row[column].type != SQLITE_NULL;
}

static inline int64_t row_integer_or(const struct db_value *row, int column, int64_t otherwise)
{
    return row[column].type == SQLITE_INTEGER ? row[column].integer : otherwise;
}

/* Returns the empty text for NULL. The text of a number is valid only until the next call. */
const char *row_text(const struct db_value *row, int column);

#endif
