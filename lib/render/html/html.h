/* The pieces of the page. Each escapes and shortens the text that it is given. */
#ifndef EVT_RENDER_HTML_HTML_H
#define EVT_RENDER_HTML_HTML_H

#include "base/interner.h"
#include "render/command.h"
#include "render/table/table.h"

/* In characters. */
enum { HTML_NAME = 120, HTML_CELL = 300, HTML_SENTENCE = 600 };

/* In a name or a cell, white space that would go unseen is marked, so this is not for an attribute or the
 * title. */
void html_text(struct output *output, const char *text, size_t characters);

void html_command(struct output *output, const struct command *command, const char *stream);

/* A table's findings and remarks, but for those in `said`, to which it adds. */
void html_words(struct output *output, const struct table *table, struct interner *said);

/* The columns that text shows, and as many rows as about so many bytes hold. A table that has to be cut says
 * so, and also holds the rows that lead each column, so that sorting it gives right answers. */
void html_table(struct output *output, const struct table *table, size_t bytes);

/* A whole number for decodeNumbers in share/report/picture.js. It is safe inside an attribute's quotes. */
void html_number(struct output *output, uint64_t number);

/* A button that does what a key does in a picture. */
struct html_button {
    const char *key, *face, *meaning;
};

/* What a picture of share/report/picture.js is made of: a hint, buttons up to a zeroed one, and the canvas.
 */
void html_canvas(struct output *output, const char *hint, const struct html_button *buttons);

#endif
