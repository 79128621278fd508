/* The one table: views fill it, and it is written as text, CSV, TSV or JSON.
 *
 *     static const struct column columns[] = {{"region", COLUMN_TEXT}, {"exclusive_ns", COLUMN_TIME}};
 *     table_add_columns(table, columns, COUNT_OF(columns));
 *     table_text(table, name);        cells follow in column order; a row ends by itself
 *     table_integer(table, time);
 *
 * Rows are written in the order given unless the user sorts them, so give them in a useful and stable one.
 * A view that can have very many rows gives table_defer_rows a function that makes one, and none is held. */
#ifndef EVT_RENDER_TABLE_TABLE_H
#define EVT_RENDER_TABLE_TABLE_H

#include "base/files/output.h"
#include "evt/record.h"

/* The type says how a column is shown to people. Machines get plain numbers whatever the type. */
enum column_type {
    COLUMN_TEXT,
    COLUMN_ID,       /* a rank, a bin: bare digits, sorted upwards */
    COLUMN_COUNT,    /* 1,234,567 */
    COLUMN_TIME,     /* a length in nanoseconds: 1.25 ms */
    COLUMN_MOMENT,   /* a point in nanoseconds: 1.250000000 s, sorted upwards */
    COLUMN_BYTES,    /* 3.50 GiB */
    COLUMN_RATE,     /* bytes per second: 3.50 GiB/s */
    COLUMN_REAL,     /* 1.234 */
    COLUMN_FRACTION, /* 1 is 100.0% */
    COLUMN_LIST,     /* integers: 0-3,7 and in JSON an array */
};

enum column_flag {
    COLUMN_BAR = 1,          /* the text form draws a bar beside it */
    COLUMN_MACHINE_ONLY = 2, /* left out of the text form, to keep that readable */
    COLUMN_TEXT_ONLY = 4,    /* left out of the other forms, like a tree's indented names */
    COLUMN_SPARSE = 8,       /* left out of the text form if every cell is absent or 0 */
    COLUMN_STAYS = 16,       /* the text form does not move it to the end of the line, however long it is */
    COLUMN_WHOLE = 32,       /* the text form never shortens it, as it does very long names */
};

struct column {
    const char *name; /* the text form shows it without "_ns" and with blanks for underscores */
    enum column_type type;
    unsigned flags; /* a set of enum column_flag */
};

enum cell_type { CELL_ABSENT, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_LIST };

struct cell {
    enum cell_type type;
    uint32_t count; /* the length of a list */
    union {
        int64_t integer;
        double real;
        const char *text;
        const uint32_t *list;
    };
};

/* A zeroed table is empty. It copies all that it is given, except through table_name. */
struct table {
    ARRAY(struct column) columns;
    ARRAY(struct cell) cells;
    ARRAY(char *) findings; /* sentences that the text form shows above the table */
    ARRAY(char *) remarks;  /* sentences for stderr, such as why it is empty or what it leaves out */
    struct arena column_names, contents;
    struct deferred_rows *deferred; /* if not NULL, it makes the rows and no cells are stored */
    ARRAY(struct kept) kept;
    unsigned unread; /* a row maker may leave the cells of columns with these flags absent */
};

/* Adds the cells of one row to `cells`. It must give the same cells every time it is asked. */
typedef void row_maker(void *context, size_t row, struct table *cells);

/* Gives the table all its rows, each to be made when it is read. */
void table_defer_rows(struct table *table, size_t count, row_maker *make, void *context);

/* Returns zeroed memory that lasts as long as the table, to hold what the rows are made from. `release` may
 * be NULL. Otherwise it is called at the end, to free what the memory points to. */
void *table_keep(struct table *table, size_t size, void (*release)(void *));

void table_add_column(struct table *table, const char *name, enum column_type type, unsigned flags);
void table_add_columns(struct table *table, const struct column *columns, size_t count);

/* Adds a column for a measure that the user chooses. If that is a time, the column's name gets the ending
 * "_ns". */
void table_add_measure_column(struct table *table, const char *name, enum column_type type, unsigned flags);

void table_absent(struct table *table);
void table_integer(struct table *table, int64_t value);
void table_real(struct table *table, double value);     /* absent unless finite */
void table_text(struct table *table, const char *text); /* absent if NULL */
/* The name is not copied, so it must outlast the table's use. */
void table_name(struct table *table, const char *name);
void table_list(struct table *table, const uint32_t *values, size_t count);
void table_integer_if(struct table *table, bool present, int64_t value);
void table_number(struct table *table, struct evt_value value);

void table_finding(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_remark(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Adds a warning that must not be missed. It becomes both a finding and a remark. */
void table_caution(struct table *table, const char *format, ...) PRINTF_LIKE(2);

size_t table_row_count(const struct table *table);

/* Returns a row's cells. If the rows are deferred, the cells and the text that they copied are valid only
 * until another row is read. */
const struct cell *table_row(const struct table *table, size_t row);

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &table_row(table, row)[column];
}

/* Returns 0 for a cell that is not a number. */
double cell_number(const struct cell *cell);

/* Returns the column's name as the text form shows it. The caller frees it. */
char *column_title(const struct column *column);

/* Returns the column with this name, spelled as in the machine forms or as in the text form. Returns SIZE_MAX
 * if there is none. */
size_t table_find_column(const struct table *table, const char *name);

/* The sort is stable. Sizes go downwards, while text, ids and moments go upwards. "+name" or "-name" chooses
 * the direction. */
bool table_sort(struct table *table, const char *column, struct fault *fault);

void table_keep_rows(struct table *table, size_t count);
void table_free(struct table *table);

#endif
