/* Numbers the threads and GPU streams that a source names by ids, as places of a timeline. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_PLACES_H
#define EVT_FORMATS_COMMON_TIMELINE_PLACES_H

#include "formats/common/timeline/timeline.h"

struct place_key {
    int64_t process;
    int64_t kind; /* enum evt_location_kind */
    int64_t device;
    int64_t thread; /* or stream */
    int64_t lane;   /* 0, or from 1 for lanes of the place that is otherwise equal */
};

enum { RECENT_PLACES = 256 };

/* Empty when zeroed. */
struct places {
    struct interner keys;
    struct map input_of;            /* by process */
    uint32_t recent[RECENT_PLACES]; /* by a quick hash of the key */
};

uint32_t places_find(struct places *places, const struct place_key *key);

/* Gives a process to the first input that claims it, and returns that input's number. */
uint32_t places_claim(struct places *places, int64_t process, uint32_t input);

static inline const struct place_key *places_key(const struct places *places, size_t place)
{
    return (const struct place_key *)(const void *)places->keys.keys.items[place].bytes;
}

struct place_description {
    uint32_t rank;
    bool is_main;      /* becomes thread 0; the others follow in the order of their keys */
    bool keeps_thread; /* instead, the key's thread is its number */
    char name[256], process[256];
};

/* Called once for each place that is not a lane, in the order of the keys. */
typedef void place_describer(void *context, const struct place_key *key,
                             struct place_description *description);

/* Defines the locations, and writes the timeline to them. */
bool places_write(const struct places *places, place_describer *describe, void *context,
                  struct import *import, struct timeline *timeline, int64_t origin, struct fault *fault);

void places_free(struct places *places);

#endif
