/* Writes buffered output to stdout, or to a file that appears only when it is whole.
 *
 * Writes return nothing: the first failure is kept, later writes are dropped, and output_commit reports it.
 * A long job asks output_ok now and then, so as to stop early. */
#ifndef EVT_BASE_FILES_OUTPUT_H
#define EVT_BASE_FILES_OUTPUT_H

#include "base/bytes.h"
#include "base/files/staged.h"

/* An output is closed when zeroed. It must stay at one address while it is open. */
struct output {
    struct bytes buffer;
    uint64_t flushed; /* bytes that have left the buffer */
    char *name;       /* for messages */
    int descriptor;   /* -1: everything stays in the buffer */
    bool owns_descriptor;
    bool is_terminal, is_wide_pipe;
    /* If this is set, it gets the bytes that leave the buffer, even of an output in memory. It fails by
     * returning false with errno set. */
    bool (*write)(struct output *output, const struct bytes *bytes);
    struct staged staged;
    struct fault fault;
};

/* NULL and "-" stand for stdout. A device or a named pipe is written in place, and any other file is built
 * under a hidden name. */
bool output_open(struct output *output, const char *path, struct fault *fault);

/* Says whether the path is a name such as /dev/fd/3, which output_open writes to without replacing anything.
 */
bool output_is_descriptor(const char *path);

/* Makes a new file and writes it in place, as is right inside a staged folder. The file must not exist. */
bool output_create(struct output *output, const char *path, struct fault *fault);

/* Works like output_create, but adds to the file if it exists. */
bool output_append(struct output *output, const char *path, struct fault *fault);

/* Writes to a descriptor that stays the caller's. */
void output_to_descriptor(struct output *output, int descriptor, const char *name);

/* Collects everything in `buffer`. */
void output_to_memory(struct output *output);

/* Works like output_write, but the bytes go straight to the file. It is for large pieces. */
void output_send(struct output *output, const struct bytes *bytes);

/* Ends an output in memory with a NUL, and returns its buffer as a text. Either free the text or discard the
 * output. */
char *output_as_text(struct output *output);

void output_flush(struct output *output);
void output_make_room(struct output *output, size_t size);

/* Makes room for `size` bytes. Fill some of them, and then pass their end to output_end_at. */
static inline char *output_room(struct output *output, size_t size)
{
    if (UNLIKELY(size >= output->buffer.capacity - output->buffer.count))
        output_make_room(output, size);
    return (char *)output->buffer.items + output->buffer.count;
}

static inline void output_end_at(struct output *output, const char *end)
{
    bytes_end_at(&output->buffer, (const uint8_t *)end);
}

static inline void output_write(struct output *output, const void *bytes, size_t size)
{
    if (size)
        memcpy(output_room(output, size), bytes, size);
    output->buffer.count += size;
}

static inline void output_text(struct output *output, const char *text)
{
    output_write(output, text, strlen(text));
}

static inline void output_char(struct output *output, char character)
{
    output_write(output, &character, 1);
}

void output_printf(struct output *output, const char *format, ...) PRINTF_LIKE(2);

static inline uint64_t output_size(const struct output *output)
{
    return output->flushed + output->buffer.count;
}

static inline bool output_ok(const struct output *output, struct fault *fault)
{
    return fault_forward(fault, &output->fault);
}

/* Flushes the output, closes it, and gives the file its name. The output is closed afterwards, even if that
 * failed. */
bool output_commit(struct output *output, struct fault *fault);

/* Closes the output without flushing it, and removes a file that has not got its name yet. A closed output is
 * left alone. */
void output_discard(struct output *output);

#endif
