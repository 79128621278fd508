/* Every record of a stream as a row. */
#ifndef EVT_ANALYSIS_INFO_DUMP_VIEW_H
#define EVT_ANALYSIS_INFO_DUMP_VIEW_H

#include "evt/feed.h"
#include "render/table/table_write.h"

/* Rows go by location, or by time if that is the style's sort column. Both need only bounded memory. */
bool dump_records(struct feed *feed, const struct table_style *style, struct output *output,
                  struct fault *fault);

#endif
