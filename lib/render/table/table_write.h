/* Writes tables. */
#ifndef EVT_RENDER_TABLE_TABLE_WRITE_H
#define EVT_RENDER_TABLE_TABLE_WRITE_H

#include "render/table/table.h"

enum table_format { TABLE_TEXT, TABLE_CSV, TABLE_TSV, TABLE_JSON, TABLE_FORMAT_COUNT };

struct table_style {
    enum table_format format;
    const char *sort; /* a column, or NULL */
    uint64_t top;     /* 0 means all rows */
};

/* Sorts and shortens the table as the style says, and writes it. */
bool table_write(struct table *table, const struct table_style *style, struct output *output,
                 struct fault *fault);

/* Writes a cell as people see it, in the units of its column. Text is not escaped. */
void table_write_readable(struct output *output, const struct cell *cell, enum column_type type);

/* Writes the sentences that the text form shows above the table. */
void table_write_findings(const struct table *table, struct output *output);

/* Returns for each column whether people see it. The caller frees the array. An empty sparse column is left
 * out only if the table is whole, which means that no more rows will follow. */
bool *table_shown_columns(const struct table *table, bool is_whole);

/* A stream writes tables that are too long to hold in memory. Set the first two members, and zero the
 * rest. */
struct table_stream {
    struct output *output;
    struct table_style style;
    uint64_t rows_written;
    bool has_begun;
    ARRAY(struct text_column) layout;
};

/* Writes the table's rows and removes them. With a sort column it keeps them all until the end. */
bool table_stream_rows(struct table_stream *stream, struct table *table, struct fault *fault);

/* Writes the remaining rows and the table's end. */
bool table_stream_end(struct table_stream *stream, struct table *table, struct fault *fault);
void table_stream_free(struct table_stream *stream);

#endif
