#include "formats/common/input/row.h"

/* The NULs after the text keep later rows aligned. */
static void copy_text(struct bytes *rows, sqlite3_value *value)
{
    const unsigned char *text = sqlite3_value_text(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    bytes_add(rows, text, size);
    bytes_add(rows, &(int64_t){0}, sizeof(int64_t) - size % sizeof(int64_t));
}

void row_copy(struct bytes *rows, sqlite3_value **values, size_t count)
{
    size_t start = rows->count, at = start;
    bytes_end_at(rows, bytes_room(rows, count * sizeof(struct db_value)) + count * sizeof(struct db_value));
    for (size_t i = 0; i < count; i++, at += sizeof(struct db_value)) {
        struct db_value value = {sqlite3_value_type(values[i])};
        if (value.type == SQLITE_INTEGER) {
            value.integer = sqlite3_value_int64(values[i]);
        } else if (value.type == SQLITE_FLOAT) {
            value.real = sqlite3_value_double(values[i]);
        } else if (value.type != SQLITE_NULL) {
            value.text_offset = rows->count - at;
            copy_text(rows, values[i]);
        }
        *(struct db_value *)(void *)(rows->items + at) = value;
    }
    ((struct db_value *)(void *)(rows->items + start))->row_words =
        (uint32_t)((rows->count - start) / sizeof(int64_t));
}

const char *row_text(const struct db_value *row, int column)
{
    static _Thread_local char digits[32];
    const struct db_value *value = &row[column];
    if (value->type == SQLITE_INTEGER)
        return sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)value->integer);
    if (value->type == SQLITE_FLOAT)
        return sqlite3_snprintf(sizeof digits, digits, "%!.15g", value->real);
    return value->type == SQLITE_NULL ? "" : (const char *)value + value->text_offset;
}
