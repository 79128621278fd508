/* File I/O. A read, write or flush is two events, joined by their handle and a matching id.
 *
 * Libraries are layered: MPI-IO and fwrite call POSIX, and each layer reports the same data. Only the
 * outermost one, which the program called, becomes a record. */
#include "base/hash.h"
#include "base/text/text.h"
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static const char UNFINISHED[] = "I/O operations that never completed";
static const char REPEATED[] = "I/O operations left out, as they repeat those of the library above";

enum { MOST_LAYERS = 16 };

/* EZTrace defines no files, and names the handles after them. */
static uint32_t file_of(struct otf_reading *reading, OTF2_IoHandleRef id)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    const struct otf_io_handle *handle = by_id(definitions->io_handles, id);
    if (!handle)
        return EVT_NONE;
    const OTF2_StringRef *file = by_id(definitions->io_files, handle->file);
    const OTF2_StringRef *name = file ? file : &handle->name;
    return *otf_name(definitions, name) ? otf_stream_name(reading, name) : EVT_NONE;
}

static OTF2_CallbackCode add_moment(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                    OTF2_AttributeList *attributes, uint32_t file,
                                    enum evt_io_operation operation, int64_t offset)
{
    return otf_record(reading, ticks, attributes, EVT_IO, file,
                      &(union evt_fields){.io = {.operation = operation, .offset = offset}});
}

static const struct otf_io_handle *parent_of(const struct otf_reading *reading,
                                             const struct otf_io_handle *handle)
{
    return handle ? by_id(reading->archive->definitions.io_handles, handle->parent) : NULL;
}

static OTF2_CallbackCode add_handle_moment(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                           OTF2_AttributeList *attributes, OTF2_IoHandleRef handle,
                                           enum evt_io_operation operation, int64_t offset)
{
    if (parent_of(reading, by_id(reading->archive->definitions.io_handles, handle)))
        return otf_tally(reading, EVT_REMARK, REPEATED, 1);
    return add_moment(reading, ticks, attributes, file_of(reading, handle), operation, offset);
}

static OTF2_CallbackCode on_open(OTF_EVENT, OTF2_IoHandleRef handle, OTF2_IoAccessMode mode,
                                 OTF2_IoCreationFlag creation, OTF2_IoStatusFlag status)
{
    return add_handle_moment(context, ticks, attributes, handle, EVT_OPEN, EVT_UNKNOWN);
}

static OTF2_CallbackCode on_close(OTF_EVENT, OTF2_IoHandleRef handle)
{
    return add_handle_moment(context, ticks, attributes, handle, EVT_CLOSE, EVT_UNKNOWN);
}

static OTF2_CallbackCode on_seek(OTF_EVENT, OTF2_IoHandleRef handle, int64_t asked, OTF2_IoSeekOption whence,
                                 uint64_t offset)
{
    return add_handle_moment(context, ticks, attributes, handle, EVT_SEEK,
                             max_i64((int64_t)offset, EVT_UNKNOWN));
}

static OTF2_CallbackCode on_duplicate(OTF_EVENT, OTF2_IoHandleRef handle, OTF2_IoHandleRef copy,
                                      OTF2_IoStatusFlag status)
{
    return add_handle_moment(context, ticks, attributes, handle, EVT_IO_OTHER, EVT_UNKNOWN);
}

static OTF2_CallbackCode on_change(OTF_EVENT, OTF2_IoHandleRef handle, OTF2_IoStatusFlag status)
{
    return add_handle_moment(context, ticks, attributes, handle, EVT_IO_OTHER, EVT_UNKNOWN);
}

static OTF2_CallbackCode on_delete(OTF_EVENT, OTF2_IoParadigmRef paradigm, OTF2_IoFileRef file)
{
    struct otf_reading *reading = context;
    uint32_t name = otf_stream_name(reading, by_id(reading->archive->definitions.io_files, file));
    return add_moment(reading, ticks, attributes, name, EVT_IO_OTHER, EVT_UNKNOWN);
}

static int64_t operation_key(OTF2_IoHandleRef handle, uint64_t matching)
{
    uint64_t key[] = {handle, matching};
    return (int64_t)hash_bytes(key, sizeof key);
}

static int64_t take_offset(struct otf_reading *reading, OTF2_AttributeList *attributes)
{
    const struct otf_definitions *definitions = &reading->archive->definitions;
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value = {0};
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(attributes); i++) {
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
        if (type == OTF2_TYPE_UINT64 &&
            text_equals(otf_name(definitions, by_id(definitions->attributes, id)), OTF_IO_OFFSET)) {
            OTF2_AttributeList_RemoveAttribute(attributes, id);
            return max_i64(value.int64, EVT_UNKNOWN);
        }
    }
    return EVT_UNKNOWN;
}

