/* Reads one-sided transfers. Those between ranks are communication.
 *
 * Score-P also writes a GPU's copies as transfers. These lie on the GPU stream outside any call, and last
 * until the event that completes them. They become calls, as the copies of every other format do. */
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A stream has one copy under way at a time. If this many seem to be open, their completions are missing. */
enum { MOST_OPEN_COPIES = 64 };

static const char *direction_of(enum evt_transfer_operation operation, const struct otf_location *peer)
{
    if (peer && peer->in_stream.kind == EVT_GPU_STREAM)
        return "DtoD";
    return operation == EVT_GET ? "HtoD" : "DtoH";
}

static void end_copy(struct otf_progress *at, size_t index)
{
    work_lanes_turn(&at->lanes, EVT_LEAVE, at->copies.items[index].region);
    evt_leave(&at->track, at->now, at->copies.items[index].region);
    work_lanes_turn_back(&at->lanes);
    at->copies.items[index] = at->copies.items[--at->copies.count];
}

static void begin_copy(struct otf_reading *reading, const char *direction, uint64_t matching)
{
    struct otf_progress *at = &reading->at;
    char *name = memory_printf("Memcpy %s", direction);
    uint32_t region = import_region(reading->archive->import,
                                    &(struct evt_region){.name = name, .category = EVT_CLASS_COPY});
    free(name);
    if (at->copies.count == MOST_OPEN_COPIES)
        at->copies.count = 0;
    *array_push(&at->copies) = (struct otf_copy){matching, region};
    work_lanes_turn(&at->lanes, EVT_ENTER, region);
    evt_enter(&at->track, at->now, region);
}

/* If the copy has a call of its own already, this only describes it. */
static void add_copy(struct otf_reading *reading, const char *direction, int64_t bytes, uint64_t matching)
{
    struct evt_trace *trace = reading->archive->import->trace;
    struct evt_track *track = &reading->at.track;
    if (!otf_follows_enter(reading) || reading->at.copies.count > 0)
        begin_copy(reading, direction, matching);
    if (bytes != EVT_UNKNOWN)
        evt_add_number(track, evt_define_name(trace, "bytes"), evt_integer(bytes));
    evt_add_text(track, evt_define_name(trace, "direction"), EVT_TEXT, direction, strlen(direction));
}

static OTF2_CallbackCode add_transfer(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                      OTF2_AttributeList *attributes, OTF2_RmaWinRef window,
                                      struct evt_transfer transfer, uint64_t matching)
{
    const struct otf_channel *channel = otf_window(reading, window);
    const struct otf_location *peer =
        channel ? otf_peer(reading->archive, &channel->peers, (uint32_t)transfer.peer) : NULL;
    if (otf_is_on_foreign_stream(reading)) {
        if (!otf_advance(reading, ticks))
            return OTF2_CALLBACK_INTERRUPT;
        add_copy(reading, direction_of((enum evt_transfer_operation)transfer.operation, peer), transfer.bytes,
                 matching);
        otf_add_attributes(reading, attributes);
        return OTF2_CALLBACK_SUCCESS;
    }
    if (!peer)
        return otf_tally(reading, EVT_DROPPED, "one-sided transfers whose window or peer is undefined", 1);
    transfer.peer = peer->in_stream.rank;
    return otf_record(reading, ticks, attributes, EVT_TRANSFER, channel->id,
                      &(union evt_fields){.transfer = transfer});
}

static OTF2_CallbackCode on_put(OTF_EVENT, OTF2_RmaWinRef window, uint32_t peer, uint64_t bytes,
                                uint64_t matching)
{
    return add_transfer(context, ticks, attributes, window,
                        (struct evt_transfer){EVT_PUT, peer, otf_bytes(bytes)}, matching);
}

static OTF2_CallbackCode on_get(OTF_EVENT, OTF2_RmaWinRef window, uint32_t peer, uint64_t bytes,
                                uint64_t matching)
{
    return add_transfer(context, ticks, attributes, window,
                        (struct evt_transfer){EVT_GET, peer, otf_bytes(bytes)}, matching);
}

static OTF2_CallbackCode on_atomic(OTF_EVENT, OTF2_RmaWinRef window, uint32_t peer, OTF2_RmaAtomicType type,
                                   uint64_t sent, uint64_t received, uint64_t matching)
{
    return add_transfer(context, ticks, attributes, window,
                        (struct evt_transfer){EVT_ACCUMULATE, peer, otf_bytes(sent ? sent : received)},
                        matching);
}

static OTF2_CallbackCode on_complete(OTF_EVENT, OTF2_RmaWinRef window, uint64_t matching)
{
    struct otf_reading *reading = context;
    for (size_t i = 0; i < reading->at.copies.count; i++) {
        if (reading->at.copies.items[i].matching != matching)
            continue;
        if (!otf_advance(reading, ticks))
            return OTF2_CALLBACK_INTERRUPT;
        end_copy(&reading->at, i);
        return OTF2_CALLBACK_SUCCESS;
    }
    return otf_tally(reading, EVT_REMARK, "OTF2 RmaOpComplete events left out", 1);
}

void otf_handle_transfers(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, on_atomic);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on_complete);
}
