/* PyTorch writes serial numbers and shapes into the names of its ranges:
 *
 *     ProfilerStep#108
 *     aten::addmm, seq = 49, op_id = 367, sizes = [[64, 256]]
 *
 * They become attributes, so that all calls of an operator, and all steps, are one region. */
#ifndef EVT_FORMATS_COMMON_GPU_NUMBERED_NAMES_H
#define EVT_FORMATS_COMMON_GPU_NUMBERED_NAMES_H

#include "formats/common/timeline/timeline.h"

enum { NAME_SUFFIX_KEY_COUNT = 6 };

/* The ids of the attributes' names, defined when first needed. Set `trace`, and zero the rest. */
struct name_suffix_keys {
    struct evt_trace *trace;
    uint32_t ids_from_one[NAME_SUFFIX_KEY_COUNT];
};

/* Returns the size of a name without its suffix. The name has `size` bytes and then a NUL. */
size_t name_size_without_suffix(const char *name, size_t size);

/* Turns a suffix into attributes of the interval or point that the timeline was given last. */
void name_suffix_add_attributes(struct name_suffix_keys *keys, struct timeline *timeline, const char *suffix);

#endif
