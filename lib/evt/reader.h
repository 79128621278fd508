/* Reads a stream as it is stored. Analyses read through evt/feed.h instead, which also matches it.
 *
 * The reader checks what it hands out: subjects are defined, enums are in range, texts end with a NUL, and
 * each location's times ascend. Other fields, such as peers and sizes, can hold any number. */
#ifndef EVT_READER_H
#define EVT_READER_H

#include "evt/block.h"
#include "evt/trace.h"

struct evt_reader_options {
    bool rewindable; /* copies a piped input to a scratch file first, and learns the span at once */
    bool salvage;    /* damage ends the stream early, and marks the trace as partial, instead of failing */
    /* If this is set, it is called at the end of a file that has no end mark yet. It should pause and return
     * true to make the reader look for more. */
    bool (*await_more)(void *context);
    void *context;
};

struct evt_reader_totals {
    uint32_t version;
    uint64_t bytes, blocks, compressed_blocks, records;
};

struct evt_reader;

/* Replaces a folder's descriptor by that of a stream, if it knows what the folder holds. Returns false on
 * failure. */
typedef bool evt_folder_opener(const char *folder, int *descriptor, struct fault *fault);

/* Sets the opener that all readers share. Without one, folders are refused. */
void evt_set_folder_opener(evt_folder_opener *opener);

/* Returns whether a regular file begins as a stream does. */
bool evt_is_stream(const char *path);

/* Opens a stream and reads up to its first block of records, so that the trace's flags are known. A path of
 * NULL or "-" means standard input. The trace must be new. It remains the caller's, and grows as blocks are
 * read. Returns NULL on failure. */
struct evt_reader *evt_reader_open(const char *path, struct evt_trace *trace,
                                   const struct evt_reader_options *options, struct fault *fault);

/* Opens the stream of a rewindable reader once more, with a new trace of its own. Returns NULL on failure. */
struct evt_reader *evt_reader_duplicate(const struct evt_reader *original, struct evt_trace *trace,
                                        struct fault *fault);

/* Gives the next block, which the caller may change until the next call. Returns STEP_END only if the stream
 * was whole or has been salvaged. */
enum step evt_read(struct evt_reader *reader, struct evt_block **block, struct fault *fault);

/* Starts a rewindable reader again. The trace and its ids stay. */
bool evt_reader_rewind(struct evt_reader *reader, struct fault *fault);

/* The input's name, for messages. */
const char *evt_reader_name(const struct evt_reader *reader);

/* Returns the totals of what has been read so far. */
struct evt_reader_totals evt_reader_totals(const struct evt_reader *reader);

/* It accepts NULL too. */
void evt_reader_close(struct evt_reader *reader);

#endif
