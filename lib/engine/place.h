/* A place is what a result belongs to: the whole run, a rank, a thread, a GPU or a host. A lane counts as
 * part of its base location. */
#ifndef EVT_ENGINE_PLACE_H
#define EVT_ENGINE_PLACE_H

#include "evt/trace.h"

/* The kind of place that gets rows of its own in a table. */
enum view_by { BY_DEFAULT, BY_RANK, BY_THREAD, BY_DEVICE, BY_HOST };

/* A zeroed place stands for the whole run. */
struct place {
    uint32_t id; /* equal for the locations that share the place */
    uint32_t rank, thread;
    const char *name; /* of the thread; with BY_HOST of the host, and then the rank means nothing */
    uint32_t device;  /* with BY_DEVICE: the GPU, or EVT_NONE for what the rank does off its GPUs */
};

struct place place_of(const struct evt_trace *trace, enum view_by by, uint32_t location);
int compare_places(const struct place *a, const struct place *b);

/* The realm says whose time a location's calls use up. Only times of the same realm may be added and compared
 * with the wall clock. */
enum realm {
    REALM_CPU,
    REALM_GPU,   /* streams and their lanes, which hold work that overlaps other work */
    REALM_ASIDE, /* metric sources, and the lanes of threads, which hold asynchronous intervals */
    REALM_COUNT
};

static inline enum realm realm_of(const struct evt_location *location)
{
    if (location->kind == EVT_GPU_STREAM)
        return REALM_GPU;
    return location->kind == EVT_THREAD && !location->lane ? REALM_CPU : REALM_ASIDE;
}

#endif
