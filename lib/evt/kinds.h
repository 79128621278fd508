/* What each kind of record refers to and which fields it has, for code that treats all kinds alike. */
#ifndef EVT_KINDS_H
#define EVT_KINDS_H

#include "base/number.h"
#include "evt/record.h"

/* The tables of definitions that a subject can refer to. */
enum evt_table {
    EVT_NO_TABLE,
    EVT_REGIONS,
    EVT_NAMES,
    EVT_COUNTERS,
    EVT_COMMUNICATORS,
    EVT_PATHS,
    EVT_TABLE_COUNT
};

/* Only the first few fields of a kind may be enums. */
enum { EVT_FIELDS_WITH_CHOICES = 2 };

struct evt_field_info {
    const char *name;
    const char *const *choices; /* the names of an enum's values, or NULL; the reader refuses other values */
    uint8_t choice_count;
    bool is_optional; /* it is the last field, and text formats leave it out when it is 0 */
};

struct evt_kind_info {
    const char *name; /* NULL for a number that no kind has */
    enum evt_table table;
    bool subject_optional;
    uint8_t field_count;
    struct evt_field_info fields[EVT_MAX_FIELDS];
};

extern const struct evt_kind_info evt_kinds[EVT_KIND_COUNT];

/* Returns the type of the value in a field that has no choices. This can depend on the fields before it. */
enum evt_value_type evt_field_type(enum evt_kind kind, const union evt_fields *fields, unsigned field);

#endif