static enum evt_io_operation operation_of(OTF2_IoOperationMode mode)
{
    static const enum evt_io_operation operations[] = {[OTF2_IO_OPERATION_MODE_READ] = EVT_READ,
                                                       [OTF2_IO_OPERATION_MODE_WRITE] = EVT_WRITE,
                                                       [OTF2_IO_OPERATION_MODE_FLUSH] = EVT_FLUSH};
    return mode < COUNT_OF(operations) ? operations[mode] : EVT_IO_OTHER;
}

/* Removes a pending operation and returns it, or NULL if there is none. It stays valid until the next one
 * begins. */
static const struct otf_pending_io *take_pending(struct otf_progress *at, int64_t key)
{
    at->is_in_blocking_io &= key != at->blocking_io;
    return evt_requests_end(&at->io, key);
}

/* A buffered library may pass its data on long after it has reported them, so any earlier use of a parent
 * handle makes this a repeat. If the archive names no parents, a repeat shows as one library's operation
 * inside another's. */
static bool repeats_outer_layer(const struct otf_reading *reading, const struct otf_io_handle *handle)
{
    const struct otf_progress *at = &reading->at;
    if (handle && handle->paradigm != at->blocking_paradigm && at->is_in_blocking_io)
        return true;
    for (int layer = 0; handle && layer < MOST_LAYERS; layer++, handle = parent_of(reading, handle))
        if (map_get(&at->used_handles, handle->parent) != MAP_ABSENT)
            return true;
    return false;
}

static OTF2_CallbackCode on_begin(OTF_EVENT, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                                  OTF2_IoOperationFlag flags, uint64_t asked, uint64_t matching)
{
    struct otf_reading *reading = context;
    struct otf_progress *at = &reading->at;
    int64_t key = operation_key(handle, matching);
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    if (take_pending(at, key))
        otf_tally(reading, EVT_DROPPED, UNFINISHED, 1);
    const struct otf_io_handle *defined = by_id(reading->archive->definitions.io_handles, handle);
    bool is_repeat = repeats_outer_layer(reading, defined);
    if (defined)
        map_put(&at->used_handles, handle, 0);
    if (defined && !is_repeat && !(flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING)) {
        at->is_in_blocking_io = true;
        at->blocking_io = key;
        at->blocking_paradigm = defined->paradigm;
    }
    *(struct otf_pending_io *)evt_requests_begin(&at->io, key) =
        (struct otf_pending_io){at->now, take_offset(reading, attributes), operation_of(mode), is_repeat};
    otf_drop_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_complete(OTF_EVENT, OTF2_IoHandleRef handle, uint64_t bytes, uint64_t matching)
{
    struct otf_reading *reading = context;
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    const struct otf_pending_io *pending = take_pending(&reading->at, operation_key(handle, matching));
    if (!pending)
        return otf_tally(reading, EVT_DROPPED, "ends of I/O operations that never began", 1);
    if (pending->is_repeat)
        return otf_tally(reading, EVT_REMARK, REPEATED, 1);
    struct evt_io io = {pending->operation, max_i64((int64_t)bytes, EVT_UNKNOWN), pending->offset,
                        reading->at.now - pending->start};
    return otf_record(reading, ticks, attributes, EVT_IO, file_of(reading, handle),
                      &(union evt_fields){.io = io});
}

static OTF2_CallbackCode on_cancel(OTF_EVENT, OTF2_IoHandleRef handle, uint64_t matching)
{
    struct otf_reading *reading = context;
    take_pending(&reading->at, operation_key(handle, matching));
    return otf_tally(reading, EVT_DROPPED, UNFINISHED, 1);
}

void otf_end_io(struct otf_reading *reading)
{
    otf_tally(reading, EVT_DROPPED, UNFINISHED, evt_requests_count(&reading->at.io));
}

void otf_handle_io(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(callbacks, on_open);
    OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(callbacks, on_close);
    OTF2_EvtReaderCallbacks_SetIoSeekCallback(callbacks, on_seek);
    OTF2_EvtReaderCallbacks_SetIoDuplicateHandleCallback(callbacks, on_duplicate);
    OTF2_EvtReaderCallbacks_SetIoChangeStatusFlagsCallback(callbacks, on_change);
    OTF2_EvtReaderCallbacks_SetIoDeleteFileCallback(callbacks, on_delete);
    OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(callbacks, on_complete);
    OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback(callbacks, on_cancel);
}
