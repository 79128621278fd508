#include "formats/csv/rows.h"

#include "base/text.h"

enum { MAX_LINES_ABOVE_HEADER = 64, MAX_ROW_SIZE = 16 << 20, PARSER_GROWTH = 64 << 10 };

static void on_cell(void *text, size_t size, void *context)
{
    struct rows *rows = context;
    array_reserve(&rows->cells, rows->cells.count + 1);
    rows->cells.items[rows->cells.count++] = (struct cell_span){rows->text.count, size};
    uint8_t *copy = bytes_room(&rows->text, size + 1);
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    rows->text.count += size + 1;
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    ((struct rows *)context)->is_whole = true;
}

static int is_blank(unsigned char character)
{
    return character == ' ';
}

static void clear_row(struct rows *rows)
{
    rows->cells.count = rows->text.count = 0;
    rows->is_whole = false;
}

static void restart_parser(struct rows *rows, unsigned char separator)
{
    csv_free(&rows->parser);
    csv_init(&rows->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&rows->parser, separator);
    csv_set_blk_size(&rows->parser, PARSER_GROWTH);
    if (separator == CSV_TAB)
        csv_set_space_func(&rows->parser, is_blank);
    clear_row(rows);
}

static void free_header(struct rows *rows)
{
    for (size_t i = 0; i < rows->header.count; i++)
        free(rows->header.items[i]);
    array_free(&rows->header);
}

static void free_rows(struct rows *rows)
{
    input_close(rows->input);
    csv_free(&rows->parser);
    free_header(rows);
    array_free(&rows->cells);
    array_free(&rows->text);
    array_free(&rows->requoted);
}

/* The byte after the line is borrowed for its end. False if a quote is out of place. */
static bool parse_line(struct rows *rows, char *line, size_t length)
{
    line[length] = '\n';
    return csv_parse(&rows->parser, line, length + 1, on_cell, on_row_end, rows) == length + 1;
}

/* Nsight 2022 does not double the quotes inside a quoted cell. Here a quote ends a cell only before a
 * separator or the line's end, and the line is written again with every cell properly quoted. */
static bool parse_requoted(struct rows *rows, const char *line, size_t length)
{
    char separator = (char)csv_get_delim(&rows->parser);
    const char closing[] = {'"', separator};
    const char *end = line + length;
    rows->requoted.count = 0;
    for (const char *at = line; at <= end;) {
        while (at < end && *at == ' ')
            at++;
        bool is_quoted = at < end && *at == '"';
        at += is_quoted;
        const char *stop = memmem(at, (size_t)(end - at), closing + !is_quoted, 1U + is_quoted);
        if (!stop && is_quoted && (at == end || end[-1] != '"'))
            return false;
        size_t size = (size_t)((stop ? stop : end - is_quoted) - at);
        size_t room = 2 * size + 3;
        uint8_t *to = bytes_room(&rows->requoted, room);
        rows->requoted.count += csv_write(to, room, at, size);
        bytes_add(&rows->requoted, &separator, 1);
        at += size + is_quoted + 1;
    }
    restart_parser(rows, (unsigned char)separator);
    return parse_line(rows, (char *)rows->requoted.items, rows->requoted.count - 1);
}

/* Leaves the parser with the separator that makes the line a header. */
static bool try_header(struct rows *rows, char *line, size_t length, header_test *is_header)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (!memchr(line, *separator, length))
            continue;
        restart_parser(rows, (unsigned char)*separator);
        if (parse_line(rows, line, length) && rows->is_whole && is_header(rows))
            return true;
    }
    return false;
}

bool rows_probe(const struct candidate *candidate, header_test *is_header)
{
    struct rows rows = {0};
    char *head = memory_printf("%s", candidate->head + input_mark_size(candidate->head));
    bool is_found = false;
    char *rest = head;
    for (size_t i = 0; rest && !is_found && i <= MAX_LINES_ABOVE_HEADER; i++) {
        char *line = strsep(&rest, "\n");
        is_found = try_header(&rows, line, strcspn(line, "\r"), is_header);
    }
    free(head);
    free_rows(&rows);
    return is_found;
}

