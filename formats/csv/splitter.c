/* A separator is put after each line, so that every cell ends with one and no scan needs another bound. */
#include "formats/csv/splitter.h"

#include "engine/producer.h"

enum { BATCH_SIZE = 64 << 10, MAX_ROW_SIZE = 16 << 20, WORD = sizeof(uint64_t) };

/* Copies the cells of one line. Between cells `from` is just past a separator. */
struct scan {
    const char *from, *end;
    char *to;
    char separator;
};

enum ending { CLOSED, STILL_QUOTED, MISPLACED_QUOTE };

static inline bool is_blank(char character, char separator)
{
    return character <= ' ' && character != separator &&
           (character == ' ' || character == '\t' || character == '\r');
}

static inline const char *skip_blanks(const char *at, char separator)
{
    while (UNLIKELY(is_blank(*at, separator)))
        at++;
    return at;
}

/* Copies whole words, as cells are too short to pay for calls of memchr and memcpy. */
static inline void copy_plain(struct scan *scan)
{
    size_t size = 0;
    for (size_t found = WORD; found == WORD; size += found) {
        memcpy(scan->to + size, scan->from + size, WORD);
        found = word_find(load_le64(scan->from + size), (uint8_t)scan->separator);
    }
    const char *next = scan->from + size + 1;
    while (size && UNLIKELY(is_blank(scan->from[size - 1], scan->separator)))
        size--;
    scan->from = next;
    scan->to += size;
}

static inline void copy_until(struct scan *scan, const char *stop)
{
    scan->to = mempcpy(scan->to, scan->from, (size_t)(stop - scan->from));
    scan->from = stop;
}

/* The scan must stand inside the quotes. */
static inline enum ending copy_quoted(struct scan *scan)
{
    for (const char *quote; (quote = memchr(scan->from, '"', (size_t)(scan->end - scan->from)));) {
        copy_until(scan, quote);
        if (quote[1] != '"') {
            scan->from = skip_blanks(quote + 1, scan->separator);
            return *scan->from++ == scan->separator ? CLOSED : MISPLACED_QUOTE;
        }
        *scan->to++ = '"';
        scan->from += 2;
    }
    copy_until(scan, scan->end);
    *scan->to++ = '\n';
    return STILL_QUOTED;
}

/* Nsight 2022 does not double the quotes inside a quoted cell. There a quote ends the cell only before a
 * separator. */
static inline enum ending copy_undoubled(struct scan *scan)
{
    const char closing[] = {'"', scan->separator};
    const char *quote = memmem(scan->from, (size_t)(scan->end + 1 - scan->from), closing, sizeof closing);
    if (!quote)
        return MISPLACED_QUOTE;
    copy_until(scan, quote);
    scan->from += sizeof closing;
    return CLOSED;
}

static inline enum ending copy_cell(struct scan *scan)
{
    scan->from = skip_blanks(scan->from, scan->separator);
    if (LIKELY(*scan->from != '"')) {
        copy_plain(scan);
        return CLOSED;
    }
    scan->from++;
    struct scan inside = *scan;
    enum ending ending = copy_quoted(scan);
    if (ending != MISPLACED_QUOTE)
        return ending;
    *scan = inside;
    return copy_undoubled(scan);
}

/* Adds the line's cells to a row. The start of the row's first cell has been stored already. */
static enum ending split_line(struct row_batch *batch, char separator, char *line, size_t length,
                              bool is_in_quotes)
{
    line[length] = separator;
    struct scan scan = {line, line + length, (char *)bytes_room(&batch->text, length + WORD), separator};
    const char *text = (const char *)batch->text.items;
    array_reserve(&batch->starts, batch->starts.count + length + 1);
    uint32_t *start = batch->starts.items + batch->starts.count;
    enum ending ending;
    do {
        ending = UNLIKELY(is_in_quotes) ? copy_quoted(&scan) : copy_cell(&scan);
        if (UNLIKELY(ending != CLOSED))
            break;
        is_in_quotes = false;
        *scan.to++ = '\0';
        *start++ = (uint32_t)(scan.to - text);
    } while (scan.from <= scan.end);
    batch->starts.count = (size_t)(start - batch->starts.items);
    batch->text.count = (size_t)(scan.to - text);
    return ending;
}

static void clear_batch(struct row_batch *batch)
{
    producer_reclaim(&batch->rows);
    producer_reclaim(&batch->starts);
    producer_reclaim(&batch->text);
}

static inline struct split_row *start_row(struct row_batch *batch, uint64_t line)
{
    array_reserve(&batch->rows, batch->rows.count + 1);
    array_reserve(&batch->starts, batch->starts.count + 1);
    struct split_row *row = &batch->rows.items[batch->rows.count];
    *row = (struct split_row){.line = line, .first_cell = batch->starts.count};
    batch->starts.items[batch->starts.count++] = (uint32_t)batch->text.count;
    return row;
}

static inline void end_row(struct row_batch *batch, struct split_row *row)
{
    row->cell_count = row->error ? 0 : batch->starts.count - 1 - row->first_cell;
    batch->rows.count++;
}

bool row_batch_split_line(struct row_batch *batch, char separator, char *line, size_t length)
{
    clear_batch(batch);
    struct split_row *row = start_row(batch, 0);
    enum ending ending = split_line(batch, separator, line, length, false);
    end_row(batch, row);
    return ending == CLOSED;
}

static enum step split_row(struct row_batch *batch, char separator, struct input *input, struct fault *fault)
{
    struct split_row *row = start_row(batch, input->line + 1);
    enum ending ending = STILL_QUOTED;
    char *line;
    size_t length;
    for (size_t size = 0; ending == STILL_QUOTED; size += length + 1) {
        enum step step = input_line(input, &line, &length, &row->is_ended, fault);
        if (step == STEP_FAILED || (step == STEP_END && !size))
            return step;
        if (step == STEP_END || size > MAX_ROW_SIZE)
            break;
        ending = split_line(batch, separator, line, length, size > 0);
    }
    if (UNLIKELY(ending != CLOSED))
        row->error = ending == STILL_QUOTED ? "a quoted cell does not end" : "a quote is out of place";
    end_row(batch, row);
    return STEP_ITEM;
}

enum step row_batch_fill(struct row_batch *batch, char separator, struct input *input, struct fault *fault)
{
    clear_batch(batch);
    enum step step = STEP_ITEM;
    while (step == STEP_ITEM && batch->text.count + batch->rows.count < BATCH_SIZE)
        step = split_row(batch, separator, input, fault);
    return step;
}

void row_batch_free(struct row_batch *batch)
{
    array_free(&batch->rows);
    array_free(&batch->starts);
    array_free(&batch->text);
}
