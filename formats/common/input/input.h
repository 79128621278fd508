/* Reads a foreign file or stdin, compressed or plain, through a window that knows its position. */
#ifndef EVT_FORMATS_COMMON_INPUT_INPUT_H
#define EVT_FORMATS_COMMON_INPUT_INPUT_H

#include <stddef.h>

#include "base/fault.h"

enum {
    INPUT_PADDING = 64,          /* zero bytes that may be read after the window's end */
    INPUT_MAX_WINDOW = 256 << 20 /* this limits the length of a line or item */
};

struct input {
    const char *name; /* for messages */
    /* The window holds the unread bytes. Advance `at` to consume them. They may be changed in place. */
    char *at, *end;
    uint64_t line; /* the number of the line that input_line gave last */
    char line_end; /* '\n' unless the reader changes it */
    bool is_compressed;
    struct input_source *source;
};

/* Opens a file, or stdin for "-". A compressed file is recognised by its first bytes, and is decompressed on
 * another thread. Returns NULL on failure. */
struct input *input_open(const char *path, struct fault *fault);

/* Returns whether the path names something that can be read only once, such as stdin or a named pipe. */
bool input_is_pipe(const char *path);

/* Lengthens the window, which may move. Returns STEP_END if the file has no more. A damaged or cut compressed
 * file fails only after everything before the damage has been delivered. */
enum step input_more(struct input *input, struct fault *fault);

/* Makes the window hold at least `size` bytes. Returns STEP_END if fewer are left; they stay in the
 * window. */
enum step input_need(struct input *input, size_t size, struct fault *fault);

/* Gives the next line, with a NUL in place of its LF or CRLF. The line is valid until the next call.
 * `is_ended`, which may be NULL, receives whether the line had a line end. A UTF-8 byte order mark is
 * skipped. */
enum step input_line(struct input *input, char **line, size_t *length, bool *is_ended, struct fault *fault);

/* Returns the character that ends the lines of a NUL-ended text. It is LF, or the lone CR with which some
 * spreadsheets still save. */
char input_line_end_of(const char *head);

/* Sets `line_end` in that way. Call it before the first line is read. */
void input_choose_line_end(struct input *input);

/* Returns the size of the UTF-8 byte order mark that a NUL-ended text starts with, or 0. */
size_t input_mark_size(const char *text);

/* For probes: returns where a NUL-ended text starts after its byte order mark and its leading white space. */
const char *input_text_start(const char *head);

/* Returns the offset, in the decompressed data, of a position in the window. */
uint64_t input_offset(const struct input *input, const char *position);

/* It accepts NULL too. */
void input_close(struct input *input);

#endif
