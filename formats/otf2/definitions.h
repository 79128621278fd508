/* An archive's global definitions, as they are stored. Ids are neither dense nor ordered, and references may
 * point forwards or nowhere, so they are followed only when they are used. If two definitions have the same
 * id, the first one counts. */
#ifndef EVT_FORMATS_OTF2_DEFINITIONS_H
#define EVT_FORMATS_OTF2_DEFINITIONS_H

#include "base/map.h"
#include "base/memory.h"
#include "formats/otf2/library.h"
#include <stdatomic.h>

/* An ARRAY with an index by OTF2 id. */
#define BY_ID(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
        struct map ids;                                                                                      \
        size_t in_order; /* so many items have their index as their id, and need no lookup */                \
    }

static inline void *by_id_item(void *items, size_t item_size, uint32_t index)
{
    return index == MAP_ABSENT ? NULL : (char *)items + index * item_size;
}

/* Gives the definition with this id, or NULL. */
#define by_id(table, id)                                                                                     \
    ((__typeof__((table).items))by_id_item((table).items, sizeof *(table).items,                             \
                                           (id) < (table).in_order ? (uint32_t)(id)                          \
                                                                   : map_get(&(table).ids, id)))

#define by_id_free(table) (array_free(&(table)), map_free(&(table).ids))

struct otf_node {
    OTF2_StringRef name, class_name;
    OTF2_SystemTreeNodeRef parent;
};

struct otf_process {
    OTF2_LocationGroupRef id, creator;
    OTF2_StringRef name;
    OTF2_SystemTreeNodeRef node;
};

struct otf_location_definition {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef process;
};

struct otf_property {
    OTF2_LocationRef location;
    OTF2_StringRef name;
    uint64_t value;
};

struct otf_region {
    OTF2_StringRef name, canonical_name, description, file;
    uint32_t line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    /* The thread that first meets the region fills these in for all. */
    atomic_bool is_matched_receive;
    atomic_uint host_region, gpu_region; /* its id in the stream plus 1, or 0 */
};

struct otf_group {
    OTF2_StringRef name;
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    bool has_global_peers; /* events name peers by their position among all of the paradigm's locations */
    uint32_t size;
    const uint64_t *members;
};

struct otf_communicator {
    OTF2_StringRef name;
    OTF2_GroupRef group, other_group; /* the other is undefined, except in an inter-communicator */
};

struct otf_window {
    OTF2_StringRef name;
    OTF2_CommRef communicator;
};

struct otf_metric_member {
    OTF2_StringRef name, description, unit;
    OTF2_MetricMode mode;
    double scale;
};

struct otf_metric_class {
    const OTF2_MetricMemberRef *members;
    uint8_t size;
    bool at_calls;
};

struct otf_metric_instance {
    OTF2_MetricRef metric_class;
    OTF2_MetricScope scope_type;
    uint64_t scope;
};

struct otf_context {
    OTF2_RegionRef region;
    OTF2_CallingContextRef parent;
};

struct otf_source_line {
    OTF2_StringRef file;
    uint32_t line;
};

struct otf_io_handle {
    OTF2_StringRef name;
    OTF2_IoFileRef file;
    OTF2_IoParadigmRef paradigm;
    OTF2_IoHandleRef parent; /* the handle of the library on whose behalf this one was opened */
};

/* It is empty when zeroed. */
struct otf_definitions {
    uint64_t ticks_per_second; /* 0 if not given */
    uint64_t start, length;    /* in ticks; they need not bound the events */
    uint64_t epoch;            /* the start in nanoseconds since 1970, or 0 */
    uint64_t unknown_count;    /* of kinds that are newer than the library */

    BY_ID(const char *) strings;
    BY_ID(struct otf_node) nodes;
    BY_ID(struct otf_process) processes; /* location groups */
    BY_ID(struct otf_location_definition) locations;
    BY_ID(struct otf_region) regions;
    BY_ID(OTF2_StringRef) region_groups; /* by region: the name of the first group that holds it */
    BY_ID(struct otf_group) worlds;      /* by paradigm: its locations in rank order */
    BY_ID(struct otf_group) groups;      /* all others; EZTrace gives a world and a group the same id */
    BY_ID(struct otf_communicator) communicators;
    BY_ID(struct otf_window) windows;
    BY_ID(struct otf_metric_member) metric_members;
    BY_ID(struct otf_metric_class) metric_classes;
    BY_ID(struct otf_metric_instance) metric_instances;
    BY_ID(struct otf_context) contexts;
    BY_ID(struct otf_source_line) source_lines;
    BY_ID(int64_t) sample_periods; /* by interrupt generator, in nanoseconds, for those that count time */
    BY_ID(struct otf_io_handle) io_handles;
    BY_ID(OTF2_StringRef) io_files;
    BY_ID(OTF2_StringRef) attributes;
    BY_ID(OTF2_StringRef) parameters;
    ARRAY(struct otf_property) location_properties; /* those that hold a number or a location */
    struct arena arena;
};

/* `path` is that of the definition file, for messages. */
bool otf_read_definitions(struct otf_definitions *definitions, OTF2_Reader *reader, const char *path,
                          struct fault *fault);
void otf_definitions_free(struct otf_definitions *definitions);

/* Returns "" if the string is undefined. */
const char *otf_string(const struct otf_definitions *definitions, OTF2_StringRef id);

/* Does the same for an entry of a table of names. `id` may be NULL. */
const char *otf_name(const struct otf_definitions *definitions, const OTF2_StringRef *id);

#endif
