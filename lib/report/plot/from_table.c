/* Plots straight from the columns of a table. */
#include <math.h>

#include "report/plot.h"

static double *values_of(const struct table *table, const char *name)
{
    size_t column = table_find_column(table, name);
    double *values = memory_zeroed(table_row_count(table), sizeof *values);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const struct cell *cell = table_cell(table, row, column);
        values[row] = cell->type == CELL_ABSENT ? NAN : cell_number(cell);
    }
    return values;
}

static void name_slots(const struct table *table, size_t column, const char **labels, uint32_t *ids,
                       struct plot_axis *axis)
{
    for (size_t row = 0; row < axis->count; row++) {
        const struct cell *cell = table_cell(table, row, column);
        labels[row] = cell->type == CELL_TEXT ? cell->text : "";
        ids[row] = cell->type == CELL_INTEGER ? (uint32_t)cell->integer : 0;
    }
    if (table->columns.items[column].type == COLUMN_TEXT)
        axis->labels = labels;
    else
        axis->ids = ids;
}

void plot_table(struct output *output, const struct table *table, const struct table_plot *request)
{
    struct plot_series series[TABLE_PLOT_SERIES];
    double *values[TABLE_PLOT_SERIES] = {0};
    struct plot plot = {.title = request->title, .value = request->value, .x = request->x, .series = series};
    plot.x.count = table_row_count(table);
    for (size_t i = 0; i < TABLE_PLOT_SERIES && request->series[i].column; i++) {
        values[i] = values_of(table, request->series[i].column);
        series[plot.series_count++] = (struct plot_series){request->series[i].name, values[i]};
    }
    const char **labels = memory_zeroed(plot.x.count, sizeof *labels);
    uint32_t *ids = memory_zeroed(plot.x.count, sizeof *ids);
    if (request->x_column)
        name_slots(table, table_find_column(table, request->x_column), labels, ids, &plot.x);
    (request->as_bars ? plot_bars : plot_columns)(output, &plot);
    free(labels);
    free(ids);
    for (size_t i = 0; i < TABLE_PLOT_SERIES; i++)
        free(values[i]);
}
