/* Gives each location its rank and its number within the rank.
 *
 * A rank is a position among the MPI locations. It applies to the whole location group, and to the GPU
 * contexts that this group has created. Processes outside MPI are numbered after those ranks, in the order of
 * their ids. */
#include <inttypes.h>

#include "base/text/text.h"
#include "formats/common/scorep/terms.h"
#include "formats/otf2/archive.h"
#include "formats/otf2/files.h"

enum { MAX_TREE_DEPTH = 64 };

/* Looking at this many locations is enough to learn whether the producer writes local definitions. */
enum { SAMPLED_LOCATIONS = 64 };

/* A location while it is being ordered. */
struct entry {
    const struct otf_location_definition *definition;
    const struct otf_process *process; /* may be NULL */
    enum evt_location_kind kind;
    uint32_t rank;
    bool leads; /* it is the rank's MPI location */
};

char *otf_path(const struct otf_archive *archive, const struct otf_location *location, const char *suffix)
{
    return memory_printf("%s/%" PRIu64 ".%s", archive->stem, location->id, suffix);
}

static enum evt_location_kind kind_of(OTF2_LocationType type)
{
    if (type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
        return EVT_GPU_STREAM;
    return type == OTF2_LOCATION_TYPE_METRIC ? EVT_METRIC_SOURCE : EVT_THREAD;
}

static const struct otf_process *process_of(const struct otf_definitions *definitions,
                                            const struct otf_location_definition *location)
{
    const struct otf_process *group = by_id(definitions->processes, location->process);
    const struct otf_process *creator = group ? by_id(definitions->processes, group->creator) : NULL;
    return creator ? creator : group;
}

/* Returns the name of the nearest node or machine above the process, or else that of its parent in the system
 * tree. */
static const char *host_of(const struct otf_definitions *definitions, const struct otf_process *process)
{
    const struct otf_node *own = by_id(definitions->nodes, process->node), *node = own;
    for (int depth = 0; node && depth < MAX_TREE_DEPTH; depth++) {
        const char *class_name = otf_string(definitions, node->class_name);
        if (text_equals(class_name, "node") || text_equals(class_name, "machine"))
            return otf_string(definitions, node->name);
        node = by_id(definitions->nodes, node->parent);
    }
    return own ? otf_string(definitions, own->name) : "";
}

static uint32_t rank_mpi_locations(const struct otf_definitions *definitions, struct entry *entries,
                                   struct map *process_ranks)
{
    const struct otf_group *world = by_id(definitions->worlds, OTF2_PARADIGM_MPI);
    for (uint32_t rank = 0; world && rank < world->size; rank++) {
        struct entry *entry =
            by_id_item(entries, sizeof *entries, map_get(&definitions->locations.ids, world->members[rank]));
        if (!entry || entry->leads)
            continue;
        entry->rank = rank;
        entry->leads = true;
        if (entry->process && map_get(process_ranks, entry->process->id) == MAP_ABSENT)
            map_put(process_ranks, entry->process->id, rank);
    }
    return world ? world->size : 0;
}

/* Threads come first, so that a group of metric locations alone takes no rank from a real process. */
static int compare_for_ranking(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->definition->process != b->definition->process)
        return COMPARE(a->definition->process, b->definition->process);
    return COMPARE(a->definition->id, b->definition->id);
}

static int compare_in_ranks(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->leads != b->leads ? COMPARE(b->leads, a->leads) : compare_for_ranking(a, b);
}

/* Sorts the entries by rank, and returns the number of ranks. */
static uint32_t rank_entries(const struct otf_definitions *definitions, struct entry *entries, size_t count)
{
    struct map process_ranks = {0};
    uint32_t rank_count = rank_mpi_locations(definitions, entries, &process_ranks);
    qsort(entries, count, sizeof *entries, compare_for_ranking);
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        if (entry->leads)
            continue;
        entry->rank = entry->process ? map_get(&process_ranks, entry->process->id) : MAP_ABSENT;
        if (entry->rank != MAP_ABSENT)
            continue;
        entry->rank = rank_count++;
        if (entry->process)
            map_put(&process_ranks, entry->process->id, entry->rank);
    }
    qsort(entries, count, sizeof *entries, compare_in_ranks);
    map_free(&process_ranks);
    return rank_count;
}

