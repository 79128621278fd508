/* Writes the definitions that are made when an event first needs them. */
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/otf2/export.h"
#include "formats/otf2/ticks.h"

/* Attributes can bring new text without end. Past this much it is forgotten, and defined again if it recurs.
 */
enum { MAX_RECENT_STRING_BYTES = 16 << 20, BYTES_PER_STRING_ENTRY = 64 };

OTF2_StringRef otf_export_string(struct otf_export *export, const char *text)
{
    struct interner *recent = &export->recent_strings;
    if (export->recent_string_bytes > MAX_RECENT_STRING_BYTES) {
        export->first_recent_string += (uint32_t)recent->keys.count;
        export->recent_string_bytes = 0;
        interner_free(recent);
    }
    size_t known = recent->keys.count, size = strlen(text);
    uint32_t number = interner_add(recent, text, size);
    if (number == known) {
        struct bytes *clean = &export->clean_text.buffer;
        clean->count = 0;
        text_write(&export->clean_text, text, TEXT_UTF8);
        output_char(&export->clean_text, '\0');
        OTF2_GlobalDefWriter_WriteString(export->definitions, export->first_recent_string + number,
                                         (const char *)clean->items);
        export->recent_string_bytes += size + BYTES_PER_STRING_ENTRY;
    }
    return export->first_recent_string + number;
}

static void define_clock(struct otf_export *export)
{
    struct evt_span span = export->trace->span;
    const char *text = evt_find_metadata(export->trace, EVT_NONE, EVT_KEY_EPOCH);
    uint64_t epoch = 0;
    if (!text || !decimal_unsigned(text, text + strlen(text), &epoch))
        epoch = OTF2_UNDEFINED_TIMESTAMP;
    export->origin = span.start < 0 ? (uint64_t)-span.start : 0;
    OTF2_GlobalDefWriter_WriteClockProperties(export->definitions, OTF_NANOSECONDS_PER_SECOND, export->origin,
                                              (uint64_t)max_i64(span.end, 0) + 1, epoch);
}

void otf_export_preamble(struct otf_export *export)
{
    static const char *const own_attributes[] = {
        [OTF_OWN_RESUMED] = "resumed after ns", [OTF_OWN_CUT] = "cut",
        [OTF_OWN_REMAINING] = "remaining",      [OTF_OWN_REPAIRS] = "repaired",
        [OTF_OWN_PERIOD] = "period ns",         [OTF_OWN_OFFSET] = OTF_IO_OFFSET,
    };
    OTF2_GlobalDefWriter *writer = export->definitions;
    output_to_memory(&export->clean_text);
    define_clock(export);
    OTF2_StringRef none = otf_export_string(export, ""), machine = otf_export_string(export, "machine");
    for (uint32_t id = 0; id < OTF_OWN_ATTRIBUTE_COUNT; id++) {
        const char *name = id < OTF_OWN_FIELDS ? own_attributes[id]
                                               : evt_kinds[EVT_COLLECTIVE].fields[id - OTF_OWN_FIELDS].name;
        OTF2_GlobalDefWriter_WriteAttribute(writer, id, otf_export_string(export, name), none,
                                            id == OTF_OWN_OFFSET ? OTF2_TYPE_UINT64 : OTF2_TYPE_INT64);
    }
    OTF2_GlobalDefWriter_WriteParameter(writer, OTF_OWN_INSTANT, otf_export_string(export, "instant"),
                                        OTF2_PARAMETER_TYPE_STRING);
    OTF2_GlobalDefWriter_WriteParameter(writer, OTF_OWN_COLLECTIVE,
                                        otf_export_string(export, "collective on communicator"),
                                        OTF2_PARAMETER_TYPE_UINT64);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, OTF_ROOT_NODE, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
}

OTF2_Type otf_export_type(struct evt_value value)
{
    static const OTF2_Type types[] = {
        [EVT_INTEGER] = OTF2_TYPE_INT64, [EVT_UNSIGNED] = OTF2_TYPE_UINT64, [EVT_REAL] = OTF2_TYPE_DOUBLE};
    return evt_is_number(value) ? types[value.type] : OTF2_TYPE_STRING;
}

/* Numbers a key, and says whether it is new. */
static bool number_key(struct map *ids, uint64_t key, uint32_t *id)
{
    size_t known = ids->count;
    *id = map_number(ids, key);
    return *id == known;
}

