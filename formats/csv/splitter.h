/* Splits lines into rows and cells, with libcsv. */
#ifndef EVT_FORMATS_CSV_SPLITTER_H
#define EVT_FORMATS_CSV_SPLITTER_H

#include <csv.h>

#include "base/bytes.h"
#include "base/input.h"

struct split_row {
    uint64_t line; /* where it starts */
    size_t first_cell, cell_count;
    bool is_ended;     /* by a line end */
    const char *error; /* why it is not CSV, or NULL */
};

/* Empty when zeroed. */
struct row_batch {
    ARRAY(struct split_row) rows;
    ARRAY(uint32_t) starts; /* of each cell in `text`, and after each row of what follows */
    struct bytes text;      /* each cell is followed by a NUL */
};

/* Unset when zeroed. */
struct splitter {
    struct csv_parser parser;
    struct row_batch *batch;
    bool has_row;
    struct bytes requoted;
};

void splitter_start(struct splitter *splitter, char separator);

/* Makes one line the batch's only row. The byte after the line is overwritten. False if it is not a whole
 * row. */
bool splitter_split_line(struct splitter *splitter, char *line, size_t length, struct row_batch *batch);

/* Replaces the batch's rows with the input's next ones. It may have rows even when the input ends or fails.
 */
enum step splitter_fill(struct splitter *splitter, struct input *input, struct row_batch *batch,
                        struct fault *fault);

void splitter_free(struct splitter *splitter);
void row_batch_free(struct row_batch *batch);

#endif
