/* An archive that is being written.
 *
 * Regions, communicators and calling contexts keep the stream's ids and are defined at the end. All else is
 * numbered and defined when an event first needs it. The library reports a failed definition through
 * otf_check, so those calls are not checked one by one. */
#ifndef EVT_FORMATS_OTF2_EXPORT_H
#define EVT_FORMATS_OTF2_EXPORT_H

#include "base/files/output.h"
#include "evt/block.h"
#include "evt/trace.h"
#include "formats/otf2/library.h"

/* The MPI locations must fit into one definition chunk. */
enum { OTF_MAX_WRITTEN_RANKS = 1 << 18 };

enum {
    OTF_ROOT_NODE = 0,
    OTF_IO_PARADIGM = 0,
    OTF_SAMPLER = 0,
    OTF_OFFSET_ATTRIBUTE = OTF_OWN_ATTRIBUTE_COUNT
};

/* One of the stream's locations. */
struct otf_sink {
    OTF2_LocationRef id;
    enum { SINK_UNSEEN, SINK_OPEN, SINK_HELD_BACK, SINK_CLOSED } state;
    OTF2_EvtWriter *writer;
    OTF2_TimeStamp last; /* of the event written last */
    uint64_t events, operations;
};

struct otf_export {
    struct evt_trace *trace;
    const char *name; /* for messages */
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes, *begin_attributes; /* of the next event, and of one that begins it */
    uint64_t origin;     /* the tick of time zero, as ticks cannot be negative */
    uint32_t rank_count; /* past the highest rank or peer so far */
    ARRAY(struct otf_sink) sinks;

    struct interner recent_strings; /* numbered from first_recent_string */
    OTF2_StringRef first_recent_string;
    size_t recent_string_bytes;
    struct output clean_text;
    struct map attribute_ids, member_ids, file_ids, handle_ids, window_ids;
    struct interner metric_ids;
    bool has_samples;
};

/* export_events.c */
bool otf_export_block(struct otf_export *export, const struct evt_block *block, struct fault *fault);

/* export_ids.c */
void otf_export_preamble(struct otf_export *export);
OTF2_StringRef otf_export_string(struct otf_export *export, const char *text);
OTF2_Type otf_export_type(struct evt_value value);
OTF2_AttributeRef otf_export_attribute(struct otf_export *export, uint32_t name, OTF2_Type type);
OTF2_MetricMemberRef otf_export_member(struct otf_export *export, uint32_t counter, OTF2_Type type);
OTF2_MetricRef otf_export_metric(struct otf_export *export, const OTF2_MetricMemberRef *members,
                                 uint8_t count, bool at_calls);
OTF2_IoHandleRef otf_export_handle(struct otf_export *export, uint32_t rank, uint32_t file, bool is_opened);
void otf_export_ids_free(struct otf_export *export);

/* export_definitions.c: all that is left, once every location is closed. */
void otf_export_definitions(struct otf_export *export, const uint32_t *sorted_locations);

/* The id of the empty location that holds the position of a rank which the stream lacks. */
static inline OTF2_LocationRef otf_stand_in(uint32_t rank)
{
    return rank;
}

#endif
