#include "render/plot/svg.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { TICK_LENGTH = 4, TOOLTIP_SIZE = 512, LEFT_LABEL_ROOM = 64, SWATCH = 11, INK = 0x59636e };

const uint32_t svg_palette[SVG_PALETTE_SIZE] = {0x3b74b8, 0xee8a2d, 0x4a9f58, 0xd2504b, 0x8d6bb8, 0x45b0b8,
                                                0xe3bf3a, 0x96664e, 0xe58bb8, 0x9cc2e8, 0xa9d07f, 0x2b4470};

void svg_begin(struct output *output, double height, const char *title, const char *subtitle)
{
    output_printf(
        output,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" "
        "font-family=\"system-ui,sans-serif\" font-size=\"12\" fill=\"#24292f\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"%d\" y=\"24\" font-size=\"15\" font-weight=\"bold\">",
        SVG_WIDTH, height, SVG_WIDTH, height, SVG_MARGIN);
    text_write(output, title, TEXT_MARKUP);
    output_printf(output, "</text>\n<text x=\"%d\" y=\"42\" fill=\"#%06x\">", SVG_MARGIN, INK);
    text_write(output, subtitle ? subtitle : "", TEXT_MARKUP);
    output_text(output, "</text>\n");
}

void svg_end(struct output *output)
{
    output_text(output, "</svg>\n");
}

void svg_nothing(struct output *output, const char *title)
{
    svg_begin(output, SVG_TOP, title, "The trace has no data for this picture.");
    svg_end(output);
}

/* Returns how many bytes the first characters of a text take. */
static size_t prefix_size(const char *text, size_t characters)
{
    enum { LONGEST_CHARACTER = 4 };
    size_t size = 0;
    for (; text[size] && characters; characters--) {
        size_t start = size++;
        while ((text[size] & 0xc0) == 0x80 && size - start < LONGEST_CHARACTER)
            size++;
    }
    return size;
}

static size_t characters_in(double room)
{
    return (size_t)fmax(1, room / SVG_CHARACTER);
}

static bool fits(const char *text, double room)
{
    return !text[prefix_size(text, characters_in(room))];
}

void svg_write_fitted(struct output *output, const char *text, double room)
{
    if (fits(text, room)) {
        text_write(output, text, TEXT_MARKUP);
        return;
    }
    char *start = memory_printf("%.*s…", (int)prefix_size(text, characters_in(room) - 1), text);
    text_write(output, start, TEXT_MARKUP);
    free(start);
}

static void write_tooltip(struct output *output, const char *text)
{
    output_text(output, "<title>");
    svg_write_fitted(output, text, TOOLTIP_SIZE * SVG_CHARACTER);
    output_text(output, "</title>");
}

void svg_text(struct output *output, double x, double y, enum anchor anchor, const char *text, double room)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    output_printf(output, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y + 4, anchors[anchor]);
    svg_write_fitted(output, text, room);
    if (!fits(text, room))
        write_tooltip(output, text);
    output_text(output, "</text>\n");
}

/* Edges lie on whole pixels, so that neighbours leave no seams, and nothing is thinner than one. */
static void open_rectangle(struct output *output, struct box box, uint32_t colour)
{
    double left = round(box.x);
    double top = round(box.y);
    output_printf(output, "<rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" fill=\"#%06x\"", left,
                  top, fmax(1, round(box.x + box.width) - left), fmax(1, round(box.y + box.height) - top),
                  colour);
}

void svg_box(struct output *output, struct box box, uint32_t colour)
{
    open_rectangle(output, box, colour);
    output_text(output, "/>\n");
}

void svg_mark(struct output *output, struct box box, uint32_t colour, const char *tooltip, ...)
{
    char text[TOOLTIP_SIZE];
    va_list arguments;
    va_start(arguments, tooltip);
    vsnprintf(text, sizeof text, tooltip, arguments);
    va_end(arguments);
    open_rectangle(output, box, colour);
    output_char(output, '>');
    write_tooltip(output, text);
    output_text(output, "</rect>\n");
}

