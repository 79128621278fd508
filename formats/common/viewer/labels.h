/* The words that viewers show for processes, tracks and what happens inside calls. */
#ifndef EVT_FORMATS_COMMON_VIEWER_LABELS_H
#define EVT_FORMATS_COMMON_VIEWER_LABELS_H

#include "formats/common/viewer/viewer.h"

/* The caller frees what these three return. */
char *label_process(const struct evt_location *location);
char *label_track(const struct evt_location *location);
char *label_counter(const struct evt_counter *counter);

/* A suffix that tells a location's counters from the others of its process, or NULL if they need none. The
 * caller frees it. */
char *label_counter_owner(const struct evt_location *location);

/* The group that the source gave, or else the class. It is empty for an ordinary call. */
const char *label_category(const struct evt_region *region);

struct label_field {
    unsigned key;     /* below LABEL_MAX_FIELDS */
    const char *text; /* NULL for a number */
    int64_t number;   /* beside a text: the id of the subject, or the number of the choice */
};

/* The keys before these are those of the record's own fields. */
enum { LABEL_SUBJECT = EVT_MAX_FIELDS, LABEL_COUNT, LABEL_MAX_FIELDS };

/* NULL for a key that the kind does not have. */
const char *label_field_name(enum evt_kind kind, unsigned key);

/* Lists what is worth showing of a call's activity, and returns the number of fields. */
size_t label_activity(const struct evt_trace *trace, const struct evt_block *block,
                      const struct viewer_call *call, struct label_field fields[LABEL_MAX_FIELDS]);

#endif