OTF2_AttributeRef otf_export_attribute(struct otf_export *export, uint32_t name, OTF2_Type type)
{
    uint32_t number = 0;
    bool is_new = number_key(&export->attribute_ids, map_pair(type, name), &number);
    OTF2_AttributeRef id = OTF_OWN_ATTRIBUTE_COUNT + number;
    if (is_new)
        OTF2_GlobalDefWriter_WriteAttribute(export->definitions, id,
                                            otf_export_string(export, export->trace->names.items[name]),
                                            otf_export_string(export, ""), type);
    return id;
}

/* The description holds the scope, which OTF2 can express only for things that the archive defines. */
OTF2_MetricMemberRef otf_export_member(struct otf_export *export, uint32_t counter, OTF2_Type type)
{
    static const OTF2_MetricMode modes[EVT_COUNTER_MODE_COUNT] = {
        [EVT_GAUGE] = OTF2_METRIC_ABSOLUTE_POINT,
        [EVT_TOTAL] = OTF2_METRIC_ACCUMULATED_START,
        [EVT_INCREMENT] = OTF2_METRIC_RELATIVE_LAST,
    };
    const struct evt_counter *source = &export->trace->counters.items[counter];
    OTF2_MetricMemberRef id = 0;
    if (number_key(&export->member_ids, map_pair(type, counter), &id))
        OTF2_GlobalDefWriter_WriteMetricMember(
            export->definitions, id, otf_export_string(export, source->name),
            otf_export_string(export, source->scope), OTF2_METRIC_TYPE_OTHER, modes[source->mode], type,
            OTF2_BASE_DECIMAL, 0, otf_export_string(export, source->unit));
    return id;
}

OTF2_MetricRef otf_export_metric(struct otf_export *export, const OTF2_MetricMemberRef *members,
                                 uint8_t count, bool at_calls)
{
    size_t known = export->metric_ids.keys.count;
    OTF2_MetricRef id = interner_add(&export->metric_ids, members, count * sizeof *members);
    if (id == known)
        OTF2_GlobalDefWriter_WriteMetricClass(
            export->definitions, id, count, members,
            at_calls ? OTF2_METRIC_SYNCHRONOUS_STRICT : OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    return id;
}

static OTF2_IoFileRef file_id(struct otf_export *export, uint32_t file, OTF2_StringRef name)
{
    OTF2_IoFileRef id = OTF2_UNDEFINED_IO_FILE;
    if (file != EVT_NONE && number_key(&export->file_ids, file, &id))
        OTF2_GlobalDefWriter_WriteIoRegularFile(export->definitions, id, name, OTF_ROOT_NODE);
    return id;
}

/* Each rank has one handle for a file. One that is used before it is opened counts as open from the start. */
OTF2_IoHandleRef otf_export_handle(struct otf_export *export, uint32_t rank, uint32_t file, bool is_opened)
{
    OTF2_GlobalDefWriter *writer = export->definitions;
    OTF2_IoHandleRef id = 0;
    if (!number_key(&export->handle_ids, map_pair(rank, file), &id))
        return id;
    if (id == 0)
        OTF2_GlobalDefWriter_WriteIoParadigm(writer, OTF_IO_PARADIGM, otf_export_string(export, "POSIX"),
                                             otf_export_string(export, "POSIX I/O"),
                                             OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, NULL,
                                             NULL, NULL);
    OTF2_StringRef name = otf_export_string(export, file == EVT_NONE ? "" : export->trace->names.items[file]);
    OTF2_GlobalDefWriter_WriteIoHandle(writer, id, name, file_id(export, file, name), OTF_IO_PARADIGM,
                                       is_opened ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED,
                                       OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
    if (!is_opened)
        OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(writer, id, OTF2_IO_ACCESS_MODE_READ_WRITE,
                                                          OTF2_IO_STATUS_FLAG_NONE);
    return id;
}

void otf_export_ids_free(struct otf_export *export)
{
    interner_free(&export->recent_strings);
    interner_free(&export->metric_ids);
    output_discard(&export->clean_text);
    map_free(&export->attribute_ids);
    map_free(&export->member_ids);
    map_free(&export->file_ids);
    map_free(&export->handle_ids);
    map_free(&export->window_ids);
}
