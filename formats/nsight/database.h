/* A Nsight export as a read-only database in which any table and most columns may be missing. */
#ifndef EVT_FORMATS_NSIGHT_DATABASE_H
#define EVT_FORMATS_NSIGHT_DATABASE_H

#include <sqlite3.h>

#include "formats/common/import/import.h"

/* Closed when zeroed. */
struct db {
    struct import *import;
    const char *name; /* for messages */
    sqlite3 *handle;
    sqlite3_stmt *find_string;
    struct interner tables;
    bool *was_scanned; /* by table */
    bool is_copy;      /* of a pipe or a gzip file; it is gone once closed */
};

bool db_file_has_table(const char *path, const char *table);

/* Changes and locks nothing. Close it in any case. */
bool db_open(struct db *database, struct import *import, const char *path, struct fault *fault);
void db_close(struct db *database);

bool db_has_column(const struct db *database, const char *table, const char *column);

typedef bool row_visitor(void *context, sqlite3_stmt *row, struct fault *fault);

/* Visits each row of a table, if it exists. `columns` are separated by blanks. One that the table lacks is
 * NULL, unless a ! before it makes it required; "a|b" is the first of the two that has a value. A visitor's
 * fault gets the file, table and row put before it. Damage is salvaged if the user asked for that. */
bool db_scan(struct db *database, const char *table, const char *columns, row_visitor *visit, void *context,
             struct fault *fault);

/* The same for the rows that meet a condition in SQL. */
bool db_scan_where(struct db *database, const char *table, const char *columns, const char *condition,
                   row_visitor *visit, void *context, struct fault *fault);

/* 0 if they cannot be counted. */
uint64_t db_count_rows(struct db *database, const char *table);

/* The text of a StringIds entry, until the next call. NULL if there is none. */
const char *db_string(struct db *database, int64_t id);

static inline bool row_has(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) != SQLITE_NULL;
}

static inline int64_t row_integer_or(sqlite3_stmt *row, int column, int64_t otherwise)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : otherwise;
}

/* Empty for NULL. */
static inline const char *row_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

#endif
