/* Escapes users' text for each kind of output, measures it, and compares it. */
#ifndef EVT_BASE_TEXT_TEXT_H
#define EVT_BASE_TEXT_TEXT_H

#include "base/text/number_text.h"

enum text_dialect {
    TEXT_TERMINAL, /* control characters and bytes that are not UTF-8 become \xNN */
    TEXT_JSON,     /* the inside of a string, safe in an HTML script element too; bad bytes become U+FFFD */
    TEXT_MARKUP,   /* XML, SVG and HTML, also inside quotes; what XML forbids becomes U+FFFD */
    TEXT_UTF8,     /* unchanged, but for bad bytes, which become U+FFFD */
};

void text_write(struct output *output, const char *text, enum text_dialect dialect);

/* As text_write, but each byte that `special` lists is replaced by the entry of `escapes` at the same index.
 */
void text_write_replacing(struct output *output, const char *text, enum text_dialect dialect,
                          const char *special, const char *const *escapes);

/* Writes a JSON string with its quotes. */
void text_write_json(struct output *output, const char *text);

/* Writes "PROGRAM: TEXT" to stderr, escaped for terminals and in one piece. Only lib/cli and the recorder may
 * print. */
void text_say(const char *program, const char *text);

/* Returns the number of columns that the text takes once it is written for a terminal. */
size_t text_width(const char *text);

/* Returns how many bytes from the text's start fit into so many columns. */
size_t text_fitting(const char *text, size_t columns);

/* Returns a copy that takes at most so many columns, which must be 1 or more. A longer text loses its middle
 * to an ellipsis, since names differ at their ends too. The caller frees the copy. */
char *text_shortened(const char *text, size_t columns);

static inline bool text_equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

#endif
