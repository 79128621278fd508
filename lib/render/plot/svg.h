/* The parts that all pictures share: the frame, text, marks with tooltips, axes and colours. */
#ifndef EVT_RENDER_PLOT_SVG_H
#define EVT_RENDER_PLOT_SVG_H

#include "render/plot/scale.h"

/* These sizes are in pixels. A character is taken to have its average width in the widest common font. */
enum { SVG_WIDTH = 960, SVG_TOP = 56, SVG_MARGIN = 16, SVG_LINE = 18, SVG_CHARACTER = 7 };

enum { SVG_PALETTE_SIZE = 12, SVG_MUTED = 0xdfe2e6, SVG_OTHER = 0x9aa1a9, SVG_RULE = 0xe3e6ea };

extern const uint32_t svg_palette[SVG_PALETTE_SIZE];

struct box {
    double x, y, width, height;
};

enum anchor { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END };

/* The subtitle may be NULL. */
void svg_begin(struct output *output, double height, const char *title, const char *subtitle);
void svg_end(struct output *output);

/* Writes a whole picture that only says that there is nothing to show. */
void svg_nothing(struct output *output, const char *title);

/* Escapes the text, and ends it with an ellipsis if it is wider than `room`. */
void svg_write_fitted(struct output *output, const char *text, double room);

/* The text is centred on y. Text that had to be shortened gets a tooltip. */
void svg_text(struct output *output, double x, double y, enum anchor anchor, const char *text, double room);
void svg_box(struct output *output, struct box box, uint32_t colour);
void svg_mark(struct output *output, struct box box, uint32_t colour, const char *tooltip, ...)
    PRINTF_LIKE(4);
void svg_legend_entry(struct output *output, double x, double y, uint32_t colour, const char *name,
                      double room);

/* These write labels and a title below, or to the left of, the area that the slots fill. */
void svg_axis_below(struct output *output, struct box area, const struct groups *groups);
void svg_axis_left(struct output *output, struct box area, const struct groups *groups);
void svg_title_left(struct output *output, struct box area, const char *title);
void svg_title_below(struct output *output, struct box area, const char *title);

/* These return where a group begins and how far it reaches, as fractions of its axis. */
double group_offset(const struct groups *groups, size_t group);
double group_extent(const struct groups *groups, size_t group);

#endif
