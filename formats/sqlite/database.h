/* A new SQLite database that is filled row by row, and appears only when whole.
 *
 *     struct sql_rows *rows = sql_row(database, SQL_NOTES);
 *     sql_text(rows, "dropped");
 *     ...                                  one value for each column, in order
 *
 * A database allows only one writer. So all that a second thread can do is to insert rows while the caller
 * makes the next. As with an output, the first failure is kept for sql_commit. */
#ifndef EVT_FORMATS_SQLITE_DATABASE_H
#define EVT_FORMATS_SQLITE_DATABASE_H

#include "base/files/output.h"
#include "engine/parallel.h"
#include "evt/record.h"
#include "formats/sqlite/schema.h"

enum sql_type { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT };

struct sql_value {
    enum sql_type type;
    uint32_t size; /* of a text */
    int64_t bits;  /* the integer, the double's bits, or the text's offset */
};

/* Rows that wait to be inserted. */
struct sql_rows {
    ARRAY(struct sql_value) values;
    struct output text;
};

struct sql_inserter {
    size_t columns;
    struct sqlite3_stmt *one, *many;
    struct sql_rows rows;
};

/* Closed when zeroed. It must stay at one address while it is open. */
struct sql_database {
    const char *name;
    struct staged staged;
    struct sqlite3 *connection;
    struct sql_inserter tables[SQL_TABLE_COUNT];
    struct fault fault;

    /* While `inserting` runs, the rest of these and the connection are its own. */
    bool is_threaded;
    struct background inserting;
    const struct sql_inserter *table;
    struct sql_rows rows;
    struct fault insert_fault;
};

/* Close it whatever the outcome. */
bool sql_open(struct sql_database *database, const char *path, bool is_threaded, struct fault *fault);
bool sql_commit(struct sql_database *database, struct fault *fault);
void sql_close(struct sql_database *database);

struct sql_rows *sql_row(struct sql_database *database, enum sql_table table);

/* sql_row has made room for the values of its row. */
static inline void sql_add(struct sql_rows *rows, struct sql_value value)
{
    rows->values.items[rows->values.count++] = value;
}

static inline void sql_null(struct sql_rows *rows)
{
    sql_add(rows, (struct sql_value){SQL_NULL});
}

static inline void sql_integer_if(struct sql_rows *rows, bool is_present, int64_t integer)
{
    sql_add(rows, (struct sql_value){is_present ? SQL_INTEGER : SQL_NULL, .bits = integer});
}

static inline void sql_integer(struct sql_rows *rows, int64_t integer)
{
    sql_integer_if(rows, true, integer);
}

/* EVT_UNKNOWN becomes NULL. */
static inline void sql_known(struct sql_rows *rows, int64_t integer)
{
    sql_integer_if(rows, integer != EVT_UNKNOWN, integer);
}

/* EVT_NONE becomes NULL. */
static inline void sql_id(struct sql_rows *rows, uint32_t id)
{
    sql_integer_if(rows, id != EVT_NONE, id);
}

/* Bytes that are not UTF-8 are replaced, as Python refuses to read them. */
void sql_text(struct sql_rows *rows, const char *text);

/* An empty text becomes NULL. */
void sql_label(struct sql_rows *rows, const char *text);

/* An unsigned number that SQLite's integers cannot hold becomes its digits. */
void sql_number(struct sql_rows *rows, struct evt_value value);

/* A text can also be written to rows->text in pieces, between calls of these two. */
size_t sql_text_begin(const struct sql_rows *rows);
void sql_text_end(struct sql_rows *rows, size_t begin);

#endif
