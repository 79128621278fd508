/* A new SQLite database that is filled row by row, and appears only when whole.
 *
 *     struct sql_rows *rows = sql_row(database, SQL_NOTES);
 *     sql_text(rows, "dropped");
 *     ...                                  one value for each column, in order
 *
 * As with an output, the first failure is kept for sql_commit. */
#ifndef EVT_FORMATS_SQLITE_DATABASE_H
#define EVT_FORMATS_SQLITE_DATABASE_H

#include "base/files/output.h"
#include "evt/record.h"
#include "formats/sqlite/schema.h"

enum sql_type { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT };

struct sql_value {
    enum sql_type type;
    uint32_t size; /* of a text */
    int64_t bits;  /* the integer, the double's bits, or the text's offset */
};

/* Rows wait here, to be inserted many to a statement. */
struct sql_rows {
    struct sql_value *values, *next;
    size_t columns, count;
    struct output text;
    struct sqlite3_stmt *insert_one, *insert_batch;
};

/* Closed when zeroed. It must stay at one address while it is open. */
struct sql_database {
    const char *name;
    struct staged staged;
    struct sqlite3 *connection;
    struct sql_rows tables[SQL_TABLE_COUNT];
    struct fault fault;
};

/* Close it whatever the outcome. */
bool sql_open(struct sql_database *database, const char *path, struct fault *fault);
bool sql_commit(struct sql_database *database, struct fault *fault);
void sql_close(struct sql_database *database);

struct sql_rows *sql_row(struct sql_database *database, enum sql_table table);

static inline void sql_null(struct sql_rows *rows)
{
    *rows->next++ = (struct sql_value){SQL_NULL};
}

static inline void sql_integer_if(struct sql_rows *rows, bool is_present, int64_t integer)
{
    *rows->next++ = (struct sql_value){is_present ? SQL_INTEGER : SQL_NULL, .bits = integer};
}

static inline void sql_integer(struct sql_rows *rows, int64_t integer)
{
    sql_integer_if(rows, true, integer);
}

/* NULL for EVT_UNKNOWN. */
static inline void sql_known(struct sql_rows *rows, int64_t integer)
{
    sql_integer_if(rows, integer != EVT_UNKNOWN, integer);
}

/* NULL for EVT_NONE. */
static inline void sql_id(struct sql_rows *rows, uint32_t id)
{
    sql_integer_if(rows, id != EVT_NONE, id);
}

/* Bytes that are not UTF-8 are replaced, as Python refuses to read them. */
void sql_text(struct sql_rows *rows, const char *text);

/* NULL for an empty text. */
void sql_label(struct sql_rows *rows, const char *text);

/* An unsigned number that SQLite's integers cannot hold becomes its digits. */
void sql_number(struct sql_rows *rows, struct evt_value value);

/* For a text made in pieces: write it to rows->text between these two. */
size_t sql_text_begin(const struct sql_rows *rows);
void sql_text_end(struct sql_rows *rows, size_t begin);

#endif
