/* The words that viewers show for processes, tracks and what happens inside calls. */
#ifndef EVT_FORMATS_COMMON_VIEWER_LABELS_H
#define EVT_FORMATS_COMMON_VIEWER_LABELS_H

#include "formats/common/viewer/viewer.h"

/* These three are for the caller to free. */
char *label_process(const struct evt_location *location);
char *label_track(const struct evt_location *location);
char *label_counter(const struct evt_counter *counter);

/* What tells a location's counters from the others of its process, for the caller to free; NULL for none. */
char *label_counter_owner(const struct evt_location *location);

/* The source's own group, else the class; "" for an ordinary call. */
const char *label_category(const struct evt_region *region);

struct label_field {
    unsigned key;     /* below LABEL_MAX_FIELDS */
    const char *text; /* NULL for a number */
    int64_t number;
};

enum { LABEL_MAX_FIELDS = EVT_MAX_FIELDS + 2 };

/* NULL for a key that the kind does not have. */
const char *label_field_name(enum evt_kind kind, unsigned key);

/* What is worth showing of a call's activity. Returns the number of fields. */
size_t label_activity(const struct evt_trace *trace, const struct evt_block *block,
                      const struct viewer_call *call, struct label_field fields[LABEL_MAX_FIELDS]);

#endif
