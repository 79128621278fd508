/* Runs the scanner a few batches ahead of their consumer, on a thread of its own. */
#ifndef EVT_FORMATS_CHROME_RELAY_H
#define EVT_FORMATS_CHROME_RELAY_H

#include "formats/chrome/scanner.h"

/* Replaces the batch by the next one. */
typedef enum step chrome_producer(void *context, struct chrome_batch *batch, struct fault *fault);
typedef bool chrome_consumer(void *context, const struct chrome_batch *batch, struct fault *fault);

struct chrome_relay {
    chrome_producer *produce;
    void *producer_context;
    chrome_consumer *consume;
    void *consumer_context;
    bool is_threaded;
};

/* Consumes all batches in order, on the calling thread. */
bool chrome_relay_run(const struct chrome_relay *relay, struct fault *fault);

#endif
