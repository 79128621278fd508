/* Call paths as text: "main/solve/dot". */
#ifndef EVT_BASE_TEXT_PATH_TEXT_H
#define EVT_BASE_TEXT_PATH_TEXT_H

#include "base/memory.h"

/* A longer path starts with "...", so that a deep recursion does not make its table grow by the square. */
enum { PATH_TEXT_LEVELS = 100 };

/* Ready when zeroed. */
struct path_text {
    const char *names[PATH_TEXT_LEVELS];
    size_t count;
    bool is_cut;
    ARRAY(char) text;
};

/* Adds the next name outwards. False once no more fit. */
bool path_text_add_caller(struct path_text *path, const char *name);

/* The text, which lives until the next call. Starts a new path. */
const char *path_text_take(struct path_text *path);
void path_text_free(struct path_text *path);

#endif
