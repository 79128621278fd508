/* Reads a profiler's SQLite database, in which any table and most columns may be missing. */
#ifndef EVT_FORMATS_COMMON_INPUT_DATABASE_H
#define EVT_FORMATS_COMMON_INPUT_DATABASE_H

#include "formats/common/detect/format.h"
#include "formats/common/input/row.h"

/* It is closed when zeroed. */
struct db {
    struct import *import;
    const char *name; /* for messages */
    sqlite3 *handle;
    sqlite3 *scanner; /* a second connection, on which another thread can read ahead of a scan's visitor */
    struct db_lookup *strings; /* the look-up that db_string uses, for the reader to set */
    struct interner tables;
    ARRAY(struct db_lookup *) lookups;
    struct db_scan *scan; /* the one in progress, or NULL */
    bool *was_scanned;    /* by table */
    bool is_copy;         /* It is a copy of a pipe or of a compressed file, and is gone once it is closed. */
    bool has_failed_lookup; /* since the last scan ended */
};

/* For probes: returns whether the file is an SQLite database with a table whose name starts with `prefix`. */
bool db_probe(const struct candidate *candidate, const char *prefix);

/* Opens the database without changing or locking it. Close it even after a failure. */
bool db_open(struct db *database, struct import *import, const char *path, struct fault *fault);
void db_close(struct db *database);

bool db_has_column(const struct db *database, const char *table, const char *column);

typedef bool row_visitor(void *context, const struct db_value *row, struct fault *fault);

/* Visits each row of a table, if the table exists. `columns` are names with blanks between them. A column
 * that the table lacks reads as NULL, unless a ! before its name makes it required. "a|b" is the first of two
 * columns that has a value, and "a.b" is the member b of the JSON object in column a. If the visitor fails,
 * the file, the table and the row are put before its message. Damage is salvaged if the user asked for
 * that. */
bool db_scan(struct db *database, const char *table, const char *columns, row_visitor *visit, void *context,
             struct fault *fault);

/* Does the same for the rows that meet a condition in SQL, which ORDER BY may follow. */
bool db_scan_where(struct db *database, const char *table, const char *columns, const char *condition,
                   row_visitor *visit, void *context, struct fault *fault);

/* Fails if a table exists and is damaged. A scan guards only its own table against rows that repeat without
 * end, so call this for any other table that its condition reads. */
bool db_check_table(const struct db *database, const char *table, struct fault *fault);

/* Returns 0 if there is no such table. The rows of a damaged table are counted up to the damage. */
uint64_t db_count_rows(struct db *database, const char *table);

/* Prepares to find a table's rows by an integer key. `columns` are as for db_scan, but none is required. The
 * look-up lives until db_close. It is NULL if there is no such table or key. */
struct db_lookup *db_lookup(struct db *database, const char *table, const char *key, const char *columns);

/* Returns the row with this key, which is valid until the look-up is used again. Returns NULL if there is no
 * such row or the look-up is NULL. It also does so if the table is damaged, and then the scan in progress
 * fails when it ends. */
const struct db_value *db_find(struct db *database, struct db_lookup *lookup, int64_t key);

/* Returns the text with this id in the table of strings, or NULL if there is none. The text is valid until
 * the next call. */
const char *db_string(struct db *database, int64_t id);

#endif
