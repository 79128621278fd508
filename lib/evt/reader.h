/* Reading a stream as it is stored. Analyses read through evt/feed.h, which also matches.
 *
 * What the reader hands out is checked: subjects are defined, enums in range, texts ended, and each
 * location's times ascending. Other fields, such as peers and sizes, can hold any number. */
#ifndef EVT_READER_H
#define EVT_READER_H

#include "evt/block.h"
#include "evt/trace.h"

struct evt_reader_options {
    bool rewindable; /* copies a piped input to a scratch file first, and learns the span at once */
    bool salvage;    /* damage ends the stream early, and marks the trace as partial, instead of failing */
    /* If set, is called at the end of a file without an end mark: true, after a pause, to look for more. */
    bool (*await_more)(void *context);
    void *context;
};

struct evt_reader_totals {
    uint32_t version;
    uint64_t bytes, blocks, compressed_blocks, records;
};

struct evt_reader;

/* Replaces a folder's descriptor by that of a stream, if it knows what the folder holds. False on failure. */
typedef bool evt_folder_opener(const char *folder, int *descriptor, struct fault *fault);

/* Without an opener, which all readers share, folders are refused. */
void evt_set_folder_opener(evt_folder_opener *opener);

/* Whether a regular file begins as a stream does. */
bool evt_is_stream(const char *path);

/* NULL and "-" are stdin. Reads up to the first block of records, so that the trace's flags are known.
 * The trace must be new; it stays the caller's and grows as blocks are read. NULL on failure. */
struct evt_reader *evt_reader_open(const char *path, struct evt_trace *trace,
                                   const struct evt_reader_options *options, struct fault *fault);

/* Another reader of a rewindable one's stream, with a new trace of its own. NULL on failure. */
struct evt_reader *evt_reader_duplicate(const struct evt_reader *original, struct evt_trace *trace,
                                        struct fault *fault);

/* The next block, which is the caller's to change until the next call. STEP_END only for a whole stream. */
enum step evt_read(struct evt_reader *reader, struct evt_block **block, struct fault *fault);

/* Starts a rewindable reader again. The trace and its ids stay. */
bool evt_reader_rewind(struct evt_reader *reader, struct fault *fault);

/* The input's name, for messages. */
const char *evt_reader_name(const struct evt_reader *reader);

/* Of what has been read so far. */
struct evt_reader_totals evt_reader_totals(const struct evt_reader *reader);

/* Takes NULL too. */
void evt_reader_close(struct evt_reader *reader);

#endif
