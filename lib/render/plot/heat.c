/* Draws heat maps and matrices, both as pictures and in shaded characters. */
#include <math.h>

#include "render/plot/svg.h"

enum { MAX_GROUPS = 128, COARSE_GROUPS = 64, TEXT_COLUMNS = 64, TEXT_ROWS = 32, TEXT_LABEL = 40 };
enum {
    LEFT = 88,
    BELOW = 52,
    KEY_WIDTH = 150,
    KEY_STEPS = 40,
    MAX_HEIGHT = 640,
    MAX_CELL = 64,
    BLANK = 0xf6f8fa
};

/* Values that differ by more than this factor get a logarithmic scale. */
static const double widest_linear_ratio = 100;

struct grid {
    const struct plot_heat *heat;
    struct groups x, y;
    struct merged *cells; /* row by row */
    double light, dark;
    bool is_logarithmic, is_empty;
};

/* Returns NAN if the cell is blank. */
static double value_at(const struct grid *grid, size_t x, size_t y)
{
    const struct merged *cell = &grid->cells[y * grid->x.count + x];
    return cell->count ? merged_value(cell, grid->heat->value.merge) : NAN;
}

static void choose_scale(struct grid *grid)
{
    double least = INFINITY;
    double most = 0;
    grid->is_empty = true;
    for (size_t y = 0; y < grid->y.count; y++)
        for (size_t x = 0; x < grid->x.count; x++) {
            double value = value_at(grid, x, y);
            grid->is_empty &= isnan(value) != 0;
            most = fmax(most, value);
            least = value > 0 ? fmin(least, value) : least;
        }
    if (grid->light != grid->dark)
        return;
    grid->is_logarithmic = most > least * widest_linear_ratio;
    grid->light = grid->is_logarithmic ? least : 0;
    grid->dark = most > 0 ? most : 1;
}

static struct grid grid_of(const struct plot_heat *heat, size_t columns, size_t rows)
{
    struct grid grid = {
        heat, groups_along(&heat->x, columns), groups_along(&heat->y, rows), NULL, heat->light, heat->dark};
    grid.cells = memory_zeroed(grid.x.count * grid.y.count, sizeof *grid.cells);
    for (size_t i = 0; i < heat->cell_count; i++) {
        const struct plot_cell *cell = &heat->cells[i];
        if (cell->x < heat->x.count && cell->y < heat->y.count)
            merged_add(&grid.cells[cell->y / grid.y.width * grid.x.count + cell->x / grid.x.width],
                       cell->value, heat->value.merge);
    }
    choose_scale(&grid);
    return grid;
}

/* The result runs from 0 for the lightest shade to 1 for the darkest. */
static double shade_of(const struct grid *grid, double value)
{
    double shade = grid->is_logarithmic ? log(value / grid->light) / log(grid->dark / grid->light)
                                        : (value - grid->light) / (grid->dark - grid->light);
    return fmin(fmax(shade, 0), 1);
}

static struct number_text value_of_shade(const struct grid *grid, double shade)
{
    double value = grid->is_logarithmic ? grid->light * pow(grid->dark / grid->light, shade)
                                        : grid->light + (grid->dark - grid->light) * shade;
    enum column_type type = grid->heat->value.type;
    return readable(type == COLUMN_COUNT || type == COLUMN_BYTES ? round(value) : value, type);
}

/* The colours run from pale yellow through red to dark purple. They get steadily darker, so the map can also
 * be read without colour. */
static uint32_t colour_of(double shade)
{
    static const uint32_t stops[] = {0xfdf0b8, 0xf9b556, 0xe5603f, 0xa3245f, 0x3d1458};
    enum { LAST_STOP = COUNT_OF(stops) - 1 };
    double position = shade * LAST_STOP;
    size_t stop = min_size((size_t)position, COUNT_OF(stops) - 2);
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double from = stops[stop] >> shift & 0xff;
        double to = stops[stop + 1] >> shift & 0xff;
        colour |= (uint32_t)lround(from + (to - from) * (position - (double)stop)) << shift;
    }
    return colour;
}

