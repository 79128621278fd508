/* Reads CSV files as people and spreadsheets save them, a row at a time.
 *
 * The separator is a comma, semicolon, tab or bar. Lines above the header and blank rows are skipped. Columns
 * are found by name, whatever their case, blanks and underscores. */
#ifndef EVT_FORMATS_CSV_ROWS_H
#define EVT_FORMATS_CSV_ROWS_H

#include "base/text/decimal.h"
#include "formats/common/detect/format.h"

#define NO_COLUMN SIZE_MAX

/* The text ends in a NUL, and is valid until the next row is read. */
struct cell {
    const char *text;
    size_t size;
};

/* A file's header and its current row. */
struct rows {
    const char *name; /* the name of the file, for messages */
    char separator;
    ARRAY(char *) header;
    uint64_t line;
    size_t cell_count;
    const char *text;
    const uint32_t *starts; /* of each cell in the text, and of what follows the last */
};

/* Returns whether the current row is the header that a reader is after. */
typedef bool header_test(const struct rows *rows);

bool rows_probe(const struct candidate *candidate, header_test *is_header);

struct rows_reader {
    header_test *is_header;
    const char *expected; /* says what the header should be like */
    bool (*on_header)(void *context, struct rows *rows, struct fault *fault);
    bool (*on_row)(void *context, struct rows *rows, struct fault *fault);
};

/* Reads a file. A row that on_row refuses may still be another header. With --salvage a bad row is skipped.
 */
bool rows_read(struct import *import, const char *path, const struct rows_reader *reader, void *context,
               struct fault *fault);

/* Returns an empty cell for NO_COLUMN, and for a column that the row lacks. */
static inline struct cell rows_cell(const struct rows *rows, size_t column)
{
    if (column >= rows->cell_count)
        return (struct cell){"", 0};
    return (struct cell){rows->text + rows->starts[column],
                         rows->starts[column + 1] - rows->starts[column] - 1};
}

/* Returns whether a cell is `name`, which is in lower case without blanks. A unit in brackets may follow. */
bool cell_is_named(const char *text, const char *name);

/* Returns the first column whose cell in the current row has this name, or NO_COLUMN. */
size_t rows_column(const struct rows *rows, const char *name);

bool cell_is_null_word(const char *text);

/* Returns whether a cell is empty, or is one of the words that stand for no value: "None", "NaN", "NA",
 * "null". */
static inline bool cell_is_null(struct cell cell)
{
    return cell.size == 0 || ((*cell.text == 'N' || *cell.text == 'n') && cell_is_null_word(cell.text));
}

/* A column of times or sizes, and the power of ten that turns its unit into nanoseconds or bytes. */
struct measure {
    size_t column;
    int scale;
};

/* Call these two on the header. If the column is there, its title must name a known unit. */
bool rows_time_column(const struct rows *rows, const char *name, struct measure *measure,
                      struct fault *fault);
bool rows_size_column(const struct rows *rows, const char *name, struct measure *measure,
                      struct fault *fault);

/* Gives the number in a cell times 10^`scale`, rounded. If the separator is a semicolon, a decimal comma is
 * accepted. Returns false if the cell is not a number. */
bool rows_try_decimal(const struct rows *rows, size_t column, int scale, int64_t *value);

/* Does the same, but reads the usual whole number inline. */
static inline bool rows_try_number(const struct rows *rows, size_t column, int scale, int64_t *value)
{
    struct cell cell = rows_cell(rows, column);
    uint64_t whole = 0;
    if (scale != 0 || decimal_unsigned(cell.text, cell.text + cell.size, &whole) != cell.text + cell.size)
        return rows_try_decimal(rows, column, scale, value);
    *value = (int64_t)whole;
    return whole <= INT64_MAX;
}

/* These two give a cell's value as an integer if it is one, and otherwise as a real. */
bool cell_value(struct cell cell, struct evt_value *value);
bool rows_try_value(const struct rows *rows, size_t column, struct evt_value *value);

/* If a value is wrong, these three set a fault that names the line, the column and the value. rows_number
 * leaves its result as it is for a null cell, whereas rows_time refuses one. */
bool rows_refuse(const struct rows *rows, size_t column, const char *expected, struct fault *fault);

static inline bool rows_number(const struct rows *rows, size_t column, int scale, int64_t *value,
                               struct fault *fault)
{
    return cell_is_null(rows_cell(rows, column)) || rows_try_number(rows, column, scale, value) ||
           rows_refuse(rows, column, "a plain number", fault);
}

static inline bool rows_time(const struct rows *rows, struct measure measure, int64_t *time,
                             struct fault *fault)
{
    return (rows_try_number(rows, measure.column, measure.scale, time) && *time > -EVT_TIME_LIMIT &&
            *time < EVT_TIME_LIMIT) ||
           rows_refuse(rows, measure.column, "a time as a plain number, without digit groups", fault);
}

#endif
