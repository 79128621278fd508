#include "render/table/table_text.h"

#include <inttypes.h>
#include <math.h>

#include "base/text/text.h"

/* A text column wider than LONG_TEXT goes to the end of the line, where it pushes nothing aside.
 * A name wider than LONGEST_TEXT is shortened. */
enum { GAP = 2, BAR_WIDTH = 10, LONG_TEXT = 48, LONGEST_TEXT = 96 };

struct text_column {
    size_t index, width;
    bool is_left, is_whole;
    double bar_scale; /* the value of a full bar, or 0 if there is no bar */
};

static void write_moment(struct output *output, int64_t time)
{
    uint64_t size = time < 0 ? 0 - (uint64_t)time : (uint64_t)time;
    output_text(output, text_decimal(time < 0, size, 9, " s").text);
}

static void write_ranges(struct output *output, const uint32_t *list, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && list[end] == list[end - 1] + 1;)
            end++;
        output_printf(output, "%s%" PRIu32, first ? "," : "", list[first]);
        if (end - first > 1)
            output_printf(output, "-%" PRIu32, list[end - 1]);
    }
}

static void write_real(struct output *output, double value)
{
    if (fabs(value) >= 1000 && fabs(value) < 1e15)
        output_text(output, text_count(llround(value)).text);
    else
        output_printf(output, "%.4g", value);
}

static void write_number(struct output *output, const struct cell *cell, enum column_type type)
{
    double value = cell_number(cell);
    if (type == COLUMN_TIME)
        output_text(output, text_duration(value).text);
    else if (type == COLUMN_MOMENT)
        write_moment(output, cell->type == CELL_INTEGER ? cell->integer : llround(value));
    else if (type == COLUMN_BYTES || type == COLUMN_RATE)
        output_printf(output, "%s%s", text_bytes(value).text, type == COLUMN_RATE ? "/s" : "");
    else if (type == COLUMN_FRACTION)
        output_text(output, text_fixed(100 * value, 1, "%").text);
    else if (cell->type == CELL_REAL && type == COLUMN_TEXT)
        output_text(output, text_real(value).text);
    else if (cell->type == CELL_REAL)
        write_real(output, value);
    else if (type == COLUMN_COUNT || type == COLUMN_REAL)
        output_text(output, text_count(cell->integer).text);
    else
        text_write_integer(output, cell->integer);
}

void table_write_readable(struct output *output, const struct cell *cell, enum column_type type)
{
    if (cell->type == CELL_ABSENT)
        output_char(output, '-');
    else if (cell->type == CELL_TEXT)
        output_text(output, cell->text);
    else if (cell->type == CELL_LIST)
        write_ranges(output, cell->list, cell->count);
    else
        write_number(output, cell, type);
}

/* The result is valid until the next call with the same scratch. */
static const char *readable(struct output *scratch, const struct cell *cell, const struct column *column)
{
    if (cell->type == CELL_TEXT)
        return cell->text;
    scratch->buffer.count = 0;
    table_write_readable(scratch, cell, column->type);
    output_char(scratch, '\0');
    return (const char *)scratch->buffer.items;
}

static bool is_blank(const struct cell *cell)
{
    if (cell->type == CELL_TEXT)
        return cell->text[0] == '\0';
    return cell->type == CELL_LIST ? cell->count == 0 : cell_number(cell) == 0;
}

bool *table_shown_columns(const struct table *table, bool is_whole)
{
    bool *is_shown = memory_zeroed(table->columns.count, sizeof *is_shown);
    ARRAY(size_t) blank = {0}; /* the sparse columns that have had only blank cells so far */
    for (size_t i = 0; i < table->columns.count; i++) {
        unsigned flags = table->columns.items[i].flags;
        if (flags & COLUMN_MACHINE_ONLY)
            continue;
        if (is_whole && flags & COLUMN_SPARSE)
            *array_push(&blank) = i;
        else
            is_shown[i] = true;
    }
    for (size_t row = 0; blank.count && row < table_row_count(table); row++) {
        const struct cell *cells = table_row(table, row);
        for (size_t i = blank.count; i--;) {
            if (!is_blank(&cells[blank.items[i]])) {
                is_shown[blank.items[i]] = true;
                blank.items[i] = blank.items[--blank.count];
            }
        }
    }
    array_free(&blank);
    return is_shown;
}

static struct text_column start_column(const struct table *table, size_t index)
{
    const struct column *column = &table->columns.items[index];
    char *title = column_title(column);
    struct text_column started = {.index = index,
                                  .width = text_width(title),
                                  .is_left = column->type == COLUMN_TEXT || column->type == COLUMN_LIST,
                                  .is_whole = column->type != COLUMN_TEXT || column->flags & COLUMN_WHOLE,
                                  .bar_scale = column->flags & COLUMN_BAR && column->type == COLUMN_FRACTION};
    free(title);
    return started;
}

