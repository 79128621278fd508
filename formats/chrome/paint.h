/* Writes records and arrows as Chrome trace events, in the dialect of dialect.h. */
#ifndef EVT_FORMATS_CHROME_PAINT_H
#define EVT_FORMATS_CHROME_PAINT_H

#include "formats/chrome/definitions.h"
#include "formats/common/viewer/viewer.h"

enum { CANVAS_THREAD_SIZE = 48 };

/* A piece of text that is used again and again. It lies in the canvas's `phrases`. */
struct phrase {
    size_t start, size;
};

/* The digits of a time's whole milliseconds, which the next time usually shares. */
struct milliseconds {
    uint64_t value;
    size_t size; /* 0 for none */
    char digits[24];
};

/* Ready when zeroed but for the first three members. The second and third may change between events. */
struct canvas {
    const struct viewer *viewer;
    struct output *output;
    struct definition_set *written; /* of the file that the output goes to */

    char thread[CANVAS_THREAD_SIZE]; /* ,"pid":1,"tid":2,"ts": */
    size_t thread_size;
    struct milliseconds of_time, of_duration;
    char *counter_key;
    ARRAY(struct phrase) regions, names, counters; /* by id, made at first use */
    ARRAY(uint32_t) namesakes;                     /* by row: how many regions it has */
    struct output scratch;
    struct bytes phrases;
    struct json_lexer lexer;
};

/* The head of a file names all processes and threads. */
void canvas_write_head(struct canvas *canvas);
void canvas_write_tail(struct canvas *canvas);

/* Prepares for the records of a block. */
void canvas_select(struct canvas *canvas, const struct evt_block *block);

/* The painter's context must start with a canvas. */
struct painter canvas_painter(bool (*select)(void *, size_t, const struct evt_block *, struct fault *));

void canvas_free(struct canvas *canvas);

#endif
