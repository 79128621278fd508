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
    bool counts_nanoseconds; /* its periods are nanoseconds */
    bool counts_cycles;
    bool lacks_times;
};

struct sampled_thread {
    int64_t previous_time; /* of the sample that was added last; 0 before the first */
    struct evt_span span;  /* from its earliest sample to its latest */
    int64_t first_weight;  /* of the earliest sample */
    double total_weight;
};

struct sample_file {
    uint32_t rank; /* or EVT_NONE */
    int64_t start; /* when the earliest of its threads began */
};

/* Set the import, and zero the rest. */
struct samples {
    struct import *import;
    ARRAY(struct sample_file) files;
    struct location_slots slots;          /* a process is its file's number and its id, as a pair */
    struct labels commands;               /* by slot */
    ARRAY(struct sampled_thread) threads; /* by slot */
    ARRAY(double) paces;                  /* nanoseconds per count, between successive samples of a thread */
    struct interner event_names;
    ARRAY(struct sampled_event) events;
    struct interner frames;
    ARRAY(uint32_t) regions; /* numbered as the frames */
    struct bytes frame_text;
    struct map paths;   /* by parent and region */
    struct bytes stack; /* the frames of the current stack: each is a symbol and an object, both NUL-ended */
    struct map paths_by_stack; /* by the hash of such a text */
    struct sorter *sorter;
};

/* Reads every input with `read`, and writes the stream. */
bool samples_read_run(struct import *import,
                      bool (*read)(struct samples *samples, struct input *input, struct fault *fault),
                      struct fault *fault);

uint32_t samples_region(struct samples *samples, const struct perf_frame *frame);

/* `parent` is EVT_NONE for the outermost frame. */
uint32_t samples_path(struct samples *samples, uint32_t parent, uint32_t region);

/* These two do the same for readers that see each stack as text. Add its frames, the innermost first, and
 * then take its path. Most stacks repeat, and then cost one look-up instead of two for each frame. No frame
 * may hold a NUL. */
void samples_add_frame(struct samples *samples, const struct perf_frame *frame);
uint32_t samples_take_stack(struct samples *samples);

/* Adds a sample of the current file. It uses every part of the heading except `rest`. */
void samples_add(struct samples *samples, const struct perf_heading *heading, uint32_t path);

#endif
