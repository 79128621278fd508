/* A profiler's SQLite database, which is only read, and in which any table and most columns may be missing.
 */
#ifndef EVT_FORMATS_COMMON_INPUT_DATABASE_H
#define EVT_FORMATS_COMMON_INPUT_DATABASE_H

#include <sqlite3.h>

#include "formats/common/detect/format.h"

/* Closed when zeroed. */
struct db {
    struct import *import;
    const char *name; /* for messages */
    sqlite3 *handle;
    struct db_lookup *strings; /* the look-up that db_string uses, for the reader to set */
    struct interner tables;
    struct arena lookups;
    struct db_scan *scan;   /* the one in progress, or NULL */
    bool *was_scanned;      /* by table */
    bool is_copy;           /* of a pipe or a gzip file; it is gone once closed */
    bool has_failed_lookup; /* since the last scan ended */
};

/* For probes: whether the file is an SQLite database with a table whose name starts with `prefix`. */
bool db_probe(const struct candidate *candidate, const char *prefix);

/* Changes and locks nothing. Close it in any case. */
bool db_open(struct db *database, struct import *import, const char *path, struct fault *fault);
void db_close(struct db *database);

bool db_has_column(const struct db *database, const char *table, const char *column);

typedef bool row_visitor(void *context, sqlite3_value **row, struct fault *fault);

/* Visits each row of a table, if it exists. `columns` are separated by blanks. One that the table lacks is
 * NULL, unless a ! before it makes it required; "a|b" is the first of the two that has a value, and "a.b" is
 * the member b of the JSON object in a. A visitor's fault gets the file, table and row put before it. Damage
 * is salvaged if the user asked for that. */
bool db_scan(struct db *database, const char *table, const char *columns, row_visitor *visit, void *context,
             struct fault *fault);

/* The same for the rows that meet a condition in SQL. */
bool db_scan_where(struct db *database, const char *table, const char *columns, const char *condition,
                   row_visitor *visit, void *context, struct fault *fault);

/* 0 if they cannot be counted. */
uint64_t db_count_rows(struct db *database, const char *table);

/* Prepares to find a table's rows by an integer key. `columns` are as for db_scan, but none is required. The
 * look-up lives until db_close. It is NULL if there is no such table or key. */
struct db_lookup *db_lookup(struct db *database, const char *table, const char *key, const char *columns);

/* Returns the row with this key, which is valid until the look-up is used again. Returns NULL if there is no
 * such row or the look-up is NULL. It also does so if the table is damaged, and then the scan in progress
 * fails when it ends. */
sqlite3_value **db_find(struct db *database, struct db_lookup *lookup, int64_t key);

/* The text with this id in the table of strings, until the next call. NULL if there is none. */
const char *db_string(struct db *database, int64_t id);

static inline bool row_has(sqlite3_value **row, int column)
{
    return sqlite3_value_type(row[column]) != SQLITE_NULL;
}

static inline int64_t row_integer_or(sqlite3_value **row, int column, int64_t otherwise)
{
    return sqlite3_value_type(row[column]) == SQLITE_INTEGER ? sqlite3_value_int64(row[column]) : otherwise;
}

/* Empty for NULL. */
static inline const char *row_text(sqlite3_value **row, int column)
{
    const unsigned char *text = sqlite3_value_text(row[column]);
    return text ? (const char *)text : "";
}

#endif
