/* What the readers of rocpd and RPD databases share. */
#ifndef EVT_FORMATS_ROCPROF_TABLES_H
#define EVT_FORMATS_ROCPROF_TABLES_H

#include "formats/common/input/database.h"
#include "formats/rocprof/run.h"

/* Every table of events is selected as "!start !end ...". */
enum { ROW_START, ROW_END, ROW_OWN_COLUMNS };

static inline bool amd_row_span(const struct db_value *row, struct evt_span *span, struct fault *fault)
{
    *span = (struct evt_span){row_integer_or(row, ROW_START, -1), row_integer_or(row, ROW_END, -1)};
    return (span->start >= 0 && span->start < AMD_TIME_LIMIT && span->end >= 0 &&
            span->end < AMD_TIME_LIMIT) ||
           failf(fault, "the start or the end is not a time in nanoseconds");
}

/* Names by the database's ids for them. It is empty when zeroed. */
struct amd_names {
    struct map numbers;
    ARRAY(struct amd_name) all;
};

/* Returns NULL until amd_names_keep has been called for the id. */
static inline const struct amd_name *amd_names_find(const struct amd_names *names, int64_t id)
{
    uint32_t number = map_get(&names->numbers, (uint64_t)id);
    return number == MAP_ABSENT ? NULL : &names->all.items[number];
}

static inline const struct amd_name *amd_names_keep(struct amd_names *names, int64_t id, struct amd_name name)
{
    map_put(&names->numbers, (uint64_t)id, (uint32_t)names->all.count);
    struct amd_name *kept = array_push(&names->all);
    *kept = name;
    return kept;
}

static inline void amd_names_free(struct amd_names *names)
{
    map_free(&names->numbers);
    array_free(&names->all);
}

/* Works like db_string, but sets the fault if there is no such text. */
static inline const char *amd_string(struct db *database, int64_t id, struct fault *fault)
{
    const char *text = db_string(database, id);
    if (!text)
        fault_set(fault, FAULT_INPUT, "rocpd_string has no text %lld", (long long)id);
    return text;
}

static inline void amd_note_unread(struct db *database, const char *table, const char *what)
{
    import_note(database->import, EVT_NONE, EVT_DROPPED, what, db_count_rows(database, table));
}

#endif
