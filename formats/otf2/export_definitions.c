/* Writes the definitions that need the whole stream: regions, the system tree, locations and communicators.
 */
#include <inttypes.h>

#include "engine/mpi_table.h"
#include "formats/common/scorep/terms.h"
#include "formats/otf2/export.h"

#define string(text) otf_export_string(export, text)

/* The state of the walk over the locations, in order. */
struct tree {
    struct interner hosts; /* They are the nodes that follow the root. */
    struct map gpus;       /* by rank and device: the number of its group among those of GPUs */
    uint64_t *mains;       /* by rank */
};

/* Turns "PMPI_Send", or TAU's "MPI_Send()", into "MPI_Send". The caller frees the result. */
static char *plain_mpi_name(const char *name)
{
    const char *start = strcasestr(name, "mpi_");
    start = start ? start : name;
    size_t size = strcspn(start, "( ");
    while (size > 0 && start[size - 1] == '_')
        size--;
    return memory_printf("%.*s", (int)size, start);
}

/* The class goes into the description, and the stream's name into the canonical name, because Scalasca knows
 * an MPI call only by its plain name and the source file "MPI". */
static void define_region(struct otf_export *export, uint32_t id)
{
    const struct evt_region *region = &export->trace->regions.items[id];
    struct scorep_kind kind = scorep_kind_of(region->name, region->category);
    bool is_mpi = region->category == EVT_CLASS_MPI && mpi_has_role(region->name, ROLE_MPI);
    char *plain_name = is_mpi ? plain_mpi_name(region->name) : NULL;
    OTF2_StringRef name = string(is_mpi ? plain_name : region->name), canonical_name = string(region->name);
    OTF2_StringRef class_name = string(evt_class_names[region->category]),
                   file = string(is_mpi ? "MPI" : region->file);
    OTF2_GlobalDefWriter_WriteRegion(export->definitions, id, name, canonical_name, class_name, kind.role,
                                     kind.paradigm, OTF2_REGION_FLAG_NONE, file, region->line, region->line);
    free(plain_name);
}

/* Viewers colour regions by these groups. Returns how many there are. */
static OTF2_GroupRef define_region_groups(struct otf_export *export)
{
    struct interner names = {0};
    ARRAY(ARRAY(uint64_t)) groups = {0};
    for (size_t id = 0; id < export->trace->regions.count; id++) {
        const char *name = export->trace->regions.items[id].group;
        if (!*name)
            continue;
        uint32_t group = interner_add(&names, name, strlen(name));
        array_extend(&groups, names.keys.count);
        if (groups.items[group].count < OTF_MAX_WRITTEN_RANKS)
            *array_push(&groups.items[group]) = id;
    }
    OTF2_GroupRef id = 0;
    for (; id < groups.count; id++) {
        OTF2_GlobalDefWriter_WriteGroup(export->definitions, id, string(names.keys.items[id].bytes),
                                        OTF2_GROUP_TYPE_REGIONS, OTF2_PARADIGM_UNKNOWN, OTF2_GROUP_FLAG_NONE,
                                        (uint32_t)groups.items[id].count, groups.items[id].items);
        array_free(&groups.items[id]);
    }
    array_free(&groups);
    interner_free(&names);
    return id;
}

static void define_contexts(struct otf_export *export)
{
    OTF2_GlobalDefWriter_WriteInterruptGenerator(export->definitions, OTF_SAMPLER, string("samples"),
                                                 OTF2_INTERRUPT_GENERATOR_MODE_COUNT, OTF2_BASE_DECIMAL, 0,
                                                 1);
    for (uint32_t id = 0; id < export->trace->paths.count; id++) {
        const struct evt_path *path = &export->trace->paths.items[id];
        OTF2_GlobalDefWriter_WriteCallingContext(
            export->definitions, id, path->region, OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
            path->parent == EVT_NONE ? OTF2_UNDEFINED_CALLING_CONTEXT : path->parent);
    }
}

