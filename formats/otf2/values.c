/* Reads metrics, attributes and parameters. */
#include <inttypes.h>

#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static struct evt_value unsigned_value(uint64_t number)
{
    return (struct evt_value){.type = number > INT64_MAX ? EVT_UNSIGNED : EVT_INTEGER,
                              .bits = (int64_t)number};
}

static struct evt_value metric_value(OTF2_Type type, OTF2_MetricValue raw, double scale)
{
    struct evt_value value = type == OTF2_TYPE_DOUBLE  ? evt_real(raw.floating_point)
                             : type == OTF2_TYPE_INT64 ? evt_integer(raw.signed_int)
                                                       : unsigned_value(raw.unsigned_int);
    return scale == 1 ? value : evt_real(evt_number(value) * scale);
}

static OTF2_CallbackCode on_metric(OTF_EVENT, OTF2_MetricRef metric, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values)
{
    struct otf_reading *reading = context;
    for (uint8_t i = 0; i < count; i++) {
        const struct otf_counter *counter = otf_counter(reading, metric, i);
        if (!counter) {
            otf_tally(reading, EVT_DROPPED, "values of undefined metrics", 1);
            continue;
        }
        union evt_fields fields = {.value = metric_value(types[i], values[i], counter->scale)};
        if (otf_record(reading, ticks, attributes, EVT_COUNTER, counter->id, &fields) !=
            OTF2_CALLBACK_SUCCESS)
            return OTF2_CALLBACK_INTERRUPT;
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* A reference that has no text is given as its id. */
static struct evt_value number_of(OTF2_Type type, OTF2_AttributeValue value)
{
    switch (type) {
    case OTF2_TYPE_UINT8:
        return evt_integer(value.uint8);
    case OTF2_TYPE_UINT16:
        return evt_integer(value.uint16);
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_LOCATION:
        return unsigned_value(value.uint64);
    case OTF2_TYPE_INT8:
        return evt_integer(value.int8);
    case OTF2_TYPE_INT16:
        return evt_integer(value.int16);
    case OTF2_TYPE_INT32:
        return evt_integer(value.int32);
    case OTF2_TYPE_INT64:
        return evt_integer(value.int64);
    case OTF2_TYPE_FLOAT:
        return evt_real(value.float32);
    case OTF2_TYPE_DOUBLE:
        return evt_real(value.float64);
    default:
        return evt_integer(value.uint32);
    }
}

static void add_text(struct otf_reading *reading, uint32_t name, const char *text)
{
    evt_add_text(&reading->at.track, name, EVT_TEXT, text, strlen(text));
}

static void add_value(struct otf_reading *reading, uint32_t name, OTF2_Type type, OTF2_AttributeValue value)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    const struct otf_region *region =
        type == OTF2_TYPE_REGION ? by_id(definitions->regions, value.regionRef) : NULL;
    const struct otf_source_line *source = type == OTF2_TYPE_SOURCE_CODE_LOCATION
                                               ? by_id(definitions->source_lines, value.sourceCodeLocationRef)
                                               : NULL;
    if (source) {
        char *text = memory_printf("%s:%" PRIu32, otf_string(definitions, source->file), source->line);
        add_text(reading, name, text);
        free(text);
    } else if (region || type == OTF2_TYPE_STRING) {
        add_text(reading, name, otf_string(definitions, region ? region->name : value.stringRef));
    } else {
        evt_add_number(&reading->at.track, name, number_of(type, value));
    }
}

void otf_add_attributes(struct otf_reading *reading, OTF2_AttributeList *attributes)
{
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value = {0};
    while (attributes && OTF2_AttributeList_GetNumberOfElements(attributes) > 0 &&
           OTF2_AttributeList_PopAttribute(attributes, &id, &type, &value) == OTF2_SUCCESS)
        add_value(reading, otf_stream_name(reading, by_id(reading->archive->definitions.attributes, id)),
                  type, value);
}

void otf_drop_attributes(struct otf_reading *reading, OTF2_AttributeList *attributes)
{
    uint32_t count = reading->has_attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;
    if (count > 0)
        otf_tally(reading, EVT_REMARK, "attributes left out, of OTF2 events that begin an operation", count);
}

bool otf_take_own(struct otf_reading *reading, OTF2_AttributeList *attributes, enum otf_own_attribute which,
                  int64_t *value)
{
    return attributes && reading->archive->is_our_own &&
           OTF2_AttributeList_TestAttributeByID(attributes, which) &&
           OTF2_AttributeList_GetInt64(attributes, which, value) == OTF2_SUCCESS &&
           OTF2_AttributeList_RemoveAttribute(attributes, which) == OTF2_SUCCESS;
}

bool otf_follows_enter(const struct otf_reading *reading)
{
    const struct evt_block *block = &reading->at.track.block;
    size_t index = block->records.count;
    while (index > 0 && block->records.items[index - 1].kind == EVT_ATTRIBUTE)
        index--;
    return index > 0 && block->records.items[index - 1].kind == EVT_ENTER;
}

/* A parameter describes the call that it lies in. It becomes an attribute of the enter if nothing has come
 * between them, and otherwise an attribute of a new instant. */
static OTF2_CallbackCode add_parameter(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                       OTF2_AttributeList *attributes, OTF2_ParameterRef id, OTF2_Type type,
                                       OTF2_AttributeValue value)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    const OTF2_StringRef *name = by_id(definitions->parameters, id);
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    if (reading->archive->is_our_own && id == OTF_OWN_INSTANT) {
        otf_add_instant(reading, otf_string(definitions, value.stringRef));
    } else {
        if (!otf_follows_enter(reading))
            otf_add_instant(reading, otf_name(definitions, name));
        add_value(reading, otf_stream_name(reading, name), type, value);
    }
    otf_add_attributes(reading, attributes);
    if (type == OTF2_TYPE_UINT64)
        otf_link_launch(reading, id, value.uint64);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_text_parameter(OTF_EVENT, OTF2_ParameterRef id, OTF2_StringRef text)
{
    return add_parameter(context, ticks, attributes, id, OTF2_TYPE_STRING,
                         (OTF2_AttributeValue){.stringRef = text});
}

static OTF2_CallbackCode on_signed_parameter(OTF_EVENT, OTF2_ParameterRef id, int64_t number)
{
    return add_parameter(context, ticks, attributes, id, OTF2_TYPE_INT64,
                         (OTF2_AttributeValue){.int64 = number});
}

static OTF2_CallbackCode on_unsigned_parameter(OTF_EVENT, OTF2_ParameterRef id, uint64_t number)
{
    struct otf_reading *reading = context;
    if (reading->archive->is_our_own && id == OTF_OWN_COLLECTIVE)
        return otf_add_own_collective(reading, ticks, attributes, (OTF2_CommRef)number);
    return add_parameter(context, ticks, attributes, id, OTF2_TYPE_UINT64,
                         (OTF2_AttributeValue){.uint64 = number});
}

void otf_handle_values(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    OTF2_EvtReaderCallbacks_SetParameterStringCallback(callbacks, on_text_parameter);
    OTF2_EvtReaderCallbacks_SetParameterIntCallback(callbacks, on_signed_parameter);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_unsigned_parameter);
}
