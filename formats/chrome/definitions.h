/* Writes and reads definitions as the "M" events of evt2chrome's dialect. */
#ifndef EVT_FORMATS_CHROME_DEFINITIONS_H
#define EVT_FORMATS_CHROME_DEFINITIONS_H

#include "base/files/output.h"
#include "formats/chrome/scanner.h"
#include "formats/common/import/import.h"

/* Some of a trace's definitions, such as those that a file has so far. It is empty when zeroed. */
struct definition_set {
    struct bytes flags[EVT_TABLE_COUNT];
};

/* Starts the file's first event with the mark, and goes on with the trace's metadata. `zero` is the time of
 * ts 0. */
void definitions_write_head(struct output *output, const struct evt_trace *trace, int64_t zero);

/* A location is known by its tid. */
void definitions_write_location(struct output *output, const struct evt_location *location, uint32_t tid,
                                uint32_t base_tid);

static inline bool definition_set_has(const struct definition_set *written, enum evt_table table, uint32_t id)
{
    return id < written->flags[table].count && written->flags[table].items[id];
}

/* Writes a definition and those that it needs, unless the file has them. */
void definitions_write(struct output *output, const struct evt_trace *trace, struct definition_set *written,
                       enum evt_table table, uint32_t id);

void definition_set_free(struct definition_set *written);

/* Maps a file's numbers to the trace's ids. Set `import`, and zero the rest. */
struct read_definitions {
    struct import *import;
    struct map ids[EVT_TABLE_COUNT];
    struct map locations; /* by tid */
    struct interner region_names;
    ARRAY(uint32_t) named_regions; /* by the number of the name */
    int64_t zero;
};

/* Takes an "M" event without a time. Returns false if it is one of the dialect's, and makes no sense. */
bool definitions_read(struct read_definitions *known, const struct chrome_event *event);

/* Returns what a member's number stands for in a map, or MAP_ABSENT. */
uint32_t definitions_find(const struct map *ids, struct json_value number);

/* Returns the record's subject, which is found by its number or else by a region's name. Returns EVT_NONE if
 * there is none. */
uint32_t definitions_subject(const struct read_definitions *known, const struct chrome_event *event,
                             enum evt_table table);

void read_definitions_free(struct read_definitions *known);

#endif
