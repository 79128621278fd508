/* Makes plots straight from the columns of a table. */
#include <math.h>

#include "render/plot/scale.h"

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

/* Numbers are written without a unit unless the axis has a type. */
static const char **labels_of(const struct table *table, size_t column, enum column_type type,
                              struct arena *arena)
{
    const char **labels = arena_take(arena, (table_row_count(table) + 1) * sizeof *labels);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const struct cell *cell = table_cell(table, row, column);
        struct number_text number = readable(cell_number(cell), type == COLUMN_TEXT ? COLUMN_ID : type);
        labels[row] =
            cell->type == CELL_TEXT ? cell->text : arena_copy(arena, number.text, strlen(number.text));
    }
    return labels;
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
    struct arena arena = {0};
    if (request->x_column)
        plot.x.labels = labels_of(table, table_find_column(table, request->x_column), plot.x.type, &arena);
    (request->as_bars ? plot_bars : plot_columns)(output, &plot);
    arena_free(&arena);
    for (size_t i = 0; i < TABLE_PLOT_SERIES; i++)
        free(values[i]);
}
