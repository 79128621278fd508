#include "render/html/html.h"

#include <math.h>

#include "base/text/text.h"
#include "render/plot/svg.h"
#include "render/table/table_write.h"

enum { LONGEST_ARGUMENT = 1024, MOST_COLUMNS = 24, BYTES_PER_ROW = 800 };

struct html_column {
    size_t index;
    enum column_type type;
    double bar_scale; /* the value of a full bar; 0 without one */
};

struct html_layout {
    struct html_column columns[MOST_COLUMNS];
    size_t count, left_out;
};

void html_text(struct output *output, const char *text, size_t characters)
{
    svg_write_fitted(output, text, (double)characters * SVG_CHARACTER);
}

bool html_can_quote(const char *text)
{
    struct output shown;
    output_to_memory(&shown);
    text_write(&shown, text, TEXT_TERMINAL);
    bool is_plain = shown.buffer.count == strlen(text);
    output_discard(&shown);
    return is_plain && strlen(text) <= LONGEST_ARGUMENT;
}

/* One word for any shell. */
static void write_argument(struct output *line, const char *prefix, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
    if (!*prefix && *text && !text[strspn(text, plain)]) {
        output_printf(line, " %s", text);
        return;
    }
    output_printf(line, " '%s", prefix);
    for (; *text; text++) {
        if (*text == '\'')
            output_text(line, "'\\'");
        output_char(line, *text);
    }
    output_char(line, '\'');
}

void html_command(struct output *output, const struct command *command, const char *stream)
{
    struct output line;
    output_to_memory(&line);
    output_text(&line, command->before);
    if (command->region)
        write_argument(&line, "=", command->region);
    write_argument(&line, *stream == '-' ? "./" : "", stream);
    if (command->after)
        output_printf(&line, " | %s", command->after);
    output_char(&line, '\0');
    output_text(output, "<code class=\"command\">");
    text_write(output, (const char *)line.buffer.items, TEXT_MARKUP);
    output_text(output, "</code>\n");
    output_discard(&line);
}

static void write_paragraph(struct output *output, const char *style, const char *text)
{
    output_printf(output, "<p class=\"%s\">", style);
    html_text(output, text, HTML_SENTENCE);
    output_text(output, "</p>\n");
}

/* A caution is both a finding and a remark. */
static bool is_remark(const struct table *table, const char *text)
{
    for (size_t i = 0; i < table->remarks.count; i++)
        if (text_equals(table->remarks.items[i], text))
            return true;
    return false;
}

void html_words(struct output *output, const struct table *table)
{
    for (size_t i = 0; i < table->findings.count; i++)
        if (!is_remark(table, table->findings.items[i]))
            write_paragraph(output, "words", table->findings.items[i]);
    for (size_t i = 0; i < table->remarks.count; i++)
        write_paragraph(output, "remark", table->remarks.items[i]);
}

static double bar_scale_of(const struct table *table, size_t index)
{
    const struct column *column = &table->columns.items[index];
    if (!(column->flags & COLUMN_BAR))
        return 0;
    double scale = column->type == COLUMN_FRACTION ? 1 : 0;
    for (size_t row = 0; row < table_row_count(table); row++)
        scale = fmax(scale, fabs(cell_number(table_cell(table, row, index))));
    return scale;
}

static struct html_layout lay_out(const struct table *table)
{
    struct html_layout layout = {0};
    for (size_t index = 0; index < table->columns.count; index++) {
        if (!table_shows_column(table, index, true))
            continue;
        if (layout.count == MOST_COLUMNS)
            layout.left_out++;
        else
            layout.columns[layout.count++] =
                (struct html_column){index, table->columns.items[index].type, bar_scale_of(table, index)};
    }
    return layout;
}

static bool is_textual(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_LIST;
}

/* Columns sort as they do with --sort: sizes downwards, and the rest upwards. */
static void write_heading(struct output *output, const struct column *column)
{
    bool ascends = is_textual(column->type) || column->type == COLUMN_ID || column->type == COLUMN_MOMENT;
    char *title = column_title(column);
    output_printf(output, "<th%s data-order=\"%s\"><button>",
                  is_textual(column->type) ? " class=\"text\"" : "", ascends ? "ascending" : "descending");
    html_text(output, title, HTML_NAME);
    output_text(output, "</button></th>");
    free(title);
}

static void write_cell(struct output *output, const struct cell *cell, const struct html_column *column,
                       struct output *scratch)
{
    output_text(output, is_textual(column->type) ? "<td class=\"text\"" : "<td");
    if (cell->type == CELL_INTEGER || cell->type == CELL_REAL) {
        double value = cell_number(cell);
        output_printf(output, " data-value=\"%s\"", text_real(value).text);
        if (column->bar_scale > 0)
            output_printf(output, " style=\"--bar:%.0f%%\"", 100 * fabs(value) / column->bar_scale);
    }
    output_char(output, '>');
    scratch->buffer.count = 0;
    table_write_readable(scratch, cell, column->type);
    output_char(scratch, '\0');
    html_text(output, (const char *)scratch->buffer.items, HTML_CELL);
    output_text(output, "</td>");
}

/* Returns how many it wrote, which is fewer than `most` if they are very long. */
static size_t write_rows(struct output *output, const struct table *table, const struct html_layout *layout,
                         size_t most)
{
    struct output scratch;
    output_to_memory(&scratch);
    uint64_t limit = output_size(output) + most * BYTES_PER_ROW;
    size_t row = 0;
    for (; row < min_size(most, table_row_count(table)) && output_size(output) < limit; row++) {
        output_text(output, "<tr>");
        for (size_t i = 0; i < layout->count; i++)
            write_cell(output, table_cell(table, row, layout->columns[i].index), &layout->columns[i],
                       &scratch);
        output_text(output, "</tr>\n");
    }
    output_discard(&scratch);
    return row;
}

void html_table(struct output *output, const struct table *table, size_t most_rows)
{
    size_t rows = table_row_count(table);
    if (!rows)
        return;
    struct html_layout layout = lay_out(table);
    output_text(output, "<div class=\"table\"><table><thead><tr>");
    for (size_t i = 0; i < layout.count; i++)
        write_heading(output, &table->columns.items[layout.columns[i].index]);
    output_text(output, "</tr></thead><tbody>\n");
    size_t written = write_rows(output, table, &layout, most_rows);
    output_text(output, "</tbody></table></div>\n");
    if (written < rows)
        output_printf(output,
                      "<p class=\"remark\">These are the first %s of %s rows; the command lists all.</p>\n",
                      text_count((int64_t)written).text, text_count((int64_t)rows).text);
    if (layout.left_out)
        output_printf(output, "<p class=\"remark\">Columns left out: %zu.</p>\n", layout.left_out);
}
