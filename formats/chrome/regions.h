/* Finds an event's region, and its part in GPU work, from its name, category and clues. */
#ifndef EVT_FORMATS_CHROME_REGIONS_H
#define EVT_FORMATS_CHROME_REGIONS_H

#include "formats/chrome/attributes.h"
#include "formats/chrome/roster.h"

enum chrome_role {
    ROLE_PLAIN,
    ROLE_LAUNCHER,  /* a host call with a correlation id */
    ROLE_GPU_WORK,  /* a kernel, copy or set */
    ROLE_ON_STREAM, /* lies on a GPU stream, but is not work */
};

struct chrome_region {
    uint32_t id;
    enum chrome_role role;
    enum evt_class category;
    const char *direction; /* of a copy or set, if its name says; else NULL */
    uint32_t name_size;    /* without the numbers that PyTorch adds to names */
};

/* Set `import`, and zero the rest. */
struct chrome_regions {
    struct import *import;
    struct interner keys;
    ARRAY(struct chrome_region) known;
    struct bytes key;
};

struct chrome_region regions_find(struct chrome_regions *regions, const struct chrome_event *event,
                                  const struct attributes *attributes, enum thread_content content,
                                  bool is_async);

void regions_free(struct chrome_regions *regions);

#endif
