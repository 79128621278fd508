#include "formats/otf2/source.h"

#include <inttypes.h>
#include <malloc.h>

#include "formats/otf2/files.h"

/* libotf2's reader keeps the mappings of every location that it has seen and searches them one by one, so it
 * is reopened after this many. */
enum { USES_PER_READER = 128 };

enum { LARGEST_USUAL_CHUNK = 1 << 20 };

OTF2_Reader *otf_open_reader(const char *anchor, struct fault *fault)
{
    otf_catch_errors();
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (otf_check_handle(reader, anchor, fault) &&
        otf_check(OTF2_Reader_SetSerialCollectiveCallbacks(reader), anchor, fault))
        return reader;
    if (reader)
        OTF2_Reader_Close(reader);
    return NULL;
}

void otf_source_close(struct otf_source *source)
{
    if (source->reader)
        OTF2_Reader_Close(source->reader);
    *source = (struct otf_source){0};
}

static bool open_source(struct otf_source *source, const struct otf_archive *archive, struct fault *fault)
{
    if (!(source->reader = otf_open_reader(archive->anchor, fault)))
        return false;
    uint64_t definition_chunk_size = 0;
    OTF2_Reader_GetChunkSize(source->reader, &source->chunk_size, &definition_chunk_size);
    otf_expect_chunk(source->chunk_size);
    return true;
}

static bool select_location(struct otf_source *source, const struct otf_archive *archive,
                            const struct otf_location *location, struct fault *fault)
{
    /* SIONlib must know its locations before it opens the files. */
    if (source->uses == USES_PER_READER || !archive->has_plain_files)
        otf_source_close(source);
    if (!source->reader && !open_source(source, archive, fault))
        return false;
    if (!otf_check(OTF2_Reader_SelectLocation(source->reader, location->id), archive->anchor, fault))
        return false;
    return source->uses++ > 0 ||
           (otf_check(OTF2_Reader_OpenDefFiles(source->reader), archive->anchor, fault) &&
            otf_check(OTF2_Reader_OpenEvtFiles(source->reader), archive->anchor, fault));
}

static bool read_definition_file(OTF2_Reader *reader, const struct otf_location *location, const char *path,
                                 uint64_t limit, struct fault *fault)
{
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location->id);
    if (!otf_check_handle(definitions, path, fault))
        return false;
    uint64_t count = 0;
    bool done = otf_check(OTF2_Reader_ReadLocalDefinitions(reader, definitions, limit, &count), path, fault);
    OTF2_Reader_CloseDefReader(reader, definitions);
    return done;
}

/* Without the local definitions, events would get wrong ids and times unnoticed. Empty files are skipped,
 * because the library would clear a chunk of several megabytes for each. */
static bool read_local_definitions(struct otf_source *source, const struct otf_archive *archive,
                                   const struct otf_location *location, struct fault *fault)
{
    char *path = otf_path(archive, location, "def");
    uint64_t size = archive->has_plain_files ? otf_file_size(path) : UINT64_MAX;
    bool is_empty = size == OTF_EMPTY_FILE_SIZE || (size == 0 && !archive->has_local_definitions);
    source->has_local_definitions = !is_empty;
    bool done = is_empty || ((!archive->has_plain_files || otf_check_whole(path, fault)) &&
                             read_definition_file(source->reader, location, path, size, fault));
    free(path);
    return done;
}

/* The library keeps the previous chunk as it reads on, but not when it seeks. With EZTrace's chunks of 16 MiB
 * that is half of all memory, so those are entered by seeking. `limit` counts from the start of the file. */
static OTF2_ErrorCode read_chunks(struct otf_source *source, OTF2_EvtReader *events,
                                  const struct otf_location *location, const char *path, uint64_t limit)
{
    uint64_t chunk_size = source->chunk_size, count = 0;
    bool seeks = chunk_size > LARGEST_USUAL_CHUNK && !location->is_cut;
    if (seeks)
        malloc_trim(0); /* an earlier chunk whose room this one could not reuse */
    for (uint64_t offset = 0;; offset += chunk_size) {
        uint64_t last = seeks ? otf_last_event_of_chunk(path, offset) : 0;
        bool has_more = last > source->events_read && last < limit &&
                        otf_last_event_of_chunk(path, offset + chunk_size) > last;
        OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(
            source->reader, events, (has_more ? last : limit) - source->events_read, &count);
        source->events_read += count;
        if (code == OTF2_SUCCESS && has_more)
            code = OTF2_EvtReader_Seek(events, last + 1);
        if (code != OTF2_SUCCESS || !has_more)
            return code;
    }
}

/* Stray bytes can look like an end mark, so the number of events is checked against the last chunk's
 * header. */
static bool read_to_end(struct otf_source *source, OTF2_EvtReader *events,
                        const struct otf_location *location, const char *path, struct fault *cause)
{
    /* No event is shorter than a byte, so the limit stops only a reader that goes round in circles. */
    uint64_t limit = location->size ? location->size : UINT64_MAX;
    source->events_read = 0;
    OTF2_ErrorCode code = read_chunks(source, events, location, path, limit);
    bool was_interrupted = code == OTF2_ERROR_INTERRUPTED_BY_CALLBACK;
    if (!otf_check(was_interrupted ? OTF2_SUCCESS : code, "damaged", cause))
        return false;
    if (source->events_read == limit)
        return failf(cause, "damaged: the events never end");
    uint64_t last_chunk = (limit - 1) / source->chunk_size * source->chunk_size;
    uint64_t written = was_interrupted ? 0 : otf_last_event_of_chunk(path, last_chunk);
    return source->events_read >= written ||
           failf(cause, "damaged: the file ends here, and should have %" PRIu64 " events", written);
}

static bool read_event_file(struct otf_source *source, const struct otf_location *location, const char *path,
                            const OTF2_EvtReaderCallbacks *callbacks, void *context, struct fault *fault)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(source->reader, location->id);
    if (!otf_check_handle(events, path, fault))
        return false;
    OTF2_Reader_RegisterEvtCallbacks(source->reader, events, callbacks, context);
    /* Looking for mappings and offsets costs the library time, even where there are none. */
    OTF2_EvtReader_ApplyMappingTables(events, source->has_local_definitions);
    OTF2_EvtReader_ApplyClockOffsets(events, source->has_local_definitions);

    struct fault cause = {0};
    bool done = read_to_end(source, events, location, path, &cause);
    OTF2_Reader_CloseEvtReader(source->reader, events);
    if (!done)
        fault_set_at(fault, path, "event", source->events_read + 1, "%s", cause.text);
    return done;
}

bool otf_source_read(struct otf_source *source, const struct otf_archive *archive,
                     const struct otf_location *location, const OTF2_EvtReaderCallbacks *callbacks,
                     void *context, struct fault *fault)
{
    if (archive->has_plain_files && location->size <= OTF_EMPTY_FILE_SIZE)
        return true;
    char *path = otf_path(archive, location, "evt");
    bool done = select_location(source, archive, location, fault) &&
                read_local_definitions(source, archive, location, fault) &&
                read_event_file(source, location, path, callbacks, context, fault);
    free(path);
    if (!done)
        otf_source_close(source);
    return done;
}
