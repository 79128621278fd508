/* Another thread splits the rows below the header, a batch at a time, while the reader takes them. */
#include "formats/csv/rows.h"

#include "engine/producer.h"
#include "formats/csv/splitter.h"

enum { MAX_LINES_ABOVE_HEADER = 64, BATCHES = 16 };

struct csv_file {
    struct import *import;
    const struct rows_reader *reader;
    void *context;
    struct rows rows;
    uint64_t bad_rows;

    /* The rest belongs to the splitting thread until that has ended. */
    struct input *input;
    struct row_batch batches[BATCHES];
    struct fault input_fault;
};

static void show_row(struct rows *rows, const struct row_batch *batch, const struct split_row *row)
{
    rows->text = (const char *)batch->text.items;
    rows->starts = batch->starts.items + row->first_cell;
    rows->cell_count = row->cell_count;
    rows->line = row->line;
}

static void free_header(struct rows *rows)
{
    for (size_t i = 0; i < rows->header.count; i++)
        free(rows->header.items[i]);
    array_free(&rows->header);
}

static void free_file(struct csv_file *file)
{
    input_close(file->input);
    for (size_t i = 0; i < BATCHES; i++)
        row_batch_free(&file->batches[i]);
    free_header(&file->rows);
}

/* Tries each separator on the line. If one makes it a header, that separator is kept for the rows. */
static bool try_header(struct csv_file *file, char *line, size_t length, header_test *is_header)
{
    struct row_batch *batch = &file->batches[0];
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (!memchr(line, *separator, length))
            continue;
        file->rows.separator = *separator;
        if (!row_batch_split_line(batch, *separator, line, length))
            continue;
        show_row(&file->rows, batch, batch->rows.items);
        if (is_header(&file->rows))
            return true;
    }
    return false;
}

bool rows_probe(const struct candidate *candidate, header_test *is_header)
{
    struct csv_file file = {0};
    const char *text = candidate->head + input_mark_size(candidate->head);
    char *head = memory_zeroed(strlen(text) + 1 + INPUT_PADDING, 1);
    memcpy(head, text, strlen(text) + 1);
    bool is_found = false;
    const char line_end[] = {input_line_end_of(head), 0};
    char *rest = head;
    for (size_t i = 0; rest && !is_found && i <= MAX_LINES_ABOVE_HEADER; i++) {
        char *line = strsep(&rest, line_end);
        is_found = try_header(&file, line, strcspn(line, "\r"), is_header);
    }
    free(head);
    free_file(&file);
    return is_found;
}

static bool take_header(struct csv_file *file, struct fault *fault)
{
    struct rows *rows = &file->rows;
    free_header(rows);
    for (size_t i = 0; i < rows->cell_count; i++)
        *array_push(&rows->header) = memory_printf("%s", rows_cell(rows, i).text);
    return file->reader->on_header(file->context, rows, fault);
}

static bool find_header(struct csv_file *file, struct fault *fault)
{
    struct input *input = file->input;
    char *line;
    size_t length;
    file->rows.name = input->name;
    input_choose_line_end(input);
    while (input->line <= MAX_LINES_ABOVE_HEADER &&
           input_line(input, &line, &length, NULL, fault) == STEP_ITEM) {
        if (try_header(file, line, length, file->reader->is_header)) {
            file->rows.line = input->line;
            return take_header(file, fault);
        }
    }
    return fail_at_line(fault, input->name, 1, "the file has no header with %s", file->reader->expected);
}

static bool is_blank_row(const struct rows *rows)
{
    return rows->starts[rows->cell_count] - rows->starts[0] == rows->cell_count;
}

static bool check_width(const struct rows *rows, bool is_ended, struct fault *fault)
{
    size_t count = rows->cell_count;
    while (count > rows->header.count && rows_cell(rows, count - 1).size == 0)
        count--;
    if (count == rows->header.count || (count < rows->header.count && is_ended))
        return true;
    return fail_at_line(fault, rows->name, rows->line, "this row has %zu cells under a header of %zu: %s",
                        count, rows->header.count,
                        count < rows->header.count ? "the file is cut short"
                                                   : "quote those that hold a separator");
}

static bool use_row(struct csv_file *file, const struct split_row *row, struct fault *fault)
{
    struct rows *rows = &file->rows;
    if (UNLIKELY(row->error))
        return fail_at_line(fault, rows->name, row->line, "%s", row->error);
    if (LIKELY(is_blank_row(rows) ||
               (check_width(rows, row->is_ended, fault) && file->reader->on_row(file->context, rows, fault))))
        return true;
    if (!file->reader->is_header(rows))
        return false;
    fault->kind = FAULT_NONE;
    return take_header(file, fault);
}

/* Only the first bad row's message is kept. The batch is passed by value, because the other thread is writing
 * to its neighbour in memory. */
static bool use_batch(struct csv_file *file, struct row_batch batch, struct fault *fault)
{
    for (size_t i = 0; i < batch.rows.count; i++) {
        show_row(&file->rows, &batch, &batch.rows.items[i]);
        if (LIKELY(use_row(file, &batch.rows.items[i], fault)))
            continue;
        if (file->bad_rows++)
            fault->kind = FAULT_NONE;
        else if (!import_salvage(file->import, fault))
            return false;
    }
    return true;
}

static bool fill_batch(void *context, size_t slot)
{
    struct csv_file *file = context;
    return row_batch_fill(&file->batches[slot], file->rows.separator, file->input, &file->input_fault) ==
           STEP_ITEM;
}

static bool read_rows(struct csv_file *file, struct fault *fault)
{
    struct producer *producer = producer_new(BATCHES, file->import->options.jobs > 1, fill_batch, file);
    bool done = true;
    for (size_t slot; done && producer_next(producer, &slot);)
        done = use_batch(file, file->batches[slot], fault);
    producer_free(producer);
    import_note(file->import, EVT_NONE, EVT_DROPPED, "further rows that are not valid",
                file->bad_rows - (file->bad_rows > 0));
    return done && (fault_forward(fault, &file->input_fault) || import_salvage(file->import, fault));
}

bool rows_read(struct import *import, const char *path, const struct rows_reader *reader, void *context,
               struct fault *fault)
{
    struct csv_file file = {import, reader, context, .input = import_open(import, path, fault)};
    bool done = file.input && find_header(&file, fault) && read_rows(&file, fault);
    free_file(&file);
    return done;
}
