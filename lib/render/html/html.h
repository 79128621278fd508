/* The pieces of the page. Each escapes and shortens the text that it is given. */
#ifndef EVT_RENDER_HTML_HTML_H
#define EVT_RENDER_HTML_HTML_H

#include "render/table/table.h"

/* In characters. */
enum { HTML_NAME = 120, HTML_CELL = 300, HTML_SENTENCE = 600 };

/* Stands for the stream in commands, if it has no name. */
#define UNNAMED_STREAM "run.evt"

/* A command line: "BEFORE [=REGION] STREAM [| AFTER]". */
struct command {
    const char *before;
    const char *region; /* may be NULL */
    const char *after;  /* may be NULL */
};

void html_text(struct output *output, const char *text, size_t characters);

/* Whether the text survives being copied from the page into a shell, and is short enough to show whole. */
bool html_can_quote(const char *text);
void html_command(struct output *output, const struct command *command, const char *stream);

/* A table's findings and remarks. */
void html_words(struct output *output, const struct table *table);

/* The first rows, in the columns that text shows, and a line that counts those that are left out. */
void html_table(struct output *output, const struct table *table, size_t most_rows);

#endif
