/* Writes one location's sorted timeline items as nested calls, on as many lanes as they need. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_LANES_H
#define EVT_FORMATS_COMMON_TIMELINE_LANES_H

#include "formats/common/timeline/timeline_item.h"

struct lanes;

/* `last_time` is where intervals without an end are closed. */
struct lanes *lanes_open(struct import *import, uint32_t location, int64_t origin, int64_t last_time);

void lanes_add(struct lanes *lanes, const struct item *item, size_t size);

/* Closes what is open, and frees. Takes NULL too. */
void lanes_close(struct lanes *lanes);

#endif
