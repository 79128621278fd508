/* Collects sampled stacks, and writes them as a timeline or as a profile.
 *
 * A sample in a stream stands for some nanoseconds. So there is a timeline only if all samples are of one
 * event that measures time. Anything else becomes a profile with a metric for each event. */
#ifndef EVT_FORMATS_PERF_SAMPLES_H
#define EVT_FORMATS_PERF_SAMPLES_H

#include "formats/common/import/labels.h"
#include "formats/common/timeline/location_slots.h"
#include "formats/perf/lines.h"
#include "spill/sorter.h"

struct sampled_event {
    const char *name;
    bool counts_nanoseconds; /* its periods do */
    bool counts_cycles;
    bool lacks_times;
};

struct sample_file {
    uint32_t rank; /* or EVT_NONE */
    int64_t start; /* the time of its earliest sample */
};

/* Zeroed but for the import at first. */
struct samples {
    struct import *import;
    ARRAY(struct sample_file) files;
    struct location_slots slots; /* a process is its file's number and its id, as a pair */
    struct labels commands;      /* by slot */
    ARRAY(int64_t) latest_times; /* by slot; 0 before its first sample */
    ARRAY(double) paces;         /* nanoseconds per count, between successive samples of a thread */
    struct interner event_names;
    ARRAY(struct sampled_event) events;
    struct interner frames;
    ARRAY(uint32_t) regions; /* numbered as the frames */
    struct bytes frame_text;
    struct map paths; /* by parent and region */
    struct sorter *sorter;
};

/* Reads every input with `read`, and writes the stream. */
bool samples_read_run(struct import *import,
                      bool (*read)(struct samples *samples, struct input *input, struct fault *fault),
                      struct fault *fault);

uint32_t samples_region(struct samples *samples, const struct perf_frame *frame);

/* `parent` is EVT_NONE for the outermost frame. */
uint32_t samples_path(struct samples *samples, uint32_t parent, uint32_t region);

/* Adds a sample of the current file. Of the heading, all but the rest is used. */
void samples_add(struct samples *samples, const struct perf_heading *heading, uint32_t path);

#endif