/* Returns NULL if nothing was merged. The caller frees the result. */
static char *describe_merging(const struct grid *grid)
{
    if (grid->x.width == 1 && grid->y.width == 1)
        return NULL;
    return memory_printf("Each cell is the %s of %zu by %zu neighbouring values.",
                         merge_name(grid->heat->value.merge), grid->x.width, grid->y.width);
}

static const char *title_of(const struct plot_axis *axis)
{
    return axis->title ? axis->title : "";
}

/* A matrix has square cells; a range takes all the width. */
static struct box area_of(const struct grid *grid)
{
    double left = grid->heat->y.labels ? 2 * LEFT : LEFT;
    double room = SVG_WIDTH - left - KEY_WIDTH;
    double rows = (double)grid->y.count;
    if (axis_is_range(&grid->heat->x))
        return (struct box){left, SVG_TOP + 8, room, rows * fmin(32, floor(MAX_HEIGHT * 0.75 / rows))};
    double cell = floor(fmin(MAX_CELL, fmin(MAX_HEIGHT / rows, room / (double)grid->x.count)));
    return (struct box){left, SVG_TOP + 8, cell * (double)grid->x.count, cell * rows};
}

static void draw_row(struct output *output, const struct grid *grid, struct box area, size_t y)
{
    const struct plot_heat *heat = grid->heat;
    char *row_name = group_name(&grid->y, y);
    for (size_t x = 0; x < grid->x.count; x++) {
        double value = value_at(grid, x, y);
        if (isnan(value))
            continue;
        struct box box = {area.x + area.width * group_offset(&grid->x, x),
                          area.y + area.height * group_offset(&grid->y, y),
                          area.width * group_extent(&grid->x, x), area.height * group_extent(&grid->y, y)};
        if (fmin(box.width, box.height) >= 8) {
            box.width--;
            box.height--;
        }
        char *column_name = group_name(&grid->x, x);
        svg_mark(output, box, colour_of(shade_of(grid, value)), "%s\n%s %.200s, %s %.200s",
                 readable(value, heat->value.type).text, title_of(&heat->y), row_name, title_of(&heat->x),
                 column_name);
        free(column_name);
    }
    free(row_name);
}

static void draw_key(struct output *output, const struct grid *grid, struct box key)
{
    svg_text(output, key.x, key.y - 12, ANCHOR_START, grid->heat->value.title, SVG_WIDTH - key.x);
    for (unsigned step = 0; step < KEY_STEPS; step++)
        svg_box(output,
                (struct box){key.x, key.y + key.height * step / KEY_STEPS, key.width, key.height / KEY_STEPS},
                colour_of(1 - (double)step / (KEY_STEPS - 1)));
    struct number_text previous = {""};
    for (unsigned quarter = 0; quarter <= 4; quarter++) {
        struct number_text label = value_of_shade(grid, 1 - quarter / 4.0);
        if (!text_equals(label.text, previous.text))
            svg_text(output, key.x + key.width + 6, key.y + key.height * quarter / 4, ANCHOR_START,
                     label.text, KEY_WIDTH);
        previous = label;
    }
    if (grid->is_logarithmic)
        svg_text(output, key.x, key.y + key.height + SVG_LINE, ANCHOR_START, "logarithmic", KEY_WIDTH);
}

static void draw_grid(struct output *output, const struct grid *grid)
{
    struct box area = area_of(grid);
    struct box key = {area.x + area.width + 24, area.y + 20, 14, 3 * KEY_STEPS};
    char *merging = describe_merging(grid);
    svg_begin(output, fmax(area.y + area.height + BELOW, key.y + key.height + 2 * SVG_LINE),
              grid->heat->title, merging);
    free(merging);
    svg_box(output, area, BLANK);
    for (size_t y = 0; y < grid->y.count; y++)
        draw_row(output, grid, area, y);
    svg_axis_below(output, area, &grid->x);
    svg_axis_left(output, area, &grid->y);
    draw_key(output, grid, key);
    svg_end(output);
}

