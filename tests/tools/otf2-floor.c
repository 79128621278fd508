/* otf2-floor ANCHOR: the least that reading an archive can cost on one thread. It takes every event from
 * libotf2, location after location, and does nothing with it. Benchmarks state speeds against this. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>

#include "base/memory.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static ARRAY(OTF2_LocationRef) locations;

static OTF2_CallbackCode note_location(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                       OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef group)
{
    *array_push(&locations) = id;
    return OTF2_Reader_SelectLocation(context, id) == OTF2_SUCCESS ? OTF2_CALLBACK_SUCCESS
                                                                   : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode ignore_call(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position,
                                     void *context, OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    return OTF2_CALLBACK_SUCCESS;
}

static bool select_all_locations(OTF2_Reader *reader)
{
    uint64_t count = 0;
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, note_location);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, reader);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return !OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count) &&
           !OTF2_Reader_OpenDefFiles(reader) && !OTF2_Reader_OpenEvtFiles(reader);
}

static bool drain(OTF2_Reader *reader, OTF2_LocationRef location, const OTF2_EvtReaderCallbacks *callbacks,
                  uint64_t *count)
{
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    if (definitions && (OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, count) ||
                        OTF2_Reader_CloseDefReader(reader, definitions)))
        return false;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    return events && !OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, NULL) &&
           !OTF2_Reader_ReadAllLocalEvents(reader, events, count) &&
           !OTF2_Reader_CloseEvtReader(reader, events);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: otf2-floor ANCHOR.otf2\n", stderr);
        return 2;
    }
    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    bool done = reader && !OTF2_Reader_SetSerialCollectiveCallbacks(reader) && select_all_locations(reader);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, ignore_call);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, ignore_call);
    uint64_t total = 0;
    for (size_t i = 0; done && i < locations.count; i++) {
        uint64_t count = 0;
        done = drain(reader, locations.items[i], callbacks, &count);
        total += count;
    }
    if (done)
        printf("%" PRIu64 " events\n", total);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(reader);
    array_free(&locations);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
