/* Writes call paths as text, such as "main/solve/dot". */
#ifndef EVT_BASE_TEXT_PATH_TEXT_H
#define EVT_BASE_TEXT_PATH_TEXT_H

#include "base/memory.h"

/* A longer path starts with "...". Otherwise the table of a deep recursion would grow with the square of its
 * depth. */
enum { PATH_TEXT_LEVELS = 100 };

/* It is ready when zeroed. */
struct path_text {
    const char *names[PATH_TEXT_LEVELS];
    size_t count;
    bool is_cut;
    ARRAY(char) text;
};

/* Adds the next name, going outwards from the innermost call. Returns false once no more fit. */
bool path_text_add_caller(struct path_text *path, const char *name);

/* Returns the text, which lives until the next call, and starts a new path. */
const char *path_text_take(struct path_text *path);
void path_text_free(struct path_text *path);

#endif
