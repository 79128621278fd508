/* Passes batches of bytes from a source to a reader, so that the two can work on different threads. */
#ifndef EVT_FORMATS_COMMON_INPUT_READ_AHEAD_H
#define EVT_FORMATS_COMMON_INPUT_READ_AHEAD_H

#include "base/bytes.h"
#include "base/fault.h"

enum { READ_AHEAD_BATCH_SIZE = 64 << 10 };

/* What the source changes and what the reader changes should lie this far apart, in different cache lines. */
enum { READ_AHEAD_GAP = 64 };

/* Adds to an empty batch until that has about READ_AHEAD_BATCH_SIZE bytes. Returns STEP_ITEM if more may
 * follow. The batch is delivered even if this ends or fails. */
typedef enum step batch_source(void *context, struct bytes *batch, struct fault *fault);

/* The batch is aligned for any type. */
typedef bool batch_reader(void *context, struct cursor batch, struct fault *fault);

/* Gives each batch to the reader on the caller's thread, until either side fails or the source ends. Both get
 * `context`. The source may run at the same time as the reader if `is_threaded` is set. */
bool read_ahead(batch_source *source, batch_reader *reader, void *context, bool is_threaded,
                struct fault *fault);

#endif
