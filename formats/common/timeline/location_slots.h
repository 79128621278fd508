/* Numbers the threads and GPU streams that a source names by ids, as slots of a timeline. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_LOCATION_SLOTS_H
#define EVT_FORMATS_COMMON_TIMELINE_LOCATION_SLOTS_H

#include "formats/common/timeline/timeline.h"

struct location_key {
    int64_t process;
    int64_t kind; /* enum evt_location_kind */
    int64_t device;
    int64_t thread; /* or stream */
    int64_t lane;   /* 0 for a location itself. Its lanes count from 1, and have the same key otherwise. */
};

enum { RECENT_SLOTS = 256 };

/* It is empty when zeroed. */
struct location_slots {
    struct interner keys;
    struct map input_of;           /* by process */
    uint32_t recent[RECENT_SLOTS]; /* by a quick hash of the key */
};

uint32_t location_slots_find(struct location_slots *slots, const struct location_key *key);

/* Gives a process to the first input that claims it, and returns that input's number. */
uint32_t location_slots_claim(struct location_slots *slots, int64_t process, uint32_t input);

static inline const struct location_key *location_slots_key(const struct location_slots *slots, size_t slot)
{
    return (const struct location_key *)(const void *)slots->keys.keys.items[slot].bytes;
}

struct location_description {
    uint32_t rank;
    bool is_main;      /* The main thread becomes thread 0. The others follow in the order of their keys. */
    bool keeps_thread; /* the key's thread is used as its number instead */
    char name[256], process[256];
    const char *host; /* borrowed; may be NULL */
};

/* Called once for each slot that is not a lane, in the order of the keys. */
typedef void location_describer(void *context, const struct location_key *key,
                                struct location_description *description);

/* Defines the locations. Returns them by slot, for the caller to free. */
uint32_t *location_slots_define(const struct location_slots *slots, location_describer *describe,
                                void *context, struct evt_trace *trace);

/* Defines the locations, and writes the timeline to them. */
bool location_slots_write(const struct location_slots *slots, location_describer *describe, void *context,
                          struct import *import, struct timeline *timeline, int64_t origin,
                          struct fault *fault);

void location_slots_free(struct location_slots *slots);

#endif
