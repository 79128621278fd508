#include "formats/csv/splitter.h"

enum { BATCH_SIZE = 128 << 10, MAX_ROW_SIZE = 16 << 20, PARSER_GROWTH = 64 << 10 };

static inline void add_start(struct row_batch *batch)
{
    array_reserve(&batch->starts, batch->starts.count + 1);
    batch->starts.items[batch->starts.count++] = (uint32_t)batch->text.count;
}

static void on_cell(void *text, size_t size, void *context)
{
    struct row_batch *batch = ((struct splitter *)context)->batch;
    add_start(batch);
    uint8_t *copy = bytes_room(&batch->text, size + 1);
    batch->text.count += size + 1;
    copy[size] = '\0';
    if (size)
        memcpy(copy, text, size);
}

static void on_row_end(int terminator, void *context)
{
    ((struct splitter *)context)->has_row = terminator == '\n';
}

static int is_blank(unsigned char character)
{
    return character == ' ';
}

void splitter_start(struct splitter *splitter, char separator)
{
    csv_free(&splitter->parser);
    csv_init(&splitter->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&splitter->parser, (unsigned char)separator);
    csv_set_blk_size(&splitter->parser, PARSER_GROWTH);
    if (separator == CSV_TAB)
        csv_set_space_func(&splitter->parser, is_blank);
}

/* Forgets the cells of a row that went wrong. */
static void restart_row(struct splitter *splitter, const struct split_row *row)
{
    splitter_start(splitter, (char)csv_get_delim(&splitter->parser));
    splitter->batch->starts.count = row->first_cell;
}

/* False if a quote is out of place. */
static bool parse_line(struct splitter *splitter, char *line, size_t length)
{
    line[length] = '\n';
    splitter->has_row = false;
    return csv_parse(&splitter->parser, line, length + 1, on_cell, on_row_end, splitter) == length + 1;
}

/* Nsight 2022 does not double the quotes inside a quoted cell. Here a quote ends a cell only before a
 * separator or the line's end, and the line is written again with every cell properly quoted. */
static bool requote(const char *line, size_t length, char separator, struct bytes *requoted)
{
    const char closing[] = {'"', separator};
    const char *end = line + length;
    requoted->count = 0;
    for (const char *at = line; at <= end;) {
        while (at < end && *at == ' ')
            at++;
        bool is_quoted = at < end && *at == '"';
        at += is_quoted;
        const char *stop = memmem(at, (size_t)(end - at), closing + !is_quoted, 1U + is_quoted);
        if (!stop && is_quoted && (at == end || end[-1] != '"'))
            return false;
        size_t size = (size_t)((stop ? stop : end - is_quoted) - at);
        size_t room = 2 * size + 2;
        uint8_t *to = bytes_room(requoted, room);
        requoted->count += csv_write(to, room, at, size);
        bytes_add(requoted, &separator, 1);
        at += size + is_quoted + 1;
    }
    return true;
}

static bool parse_leniently(struct splitter *splitter, char *line, size_t length, const struct split_row *row)
{
    struct bytes *requoted = &splitter->requoted;
    restart_row(splitter, row);
    return requote(line, length, (char)csv_get_delim(&splitter->parser), requoted) &&
           parse_line(splitter, (char *)requoted->items, requoted->count - 1);
}

static void clear_batch(struct splitter *splitter, struct row_batch *batch)
{
    splitter->batch = batch;
    batch->rows.count = batch->starts.count = batch->text.count = 0;
}

static void add_row(struct splitter *splitter, struct split_row *row)
{
    struct row_batch *batch = splitter->batch;
    if (UNLIKELY(row->error))
        restart_row(splitter, row);
    row->cell_count = batch->starts.count - row->first_cell;
    add_start(batch);
    array_reserve(&batch->rows, batch->rows.count + 1);
    batch->rows.items[batch->rows.count++] = *row;
}

bool splitter_split_line(struct splitter *splitter, char *line, size_t length, struct row_batch *batch)
{
    clear_batch(splitter, batch);
    bool is_whole = parse_line(splitter, line, length) && splitter->has_row;
    add_row(splitter, &(struct split_row){0});
    return is_whole;
}

static enum step split_row(struct splitter *splitter, struct input *input, struct fault *fault)
{
    struct split_row row = {.line = input->line + 1, .first_cell = splitter->batch->starts.count};
    size_t size = 0;
    do {
        char *line;
        size_t length;
        enum step step = input_line(input, &line, &length, &row.is_ended, fault);
        if (step == STEP_FAILED || (step == STEP_END && !size))
            return step;
        if (step == STEP_END || size > MAX_ROW_SIZE)
            row.error = "a quoted cell does not end";
        else if (UNLIKELY(!parse_line(splitter, line, length)) &&
                 (size || !parse_leniently(splitter, line, length, &row)))
            row.error = "a quote is out of place";
        else
            size += length + 1;
    } while (!splitter->has_row && !row.error);
    add_row(splitter, &row);
    return STEP_ITEM;
}

enum step splitter_fill(struct splitter *splitter, struct input *input, struct row_batch *batch,
                        struct fault *fault)
{
    clear_batch(splitter, batch);
    enum step step = STEP_ITEM;
    while (step == STEP_ITEM && batch->text.count + batch->rows.count < BATCH_SIZE)
        step = split_row(splitter, input, fault);
    return step;
}

void splitter_free(struct splitter *splitter)
{
    csv_free(&splitter->parser);
    array_free(&splitter->requoted);
}

void row_batch_free(struct row_batch *batch)
{
    array_free(&batch->rows);
    array_free(&batch->starts);
    array_free(&batch->text);
}
