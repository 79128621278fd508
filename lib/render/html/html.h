/* These functions write the pieces of the page. Each escapes and shortens the text that it is given. */
#ifndef EVT_RENDER_HTML_HTML_H
#define EVT_RENDER_HTML_HTML_H

#include "base/interner.h"
#include "render/command.h"
#include "render/table/table.h"

/* These limits are numbers of characters. */
enum { HTML_NAME = 120, HTML_CELL = 300, HTML_SENTENCE = 600 };

/* It marks white space that would otherwise go unseen in a name or a cell, so do not use it for an attribute
 * or the title. */
void html_text(struct output *output, const char *text, size_t characters);

void html_command(struct output *output, const struct command *command, const char *stream);

/* Writes a table's findings and remarks, except for those already in `said`, and adds them to `said`. */
void html_words(struct output *output, const struct table *table, struct interner *said);

/* Writes the columns that the text form shows, and as many rows as fit in about the given number of bytes. A
 * table that has to be cut says so. It also keeps the top rows of each column, so that sorting it gives right
 * answers. */
void html_table(struct output *output, const struct table *table, size_t bytes);

/* Writes a whole number for decodeNumbers in share/report/picture.js. It is safe inside an attribute's
 * quotes. */
void html_number(struct output *output, uint64_t number);

/* A button that does what a key does in a picture. */
struct html_button {
    const char *key, *face, *meaning;
};

/* Writes the parts of a picture for share/report/picture.js: a hint, the buttons, and the canvas. A zeroed
 * button ends the list. */
void html_canvas(struct output *output, const char *hint, const struct html_button *buttons);

#endif
