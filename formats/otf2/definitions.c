#include "formats/otf2/definitions.h"

#include <math.h>

#include "formats/otf2/files.h"

/* libotf2 dictates the parameters of the callbacks. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { NANOSECONDS_EXPONENT = 9 };

static bool claim_id(struct map *ids, size_t *in_order, uint64_t id)
{
    size_t known = ids->count;
    *in_order += *in_order == known && id == known;
    return map_number(ids, id) == known;
}

/* Stores a definition unless its id is taken, and gives the code that makes the library go on. */
#define keep(table, id, value)                                                                               \
    ((void)(claim_id(&(table).ids, &(table).in_order, id) && (*array_push(&(table)) = (value), true)),       \
     OTF2_CALLBACK_SUCCESS)

static struct otf_definitions *all(void *context)
{
    return context;
}

static double power_of(OTF2_Base base, int64_t exponent)
{
    return pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent);
}

static OTF2_CallbackCode on_unknown(void *context)
{
    all(context)->unknown_count++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *context, uint64_t resolution, uint64_t start, uint64_t length,
                                  uint64_t epoch)
{
    all(context)->ticks_per_second = resolution;
    all(context)->start = start;
    all(context)->length = length;
    all(context)->epoch = epoch > INT64_MAX ? 0 : epoch;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef id, const char *text)
{
    return keep(all(context)->strings, id, arena_copy(&all(context)->arena, text, strlen(text)));
}

static OTF2_CallbackCode on_node(void *context, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    struct otf_node node = {name, class_name, parent};
    return keep(all(context)->nodes, id, node);
}

static OTF2_CallbackCode on_process(void *context, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    struct otf_process process = {id, OTF2_UNDEFINED_LOCATION_GROUP, name, node};
    if (type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR)
        process.creator = creator;
    return keep(all(context)->processes, id, process);
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t unreliable_event_count,
                                     OTF2_LocationGroupRef process)
{
    struct otf_location_definition location = {id, name, type, process};
    return keep(all(context)->locations, id, location);
}

static OTF2_CallbackCode on_location_property(void *context, OTF2_LocationRef location, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value)
{
    if (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_LOCATION)
        *array_push(&all(context)->location_properties) = (struct otf_property){location, name, value.uint64};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm, OTF2_RegionFlag flags,
                                   OTF2_StringRef file, uint32_t first_line, uint32_t last_line)
{
    struct otf_region region = {name, canonical_name, description, file, first_line, role, paradigm};
    return keep(all(context)->regions, id, region);
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t size,
                                  const uint64_t *members)
{
    struct otf_definitions *definitions = context;
    struct otf_group group = {name, type, paradigm, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, size, NULL};
    if (size)
        group.members = (const void *)arena_copy(&definitions->arena, members, size * sizeof *members);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        return keep(definitions->worlds, paradigm, group);
    for (uint32_t i = 0; type == OTF2_GROUP_TYPE_REGIONS && i < size; i++)
        (void)keep(definitions->region_groups, members[i], name);
    return keep(definitions->groups, id, group);
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    struct otf_communicator communicator = {name, group, OTF2_UNDEFINED_GROUP};
    return keep(all(context)->communicators, id, communicator);
}

static OTF2_CallbackCode on_inter_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                               OTF2_GroupRef group, OTF2_GroupRef other_group,
                                               OTF2_CommRef common, OTF2_CommFlag flags)
{
    struct otf_communicator communicator = {name, group, other_group};
    return keep(all(context)->communicators, id, communicator);
}

static OTF2_CallbackCode on_window(void *context, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
    struct otf_window window = {name, communicator};
    return keep(all(context)->windows, id, window);
}

static OTF2_CallbackCode on_metric_member(void *context, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, OTF2_MetricType type,
                                          OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                          int64_t exponent, OTF2_StringRef unit)
{
    struct otf_metric_member member = {name, description, unit, mode, power_of(base, exponent)};
    return keep(all(context)->metric_members, id, member);
}

static OTF2_CallbackCode on_metric_class(void *context, OTF2_MetricRef id, uint8_t size,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder)
{
    struct otf_metric_class metric = {.size = size, .at_calls = occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT};
    if (size)
        metric.members = (const void *)arena_copy(&all(context)->arena, members, size * sizeof *members);
    return keep(all(context)->metric_classes, id, metric);
}

