/* Reads the events of one location after another, on one thread. */
#ifndef EVT_FORMATS_OTF2_SOURCE_H
#define EVT_FORMATS_OTF2_SOURCE_H

#include "formats/otf2/archive.h"

/* Ready when zeroed. */
struct otf_source {
    OTF2_Reader *reader;
    unsigned uses;
    uint64_t chunk_size;

    /* Of the last location. */
    bool has_local_definitions;
    uint64_t events_read;
};

/* Opens the library's reader on the anchor, for the caller to close. NULL on failure. */
OTF2_Reader *otf_open_reader(const char *anchor, struct fault *fault);

/* Calls back for each event, with ids mapped and recorded clock offsets applied, until the end or until a
 * callback interrupts, which is no failure. Give a source each location at most once. */
bool otf_source_read(struct otf_source *source, const struct otf_archive *archive,
                     const struct otf_location *location, const OTF2_EvtReaderCallbacks *callbacks,
                     void *context, struct fault *fault);

/* Leaves it as if zeroed. */
void otf_source_close(struct otf_source *source);

#endif