void plot_heat(struct output *output, const struct plot_heat *heat)
{
    size_t most = heat->is_coarse ? COARSE_GROUPS : MAX_GROUPS;
    struct grid grid = grid_of(heat, most, most);
    if (grid.is_empty)
        svg_nothing(output, heat->title);
    else
        draw_grid(output, &grid);
    free(grid.cells);
}

static const char *const shades[] = {"░", "▒", "▓", "█"};
enum { SHADE_COUNT = COUNT_OF(shades) };

static void write_padded(struct output *output, const char *text, size_t width)
{
    output_printf(output, "%*s", (int)(width - min_size(width, text_width(text))), "");
    text_write(output, text, TEXT_TERMINAL);
}

/* Names as many columns as there is room for, each starting above its cell. */
static void write_column_names(struct output *output, const struct grid *grid, size_t indent,
                               size_t cell_width)
{
    char *last = group_start_name(&grid->x, grid->x.count - 1);
    size_t stride = 1;
    while (stride * cell_width <= text_width(last))
        stride *= 2;
    free(last);
    size_t used = 0;
    for (size_t x = 0; x < grid->x.count; x += stride) {
        char *name = group_start_name(&grid->x, x);
        size_t end = indent + x * cell_width + text_width(name);
        if (!used || indent + x * cell_width > used) {
            write_padded(output, name, end - used);
            used = end;
        }
        free(name);
    }
    output_char(output, '\n');
}

/* The caller frees the result. */
static char *row_label(const struct grid *grid, size_t y)
{
    char *name = group_start_name(&grid->y, y), *label = text_shortened(name, TEXT_LABEL);
    free(name);
    return label;
}

static void write_row(struct output *output, const struct grid *grid, size_t y, size_t indent,
                      size_t cell_width)
{
    char *name = row_label(grid, y);
    write_padded(output, name, indent - 1);
    output_char(output, ' ');
    free(name);
    for (size_t x = 0; x < grid->x.count; x++) {
        double value = value_at(grid, x, y);
        size_t level = min_size((size_t)(shade_of(grid, value) * SHADE_COUNT), SHADE_COUNT - 1);
        for (size_t i = 0; i < cell_width; i++)
            output_text(output, !isnan(value) ? shades[level] : i ? " " : "·");
    }
    output_char(output, '\n');
}

static void write_grid(struct output *output, const struct grid *grid)
{
    const struct plot_heat *heat = grid->heat;
    size_t cell_width = 2 * grid->x.count <= TEXT_COLUMNS ? 2 : 1;
    size_t indent = 0;
    for (size_t y = 0; y < grid->y.count; y++) {
        char *name = row_label(grid, y);
        indent = max_size(indent, text_width(name) + 2);
        free(name);
    }
    char *merging = describe_merging(grid);
    text_write(output, heat->value.title, TEXT_TERMINAL);
    output_printf(output, " by %s (down) and %s (across).%s%s\n", title_of(&heat->y), title_of(&heat->x),
                  merging ? " " : "", merging ? merging : "");
    free(merging);
    write_column_names(output, grid, indent, cell_width);
    for (size_t y = 0; y < grid->y.count; y++)
        write_row(output, grid, y, indent, cell_width);
    output_printf(output, "%*s%s", (int)indent, "", value_of_shade(grid, 0).text);
    for (size_t level = 0; level < SHADE_COUNT; level++)
        output_printf(output, " %s%s %s", shades[level], shades[level],
                      value_of_shade(grid, (double)(level + 1) / SHADE_COUNT).text);
    output_char(output, '\n');
}

void plot_heat_text(struct output *output, const struct plot_heat *heat)
{
    struct grid grid = grid_of(heat, axis_is_range(&heat->x) ? TEXT_COLUMNS : TEXT_ROWS, TEXT_ROWS);
    if (!grid.is_empty)
        write_grid(output, &grid);
    free(grid.cells);
}
