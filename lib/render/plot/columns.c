/* Draws stacked columns, for profiles over time and for histograms. */
#include <math.h>
#include <stdio.h>

#include "render/plot/svg.h"

enum { MAX_COLUMNS = 240, LEFT = 96, HEIGHT = 320, BELOW = 52, LEGEND_WIDTH = 220, MAX_COLUMN_WIDTH = 96 };

/* A stack holds the named layers, then the rest, and then the muted series. */
enum { MAX_LAYERS = SVG_PALETTE_SIZE + 2 };

struct layer {
    const char *name;
    uint32_t colour;
    double heights[MAX_COLUMNS];
};

struct stack {
    const struct plot *plot;
    struct groups groups;
    struct layer layers[MAX_LAYERS];
    size_t layer_count;
    char other_name[NUMBER_TEXT_SIZE];
};

struct ranked_series {
    const struct plot_series *series;
    double total;
};

static int by_falling_total(const void *left, const void *right)
{
    const struct ranked_series *a = left;
    const struct ranked_series *b = right;
    if (a->series->is_muted != b->series->is_muted)
        return COMPARE(a->series->is_muted, b->series->is_muted);
    if (a->series->is_rest != b->series->is_rest)
        return COMPARE(a->series->is_rest, b->series->is_rest);
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->series, b->series);
}

/* Ranks the series that have anything to draw. */
static struct ranked_series *rank_series(const struct plot *plot, size_t *count)
{
    struct ranked_series *ranked = memory_zeroed(plot->series_count, sizeof *ranked);
    *count = 0;
    for (size_t i = 0; i < plot->series_count; i++) {
        double total = 0;
        for (size_t slot = 0; slot < plot->x.count; slot++)
            total += fmax(0, plot->series[i].values[slot]);
        if (total > 0)
            ranked[(*count)++] = (struct ranked_series){&plot->series[i], total};
    }
    qsort(ranked, *count, sizeof *ranked, by_falling_total);
    return ranked;
}

static void add_to_top_layer(struct stack *stack, const struct plot_series *series)
{
    enum plot_merge merge = stack->plot->value.merge;
    for (size_t group = 0, slot = 0; group < stack->groups.count; group++) {
        struct merged merged = {0};
        for (; slot < min_size((group + 1) * stack->groups.width, stack->plot->x.count); slot++)
            merged_add(&merged, series->values[slot], merge);
        stack->layers[stack->layer_count - 1].heights[group] += fmax(0, merged_value(&merged, merge));
    }
}

static void start_layer(struct stack *stack, const char *name, uint32_t colour)
{
    stack->layers[stack->layer_count].name = name;
    stack->layers[stack->layer_count++].colour = colour;
}

static void build_layers(struct stack *stack)
{
    size_t count;
    struct ranked_series *ranked = rank_series(stack->plot, &count);
    size_t coloured = 0;
    while (coloured < count && !ranked[coloured].series->is_muted)
        coloured++;
    if (coloured > SVG_PALETTE_SIZE)
        snprintf(stack->other_name, sizeof stack->other_name, "other (%zu)", coloured - SVG_PALETTE_SIZE);
    for (size_t i = 0; i < count; i++) {
        if (i == coloured)
            start_layer(stack, ranked[i].series->name, SVG_MUTED);
        else if (i < min_size(coloured, SVG_PALETTE_SIZE))
            start_layer(stack, ranked[i].series->name,
                        ranked[i].series->is_rest  ? SVG_OTHER
                        : ranked[i].series->colour ? ranked[i].series->colour
                                                   : svg_palette[i]);
        else if (i < coloured && i == SVG_PALETTE_SIZE)
            start_layer(stack, stack->other_name, SVG_OTHER);
        add_to_top_layer(stack, ranked[i].series);
    }
    free(ranked);
}

static double tallest_column(const struct stack *stack)
{
    double tallest = 0;
    for (size_t group = 0; group < stack->groups.count; group++) {
        double height = 0;
        for (size_t i = 0; i < stack->layer_count; i++)
            height += stack->layers[i].heights[group];
        tallest = fmax(tallest, height);
    }
    return tallest;
}

static void draw_scale(struct output *output, struct box area, const struct ticks *ticks)
{
    for (size_t i = 0; i < ticks->count; i++) {
        double y = area.y + area.height * (1 - (double)i / (double)(ticks->count - 1));
        svg_box(output, (struct box){area.x, y, area.width, 1}, SVG_RULE);
        svg_text(output, area.x - 8, y, ANCHOR_END, tick_label(ticks, i).text, LEFT);
    }
}

static void draw_column(struct output *output, const struct stack *stack, size_t group, struct box area,
                        double top)
{
    double room = area.width * group_extent(&stack->groups, group);
    double width =
        axis_is_range(&stack->plot->x) || room < 8 ? room - (room >= 8) : fmin(room * 0.8, MAX_COLUMN_WIDTH);
    struct box box = {area.x + area.width * group_offset(&stack->groups, group) + floor((room - width) / 2),
                      area.y + area.height, width, 0};
    char *name = group_name(&stack->groups, group);
    for (size_t i = 0; i < stack->layer_count; i++) {
        const struct layer *layer = &stack->layers[i];
        if (layer->heights[group] <= 0)
            continue;
        /* The lowest mark is drawn visibly however small it is. Doing that for higher marks would hide their
         * neighbours. */
        box.height = fmax(area.height * layer->heights[group] / top, stack->layer_count == 1);
        box.y -= box.height;
        if (round(box.y + box.height) > round(box.y))
            svg_mark(output, box, layer->colour, "%s\n%s: %.300s", name,
                     readable(layer->heights[group], stack->plot->value.type).text, layer->name);
    }
    free(name);
}

static void draw_stack(struct output *output, const struct stack *stack)
{
    const struct plot *plot = stack->plot;
    bool has_legend = plot->series_count > 1;
    struct box area = {LEFT, SVG_TOP + 8, SVG_WIDTH - LEFT - (has_legend ? LEGEND_WIDTH : 3 * SVG_MARGIN),
                       HEIGHT};
    char *merging =
        memory_printf("Each column is the %s of %zu.", merge_name(plot->value.merge), stack->groups.width);
    svg_begin(output, area.y + HEIGHT + BELOW, plot->title, stack->groups.width > 1 ? merging : NULL);
    free(merging);
    struct ticks ticks = ticks_covering(tallest_column(stack), plot->value.type);
    draw_scale(output, area, &ticks);
    for (size_t group = 0; group < stack->groups.count; group++)
        draw_column(output, stack, group, area, tick_value(&ticks, ticks.count - 1));
    svg_axis_below(output, area, &stack->groups);
    svg_title_left(output, area, plot->value.title);
    for (size_t i = 0; has_legend && i < stack->layer_count; i++) {
        const struct layer *layer = &stack->layers[stack->layer_count - 1 - i];
        svg_legend_entry(output, area.x + area.width + SVG_MARGIN, area.y + 6 + (double)i * SVG_LINE,
                         layer->colour, layer->name, LEGEND_WIDTH - 1.5 * SVG_MARGIN);
    }
    svg_end(output);
}

void plot_columns(struct output *output, const struct plot *plot)
{
    struct stack *stack = memory_zeroed(1, sizeof *stack);
    stack->plot = plot;
    stack->groups = groups_along(&plot->x, MAX_COLUMNS);
    build_layers(stack);
    if (stack->layer_count)
        draw_stack(output, stack);
    else
        svg_nothing(output, plot->title);
    free(stack);
}