static void measure_row(struct table_stream *stream, const struct table *table, const struct cell *cells,
                        struct output *scratch)
{
    for (size_t i = 0; i < stream->layout.count; i++) {
        struct text_column *measured = &stream->layout.items[i];
        const struct column *column = &table->columns.items[measured->index];
        const struct cell *cell = &cells[measured->index];
        measured->width = max_size(measured->width, text_width(readable(scratch, cell, column)));
        if (column->flags & COLUMN_BAR)
            measured->bar_scale = fmax(measured->bar_scale, fabs(cell_number(cell)));
    }
}

static void lay_out(struct table_stream *stream, const struct table *table, bool is_whole,
                    struct output *scratch)
{
    bool *is_shown = table_shown_columns(table, is_whole);
    for (size_t index = 0; index < table->columns.count; index++)
        if (is_shown[index])
            *array_push(&stream->layout) = start_column(table, index);
    free(is_shown);
    for (size_t row = 0; row < table_row_count(table); row++)
        measure_row(stream, table, table_row(table, row), scratch);

    struct text_column *layout = stream->layout.items;
    size_t widest = SIZE_MAX;
    for (size_t i = 0; i < stream->layout.count; i++)
        if (layout[i].is_left && !(table->columns.items[layout[i].index].flags & COLUMN_STAYS) &&
            layout[i].width > (widest == SIZE_MAX ? LONG_TEXT : layout[widest].width))
            widest = i;
    for (size_t i = widest; i != SIZE_MAX && i + 1 < stream->layout.count; i++) {
        struct text_column long_text = layout[i];
        layout[i] = layout[i + 1];
        layout[i + 1] = long_text;
    }
    for (size_t i = 0; i < stream->layout.count; i++)
        layout[i].width = min_size(layout[i].width, LONGEST_TEXT);
}

/* Blanks are written only once something follows them, so that no line ends in blanks. */
struct line {
    struct output *output;
    size_t blanks;
};

static void put(struct line *line, const char *text)
{
    if (!*text)
        return;
    char *blanks = output_room(line->output, line->blanks);
    output_end_at(line->output, (char *)memset(blanks, ' ', line->blanks) + line->blanks);
    line->blanks = 0;
    text_write(line->output, text, TEXT_TERMINAL);
}

static void put_bar(struct line *line, double fraction)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long left = lround(fraction * BAR_WIDTH * 8);
    line->blanks++;
    for (int i = 0; i < BAR_WIDTH; i++, left -= 8) {
        put(line, eighths[left < 0 ? 0 : left > 8 ? 8 : left]);
        line->blanks += left <= 0;
    }
}

static void put_cell(struct line *line, const struct text_column *column, const char *text, double value)
{
    size_t width = text_width(text);
    char *shortened = width > LONGEST_TEXT && !column->is_whole ? text_shortened(text, LONGEST_TEXT) : NULL;
    size_t padding = column->width - min_size(column->width, shortened ? text_width(shortened) : width);
    line->blanks += column->is_left ? 0 : padding;
    put(line, shortened ? shortened : text);
    free(shortened);
    line->blanks += column->is_left ? padding : 0;
    if (column->bar_scale > 0)
        put_bar(line, fmin(fabs(value) / column->bar_scale, 1));
    line->blanks += GAP;
}

void table_write_findings(const struct table *table, struct output *output)
{
    for (size_t i = 0; i < table->findings.count; i++) {
        text_write(output, table->findings.items[i], TEXT_TERMINAL);
        output_char(output, '\n');
    }
}

static void write_heading(const struct table_stream *stream, const struct table *table)
{
    table_write_findings(table, stream->output);
    if (table_row_count(table) == 0)
        return;
    if (table->findings.count)
        output_char(stream->output, '\n');
    struct line line = {.output = stream->output};
    for (size_t i = 0; i < stream->layout.count; i++) {
        char *title = column_title(&table->columns.items[stream->layout.items[i].index]);
        put_cell(&line, &stream->layout.items[i], title, 0);
        free(title);
    }
    output_char(stream->output, '\n');
}

void table_write_text(struct table_stream *stream, const struct table *table, bool is_whole)
{
    struct output scratch;
    output_to_memory(&scratch);
    if (!stream->has_begun) {
        lay_out(stream, table, is_whole, &scratch);
        write_heading(stream, table);
    }
    for (size_t row = 0; row < table_row_count(table); row++) {
        struct line line = {.output = stream->output};
        const struct cell *cells = table_row(table, row);
        for (size_t i = 0; i < stream->layout.count; i++) {
            const struct text_column *column = &stream->layout.items[i];
            const struct cell *cell = &cells[column->index];
            put_cell(&line, column, readable(&scratch, cell, &table->columns.items[column->index]),
                     cell_number(cell));
        }
        output_char(stream->output, '\n');
    }
    output_discard(&scratch);
}
