#include "analysis/profile/flat_cells.h"

/* Packed cells begin with their totals. Each cell then follows one of these. */
struct cell_address {
    uint32_t column, label;
};

void *flat_cell_make(struct flat_cells *cells, uint32_t column, uint32_t label)
{
    struct flat_column *found = array_at(&cells->columns, column);
    size_t offset = found->cells.count;
    *array_push(&found->labels) = label;
    *array_at(&found->positions, label) = (uint32_t)found->labels.count;
    cells->count++;
    array_extend(&found->cells, offset + flat_cell_size(column));
    return found->cells.items + offset;
}

void sampled_add(struct sampled *sum, const struct sampled *part)
{
    sum->count += part->count;
    sum->exclusive += part->exclusive;
    sum->inclusive += part->inclusive;
}

static void add_cell(struct flat_cells *cells, struct cell_address address, const void *part)
{
    void *sum = flat_cell_for(cells, address.column, address.label);
    if (address.column < FLAT_SAMPLES)
        cost_add(sum, part, false);
    else if (address.column < FLAT_MEASURES)
        sampled_add(sum, part);
    else
        metric_cost_add(sum, part, false);
}

static void add_totals(struct flat_cells *cells, const amount *totals)
{
    for (enum realm realm = REALM_CPU; realm < REALM_COUNT; realm++)
        cells->totals[realm] += totals[realm];
}

void flat_cells_absorb(struct flat_cells *cells, struct flat_cells *from)
{
    if (from->count > cells->count) {
        struct flat_cells smaller = *cells;
        *cells = *from;
        *from = smaller;
    }
    add_totals(cells, from->totals);
    for (uint32_t column = 0; column < from->columns.count; column++) {
        const struct flat_column *added = &from->columns.items[column];
        for (size_t i = 0; i < added->labels.count; i++)
            add_cell(cells, (struct cell_address){column, added->labels.items[i]},
                     added->cells.items + i * flat_cell_size(column));
    }
    flat_cells_free(from);
}

size_t flat_cells_packed_size(const struct flat_cells *cells)
{
    size_t size = sizeof cells->totals + cells->count * sizeof(struct cell_address);
    for (size_t column = 0; column < cells->columns.count; column++)
        size += cells->columns.items[column].cells.count;
    return size;
}

void flat_cells_pack(const struct flat_cells *cells, void *packed)
{
    packed = mempcpy(packed, cells->totals, sizeof cells->totals);
    for (uint32_t column = 0; column < cells->columns.count; column++) {
        const struct flat_column *from = &cells->columns.items[column];
        size_t size = flat_cell_size(column);
        for (size_t i = 0; i < from->labels.count; i++) {
            struct cell_address address = {column, from->labels.items[i]};
            packed = mempcpy(mempcpy(packed, &address, sizeof address), from->cells.items + i * size, size);
        }
    }
}

void flat_cells_add_packed(struct flat_cells *cells, const void *packed, size_t size)
{
    add_totals(cells, packed);
    for (size_t offset = sizeof cells->totals; offset < size;) {
        const struct cell_address *address = (const void *)((const char *)packed + offset);
        add_cell(cells, *address, address + 1);
        offset += sizeof *address + flat_cell_size(address->column);
    }
}

void flat_cells_clear(struct flat_cells *cells)
{
    for (size_t column = 0; column < cells->columns.count; column++) {
        struct flat_column *cleared = &cells->columns.items[column];
        for (size_t i = 0; i < cleared->labels.count; i++)
            cleared->positions.items[cleared->labels.items[i]] = 0;
        cleared->labels.count = cleared->cells.count = 0;
    }
    *cells = (struct flat_cells){.columns = cells->columns};
}

void flat_cells_free(struct flat_cells *cells)
{
    for (size_t column = 0; column < cells->columns.count; column++) {
        array_free(&cells->columns.items[column].positions);
        array_free(&cells->columns.items[column].labels);
        array_free(&cells->columns.items[column].cells);
    }
    array_free(&cells->columns);
    *cells = (struct flat_cells){0};
}
