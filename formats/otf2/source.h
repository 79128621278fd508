/* Reads the events of one location after another, on one thread. */
#ifndef EVT_FORMATS_OTF2_SOURCE_H
#define EVT_FORMATS_OTF2_SOURCE_H

#include "formats/otf2/archive.h"

/* It is ready when zeroed. */
struct otf_source {
    OTF2_Reader *reader;
    unsigned uses;
    uint64_t chunk_size;

    /* These describe the location that was read last. */
    bool has_local_definitions;
    uint64_t events_read;
};

/* Opens the library's reader on the anchor. The caller closes it. Returns NULL on failure. */
OTF2_Reader *otf_open_reader(const char *anchor, struct fault *fault);

/* Runs the callbacks for each event of a location, with ids mapped and recorded clock offsets applied. A
 * callback may interrupt the reading, which is not a failure. A source must be given each location at most
 * once. */
bool otf_source_read(struct otf_source *source, const struct otf_archive *archive,
                     const struct otf_location *location, const OTF2_EvtReaderCallbacks *callbacks,
                     void *context, struct fault *fault);

/* Leaves the source zeroed. */
void otf_source_close(struct otf_source *source);

#endif