static OTF2_CallbackCode on_metric_instance(void *context, OTF2_MetricRef id, OTF2_MetricRef metric_class,
                                            OTF2_LocationRef recorder, OTF2_MetricScope scope_type,
                                            uint64_t scope)
{
    struct otf_metric_instance instance = {metric_class, scope_type, scope};
    return keep(all(context)->metric_instances, id, instance);
}

static OTF2_CallbackCode on_context(void *context, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef line, OTF2_CallingContextRef parent)
{
    struct otf_context frame = {region, parent};
    return keep(all(context)->contexts, id, frame);
}

static OTF2_CallbackCode on_source_line(void *context, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                        uint32_t line)
{
    struct otf_source_line source = {file, line};
    return keep(all(context)->source_lines, id, source);
}

static OTF2_CallbackCode on_interrupt_generator(void *context, OTF2_InterruptGeneratorRef id,
                                                OTF2_StringRef name, OTF2_InterruptGeneratorMode mode,
                                                OTF2_Base base, int64_t exponent, uint64_t period)
{
    double nanoseconds =
        (double)period * power_of(base, exponent) * power_of(OTF2_BASE_DECIMAL, NANOSECONDS_EXPONENT);
    bool counts_time = mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME && nanoseconds >= 1 &&
                       nanoseconds < (double)EVT_TIME_LIMIT;
    return counts_time ? keep(all(context)->sample_periods, id, llround(nanoseconds)) : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_io_handle(void *context, OTF2_IoHandleRef id, OTF2_StringRef name,
                                      OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                      OTF2_IoHandleFlag flags, OTF2_CommRef communicator,
                                      OTF2_IoHandleRef parent)
{
    struct otf_io_handle handle = {name, file, paradigm, parent};
    return keep(all(context)->io_handles, id, handle);
}

static OTF2_CallbackCode on_io_file(void *context, OTF2_IoFileRef id, OTF2_StringRef name,
                                    OTF2_SystemTreeNodeRef scope)
{
    return keep(all(context)->io_files, id, name);
}

static OTF2_CallbackCode on_attribute(void *context, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    return keep(all(context)->attributes, id, name);
}

static OTF2_CallbackCode on_parameter(void *context, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type)
{
    return keep(all(context)->parameters, id, name);
}

static OTF2_GlobalDefReaderCallbacks *new_callbacks(void)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = memory_checked(OTF2_GlobalDefReaderCallbacks_New());
    OTF2_GlobalDefReaderCallbacks_SetUnknownCallback(callbacks, on_unknown);
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_location_property);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_inter_communicator);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_metric_member);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric_class);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(callbacks, on_source_line);
    OTF2_GlobalDefReaderCallbacks_SetInterruptGeneratorCallback(callbacks, on_interrupt_generator);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, on_io_handle);
    OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetIoDirectoryCallback(callbacks, on_io_file);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    return callbacks;
}

bool otf_read_definitions(struct otf_definitions *definitions, OTF2_Reader *reader, const char *path,
                          struct fault *fault)
{
    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    if (!otf_check_handle(source, path, fault))
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = new_callbacks();
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    return otf_check(OTF2_Reader_ReadGlobalDefinitions(reader, source, otf_file_size(path), &count), path,
                     fault);
}

void otf_definitions_free(struct otf_definitions *definitions)
{
    by_id_free(definitions->strings);
    by_id_free(definitions->nodes);
    by_id_free(definitions->processes);
    by_id_free(definitions->locations);
    by_id_free(definitions->regions);
    by_id_free(definitions->region_groups);
    by_id_free(definitions->worlds);
    by_id_free(definitions->groups);
    by_id_free(definitions->communicators);
    by_id_free(definitions->windows);
    by_id_free(definitions->metric_members);
    by_id_free(definitions->metric_classes);
    by_id_free(definitions->metric_instances);
    by_id_free(definitions->contexts);
    by_id_free(definitions->source_lines);
    by_id_free(definitions->sample_periods);
    by_id_free(definitions->io_handles);
    by_id_free(definitions->io_files);
    by_id_free(definitions->attributes);
    by_id_free(definitions->parameters);
    array_free(&definitions->location_properties);
    arena_free(&definitions->arena);
}

const char *otf_string(const struct otf_definitions *definitions, OTF2_StringRef id)
{
    const char **text = by_id(definitions->strings, id);
    return text ? *text : "";
}

const char *otf_name(const struct otf_definitions *definitions, const OTF2_StringRef *id)
{
    return id ? otf_string(definitions, *id) : "";
}