static bool find_header(struct rows *rows, const struct rows_reader *reader, struct fault *fault)
{
    struct input *input = rows->input;
    char *line;
    size_t length;
    while (input->line <= MAX_LINES_ABOVE_HEADER &&
           input_line(input, &line, &length, NULL, fault) == STEP_ITEM) {
        rows->line = input->line;
        if (memchr(line, '\r', length))
            return fail_at_line(fault, input->name, rows->line,
                                "lines end with a lone CR; convert them with: tr '\\r' '\\n'");
        if (try_header(rows, line, length, reader->is_header))
            return true;
    }
    return fail_at_line(fault, input->name, 1, "no header with %s", reader->expected);
}

static bool take_header(struct rows *rows, const struct rows_reader *reader, void *context,
                        struct fault *fault)
{
    free_header(rows);
    for (size_t i = 0; i < rows->cells.count; i++)
        *array_push(&rows->header) = memory_printf("%s", rows_cell(rows, i).text);
    return reader->on_header(context, rows, fault);
}

static enum step bad_row(struct rows *rows, const char *cause, struct fault *fault)
{
    restart_parser(rows, csv_get_delim(&rows->parser));
    fault_set_at(fault, rows->input->name, "line", rows->line, "%s", cause);
    return STEP_ITEM;
}

/* A row that is not CSV is an item with a fault, as reading can go on after it. */
static enum step next_row(struct rows *rows, struct fault *fault)
{
    clear_row(rows);
    rows->line = rows->input->line + 1;
    for (size_t size = 0; !rows->is_whole;) {
        char *line;
        size_t length;
        enum step step = input_line(rows->input, &line, &length, &rows->is_ended, fault);
        if (step == STEP_FAILED || (step == STEP_END && !size))
            return step;
        if (step == STEP_END || size > MAX_ROW_SIZE)
            return bad_row(rows, "a quoted cell does not end", fault);
        if (UNLIKELY(!parse_line(rows, line, length)) && (size || !parse_requoted(rows, line, length)))
            return bad_row(rows, "a quote is out of place", fault);
        size += length + 1;
    }
    return STEP_ITEM;
}

static bool is_blank_row(const struct rows *rows)
{
    return rows->text.count == rows->cells.count;
}

static bool check_width(const struct rows *rows, struct fault *fault)
{
    size_t count = rows->cells.count;
    while (count > rows->header.count && rows->cells.items[count - 1].size == 0)
        count--;
    if (count == rows->header.count || (count < rows->header.count && rows->is_ended))
        return true;
    return fail_at_line(
        fault, rows->input->name, rows->line, "%zu cells under a header of %zu%s", count, rows->header.count,
        count < rows->header.count ? ": the file is cut short" : ": quote those that hold a separator");
}

static bool use_row(struct rows *rows, const struct rows_reader *reader, void *context, struct fault *fault)
{
    if (LIKELY(is_blank_row(rows) || (check_width(rows, fault) && reader->on_row(context, rows, fault))))
        return true;
    if (!reader->is_header(rows))
        return false;
    fault->kind = FAULT_NONE;
    return take_header(rows, reader, context, fault);
}

/* Only the first bad row's message is kept. */
static bool read_rows(struct import *import, struct rows *rows, const struct rows_reader *reader,
                      void *context, struct fault *fault)
{
    uint64_t bad_rows = 0;
    enum step step;
    while ((step = next_row(rows, fault)) == STEP_ITEM) {
        if (LIKELY(fault->kind == FAULT_NONE && use_row(rows, reader, context, fault)))
            continue;
        if (bad_rows++)
            fault->kind = FAULT_NONE;
        else if (!import_salvage(import, fault))
            return false;
    }
    import_note(import, EVT_NONE, EVT_DROPPED, "more rows that are not valid", bad_rows - (bad_rows > 0));
    return step == STEP_END || import_salvage(import, fault);
}

bool rows_read(struct import *import, const char *path, const struct rows_reader *reader, void *context,
               struct fault *fault)
{
    struct rows rows = {.input = import_open(import, path, fault)};
    bool done = rows.input && find_header(&rows, reader, fault) &&
                take_header(&rows, reader, context, fault) &&
                read_rows(import, &rows, reader, context, fault);
    free_rows(&rows);
    return done;
}