void svg_legend_entry(struct output *output, double x, double y, uint32_t colour, const char *name,
                      double room)
{
    svg_box(output, (struct box){x, y - SWATCH / 2.0, SWATCH, SWATCH}, colour);
    svg_text(output, x + SVG_LINE, y, ANCHOR_START, name, room - SVG_LINE);
}

double group_offset(const struct groups *groups, size_t group)
{
    return fmin(1, (double)(group * groups->width) / (double)groups->axis->count);
}

double group_extent(const struct groups *groups, size_t group)
{
    return group_offset(groups, group + 1) - group_offset(groups, group);
}

typedef void label_writer(struct output *output, struct box area, double fraction, const char *label);

static void label_below(struct output *output, struct box area, double fraction, const char *label)
{
    double x = area.x + fmin(fraction * area.width, area.width - 1);
    svg_box(output, (struct box){x, area.y + area.height, 1, TICK_LENGTH}, INK);
    svg_text(output, x, area.y + area.height + 14, ANCHOR_MIDDLE, label, area.width / 4);
}

static void label_left(struct output *output, struct box area, double fraction, const char *label)
{
    double y = area.y + fraction * area.height;
    svg_box(output, (struct box){area.x - TICK_LENGTH, y, TICK_LENGTH, 1}, INK);
    svg_text(output, area.x - 2 * TICK_LENGTH, y, ANCHOR_END, label, fmax(LEFT_LABEL_ROOM, area.x - 40));
}

static void label_range(struct output *output, struct box area, const struct plot_axis *axis,
                        label_writer *write)
{
    struct ticks ticks = ticks_within(axis->start, axis->end, axis->type);
    double length = axis->end > axis->start ? axis->end - axis->start : INFINITY;
    for (size_t i = 0; i < (isinf(length) ? min_size(1, ticks.count) : ticks.count); i++)
        write(output, area, (tick_value(&ticks, i) - axis->start) / length, tick_label(&ticks, i).text);
}

/* Labels the groups at a stride that is a power of two, so that no more than `most` labels appear. */
static void label_groups(struct output *output, struct box area, const struct groups *groups, double most,
                         label_writer *write)
{
    size_t stride = 1;
    while ((double)groups->count > fmax(1, most) * (double)stride)
        stride *= 2;
    for (size_t group = 0; group < groups->count; group += stride) {
        char *name = group_start_name(groups, group);
        write(output, area, group_offset(groups, group) + 0.5 / (double)groups->axis->count, name);
        free(name);
    }
}

static double widest_label(const struct groups *groups)
{
    size_t widest = 0;
    for (size_t group = 0; group < groups->count; group++) {
        char *name = group_start_name(groups, group);
        widest = max_size(widest, text_width(name));
        free(name);
    }
    return (double)(widest + 1) * SVG_CHARACTER;
}

void svg_title_below(struct output *output, struct box area, const char *title)
{
    svg_text(output, area.x + area.width / 2, area.y + area.height + 34, ANCHOR_MIDDLE, title ? title : "",
             SVG_WIDTH);
}

void svg_title_left(struct output *output, struct box area, const char *title)
{
    output_printf(output, "<g transform=\"translate(%d %.0f) rotate(-90)\">", SVG_MARGIN + 4,
                  area.y + area.height / 2);
    svg_text(output, 0, 0, ANCHOR_MIDDLE, title ? title : "", SVG_WIDTH);
    output_text(output, "</g>\n");
}

void svg_axis_below(struct output *output, struct box area, const struct groups *groups)
{
    svg_box(output, (struct box){area.x, area.y + area.height, area.width, 1}, INK);
    if (axis_is_range(groups->axis))
        label_range(output, area, groups->axis, label_below);
    else
        label_groups(output, area, groups, fmax(4, area.width / widest_label(groups)), label_below);
    svg_title_below(output, area, groups->axis->title);
}

void svg_axis_left(struct output *output, struct box area, const struct groups *groups)
{
    svg_box(output, (struct box){area.x - 1, area.y, 1, area.height + 1}, INK);
    if (axis_is_range(groups->axis))
        label_range(output, area, groups->axis, label_left);
    else
        label_groups(output, area, groups, area.height / SVG_LINE, label_left);
    svg_title_left(output, area, groups->axis->title);
}
