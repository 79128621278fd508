/* Counts, by kind, the events that no record stands for. */
#include "formats/otf2/events.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A MARKER event says nothing that calls and other records do not, so it only gets a remark. A LOST event is
 * reported as dropped. */
/* clang-format off */
#define LEFT_OUT_EVENTS(MARKER, LOST) \
    MARKER(CommCreate, OTF2_CommRef communicator) \
    MARKER(CommDestroy, OTF2_CommRef communicator) \
    MARKER(MpiRequestTest, uint64_t request) \
    MARKER(ThreadCreate, OTF2_CommRef contingent, uint64_t number) \
    MARKER(ThreadBegin, OTF2_CommRef contingent, uint64_t number) \
    MARKER(ThreadWait, OTF2_CommRef contingent, uint64_t number) \
    MARKER(ThreadEnd, OTF2_CommRef contingent, uint64_t number) \
    MARKER(ThreadTeamBegin, OTF2_CommRef team) \
    MARKER(ThreadTeamEnd, OTF2_CommRef team) \
    MARKER(ThreadTaskCreate, OTF2_CommRef team, uint32_t creator, uint32_t generation) \
    MARKER(ThreadTaskComplete, OTF2_CommRef team, uint32_t creator, uint32_t generation) \
    MARKER(OmpTaskCreate, uint64_t task) \
    MARKER(OmpTaskComplete, uint64_t task) \
    MARKER(RmaWinCreate, OTF2_RmaWinRef window) \
    MARKER(RmaWinDestroy, OTF2_RmaWinRef window) \
    MARKER(RmaOpCompleteRemote, OTF2_RmaWinRef window, uint64_t matching) \
    MARKER(RmaOpTest, OTF2_RmaWinRef window, uint64_t matching) \
    MARKER(IoOperationTest, OTF2_IoHandleRef handle, uint64_t matching) \
    MARKER(IoOperationIssued, OTF2_IoHandleRef handle, uint64_t matching) \
    LOST(RmaGroupSync, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, OTF2_GroupRef group) \
    LOST(RmaSync, OTF2_RmaWinRef window, uint32_t peer, OTF2_RmaSyncType type) \
    LOST(RmaWaitChange, OTF2_RmaWinRef window) \
    LOST(RmaRequestLock, OTF2_RmaWinRef window, uint32_t peer, uint64_t lock, OTF2_LockType type) \
    LOST(RmaAcquireLock, OTF2_RmaWinRef window, uint32_t peer, uint64_t lock, OTF2_LockType type) \
    LOST(RmaTryLock, OTF2_RmaWinRef window, uint32_t peer, uint64_t lock, OTF2_LockType type) \
    LOST(RmaReleaseLock, OTF2_RmaWinRef window, uint32_t peer, uint64_t lock) \
    LOST(IoAcquireLock, OTF2_IoHandleRef handle, OTF2_LockType type) \
    LOST(IoTryLock, OTF2_IoHandleRef handle, OTF2_LockType type) \
    LOST(IoReleaseLock, OTF2_IoHandleRef handle, OTF2_LockType type)
/* clang-format on */

#define DEFINE_MARKER(Name, ...)                                                                             \
    static OTF2_CallbackCode on_##Name(OTF_EVENT, __VA_ARGS__)                                               \
    {                                                                                                        \
        return otf_tally(context, EVT_REMARK, "OTF2 " #Name " events left out", 1);                          \
    }
#define DEFINE_LOST(Name, ...)                                                                               \
    static OTF2_CallbackCode on_##Name(OTF_EVENT, __VA_ARGS__)                                               \
    {                                                                                                        \
        return otf_tally(context, EVT_DROPPED, "OTF2 " #Name " events", 1);                                  \
    }
#define REGISTER(Name, ...) OTF2_EvtReaderCallbacks_Set##Name##Callback(callbacks, on_##Name);

LEFT_OUT_EVENTS(DEFINE_MARKER, DEFINE_LOST)

static OTF2_CallbackCode on_unknown(OTF_EVENT)
{
    struct otf_reading *reading = context;
    if (reading->at.location->is_cut)
        return otf_damaged(reading, "the kind of event is unknown");
    return otf_tally(reading, EVT_DROPPED, "OTF2 events of kinds newer than libotf2 " OTF2_VERSION, 1);
}

void otf_handle_left_out(OTF2_EvtReaderCallbacks *callbacks)
{
    LEFT_OUT_EVENTS(REGISTER, REGISTER)
    OTF2_EvtReaderCallbacks_SetUnknownCallback(callbacks, on_unknown);
}
