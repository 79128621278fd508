/* Makes one output on several threads. The output is divided into numbered chapters. Each is made in memory
 * by some thread, and they are written in the order of their numbers, so the output does not depend on the
 * number of threads. */
#ifndef EVT_ENGINE_CHAPTERS_H
#define EVT_ENGINE_CHAPTERS_H

#include "base/files/output.h"

/* Chapters should stay below this size. A larger one takes no more memory, but must wait for its turn. */
enum { CHAPTER_MEMORY = 3 << 20 };

/* `worker` identifies the thread and is below the number of jobs. Use it to index state that chapters
 * reuse. */
typedef bool chapter_maker(void *context, size_t chapter, unsigned worker, struct output *text,
                           struct fault *fault);

struct chapters {
    size_t count;
    unsigned jobs;
    chapter_maker *make;
    void *context;
    bool is_gzip;  /* the chapters together become a whole gzip file */
    uint64_t size; /* a result: the bytes that were made, before any compression */
};

bool chapters_write(struct chapters *chapters, struct output *output, struct fault *fault);

#endif
