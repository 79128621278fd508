/* Splits lines into rows and cells, with the quoting of RFC 4180. Blanks around a cell are dropped. */
#ifndef EVT_FORMATS_CSV_SPLITTER_H
#define EVT_FORMATS_CSV_SPLITTER_H

#include "base/bytes.h"
#include "formats/common/input/input.h"

struct split_row {
    uint64_t line; /* where it starts */
    size_t first_cell, cell_count;
    bool is_ended;     /* it had a line end */
    const char *error; /* why it is not CSV, or NULL */
};

/* It is empty when zeroed. */
struct row_batch {
    ARRAY(struct split_row) rows;
    /* Where each cell starts in `text`. After the cells of a row comes the position at which the row ends. */
    ARRAY(uint32_t) starts;
    struct bytes text; /* each cell is followed by a NUL */
};

/* Makes one line the batch's only row. Returns false if it is not a whole row. The byte after the line is
 * overwritten, and INPUT_PADDING bytes after it may be read. */
bool row_batch_split_line(struct row_batch *batch, char separator, char *line, size_t length);

/* Replaces the batch's rows with the input's next ones. It may have rows even when the input ends or fails.
 */
enum step row_batch_fill(struct row_batch *batch, char separator, struct input *input, struct fault *fault);

void row_batch_free(struct row_batch *batch);

#endif