/* Unless a stream's name gives the device, each accelerator's location group is one. */
static uint32_t device_of(const struct otf_definitions *definitions, const struct entry *entry,
                          struct map *devices)
{
    uint32_t device = scorep_device(otf_string(definitions, entry->definition->name));
    return device != EVT_NONE ? device : map_number(devices, entry->definition->process);
}

static void add_location(struct otf_archive *archive, const struct entry *entry, struct map *devices)
{
    const struct otf_definitions *definitions = &archive->definitions;
    struct otf_rank *rank = &archive->ranks.items[entry->rank];
    if (!rank->main)
        map_free(devices);
    map_number(&archive->location_ids, entry->definition->id);
    struct otf_location *location = array_push(&archive->locations);
    *location = (struct otf_location){
        .id = entry->definition->id,
        .is_stand_in = archive->is_our_own && entry->definition->type == OTF2_LOCATION_TYPE_UNKNOWN,
        .defined = EVT_NONE,
        .in_stream.kind = entry->kind,
        .in_stream.rank = entry->rank,
        .in_stream.thread = rank->location_count++,
        .in_stream.device = entry->kind == EVT_GPU_STREAM ? device_of(definitions, entry, devices) : 0,
        .in_stream.name = otf_string(definitions, entry->definition->name),
        .in_stream.process = entry->process ? otf_string(definitions, entry->process->name) : "",
        .in_stream.host = entry->process ? host_of(definitions, entry->process) : "",
    };
    rank->main = rank->main ? rank->main : location;
    rank->has_gpu |= entry->kind == EVT_GPU_STREAM;
}

static void restore_own_properties(struct otf_archive *archive)
{
    const struct otf_definitions *definitions = &archive->definitions;
    for (size_t i = 0; i < definitions->location_properties.count; i++) {
        const struct otf_property *property = &definitions->location_properties.items[i];
        const char *name = otf_string(definitions, property->name);
        struct otf_location *location = otf_find_location(archive, property->location);
        struct otf_location *base = otf_find_location(archive, property->value);
        if (location && text_equals(name, OTF_OWN_THREAD))
            location->in_stream.thread = (uint32_t)property->value;
        if (location && text_equals(name, OTF_OWN_DEVICE))
            location->in_stream.device = (uint32_t)property->value;
        if (location && base && text_equals(name, OTF_OWN_LANE_OF) && base < location &&
            base->in_stream.rank == location->in_stream.rank)
            location->base = base;
    }
}

static void measure_files(struct otf_archive *archive)
{
    for (size_t i = 0; i < archive->locations.count; i++) {
        struct otf_location *location = &archive->locations.items[i];
        char *path = otf_path(archive, location, "evt");
        location->size = otf_file_size(path);
        free(path);
        if (archive->has_local_definitions || i >= SAMPLED_LOCATIONS)
            continue;
        path = otf_path(archive, location, "def");
        archive->has_local_definitions = otf_file_size(path) > OTF_EMPTY_FILE_SIZE;
        free(path);
    }
}

bool otf_assign_ranks(struct otf_archive *archive, struct fault *fault)
{
    const struct otf_definitions *definitions = &archive->definitions;
    size_t count = definitions->locations.count;
    if (count == 0)
        return failf(fault, "%s.def: defines no locations", archive->stem);
    struct entry *entries = memory_zeroed(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        const struct otf_location_definition *location = &definitions->locations.items[i];
        entries[i] = (struct entry){location, process_of(definitions, location), kind_of(location->type)};
    }
    uint32_t rank_count = rank_entries(definitions, entries, count);
    array_extend(&archive->ranks, rank_count);
    array_reserve(&archive->locations, count);
    struct map devices = {0}; /* of the current rank */
    for (size_t i = 0; i < count; i++)
        add_location(archive, &entries[i], &devices);
    map_free(&devices);
    free(entries);
    archive->mpi_world = by_id(definitions->worlds, OTF2_PARADIGM_MPI);
    for (uint32_t rank = 0; archive->mpi_world && rank < archive->mpi_world->size; rank++)
        *array_push(&archive->mpi_locations) = otf_find_location(archive, archive->mpi_world->members[rank]);
    restore_own_properties(archive);
    measure_files(archive);
    return true;
}
