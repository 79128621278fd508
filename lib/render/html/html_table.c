/* Writes a table that share/report/tables.js can sort and search. */
#include <math.h>

#include "base/order.h"
#include "base/text/text.h"
#include "render/html/html.h"
#include "render/table/table_write.h"

/* A table that is cut still has the first CERTAIN_ROWS rows in the order of any column, in either
 * direction. */
enum { MOST_COLUMNS = 24, CERTAIN_ROWS = 10, LONG_TEXT = 40 };

struct html_column {
    size_t index;
    const struct column *column;
    double bar_scale; /* the value of a full bar, or 0 if there is no bar */
    size_t filled;    /* how many of its cells are neither absent nor 0 */
    bool is_long;
    struct ordered
        /* The rows with the highest and the lowest numbers; each index is a row plus 1. */
        leaders[2][CERTAIN_ROWS];
};

struct html_layout {
    struct html_column columns[MOST_COLUMNS];
    size_t count, left_out;
};

static bool is_textual(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_LIST;
}

static void challenge(struct ordered *leaders, struct ordered row)
{
    size_t position = CERTAIN_ROWS;
    for (; position && (!leaders[position - 1].index || row.key < leaders[position - 1].key); position--)
        if (position < CERTAIN_ROWS)
            leaders[position] = leaders[position - 1];
    if (position < CERTAIN_ROWS)
        leaders[position] = row;
}

static void measure(struct html_column *column, const struct cell *cell, uint32_t row)
{
    double value = cell_number(cell);
    column->filled += value != 0;
    column->is_long |= cell->type == CELL_TEXT && strnlen(cell->text, LONG_TEXT) == LONG_TEXT;
    if (column->column->flags & COLUMN_BAR)
        column->bar_scale =
            fmax(fmax(column->bar_scale, column->column->type == COLUMN_FRACTION), fabs(value));
    if (cell->type != CELL_INTEGER && cell->type != CELL_REAL)
        return;
    challenge(column->leaders[0], (struct ordered){order_falling_real(value), row + 1});
    challenge(column->leaders[1], (struct ordered){order_falling_real(-value), row + 1});
}

/* Columns that are empty in most rows move to the end, where they do not push more useful columns out of
 * sight. */
static void move_scarce_columns(struct html_layout *layout, size_t rows)
{
    for (size_t i = 0, seen = 0; seen < layout->count; seen++) {
        struct html_column column = layout->columns[i];
        if (column.column->type == COLUMN_BYTES && column.column->flags & COLUMN_SPARSE &&
            2 * column.filled < rows) {
            memmove(&layout->columns[i], &layout->columns[i + 1], (layout->count - i - 1) * sizeof column);
            layout->columns[layout->count - 1] = column;
        } else {
            i++;
        }
    }
}

static void lay_out(struct html_layout *layout, const struct table *table)
{
    bool *is_shown = table_shown_columns(table, true);
    for (size_t index = 0; index < table->columns.count; index++) {
        if (!is_shown[index])
            continue;
        if (layout->count == MOST_COLUMNS)
            layout->left_out++;
        else
            layout->columns[layout->count++] = (struct html_column){index, &table->columns.items[index]};
    }
    free(is_shown);
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        const struct cell *cells = table_row(table, row);
        for (size_t i = 0; i < layout->count; i++)
            measure(&layout->columns[i], &cells[layout->columns[i].index], row);
    }
    move_scarce_columns(layout, table_row_count(table));
}

/* Columns sort as they do with --sort: sizes downwards, and the rest upwards. A text column cannot be sorted
 * if the table was cut. */
static void write_heading(struct output *output, const struct column *column, bool is_cut)
{
    bool is_text = is_textual(column->type), sorts = !(is_cut && is_text);
    bool ascends = is_text || column->type == COLUMN_ID || column->type == COLUMN_MOMENT;
    char *title = column_title(column);
    output_printf(output, "<th%s data-order=\"%s\">%s", is_text ? " class=\"text\"" : "",
                  ascends ? "ascending" : "descending", sorts ? "<button>" : "");
    html_text(output, title, HTML_NAME);
    output_text(output, sorts ? "</button></th>" : "</th>");
    free(title);
}

static void write_cell(struct output *output, const struct cell *cell, const struct html_column *column)
{
    enum column_type type = column->column->type;
    output_text(output, column->is_long     ? "<td class=\"text long\""
                        : is_textual(type)  ? "<td class=\"text\""
                        : type == COLUMN_ID ? "<td class=\"id\""
                                            : "<td");
    if (cell->type == CELL_INTEGER || cell->type == CELL_REAL) {
        double value = cell_number(cell);
        output_printf(output, " data-value=\"%s\"", text_real(value).text);
        if (column->bar_scale > 0)
            output_printf(output, " style=\"--bar:%.0f%%\"", 100 * fabs(value) / column->bar_scale);
    }
    output_char(output, '>');
    struct output text;
    output_to_memory(&text);
    table_write_readable(&text, cell, type);
    output_char(&text, '\0');
    html_text(output, (const char *)text.buffer.items, HTML_CELL);
    output_discard(&text);
    output_text(output, "</td>");
}

static void write_row(struct output *output, const struct cell *cells, const struct html_layout *layout,
                      bool is_hidden)
{
    output_text(output, is_hidden ? "<tr hidden>" : "<tr>");
    for (size_t i = 0; i < layout->count; i++)
        write_cell(output, &cells[layout->columns[i].index], &layout->columns[i]);
    output_text(output, "</tr>\n");
}

static void write_leaders(struct output *output, const struct table *table, const struct html_layout *layout,
                          size_t listed)
{
    struct map written = {0};
    for (size_t i = 0; i < layout->count; i++)
        for (size_t j = 0; j < 2 * (size_t)CERTAIN_ROWS; j++) {
            uint32_t number = layout->columns[i].leaders[j / CERTAIN_ROWS][j % CERTAIN_ROWS].index;
            if (number > listed && map_get(&written, number) == MAP_ABSENT) {
                map_put(&written, number, 0);
                write_row(output, table_row(table, number - 1), layout, true);
            }
        }
    map_free(&written);
}

void html_table(struct output *output, const struct table *table, size_t bytes)
{
    size_t rows = table_row_count(table), listed = 0;
    if (!rows)
        return;
    struct html_layout layout = {0};
    lay_out(&layout, table);
    struct output body;
    output_to_memory(&body);
    for (; listed < rows && output_size(&body) < bytes; listed++)
        write_row(&body, table_row(table, listed), &layout, false);
    write_leaders(&body, table, &layout, listed);

    output_text(output, "<div class=\"table\"><table");
    if (listed < rows)
        output_printf(output, " data-certain=\"%d\"", CERTAIN_ROWS);
    output_text(output, "><thead><tr>");
    for (size_t i = 0; i < layout.count; i++)
        write_heading(output, layout.columns[i].column, listed < rows);
    output_text(output, "</tr></thead><tbody>\n");
    output_write(output, body.buffer.items, body.buffer.count);
    output_discard(&body);
    output_text(output, "</tbody></table></div>\n");
    if (listed < rows)
        output_printf(output,
                      "<p class=\"remark\">The page holds the first %s of %s rows, and the %d that lead each "
                      "column; the command lists all.</p>\n",
                      text_count((int64_t)listed).text, text_count((int64_t)rows).text, CERTAIN_ROWS);
    if (layout.left_out)
        output_printf(output, "<p class=\"remark\">There is no room for %zu of the columns.</p>\n",
                      layout.left_out);
}
