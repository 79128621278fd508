/* Turns the debug annotations of an event into the attributes of a record. */
#ifndef EVT_FORMATS_PERFETTO_ANNOTATIONS_H
#define EVT_FORMATS_PERFETTO_ANNOTATIONS_H

#include "formats/common/timeline/begin_end.h"
#include "formats/perfetto/packets.h"

/* Set `trace`, and zero the rest. */
struct annotations {
    struct evt_trace *trace;
    ARRAY(struct attribute) list; /* texts are borrowed from the packet, or lie in `texts` */
    struct arena texts;
    struct interner names;
    ARRAY(uint32_t) name_ids;
};

void annotations_add(struct annotations *annotations, const struct sequence *sequence,
                     struct message annotation);

static inline void annotations_clear(struct annotations *annotations)
{
    if (annotations->list.count)
        arena_clear(&annotations->texts);
    annotations->list.count = 0;
}

void annotations_free(struct annotations *annotations);

#endif
