/* The order of a collection's metrics, call paths and locations in the file, and their definitions there.
 * It goes by names and ranks, so that the file does not depend on the order of blocks. */
#ifndef EVT_FORMATS_CUBE_EXPORT_AXES_H
#define EVT_FORMATS_CUBE_EXPORT_AXES_H

#include "base/order.h"
#include "formats/cube/export/collect.h"

/* Empty when zeroed. Everything has its position as its id in the file. */
struct cube_axes {
    struct order metrics;    /* those that have rows */
    ARRAY(uint32_t) nodes;   /* those that have rows or lead to some, in the order of the document */
    ARRAY(uint32_t) parents; /* as positions in `nodes` */
    struct order locations;  /* host by host */
};

void cube_arrange(const struct cube_collection *collection, struct cube_axes *axes);
void cube_axes_free(struct cube_axes *axes);

/* Whether a metric is stored as doubles. The others are unsigned integers. */
bool cube_metric_is_real(const struct cube_collection *collection, uint32_t metric);

/* Writes anchor.xml. */
void cube_write_anchor(const struct cube_collection *collection, const struct cube_axes *axes,
                       struct output *output);

#endif
