/* Reads the events for calls, threads, tasks, locks and gaps in the recording. */
#include "formats/otf2/events.h"

#include "formats/common/import/unrecorded.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

OTF2_CallbackCode otf_damaged(struct otf_reading *reading, const char *cause)
{
    fault_set(&reading->damage, FAULT_INPUT, "%s", cause);
    return OTF2_CALLBACK_INTERRUPT;
}

bool otf_reject_time(struct otf_reading *reading, OTF2_TimeStamp ticks)
{
    bool is_in_range = ticks >= reading->timer.first && ticks <= reading->timer.last;
    otf_damaged(reading,
                is_in_range ? "time runs backwards" : "the time is more than a century from the start");
    return false;
}

OTF2_CallbackCode otf_tally(struct otf_reading *reading, enum evt_note_kind kind, const char *what,
                            uint64_t count)
{
    size_t index = 0;
    while (index < reading->tallies.count && reading->tallies.items[index].what != what)
        index++;
    struct otf_tally *tally = array_at(&reading->tallies, index);
    *tally = (struct otf_tally){what, kind, tally->count + count};
    return OTF2_CALLBACK_SUCCESS;
}

uint32_t otf_next_serial(struct otf_reading *reading, uint64_t key)
{
    uint32_t last = map_get(&reading->at.serials, key);
    uint32_t serial = last == MAP_ABSENT ? 0 : last + 1;
    map_put(&reading->at.serials, key, serial);
    return serial;
}

static void add_call_with_attributes(struct otf_reading *reading, enum evt_kind kind, uint32_t region,
                                     OTF2_AttributeList *attributes)
{
    struct evt_track *track = &reading->at.track;
    int64_t elapsed = 0, reason = 0, repairs = 0, remaining = 0;
    otf_take_own(reading, attributes, OTF_OWN_REMAINING, &remaining);
    otf_take_own(reading, attributes, OTF_OWN_REPAIRS, &repairs);
    if (otf_take_own(reading, attributes, OTF_OWN_RESUMED, &elapsed))
        evt_add(track, reading->at.now, EVT_RESUME, region)->resume.elapsed = elapsed;
    else if (otf_take_own(reading, attributes, OTF_OWN_CUT, &reason) && (uint64_t)reason <= EVT_CUT_PAUSED)
        evt_add(track, reading->at.now, EVT_CUT, region)->cut =
            (struct evt_cut){reason, repairs != 0, remaining};
    else
        evt_add_bare(track, reading->at.now, kind, region);
    otf_add_attributes(reading, attributes);
}

void otf_watch_matched_receive(struct otf_reading *reading, enum evt_kind kind, uint32_t region)
{
    struct otf_progress *at = &reading->at;
    if (map_get(&reading->regions->matched_receives, region) == MAP_ABSENT)
        return;
    if (kind == EVT_ENTER) {
        at->messages_at_matched_receive = at->messages;
    } else if (at->messages_at_matched_receive == at->messages) {
        evt_add(&at->track, at->now, EVT_POST, EVT_NONE)->request.id = UNRECORDED_RECEIVE_REQUEST;
        at->messages++;
    }
}

