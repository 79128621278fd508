/* The interface between decompress.c and each kind of compression. It is private to this folder. */
#ifndef EVT_FORMATS_COMMON_INPUT_CODEC_H
#define EVT_FORMATS_COMMON_INPUT_CODEC_H

#include "base/bytes.h"

/* The compressed file. A codec consumes bytes by advancing `unread`. */
struct packed_file {
    struct cursor unread;
    const char *name;
    int descriptor; /* negative if all the data is in `unread` */
    uint8_t *buffer;
    uint64_t size_read;
    struct fault fault;
};

/* Reads on until `wanted` bytes are unread, or the file ends. Returns whether any byte is unread. */
bool packed_fill(struct packed_file *file, size_t wanted);

/* Sets the file's fault to "NAME: byte N: the COMPRESSION data is PROBLEM". Always returns false. */
bool packed_fail(struct packed_file *file, const char *compression, const char *problem);

/* The room for decompressed bytes. A codec advances `at`. */
struct room {
    uint8_t *at, *end;
};

struct codec {
    bool (*recognises)(const char *head, size_t size);
    void *(*start)(void);
    /* Fills some of the room. Returns false at the end of the data, or after setting the file's fault. */
    bool (*advance)(void *state, struct packed_file *file, struct room *room);
    void (*release)(void *state);
};

extern const struct codec codec_gzip, codec_zstd;

/* This codec is only for data inside a file, so it has no `recognises`. */
extern const struct codec codec_zlib;

/* This codec exists only in a build with libarchive. */
extern const struct codec codec_xz_or_bzip2;

#endif
