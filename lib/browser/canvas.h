/* The browser draws on a canvas, which is either a terminal or lines of text. All text passes through here,
 * and is escaped. */
#ifndef EVT_BROWSER_CANVAS_H
#define EVT_BROWSER_CANVAS_H

#include "base/files/output.h"

enum emphasis { EMPHASIS_BOLD = 1, EMPHASIS_REVERSE = 2, EMPHASIS_DIM = 4 };

/* A zeroed style is plain text. */
struct style {
    unsigned emphasis;   /* enum emphasis */
    uint32_t ink, paper; /* as 0xRRGGBB; 0 is the terminal's own */
};

struct canvas {
    int lines, columns;
    bool has_colour, has_utf8;
    /* This is given only text that is safe for a terminal and that fits. */
    void (*put)(void *context, int line, int column, struct style style, const char *text);
    void *context;
};

/* A pen writes a stretch of one line from left to right, and leaves out what does not fit. */
struct pen {
    const struct canvas *canvas;
    int line, column, end;
    struct style style;
};

static inline struct pen pen_on_line(const struct canvas *canvas, int line)
{
    return (struct pen){canvas, line, 0, canvas->columns};
}

static inline size_t pen_room(const struct pen *pen)
{
    return pen->end > pen->column ? (size_t)(pen->end - pen->column) : 0;
}

/* Returns how many bytes of the text were written. */
size_t pen_write(struct pen *pen, const char *text);
void pen_printf(struct pen *pen, const char *format, ...) PRINTF_LIKE(2);

/* Writes a name. If that needs more than so many columns, or more than are left, it loses its parameters and
 * then its middle. */
void pen_write_name(struct pen *pen, const char *name, size_t columns);

/* Repeats a character up to a column. */
void pen_fill(struct pen *pen, const char *character, int end);

/* Returns a drawing character, or its stand-in if the locale is not UTF-8. */
static inline const char *canvas_glyph(const struct canvas *canvas, const char *utf8, const char *ascii)
{
    return canvas->has_utf8 ? utf8 : ascii;
}

/* Breaks a text at blanks over the pen's line and those below it, from the pen's column on, and above line
 * `bottom`. Returns how many lines it took. With `only_counts` it draws nothing. */
int pen_write_wrapped(struct pen pen, const char *text, int bottom, bool only_counts);

/* Collects lines of plain text. They must be drawn in reading order. */
struct text_canvas {
    struct canvas canvas;
    struct output text; /* in memory */
    int line, column;
};

void text_canvas_open(struct text_canvas *page, int columns, bool has_utf8);

#endif
