/* Finds the functions and source lines at an address of a program or library, with libdw. Without that
 * library nothing is found. */
#ifndef EVT_ANALYSIS_MERGE_SYMBOLS_H
#define EVT_ANALYSIS_MERGE_SYMBOLS_H

#include "base/memory.h"

/* The texts live as long as the symbols. Any of them may be NULL. */
struct source_position {
    const char *function;
    const char *file;
    uint32_t line;
};

enum { MOST_INLINED = 32 };

struct inlined_stack {
    /* The function that was compiled, then those inlined into it, each with the position of its definition.
     */
    struct source_position functions[MOST_INLINED];
    size_t count;
    struct source_position statement; /* the innermost function, with the line of the address itself */
};

struct symbols;

/* Returns NULL if the file cannot be used. */
struct symbols *symbols_open(const char *path);

/* These two functions also accept NULL. */
struct inlined_stack symbols_find(struct symbols *symbols, uint64_t address);
void symbols_close(struct symbols *symbols);

#endif
