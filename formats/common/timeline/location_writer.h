/* Writes the sorted timeline items of one location. On a thread they all stay on that thread. Elsewhere,
 * intervals that do not nest go to as many lanes as they need. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_LOCATION_WRITER_H
#define EVT_FORMATS_COMMON_TIMELINE_LOCATION_WRITER_H

#include "formats/common/timeline/timeline_item.h"

struct location_writer;

/* Intervals that have neither an end nor a parent are closed at `last_time`. */
struct location_writer *location_writer_open(struct import *import, uint32_t location, int64_t origin,
                                             int64_t last_time);

void location_writer_add(struct location_writer *writer, const struct item *item, size_t size);

/* Closes the open intervals, and frees the writer. It accepts NULL too. */
void location_writer_close(struct location_writer *writer);

#endif
