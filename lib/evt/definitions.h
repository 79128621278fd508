/* The definitions that records refer to by id: regions, locations, communicators, counters and call paths. A
 * caller may pass NULL for any text, but the library never returns NULL for one. */
#ifndef EVT_DEFINITIONS_H
#define EVT_DEFINITIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The values of these enums are stored in streams, so add new ones only at the end. */
enum evt_class {
    EVT_CLASS_USER,
    EVT_CLASS_MPI,
    EVT_CLASS_OPENMP_WORK,
    EVT_CLASS_OPENMP_WAIT,
    EVT_CLASS_GPU_API, /* a host call into a GPU runtime */
    EVT_CLASS_GPU_KERNEL,
    EVT_CLASS_GPU_COMMUNICATION, /* a kernel of NCCL or a similar library */
    EVT_CLASS_COPY,              /* a copy or set on a GPU stream */
    EVT_CLASS_IO,
    EVT_CLASS_IDLE,
    EVT_CLASS_SUMMARY, /* repeats time that other calls hold, and stays out of totals */
    EVT_CLASS_COUNT
};

struct evt_region {
    const char *name;
    enum evt_class category;
    const char *group; /* the source's own grouping: Chrome's cat, TAU's group */
    const char *file;
    uint32_t line; /* 0 if unknown */
    const char *module;
    const char *site; /* where it was called from, innermost caller first, one per line */
    uint32_t row;     /* set by the library; regions with the same name share a row */
};

enum evt_location_kind { EVT_THREAD, EVT_GPU_STREAM, EVT_METRIC_SOURCE, EVT_LOCATION_KIND_COUNT };

struct evt_location {
    enum evt_location_kind kind;
    uint32_t rank;   /* the world rank, or the process's number from 0; below EVT_MAX_RANKS */
    uint32_t thread; /* numbers the rank's locations of all kinds; 0 is the main thread */
    const char *name, *process, *host;
    /* This promises that no other location or lane of the rank has messages, collectives or gaps. The matcher
     * can then number them as they pass, instead of holding the location back in a scratch file. */
    bool sole_messenger;
    uint32_t device; /* of a GPU stream: the source's number for its GPU, or 0 if it names none */

    /* The library sets the rest. A lane holds intervals that overlap those of its base location, and has the
     * same values in the members above. */
    uint32_t lane; /* 0, or from 1 for the lanes of one base */
    uint32_t base; /* its own id unless it is a lane */
    uint32_t lane_count;
    /* The rank's first stream on this GPU. For other locations, the rank's first that is on no GPU. */
    uint32_t first_of_device;
    uint32_t first_of_host; /* the first location with this host */
};

enum { EVT_MAX_RANKS = 1 << 24, EVT_MAX_LOCATIONS = 1 << 24 };

struct evt_communicator {
    const char *name;
    int64_t identity;        /* tells apart those with equal names and members; the same on all ranks */
    const uint32_t *members; /* world ranks, in the communicator's own order */
    uint32_t size;           /* 0 if the members are unknown */
    bool hidden;             /* stands for any communicator, and peers are as recorded, not world ranks */
};

enum evt_counter_mode {
    EVT_GAUGE,     /* a level at that moment: memory in use, power */
    EVT_TOTAL,     /* a running total: instructions, energy */
    EVT_INCREMENT, /* the amount since the previous record */
    EVT_COUNTER_MODE_COUNT
};

struct evt_counter {
    const char *name, *unit;
    const char *scope; /* what was measured, if not the location itself */
    enum evt_counter_mode mode;
    /* Recorded just before enters and leaves, so that its growth can be charged to calls. */
    bool at_calls;
};

/* A call path, for samples and profile rows. */
struct evt_path {
    uint32_t parent; /* EVT_NONE for a root */
    uint32_t region;
};

#endif
