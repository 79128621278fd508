/* Draws horizontal bars, which suit slots with long names. */
#include <math.h>

#include "render/plot/svg.h"

enum { MAX_SLOTS = 30, MAX_SERIES = 4, MAX_LABEL_WIDTH = 300, VALUE_WIDTH = 88, BELOW = 52, GAP = 8 };

/* Names with many capitals, such as those of MPI, are wider than average text. */
static const double capitals_ratio = 1.1;

struct bars {
    const struct plot *plot;
    struct groups groups;
    size_t slots, series;
    double thickness, pitch;
    struct box area;
    struct ticks ticks;
};

static uint32_t colour_of(const struct bars *bars, size_t series)
{
    return bars->plot->series[series].is_muted ? SVG_OTHER : svg_palette[series];
}

static void lay_out(struct bars *bars)
{
    double largest = 0;
    size_t widest = 0;
    for (size_t slot = 0; slot < bars->slots; slot++) {
        char *name = group_name(&bars->groups, slot);
        widest = max_size(widest, text_width(name));
        free(name);
        for (size_t i = 0; i < bars->series; i++)
            if (isfinite(bars->plot->series[i].values[slot]))
                largest = fmax(largest, bars->plot->series[i].values[slot]);
    }
    bars->ticks = ticks_covering(largest, bars->plot->value.type);
    bars->thickness = bars->series == 1 ? 16 : 12;
    bars->pitch = bars->thickness * (double)bars->series + GAP;
    double left = SVG_MARGIN + GAP + capitals_ratio * fmin((double)widest * SVG_CHARACTER, MAX_LABEL_WIDTH);
    bars->area = (struct box){left, SVG_TOP + (bars->series > 1 ? SVG_LINE : 0),
                              SVG_WIDTH - left - VALUE_WIDTH, bars->pitch * (double)bars->slots};
}

static void draw_scale(struct output *output, const struct bars *bars)
{
    struct box area = bars->area;
    for (size_t i = 0; i < bars->ticks.count; i++) {
        double x = area.x + area.width * (double)i / (double)(bars->ticks.count - 1);
        svg_box(output, (struct box){x, area.y, 1, area.height + 4}, SVG_RULE);
        svg_text(output, x, area.y + area.height + 14, ANCHOR_MIDDLE, tick_label(&bars->ticks, i).text,
                 SVG_WIDTH);
    }
    svg_title_below(output, area, bars->plot->value.title);
}

static void draw_legend(struct output *output, const struct bars *bars)
{
    double x = bars->area.x;
    for (size_t i = 0; i < bars->series; i++) {
        const char *name = bars->plot->series[i].name;
        double room =
            fmin((double)(text_width(name) + 5) * SVG_CHARACTER, bars->area.width / (double)bars->series);
        svg_legend_entry(output, x, SVG_TOP + 4, colour_of(bars, i), name, room);
        x += room;
    }
}

static void draw_slot(struct output *output, const struct bars *bars, size_t slot)
{
    double top = bars->area.y + bars->pitch * (double)slot;
    char *name = group_name(&bars->groups, slot);
    svg_text(output, bars->area.x - GAP, top + bars->pitch / 2, ANCHOR_END, name, MAX_LABEL_WIDTH);
    for (size_t i = 0; i < bars->series; i++) {
        const struct plot_series *series = &bars->plot->series[i];
        double value = series->values[slot];
        if (!isfinite(value))
            continue;
        struct number_text text = readable(value, bars->plot->value.type);
        struct box box = {bars->area.x, top + GAP / 2.0 + bars->thickness * (double)i,
                          bars->area.width * fmax(0, value) / tick_value(&bars->ticks, bars->ticks.count - 1),
                          bars->thickness - 1};
        if (value > 0)
            svg_mark(output, box, colour_of(bars, i), "%s %.100s\n%.300s", text.text, series->name, name);
        output_text(output, "<g font-size=\"10\">");
        svg_text(output, box.x + box.width + 4, box.y + box.height / 2, ANCHOR_START, text.text, SVG_WIDTH);
        output_text(output, "</g>");
    }
    free(name);
}

void plot_bars(struct output *output, const struct plot *plot)
{
    if (!plot->x.count || !plot->series_count) {
        svg_nothing(output, plot->title);
        return;
    }
    struct bars bars = {.plot = plot,
                        .groups = groups_along(&plot->x, plot->x.count),
                        .slots = min_size(plot->x.count, MAX_SLOTS),
                        .series = min_size(plot->series_count, MAX_SERIES)};
    lay_out(&bars);
    char *part = memory_printf("These are the first %zu of %zu.", bars.slots, plot->x.count);
    svg_begin(output, bars.area.y + bars.area.height + BELOW, plot->title,
              bars.slots < plot->x.count ? part : NULL);
    free(part);
    draw_scale(output, &bars);
    if (bars.series > 1)
        draw_legend(output, &bars);
    for (size_t slot = 0; slot < bars.slots; slot++)
        draw_slot(output, &bars, slot);
    svg_end(output);
}
