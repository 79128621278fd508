/* Reads what surrounds the events, which is either the bare array, or an object with "traceEvents" among
 * other members. */
#ifndef EVT_FORMATS_CHROME_DOCUMENT_H
#define EVT_FORMATS_CHROME_DOCUMENT_H

#include "formats/chrome/header.h"
#include "formats/chrome/scanner.h"

typedef bool chrome_consumer(void *context, const struct chrome_batch *batch, struct fault *fault);

struct chrome_document {
    struct import *import;
    struct input *input;
    chrome_consumer *consume;
    void *context;
    bool is_threaded;            /* the scanner runs a few batches ahead of the consumer */
    struct chrome_header header; /* the reading fills this in */
};

/* Returns whether a file with this start is a Chrome trace. */
bool chrome_document_probe(const char *head, size_t size);

/* Reads the whole input and hands its events to the consumer. */
bool chrome_document_read(struct chrome_document *document, struct fault *fault);

/* Fills in the header from the members before the events, and reads no further. It adds no notes. */
bool chrome_document_peek(struct chrome_document *document, struct fault *fault);

#endif
