/* Takes the blocks of a stream from a file or a pipe, still in their stored form. This header is private to
 * lib/evt. */
#ifndef EVT_FRAME_INPUT_H
#define EVT_FRAME_INPUT_H

#include "evt/frame.h"
#include "evt/reader.h"

struct frame_input {
    int descriptor;
    char *name;
    struct evt_reader_options options;
    bool is_file;       /* it can be read at any offset */
    int64_t file_start; /* where the stream's byte 0 lies, or would lie, in that file */
    uint64_t size;      /* of the stream in that file, when it was opened */

    uint64_t offset; /* of the next byte to take */
    uint32_t serial; /* of the next block */
    struct bytes buffer;
    size_t position; /* of the next byte to take, in the buffer */
};

/* Opens a path, or standard input if it is NULL, and checks the stream's header. Close the input even after a
 * failure. */
bool frame_input_open(struct frame_input *input, const char *path, const struct evt_reader_options *options,
                      struct fault *fault);

/* Opens the file of another input once more, at its first block. Close it even after a failure. */
bool frame_input_duplicate(struct frame_input *input, const struct frame_input *original,
                           struct fault *fault);
void frame_input_close(struct frame_input *input);

/* Takes the next block's header. One of the two functions below must follow. */
bool frame_input_header(struct frame_input *input, struct frame_header *header, struct fault *fault);

/* Takes the block's payload, which lives until the next call and is followed by CODEC_PADDING readable bytes.
 * Returns NULL on failure. */
const uint8_t *frame_input_payload(struct frame_input *input, const struct frame_header *header,
                                   struct fault *fault);

/* Skips the block's payload. The input must be a file. */
void frame_input_skip(struct frame_input *input, const struct frame_header *header);

/* Moves to the block of a file that has this offset and number. */
void frame_input_seek(struct frame_input *input, uint64_t offset, uint32_t serial);

/* Reads the block at an offset of a file into `buffer`, and returns its payload, which must have the given
 * size. The input's position does not change, so threads may do this at the same time. Returns NULL on
 * failure. */
const uint8_t *frame_input_block_at(const struct frame_input *input, uint64_t offset, uint32_t stored_size,
                                    struct frame_header *header, struct bytes *buffer, struct fault *fault);

/* These are the two halves of frame_input_block_at, with which one read can serve several blocks. The first
 * appends a stretch of the file to the buffer. In the second, `packed` points at the copy of the block that
 * has this offset in the file. */
bool frame_input_stretch(const struct frame_input *input, uint64_t offset, size_t size, struct bytes *buffer,
                         struct fault *fault);
const uint8_t *frame_input_block_in(const struct frame_input *input, const uint8_t *packed, uint64_t offset,
                                    uint32_t stored_size, struct frame_header *header, struct fault *fault);

/* Reads some bytes of a file in the same way. On failure it returns false and sets errno. */
bool frame_input_bytes_at(const struct frame_input *input, uint64_t offset, void *bytes, size_t size);

/* Fails if anything follows the end mark. */
bool frame_input_expect_end(struct frame_input *input, struct fault *fault);

/* Reports a problem with the block at an offset, and returns false. */
bool frame_input_reject(const struct frame_input *input, uint64_t offset, const char *problem,
                        struct fault *fault);

#endif
