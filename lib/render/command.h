/* A command line that a report offers, written so that any shell takes it as it stands. */
#ifndef EVT_RENDER_COMMAND_H
#define EVT_RENDER_COMMAND_H

#include <stdbool.h>

/* Stands for the stream in commands, if it has no name. */
#define UNNAMED_STREAM "run.evt"

/* "BEFORE [=REGION] STREAM [| AFTER]". */
struct command {
    const char *before;
    const char *region; /* may be NULL */
    const char *after;  /* may be NULL */
};

/* Whether the text survives being copied from a report into a shell, and is short enough to show whole. */
bool command_can_quote(const char *text);

/* For the caller to free. */
char *command_line(const struct command *command, const char *stream);

#endif
