/* The lanes of one location, for intervals that run side by side: asynchronous ones, and work on a GPU. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_LANES_H
#define EVT_FORMATS_COMMON_TIMELINE_LANES_H

#include "formats/common/timeline/nesting.h"

/* Ready once the first three members are set and the others zeroed. */
struct lanes {
    struct import *import;
    uint32_t location;
    int64_t origin;

    ARRAY(struct lane) all;
    struct evt_track shared_track; /* used by all lanes after the first 1,024 */
    struct lane_summary *tree;     /* node n has the children 2n and 2n + 1; lane i is node leaves + i */
    size_t leaves;
};

/* Returns the latest end that an interval can have and still fit inside what is open here. Nothing fits
 * inside GPU work. */
int64_t lanes_room(const struct lanes *lanes, const struct nesting *nesting);

/* Enters an interval on the first lane that has room for it, and returns that lane, which can be written to
 * until the next call. */
struct nesting *lanes_enter(struct lanes *lanes, const struct item *item, size_t size);

void lanes_close(struct lanes *lanes, int64_t last_time);

#endif
