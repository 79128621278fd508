/* Builds the command lines that a report offers, written so that any shell accepts them as they stand. */
#ifndef EVT_RENDER_COMMAND_H
#define EVT_RENDER_COMMAND_H

#include <stdbool.h>

/* This stands for the stream in a command if the stream has no name. */
#define UNNAMED_STREAM "run.evt"

/* A command has the form "BEFORE [=REGION] STREAM [| AFTER]". */
struct command {
    const char *before;
    const char *region; /* may be NULL */
    const char *after;  /* may be NULL */
};

/* Returns whether the text survives being copied from a report into a shell, and is short enough to show
 * whole. */
bool command_can_quote(const char *text);

/* The caller frees the result. */
char *command_line(const struct command *command, const char *stream);

#endif