static __attribute__((noinline)) OTF2_CallbackCode add_any_call(struct otf_reading *reading,
                                                                OTF2_TimeStamp ticks,
                                                                OTF2_AttributeList *attributes,
                                                                enum evt_kind kind, OTF2_RegionRef id)
{
    uint32_t region = otf_region(reading, id);
    if (region == EVT_NONE || !otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    otf_watch_matched_receive(reading, kind, region);
    if (otf_is_on_foreign_stream(reading)) {
        work_lanes_turn(&reading->at.lanes, kind, region);
        if (kind == EVT_LEAVE)
            otf_end_collective_kernel(reading, id);
    }
    add_call_with_attributes(reading, kind, region, attributes);
    if (kind == EVT_LEAVE) /* what follows an enter describes that call, and so goes to its lane */
        work_lanes_turn_back(&reading->at.lanes);
    return OTF2_CALLBACK_SUCCESS;
}

/* Nearly all events come through here. Its only real call is a tail call, so it has no registers to save. */
static ALWAYS_INLINE OTF2_CallbackCode add_bare_call(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                                     enum evt_kind kind, OTF2_RegionRef id)
{
    struct otf_progress *at = &reading->at;
    struct otf_recent_region recent = reading->regions->recent[id & reading->regions->recent_mask];
    if (UNLIKELY(recent.id_plus_1 != (uint64_t)id + 1 || !otf_can_advance(reading, ticks) ||
                 ticks < reading->timer.origin || !evt_track_has_room(&at->track)))
        return add_any_call(reading, ticks, NULL, kind, id);
    otf_advance(reading, ticks);
    evt_add_bare(&at->track, at->now, kind, recent.region);
    return OTF2_CALLBACK_SUCCESS;
}

static __attribute__((noinline)) OTF2_CallbackCode
add_call_checking_attributes(struct otf_reading *reading, OTF2_TimeStamp ticks,
                             OTF2_AttributeList *attributes, enum evt_kind kind, OTF2_RegionRef id)
{
    return OTF2_AttributeList_GetNumberOfElements(attributes)
               ? add_any_call(reading, ticks, attributes, kind, id)
               : add_bare_call(reading, ticks, kind, id);
}

static ALWAYS_INLINE OTF2_CallbackCode add_call(struct otf_reading *reading, OTF2_TimeStamp ticks,
                                                OTF2_AttributeList *attributes, enum evt_kind kind,
                                                OTF2_RegionRef id)
{
    return reading->has_attributes ? add_call_checking_attributes(reading, ticks, attributes, kind, id)
                                   : add_bare_call(reading, ticks, kind, id);
}

static OTF2_CallbackCode on_enter(OTF_EVENT, OTF2_RegionRef region)
{
    return add_call(context, ticks, attributes, EVT_ENTER, region);
}

static OTF2_CallbackCode on_leave(OTF_EVENT, OTF2_RegionRef region)
{
    return add_call(context, ticks, attributes, EVT_LEAVE, region);
}

void otf_add_instant(struct otf_reading *reading, const char *name)
{
    evt_add_bare(&reading->at.track, reading->at.now, EVT_INSTANT,
                 import_region(reading->archive->import, &(struct evt_region){.name = name}));
}

/* A flush becomes an instant and not a call, so that the profile agrees with what other tools show. */
static OTF2_CallbackCode on_flush(OTF_EVENT, OTF2_TimeStamp end)
{
    struct otf_reading *reading = context;
    struct import *import = reading->archive->import;
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    otf_add_instant(reading, "trace buffer flush");
    if (end >= ticks && end <= reading->timer.last)
        evt_add_number(&reading->at.track, evt_define_name(import->trace, "duration_ns"),
                       evt_integer(otf_duration(&reading->timer, end - ticks)));
    otf_add_attributes(reading, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

/* The program's begin and end become instants, so that the stream spans the whole run and not only its
 * calls. */
static OTF2_CallbackCode add_program_mark(struct otf_reading *reading, OTF2_TimeStamp ticks, const char *name)
{
    if (!otf_advance(reading, ticks))
        return OTF2_CALLBACK_INTERRUPT;
    otf_add_instant(reading, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(OTF_EVENT, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    return add_program_mark(context, ticks, "program begin");
}

static OTF2_CallbackCode on_program_end(OTF_EVENT, int64_t status)
{
    return add_program_mark(context, ticks, "program end");
}

static OTF2_CallbackCode on_measurement(OTF_EVENT, OTF2_MeasurementMode mode)
{
    struct otf_reading *reading = context;
    reading->at.messages++;
    return otf_record(reading, ticks, attributes, EVT_GAP, EVT_NONE,
                      &(union evt_fields){.gap = {mode == OTF2_MEASUREMENT_ON}});
}

static OTF2_CallbackCode on_fork(OTF_EVENT, OTF2_Paradigm model, uint32_t threads)
{
    return otf_record(context, ticks, attributes, EVT_FORK, EVT_NONE, &(union evt_fields){.team = {threads}});
}

static OTF2_CallbackCode on_join(OTF_EVENT, OTF2_Paradigm model)
{
    return otf_record(context, ticks, attributes, EVT_JOIN, EVT_NONE,
                      &(union evt_fields){.team = {EVT_UNKNOWN}});
}

/* Each threading model numbers its locks on its own. */
static int64_t lock_id(OTF2_Paradigm model, uint32_t lock)
{
    return model == OTF2_PARADIGM_OPENMP ? lock : (int64_t)map_pair(model, lock);
}

static OTF2_CallbackCode on_acquire(OTF_EVENT, OTF2_Paradigm model, uint32_t lock, uint32_t order)
{
    return otf_record(context, ticks, attributes, EVT_LOCK, EVT_NONE,
                      &(union evt_fields){.lock = {lock_id(model, lock), false, order}});
}

static OTF2_CallbackCode on_release(OTF_EVENT, OTF2_Paradigm model, uint32_t lock, uint32_t order)
{
    return otf_record(context, ticks, attributes, EVT_LOCK, EVT_NONE,
                      &(union evt_fields){.lock = {lock_id(model, lock), true, order}});
}

static OTF2_CallbackCode on_task_switch(OTF_EVENT, OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    int64_t task = otf_task_id(team, creator, generation);
    OTF2_CallbackCode code = otf_record(context, ticks, attributes, EVT_TASK_SWITCH, EVT_NONE,
                                        &(union evt_fields){.task = {task}});
    if (code == OTF2_CALLBACK_SUCCESS)
        otf_resume_passing_task(context, task);
    return code;
}

/* Version 1.1 of OTF2 has the following events in place of those for threads. */

static OTF2_CallbackCode on_old_fork(OTF_EVENT, uint32_t threads)
{
    return on_fork(location_id, ticks, position, context, attributes, OTF2_PARADIGM_OPENMP, threads);
}

static OTF2_CallbackCode on_old_join(OTF_EVENT)
{
    return on_join(location_id, ticks, position, context, attributes, OTF2_PARADIGM_OPENMP);
}

static OTF2_CallbackCode on_old_acquire(OTF_EVENT, uint32_t lock, uint32_t order)
{
    return on_acquire(location_id, ticks, position, context, attributes, OTF2_PARADIGM_OPENMP, lock, order);
}

static OTF2_CallbackCode on_old_release(OTF_EVENT, uint32_t lock, uint32_t order)
{
    return on_release(location_id, ticks, position, context, attributes, OTF2_PARADIGM_OPENMP, lock, order);
}

static OTF2_CallbackCode on_old_task_switch(OTF_EVENT, uint64_t task)
{
    return otf_record(context, ticks, attributes, EVT_TASK_SWITCH, EVT_NONE,
                      &(union evt_fields){.task = {(int64_t)task}});
}

OTF2_EvtReaderCallbacks *otf_new_event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = memory_checked(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_measurement);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(callbacks, on_join);
    OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback(callbacks, on_acquire);
    OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback(callbacks, on_release);
    OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(callbacks, on_task_switch);
    OTF2_EvtReaderCallbacks_SetOmpForkCallback(callbacks, on_old_fork);
    OTF2_EvtReaderCallbacks_SetOmpJoinCallback(callbacks, on_old_join);
    OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback(callbacks, on_old_acquire);
    OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback(callbacks, on_old_release);
    OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback(callbacks, on_old_task_switch);
    otf_handle_values(callbacks);
    otf_handle_messages(callbacks);
    otf_handle_contexts(callbacks);
    otf_handle_transfers(callbacks);
    otf_handle_io(callbacks);
    otf_handle_left_out(callbacks);
    return callbacks;
}
