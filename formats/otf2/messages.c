/* Reads messages and collectives. The events give each peer as a position in its communicator. */
#include "base/hash.h"
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static const struct otf_location *find_peer(const struct otf_reading *reading,
                                            const struct otf_channel *channel, uint32_t peer)
{
    return channel ? otf_peer(reading->archive, &channel->peers, peer) : NULL;
}

/* Converters store an arrow between any two locations as a message in a communicator that has no paradigm. */
static OTF2_CallbackCode add_arrow(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                   OTF2_AttributeList *attributes, OTF2_CommRef communicator,
                                   const struct otf_location *peer, int64_t tag, bool sends)
{
    OTF2_LocationRef own = reading->at.location->id;
    uint64_t key[] = {communicator, sends ? own : peer->id, sends ? peer->id : own, (uint64_t)tag};
    uint64_t channel = hash_bytes(key, sizeof key);
    uint64_t id = channel + otf_next_serial(reading, channel + sends);
    uint32_t name =
        otf_stream_name(reading, &by_id(reading->archive->definitions.communicators, communicator)->name);
    return otf_record(reading, ticks, attributes, EVT_LINK, name,
                      &(union evt_fields){.link = {sends ? EVT_LINK_FROM : EVT_LINK_TO, EVT_FLOW,
                                                   (int64_t)(id & INT64_MAX)}});
}

static ALWAYS_INLINE OTF2_CallbackCode add_message(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                                   OTF2_AttributeList *attributes, enum evt_kind kind,
                                                   OTF2_CommRef communicator, struct evt_message message)
{
    const struct otf_channel *channel = otf_communicator(reading, communicator);
    if (!channel)
        return otf_tally(reading, EVT_DROPPED, "messages in undefined communicators", 1);
    const struct otf_location *peer = find_peer(reading, channel, (uint32_t)message.peer);
    if (!peer)
        return otf_tally(reading, EVT_DROPPED, "messages whose peer is not in their communicator", 1);
    if (channel->peers.remote->paradigm == OTF2_PARADIGM_NONE)
        return add_arrow(reading, ticks, attributes, communicator, peer, message.tag, kind == EVT_SEND);
    message.peer = peer->in_stream.rank;
    message.tag = (int32_t)message.tag;
    reading->at.messages++;
    return otf_record(reading, ticks, attributes, kind, channel->id, &(union evt_fields){.message = message});
}

static OTF2_CallbackCode on_send(OTF_EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes)
{
    return add_message(context, ticks, attributes, EVT_SEND, communicator,
                       (struct evt_message){peer, tag, otf_bytes(bytes)});
}

static OTF2_CallbackCode on_receive(OTF_EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                    uint64_t bytes)
{
    return add_message(context, ticks, attributes, EVT_RECEIVE, communicator,
                       (struct evt_message){peer, tag, otf_bytes(bytes)});
}

static OTF2_CallbackCode on_nonblocking_send(OTF_EVENT, uint32_t peer, OTF2_CommRef communicator,
                                             uint32_t tag, uint64_t bytes, uint64_t request)
{
    return add_message(context, ticks, attributes, EVT_SEND, communicator,
                       (struct evt_message){peer, tag, otf_bytes(bytes), (int64_t)request, true});
}

static OTF2_CallbackCode on_nonblocking_receive(OTF_EVENT, uint32_t peer, OTF2_CommRef communicator,
                                                uint32_t tag, uint64_t bytes, uint64_t request)
{
    return add_message(context, ticks, attributes, EVT_RECEIVE, communicator,
                       (struct evt_message){peer, tag, otf_bytes(bytes), (int64_t)request, true});
}

static OTF2_CallbackCode add_request(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                     OTF2_AttributeList *attributes, enum evt_kind kind, uint64_t request)
{
    reading->at.messages++;
    return otf_record(reading, ticks, attributes, kind, EVT_NONE,
                      &(union evt_fields){.request = {(int64_t)request}});
}

static OTF2_CallbackCode on_send_done(OTF_EVENT, uint64_t request)
{
    return add_request(context, ticks, attributes, EVT_SEND_DONE, request);
}

