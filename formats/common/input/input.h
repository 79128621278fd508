/* Reading a foreign file: a path or stdin, compressed or plain, through a window that knows its position. */
#ifndef EVT_FORMATS_COMMON_INPUT_INPUT_H
#define EVT_FORMATS_COMMON_INPUT_INPUT_H

#include <stddef.h>

#include "base/fault.h"

enum {
    INPUT_PADDING = 64,          /* zero bytes that may be read after the window's end */
    INPUT_MAX_WINDOW = 256 << 20 /* so the longest line or item */
};

struct input {
    const char *name; /* for messages */
    char *at, *end; /* the window: unread bytes. Advance `at` to consume; the bytes may be changed in place */
    uint64_t line;  /* the number of the line that input_line gave last */
    char line_end;  /* '\n' unless the reader changes it */
    bool is_compressed;
    struct input_source *source;
};

/* "-" is stdin. Compression is recognised by its magic and undone on another thread. NULL on failure. */
struct input *input_open(const char *path, struct fault *fault);

/* Whether the path names something that can be read only once, such as stdin or a named pipe. */
bool input_is_pipe(const char *path);

/* Lengthens the window, which may move. STEP_END if the file has no more. A damaged or cut compressed file
 * fails only after everything before the damage has been delivered. */
enum step input_more(struct input *input, struct fault *fault);

/* Makes the window hold at least `size` bytes. STEP_END if fewer are left; they stay in the window. */
enum step input_need(struct input *input, size_t size, struct fault *fault);

/* The next line without its LF or CRLF, and NUL-ended in place. It lives until the next call.
 * `is_ended`, which may be NULL, says whether it had a line end. A UTF-8 byte order mark is skipped. */
enum step input_line(struct input *input, char **line, size_t *length, bool *is_ended, struct fault *fault);

/* What ends the lines of a NUL-ended text: LF, or the lone CR that some spreadsheets still save with. */
char input_line_end_of(const char *head);

/* Sets `line_end` so, before the first line is read. */
void input_choose_line_end(struct input *input);

/* The size of the UTF-8 byte order mark that a NUL-ended text starts with, or 0. */
size_t input_mark_size(const char *text);

/* For probes: returns where a NUL-ended text starts after its byte order mark and its leading white space. */
const char *input_text_start(const char *head);

/* The offset, in the decompressed data, of a position in the window. */
uint64_t input_offset(const struct input *input, const char *position);

/* Takes NULL too. */
void input_close(struct input *input);

#endif