/* An empty name is replaced by the prefix and the number. */
static OTF2_StringRef name_or_number(struct otf_export *export, const char *name, const char *prefix,
                                     uint32_t number)
{
    char *made = memory_printf("%s %" PRIu32, prefix, number);
    OTF2_StringRef id = string(*name ? name : made);
    free(made);
    return id;
}

static OTF2_SystemTreeNodeRef node_of(struct otf_export *export, struct tree *tree, const char *host)
{
    size_t known = tree->hosts.keys.count;
    OTF2_SystemTreeNodeRef id = OTF_ROOT_NODE + 1 + interner_add(&tree->hosts, host, strlen(host));
    if (tree->hosts.keys.count > known)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(export->definitions, id, string(*host ? host : "node"),
                                                 string("node"), OTF_ROOT_NODE);
    return id;
}

static void define_processes(struct otf_export *export, struct tree *tree, const uint32_t *sorted)
{
    const struct evt_trace *trace = export->trace;
    size_t next = 0;
    for (uint32_t rank = 0; rank < export->rank_count; rank++) {
        while (next < trace->locations.count && trace->locations.items[sorted[next]].rank < rank)
            next++;
        const struct evt_location *first =
            next < trace->locations.count ? &trace->locations.items[sorted[next]] : NULL;
        bool is_present = first && first->rank == rank;
        OTF2_SystemTreeNodeRef node = node_of(export, tree, is_present ? first->host : "");
        OTF2_GlobalDefWriter_WriteLocationGroup(
            export->definitions, rank, name_or_number(export, is_present ? first->process : "", "Rank", rank),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
        tree->mains[rank] = is_present ? export->locations.items[sorted[next]].id : otf_stand_in(rank);
        if (!is_present)
            OTF2_GlobalDefWriter_WriteLocation(export->definitions, otf_stand_in(rank),
                                               string("not recorded"), OTF2_LOCATION_TYPE_UNKNOWN, 0, rank);
    }
}

/* Processes have their ranks as ids. Each GPU is a group after them, which its process has created. */
static OTF2_LocationGroupRef group_of(struct otf_export *export, struct tree *tree,
                                      const struct evt_location *location)
{
    if (location->kind != EVT_GPU_STREAM)
        return location->rank;
    size_t known = tree->gpus.count;
    OTF2_LocationGroupRef group =
        export->rank_count + map_number(&tree->gpus, map_pair(location->rank, location->device));
    if (tree->gpus.count > known) {
        OTF2_SystemTreeNodeRef node = node_of(export, tree, location->host);
        OTF2_GlobalDefWriter_WriteLocationGroup(export->definitions, group,
                                                name_or_number(export, "", "GPU", location->device),
                                                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, node, location->rank);
    }
    return group;
}

static OTF2_StringRef location_name(struct otf_export *export, const struct evt_location *location)
{
    if (location->lane == 0)
        return name_or_number(export, location->name, location->kind == EVT_GPU_STREAM ? "Stream" : "Thread",
                              location->thread);
    char *name =
        memory_printf("%s%slane %" PRIu32, location->name, *location->name ? ", " : "", location->lane);
    OTF2_StringRef id = string(name);
    free(name);
    return id;
}

static void define_location(struct otf_export *export, struct tree *tree, uint32_t index)
{
    static const OTF2_LocationType types[EVT_LOCATION_KIND_COUNT] = {
        [EVT_THREAD] = OTF2_LOCATION_TYPE_CPU_THREAD,
        [EVT_GPU_STREAM] = OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
        [EVT_METRIC_SOURCE] = OTF2_LOCATION_TYPE_METRIC,
    };
    OTF2_GlobalDefWriter *writer = export->definitions;
    const struct evt_location *location = &export->trace->locations.items[index];
    const struct otf_written_location *written = &export->locations.items[index];
    OTF2_LocationGroupRef group = group_of(export, tree, location);
    OTF2_GlobalDefWriter_WriteLocation(writer, written->id, location_name(export, location),
                                       types[location->kind], written->events, group);
    if (location->kind == EVT_GPU_STREAM)
        OTF2_GlobalDefWriter_WriteLocationProperty(writer, written->id, string(OTF_OWN_DEVICE),
                                                   OTF2_TYPE_UINT64,
                                                   (OTF2_AttributeValue){.uint64 = location->device});
    if (location->lane)
        OTF2_GlobalDefWriter_WriteLocationProperty(
            writer, written->id, string(OTF_OWN_LANE_OF), OTF2_TYPE_UINT64,
            (OTF2_AttributeValue){.uint64 = export->locations.items[location->base].id});
    else
        OTF2_GlobalDefWriter_WriteLocationProperty(writer, written->id, string(OTF_OWN_THREAD),
                                                   OTF2_TYPE_UINT64,
                                                   (OTF2_AttributeValue){.uint64 = location->thread});
}

/* A communicator whose members are unknown is taken to hold all ranks. */
static void define_communicator(struct otf_export *export, uint32_t id, OTF2_GroupRef group)
{
    const struct evt_communicator *communicator = &export->trace->communicators.items[id];
    uint32_t listed = communicator->size ? communicator->size : export->rank_count, size = 0;
    uint64_t *members = memory_zeroed(listed, sizeof *members);
    for (uint32_t i = 0; i < listed; i++) {
        uint32_t rank = communicator->size ? communicator->members[i] : i;
        if (rank < export->rank_count)
            members[size++] = rank;
    }
    OTF2_StringRef name = string(communicator->name), group_name = name;
    if (communicator->size == 0)
        group_name = string(communicator->hidden ? OTF_OWN_HIDDEN : OTF_OWN_UNKNOWN_MEMBERS);
    OTF2_GlobalDefWriter_WriteGroup(export->definitions, group, group_name, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, size, members);
    free(members);
    OTF2_GlobalDefWriter_WriteComm(export->definitions, id, name, group, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    evt_note(export->trace, EVT_GUESSED, "that communicators which the source hides are MPI_COMM_WORLD",
             communicator->hidden);
}

static void define_windows(struct otf_export *export)
{
    const struct evt_trace *trace = export->trace;
    uint32_t *communicators = memory_zeroed(export->window_ids.count + 1, sizeof *communicators);
    for (uint32_t id = 0; id < trace->communicators.count; id++)
        if (map_get(&export->window_ids, id) != MAP_ABSENT)
            communicators[map_get(&export->window_ids, id)] = id;
    for (OTF2_RmaWinRef id = 0; id < export->window_ids.count; id++)
        OTF2_GlobalDefWriter_WriteRmaWin(export->definitions, id,
                                         string(trace->communicators.items[communicators[id]].name),
                                         communicators[id], OTF2_RMA_WIN_FLAG_NONE);
    free(communicators);
}

void otf_export_definitions(struct otf_export *export, const uint32_t *sorted_locations)
{
    const struct evt_trace *trace = export->trace;
    struct tree tree = {.mains = memory_zeroed(export->rank_count, sizeof *tree.mains)};
    define_processes(export, &tree, sorted_locations);
    for (size_t i = 0; i < trace->locations.count; i++)
        define_location(export, &tree, sorted_locations[i]);
    for (uint32_t id = 0; id < trace->regions.count; id++)
        define_region(export, id);
    if (trace->paths.count)
        define_contexts(export);

    OTF2_GroupRef group = define_region_groups(export);
    OTF2_GlobalDefWriter_WriteGroup(export->definitions, group++, string("ranks"),
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    export->rank_count, tree.mains);
    for (uint32_t id = 0; id < trace->communicators.count; id++)
        define_communicator(export, id, group++);
    define_windows(export);
    interner_free(&tree.hosts);
    map_free(&tree.gpus);
    free(tree.mains);
}
