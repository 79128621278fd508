/* Writes the forms of a table that machines read, and chooses among all the forms. */
#include "render/table/table_write.h"

#include "base/text/text.h"
#include "render/table/table_text.h"

static bool is_for_machines(const struct table *table, size_t column)
{
    return !(table->columns.items[column].flags & COLUMN_TEXT_ONLY);
}

/* A spreadsheet would run such a cell as a formula. Text that already looks guarded is guarded again, so that
 * the guard can always be removed. */
static bool needs_guard(const char *text, enum table_format format)
{
    text += strspn(text, "'");
    return *text && (strchr("=+-@\t\r", *text) || (format == TABLE_TSV && *text == '"'));
}

/* Returns the length of the text's start that no form has to quote, guard or escape. For most names that is
 * the whole name. */
static size_t harmless_length(const char *text)
{
    size_t length = 0;
    for (char byte; (byte = text[length]); length++)
        if (!((byte >= '.' && byte <= ':') || (byte >= 'A' && byte <= 'Z') || (byte >= '_' && byte <= '~') ||
              byte == '(' || byte == ')'))
            break;
    return length;
}

static void write_text_cell(struct output *output, const char *text, enum table_format format)
{
    if (format == TABLE_JSON) {
        text_write_json(output, text);
        return;
    }
    size_t length = harmless_length(text);
    if (!text[length]) {
        output_write(output, text, length);
        return;
    }
    enum text_dialect dialect = output->is_terminal ? TEXT_TERMINAL : TEXT_UTF8;
    /* Spreadsheets in many countries split at semicolons. */
    bool is_quoted =
        format == TABLE_CSV && (strpbrk(text, ",;\"\t\r\n") || *text == ' ' || text_ends_with(text, " "));
    output_text(output, is_quoted ? "\"" : "");
    output_text(output, needs_guard(text, format) ? "'" : "");
    if (format == TABLE_CSV)
        text_write_replacing(output, text, dialect, "\"", (const char *const[]){"\"\""});
    else
        text_write_replacing(output, text, dialect, "\\\t\n\r",
                             (const char *const[]){"\\\\", "\\t", "\\n", "\\r"});
    output_text(output, is_quoted ? "\"" : "");
}

static void write_list(struct output *output, const struct cell *cell, enum table_format format)
{
    output_text(output, format == TABLE_JSON ? "[" : "");
    for (uint32_t i = 0; i < cell->count; i++) {
        output_text(output, i == 0 ? "" : format == TABLE_JSON ? "," : " ");
        text_write_integer(output, cell->list[i]);
    }
    output_text(output, format == TABLE_JSON ? "]" : "");
}

static void write_cell(struct output *output, const struct cell *cell, enum table_format format)
{
    if (cell->type == CELL_INTEGER)
        text_write_integer(output, cell->integer);
    else if (cell->type == CELL_REAL)
        text_write_real(output, cell->real);
    else if (cell->type == CELL_TEXT)
        write_text_cell(output, cell->text, format);
    else if (cell->type == CELL_LIST)
        write_list(output, cell, format);
    else if (format == TABLE_JSON)
        output_text(output, "null");
}

/* Writes the heading if no cells are given. */
static void write_row(struct output *output, const struct table *table, const struct cell *cells,
                      enum table_format format)
{
    bool is_first = true;
    for (size_t column = 0; column < table->columns.count; column++) {
        if (!is_for_machines(table, column))
            continue;
        if (!is_first)
            output_char(output, format == TABLE_TSV ? '\t' : ',');
        is_first = false;
        if (!cells || format == TABLE_JSON)
            write_text_cell(output, table->columns.items[column].name, format);
        if (format == TABLE_JSON)
            output_char(output, ':');
        if (cells)
            write_cell(output, &cells[column], format);
    }
    output_char(output, format == TABLE_JSON ? '}' : '\n');
}

static void write_for_machines(const struct table_stream *stream, const struct table *table)
{
    enum table_format format = stream->style.format;
    if (!stream->has_begun && format == TABLE_JSON)
        output_char(stream->output, '[');
    else if (!stream->has_begun && table->columns.count)
        write_row(stream->output, table, NULL, format);
    for (size_t row = 0, count = table_row_count(table); row < count; row++) {
        if (format == TABLE_JSON)
            output_text(stream->output, stream->rows_written + row ? ",\n{" : "\n{");
        write_row(stream->output, table, table_row(table, row), format);
    }
}

static void write_rows(struct table_stream *stream, struct table *table, bool is_last)
{
    if (stream->style.top && stream->style.top - stream->rows_written < table_row_count(table))
        table_keep_rows(table, stream->style.top - stream->rows_written);
    table->unread = stream->style.format == TABLE_TEXT ? COLUMN_MACHINE_ONLY : COLUMN_TEXT_ONLY;
    if (stream->style.format == TABLE_TEXT)
        table_write_text(stream, table, is_last);
    else
        write_for_machines(stream, table);
    stream->has_begun = true;
    stream->rows_written += table_row_count(table);
}

bool table_stream_rows(struct table_stream *stream, struct table *table, struct fault *fault)
{
    if (stream->style.sort || table_row_count(table) == 0)
        return true;
    write_rows(stream, table, false);
    table_keep_rows(table, 0);
    return output_ok(stream->output, fault);
}

bool table_stream_end(struct table_stream *stream, struct table *table, struct fault *fault)
{
    if (stream->style.sort && table->columns.count && !table_sort(table, stream->style.sort, fault))
        return false;
    write_rows(stream, table, true);
    if (stream->style.format == TABLE_JSON)
        output_text(stream->output, stream->rows_written ? "\n]\n" : "]\n");
    return output_ok(stream->output, fault);
}

void table_stream_free(struct table_stream *stream)
{
    array_free(&stream->layout);
}

bool table_write(struct table *table, const struct table_style *style, struct output *output,
                 struct fault *fault)
{
    struct table_stream stream = {.output = output, .style = *style};
    bool done = table_stream_end(&stream, table, fault);
    table_stream_free(&stream);
    return done;
}