static OTF2_CallbackCode on_post(OTF_EVENT, uint64_t request)
{
    return add_request(context, ticks, attributes, EVT_POST, request);
}

static OTF2_CallbackCode on_cancel(OTF_EVENT, uint64_t request)
{
    return add_request(context, ticks, attributes, EVT_CANCEL, request);
}

static OTF2_CallbackCode on_collective_post(OTF_EVENT, uint64_t request)
{
    return add_request(context, ticks, attributes, EVT_COLLECTIVE_POST, request);
}

static OTF2_CallbackCode on_collective_begin(OTF_EVENT)
{
    struct otf_reading *reading = context;
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    reading->at.in_collective = true;
    reading->at.collective_start = reading->at.now;
    otf_drop_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static int64_t world_root(const struct otf_reading *reading, const struct otf_channel *channel, uint32_t root)
{
    const struct otf_location *location =
        root == OTF2_COLLECTIVE_ROOT_SELF ? reading->at.location : find_peer(reading, channel, root);
    return location ? (int64_t)location->in_stream.rank : EVT_UNKNOWN;
}

static ALWAYS_INLINE OTF2_CallbackCode add_collective(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                                      OTF2_AttributeList *attributes,
                                                      const struct otf_channel *channel,
                                                      struct evt_collective collective)
{
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    if (reading->at.in_collective && !collective.nonblocking) {
        collective.duration = reading->at.now - reading->at.collective_start;
        reading->at.in_collective = false;
    }
    if (!channel)
        return otf_tally(reading, EVT_DROPPED, "collectives in undefined communicators", 1);
    collective.root = world_root(reading, channel, (uint32_t)collective.root);
    reading->at.messages++;
    return otf_record(reading, ticks, attributes, EVT_COLLECTIVE, channel->id,
                      &(union evt_fields){.collective = collective});
}

OTF2_CallbackCode otf_add_own_collective(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                         OTF2_AttributeList *attributes, OTF2_CommRef communicator)
{
    union evt_fields fields = {0};
    bool has_sequence = reading->at.location->in_stream.kind == EVT_GPU_STREAM;
    for (unsigned i = 0; i < (has_sequence ? OTF_COLLECTIVE_FIELDS : OTF_COLLECTIVE_FIELDS - 1); i++)
        otf_take_own(reading, attributes, OTF_OWN_FIELDS + i, &fields.all[i]);
    const struct otf_channel *channel = otf_communicator(reading, communicator);
    if (!channel || (uint64_t)fields.collective.operation >= EVT_OPERATION_COUNT)
        return otf_damaged(reading, "the collective's communicator or operation is undefined");
    reading->at.messages++;
    return otf_record(reading, ticks, attributes, EVT_COLLECTIVE, channel->id, &fields);
}

static OTF2_CallbackCode on_collective(OTF_EVENT, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                       uint32_t root, uint64_t sent, uint64_t received)
{
    struct evt_collective collective = {otf_operation(operation), root, otf_bytes(sent), otf_bytes(received)};
    return add_collective(context, ticks, attributes, otf_communicator(context, communicator), collective);
}

static OTF2_CallbackCode on_nonblocking_collective(OTF_EVENT, OTF2_CollectiveOp operation,
                                                   OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                                   uint64_t received, uint64_t request)
{
    struct evt_collective collective = {
        otf_operation(operation), root, otf_bytes(sent), otf_bytes(received), .request = (int64_t)request,
        .nonblocking = true};
    return add_collective(context, ticks, attributes, otf_communicator(context, communicator), collective);
}

static OTF2_CallbackCode on_window_collective(OTF_EVENT, OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level,
                                              OTF2_RmaWinRef window, uint32_t root, uint64_t sent,
                                              uint64_t received)
{
    struct evt_collective collective = {otf_operation(operation), root, otf_bytes(sent), otf_bytes(received)};
    return add_collective(context, ticks, attributes, otf_window(context, window), collective);
}

void otf_handle_messages(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_nonblocking_send);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_nonblocking_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_send_done);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_post);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancel);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_collective_post);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_nonblocking_collective);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(callbacks, on_window_collective);
}
