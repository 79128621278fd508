/* The sums from which the rows of a flat profile are made. Private to the flat profile.
 *
 * They form a sparse table with a row for each label. Most profiles use only one of its columns, the cost on
 * threads, and a column takes memory only for the rows that have a cell in it. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_CELLS_H
#define EVT_ANALYSIS_PROFILE_FLAT_CELLS_H

#include "analysis/profile/flat.h"

/* The first column of each kind. To get a column, add an enum realm to one of the first three, or a counter's
 * id to the last. */
enum {
    FLAT_COSTS = 0,                              /* of struct cost; every row has a cell in one of them */
    FLAT_SAMPLES = FLAT_COSTS + REALM_COUNT,     /* of struct sampled */
    FLAT_MEASURES = FLAT_SAMPLES + REALM_COUNT,  /* of struct metric_cost, if the measure is a counter */
    FLAT_COUNTERS = FLAT_MEASURES + REALM_COUNT, /* of struct metric_cost */
};

struct flat_column {
    ARRAY(uint32_t) positions; /* by label: 0 without a cell, or else the cell's index plus one */
    ARRAY(uint32_t) labels;    /* by cell */
    struct bytes cells;
};

/* Empty when zeroed. */
struct flat_cells {
    ARRAY(struct flat_column) columns;
    size_t count;               /* of the cells in all columns */
    amount totals[REALM_COUNT]; /* of the measure; shares are of these */
};

/* Makes a zeroed cell, which must not be there yet. Its address holds until the column gets another one. */
void *flat_cell_make(struct flat_cells *cells, uint32_t column, uint32_t label);

static inline size_t flat_cell_size(uint32_t column)
{
    return column < FLAT_SAMPLES    ? sizeof(struct cost)
           : column < FLAT_MEASURES ? sizeof(struct sampled)
                                    : sizeof(struct metric_cost);
}

/* NULL if the row has no cell in that column. */
static inline void *flat_cell_find(const struct flat_cells *cells, uint32_t column, uint32_t label)
{
    const struct flat_column *found = column < cells->columns.count ? &cells->columns.items[column] : NULL;
    uint32_t position = found && label < found->positions.count ? found->positions.items[label] : 0;
    return position ? found->cells.items + (position - 1) * flat_cell_size(column) : NULL;
}

static inline void *flat_cell_for(struct flat_cells *cells, uint32_t column, uint32_t label)
{
    void *cell = flat_cell_find(cells, column, label);
    return cell ? cell : flat_cell_make(cells, column, label);
}

void sampled_add(struct sampled *sum, const struct sampled *part);

/* Adds all of `from` to `cells`, and frees it. */
void flat_cells_absorb(struct flat_cells *cells, struct flat_cells *from);

/* Cells can be packed into bytes that are aligned to 8, to wait in the sorter and be added up later. */
size_t flat_cells_packed_size(const struct flat_cells *cells);
void flat_cells_pack(const struct flat_cells *cells, void *packed);
void flat_cells_add_packed(struct flat_cells *cells, const void *packed, size_t size);

/* Removes all cells, and keeps their memory. */
void flat_cells_clear(struct flat_cells *cells);
void flat_cells_free(struct flat_cells *cells);

#endif
