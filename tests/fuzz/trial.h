/* One run of a target on one input. Refusing the input is fine; anything worse aborts. */
#ifndef EVT_FUZZ_TRIAL_H
#define EVT_FUZZ_TRIAL_H

#include "base/files/folder.h"
#include "base/files/output.h"
#include "base/files/staged.h"

struct trial {
    struct cursor input;
    uint64_t random;     /* seeded from the input, so that a fault can be replayed */
    struct staged place; /* a scratch folder, which is never committed */
    struct paths paths;
};

/* The targets are "stream", "index", "script", and the name of each format of trace2evt. */
void trial_run(const char *target, const uint8_t *input, size_t size);

/* Below `limit`. */
uint32_t trial_choose(struct trial *trial, uint32_t limit);

/* In the trial's folder. It lives as long as the trial. */
const char *trial_path(struct trial *trial, const char *name);

/* Aborts with the fault unless `holds`. */
void trial_require(bool holds, const struct fault *fault);

/* Aborts if something failed without a message, which would leave a user with none. */
void trial_explained(bool done, const struct fault *fault);

/* Whether the stream reader takes the whole file. */
bool stream_is_whole(const char *path, struct fault *fault);

/* Gives a whole stream to all analyses, filters and converters. */
void run_programs(struct trial *trial, const char *path);

/* Gives any stream to the readings that trust its index and its summaries. */
void run_partial_readings(struct trial *trial, const char *path);

#endif
