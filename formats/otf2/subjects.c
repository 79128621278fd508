/* Defines regions, names, communicators and counters in the stream, when an event first refers to them. */
#include <inttypes.h>

#include "base/text/text.h"
#include "formats/common/import/unrecorded.h"
#include "formats/common/scorep/terms.h"
#include "formats/otf2/events.h"

/* Windows and communicators are numbered separately, so this is added to a window's id to keep their
 * identities apart. */
#define WINDOW_IDENTITY (INT64_C(1) << 32)

static enum evt_class class_of(const struct otf_reading *reading, const struct otf_region *region)
{
    const struct otf_archive *archive = reading->archive;
    return scorep_class((struct scorep_kind){region->role, region->paradigm},
                        reading->at.location->in_stream.kind,
                        archive->is_our_own ? otf_string(&archive->definitions, region->description) : "");
}

static uint32_t stand_in_region(struct otf_reading *reading, OTF2_RegionRef id)
{
    if (reading->at.location->is_cut) {
        otf_damaged(reading, "the region is undefined");
        return EVT_NONE;
    }
    char *name = memory_printf("[undefined region %" PRIu32 "]", id);
    uint32_t region = import_region(reading->archive->import, &(struct evt_region){.name = name});
    free(name);
    otf_tally(reading, EVT_REPAIRED, "references to undefined regions", 1);
    return region;
}

static uint32_t define_region(struct otf_reading *reading, OTF2_RegionRef id, struct otf_region *found)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    struct evt_region definition = {
        .name = otf_string(definitions, reading->archive->is_our_own ? found->canonical_name : found->name),
        .category = class_of(reading, found),
        .group = otf_name(definitions, by_id(definitions->region_groups, id)),
        .file = otf_string(definitions, found->file),
        .line = found->line == OTF2_UNDEFINED_UINT32 ? 0 : found->line,
    };
    if (!reading->archive->is_our_own && is_matched_receive(definition.name))
        found->is_matched_receive = true;
    return import_region(reading->archive->import, &definition);
}

uint32_t otf_region(struct otf_reading *reading, OTF2_RegionRef id)
{
    struct otf_region *found = by_id(reading->archive->definitions.regions, id);
    if (!found)
        return stand_in_region(reading, id);
    atomic_uint *known = reading->regions == &reading->gpu_regions ? &found->gpu_region : &found->host_region;
    if (!*known)
        *known = define_region(reading, id, found) + 1;
    uint32_t region = *known - 1;
    if (found->is_matched_receive)
        map_put(&reading->regions->matched_receives, region, 0);
    if (map_get(&reading->regions->matched_receives, region) == MAP_ABSENT &&
        !otf_is_on_foreign_stream(reading))
        reading->regions->recent[id & reading->regions->recent_mask] =
            (struct otf_recent_region){id + 1, region};
    return region;
}

uint32_t otf_stream_name(struct otf_reading *reading, const OTF2_StringRef *id)
{
    OTF2_StringRef string = id ? *id : OTF2_UNDEFINED_STRING;
    uint32_t name = map_get(&reading->names, string);
    if (name == MAP_ABSENT) {
        const char *text = otf_string(&reading->archive->definitions, string);
        name = evt_define_name(reading->archive->import->trace, *text ? text : "[unnamed]");
        map_put(&reading->names, string, name);
    }
    return name;
}

static const struct otf_channel *find_channel(struct otf_reading *reading, int64_t identity,
                                              OTF2_CommRef communicator, const char *name)
{
    uint32_t slot = map_get(&reading->channel_slots, (uint64_t)identity);
    if (slot != MAP_ABSENT) {
        const struct otf_channel *known = &reading->channels.items[slot];
        if (known->peers.self == reading->at.location || otf_peers_are_shared(&known->peers))
            return known;
    }
    struct otf_peers peers;
    if (!otf_find_peers(reading->archive, reading->at.location, communicator, &peers))
        return NULL;
    if (name)
        peers.name = name;
    reading->at.channel = NULL; /* the channels may move */
    slot = map_number(&reading->channel_slots, (uint64_t)identity);
    struct otf_channel *channel = array_at(&reading->channels, slot);
    *channel = (struct otf_channel){otf_define_communicator(reading->archive, &peers, identity), peers};
    return channel;
}

const struct otf_channel *otf_find_communicator(struct otf_reading *reading, OTF2_CommRef id)
{
    reading->at.communicator = id;
    return reading->at.channel = find_channel(reading, id, id, NULL);
}

const struct otf_channel *otf_window(struct otf_reading *reading, OTF2_RmaWinRef id)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    const struct otf_window *window = by_id(definitions->windows, id);
    return window ? find_channel(reading, WINDOW_IDENTITY + id, window->communicator,
                                 otf_string(definitions, window->name))
                  : NULL;
}

#define name_of(definitions, table, id)                                                                      \
    (by_id((definitions)->table, id) ? otf_string(definitions, by_id((definitions)->table, id)->name) : "")

static const char *scope_of(const struct otf_definitions *definitions,
                            const struct otf_metric_instance *instance)
{
    switch (instance->scope_type) {
    case OTF2_SCOPE_LOCATION:
        return name_of(definitions, locations, instance->scope);
    case OTF2_SCOPE_LOCATION_GROUP:
        return name_of(definitions, processes, instance->scope);
    case OTF2_SCOPE_SYSTEM_TREE_NODE:
        return name_of(definitions, nodes, instance->scope);
    default:
        return name_of(definitions, groups, instance->scope);
    }
}

static enum evt_counter_mode mode_of(OTF2_MetricMode mode)
{
    if ((mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ACCUMULATED)
        return EVT_TOTAL;
    return (mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_RELATIVE ? EVT_INCREMENT : EVT_GAUGE;
}

static struct otf_counter define_counter(const struct otf_archive *archive, OTF2_MetricRef id, uint8_t index)
{
    const struct otf_definitions *definitions = &archive->definitions;
    const struct otf_metric_instance *instance = by_id(definitions->metric_instances, id);
    const struct otf_metric_class *metric =
        by_id(definitions->metric_classes, instance ? instance->metric_class : id);
    const struct otf_metric_member *member =
        metric && index < metric->size ? by_id(definitions->metric_members, metric->members[index]) : NULL;
    if (!member)
        return (struct otf_counter){.id = EVT_NONE};
    struct evt_counter counter = {
        .name = otf_string(definitions, member->name),
        .unit = otf_string(definitions, member->unit),
        .scope = instance ? scope_of(definitions, instance) : NULL,
        .mode = mode_of(member->mode),
        .at_calls = metric->at_calls,
    };
    if (archive->is_our_own)
        counter.scope = otf_string(definitions, member->description);
    return (struct otf_counter){evt_define_counter(archive->import->trace, &counter), member->scale};
}

const struct otf_counter *otf_counter(struct otf_reading *reading, OTF2_MetricRef id, uint8_t index)
{
    uint32_t slot = map_number(&reading->counter_slots, map_pair(index, id));
    if (slot == reading->counters.count)
        *array_push(&reading->counters) = define_counter(reading->archive, id, index);
    return reading->counters.items[slot].id == EVT_NONE ? NULL : &reading->counters.items[slot];
}
