#include "formats/paraver/moment.h"

/* A thread that holds this many cues or steps writes what it can, so that memory stays flat. */
enum { MOST_HELD = 1024 };

static struct prv_thread *open_thread(const struct prv_run *run, uint32_t number)
{
    uint32_t rank = run->header.rank_of.items[number];
    const struct prv_task *task = &run->header.tasks.items[rank];
    const struct prv_labels *labels = &run->labels;
    struct evt_location location = {
        .kind = run->survey.only_measures[task->application] ? EVT_METRIC_SOURCE : EVT_THREAD,
        .rank = rank,
        .thread = number - task->first_thread,
        .name = number < labels->threads.count ? labels->threads.items[number] : NULL,
        .host = task->node && task->node <= labels->nodes.count ? labels->nodes.items[task->node - 1] : NULL,
        .sole_messenger = task->thread_count == 1};
    struct prv_thread *thread = run->threads[number] = memory_zeroed(1, sizeof *thread);
    *thread = (struct prv_thread){.number = number,
                                  .rank = rank,
                                  .only_measures = location.kind == EVT_METRIC_SOURCE,
                                  .is_in_doubt = run->header.is_excerpt,
                                  .state_call_end = NO_TIME,
                                  .last_sample = NO_TIME};
    evt_track_open(&thread->track, run->import->writer, evt_define_location(run->import->trace, &location));
    return thread;
}

/* Returns NULL if another shard holds it. */
static inline struct prv_thread *thread_numbered(const struct prv_run *run, uint32_t number)
{
    if (LIKELY(run->threads[number] != NULL))
        return run->threads[number];
    return import_takes_rank(run->import, run->header.rank_of.items[number]) ? open_thread(run, number)
                                                                             : NULL;
}

static void deal_cues(struct crew *crew, int64_t time)
{
    while (crew->next_cue ? crew->next_cue->time <= time : !crew->has_taken_all_cues) {
        const struct cue *cue = crew->next_cue;
        struct prv_thread *thread = cue ? thread_numbered(crew->run, cue->thread) : NULL;
        if (thread && thread->cues.count >= MOST_HELD && cue->time > thread->time)
            thread_advance(crew, thread, cue->time);
        if (thread)
            *array_push(&thread->cues) = *cue;
        const void *item;
        crew->has_taken_all_cues =
            sorter_next(crew->run->survey.cues[crew->number], &item, NULL, &crew->fault) != STEP_ITEM;
        crew->next_cue = crew->has_taken_all_cues ? NULL : item;
    }
}

static void describe_collective(const struct prv_run *run, struct prv_thread *thread, int64_t type,
                                int64_t value)
{
    size_t count = thread->steps.count;
    while (count && thread->steps.items[count - 1].meaning.type != TYPE_MPI_COLLECTIVE)
        count--;
    struct prv_call *call = count ? &thread->steps.items[count - 1] : &(struct prv_call){0};
    if (type == TYPE_COMMUNICATOR)
        call->communicator = prv_find_communicator(&run->header, thread->rank, value);
    else if (type == TYPE_IS_ROOT)
        call->root = value ? (int64_t)thread->rank : EVT_UNKNOWN;
    else
        *(type == TYPE_BYTES_SENT ? &call->sent : &call->received) = max_i64(value, EVT_UNKNOWN);
}

static void take_caller(struct prv_thread *thread, int64_t type, int64_t value)
{
    if (!thread->callers)
        thread->callers = memory_zeroed(1, sizeof *thread->callers);
    if (!thread->has_callers)
        *thread->callers = (struct callers){0};
    thread->has_callers = true;
    if (type > TYPE_CALLER_LINE)
        thread->callers->lines[type - TYPE_CALLER_LINE - 1] = value;
    else
        thread->callers->functions[type - TYPE_CALLER - 1] = value;
}

static void take_event(struct crew *crew, struct prv_thread *thread, int64_t type, int64_t value)
{
    struct meaning meaning = meaning_of(&crew->meanings, type);
    switch (meaning.kind) {
    case MEANS_COUNTER:
        evt_add(&thread->track, thread->time, EVT_COUNTER, meaning.id)->value = evt_integer(value);
        break;
    case MEANS_NESTED_CALL:
    case MEANS_PHASE:
        array_reserve(&thread->steps, thread->steps.count + 1);
        thread->steps.items[thread->steps.count++] = (struct prv_call){
            meaning,     value,      value ? thread->time : NO_TIME, .communicator = EVT_NONE, EVT_UNKNOWN,
            EVT_UNKNOWN, EVT_UNKNOWN};
        break;
    case MEANS_COLLECTIVE:
        describe_collective(crew->run, thread, type, value);
        break;
    case MEANS_CALLER:
        take_caller(thread, type, value);
        break;
    case MEANS_SAMPLE:
        *array_at(&thread->sampled, type - TYPE_SAMPLED) = thread->only_measures ? 0 : value;
        crew->ignored_events += thread->only_measures;
        break;
    case MEANS_APPLICATION:
        crew->running_threads += value ? 1 : -1;
        break;
    case MEANS_TRACING:
        evt_add(&thread->track, thread->time, EVT_GAP, EVT_NONE)->gap.ends = value != 0;
        thread->is_in_doubt = true;
        thread->last_sample = NO_TIME;
        break;
    default:
        crew->ignored_events++;
    }
}

/* A thread may compute before its first event and after its last, so instants mark where its states do. */
static void take_state(struct crew *crew, struct prv_thread *thread, int64_t state, int64_t end)
{
    if (thread->only_measures)
        return;
    if (!thread->has_state)
        evt_add_bare(&thread->track, thread->time, EVT_INSTANT, crew->run->begin_region);
    thread->has_state = true;
    thread->last_state_end = max_i64(thread->last_state_end, end);
    if (state != STATE_RUNNING && state != STATE_NOT_TRACED && end > thread->time &&
        !crew->run->header.is_own) {
        thread->state = state;
        thread->state_end = end;
    }
}

static void take_record(struct crew *crew, const struct prv_record *record, uint64_t line)
{
    const int64_t *fields = record->fields;
    int64_t time = fields[FIELD_TIME];
    crew->last_record = max_i64(crew->last_record, time);
    if (record->kind == PRV_STATE)
        crew->last_state_end = max_i64(crew->last_state_end, fields[FIELD_STATE_END]);
    if (record->kind == PRV_MESSAGE ||
        (record->kind == PRV_STATE && fields[FIELD_STATE] == STATE_NOT_CREATED))
        return;
    struct prv_thread *thread = thread_numbered(crew->run, record->thread);
    crew->old_collectives += thread && record->kind == PRV_OLD_COLLECTIVE;
    if (!thread || record->kind == PRV_OLD_COLLECTIVE)
        return;
    if (!crew->next_cue || crew->next_cue->time <= time)
        deal_cues(crew, time);
    if (UNLIKELY(time < thread->time)) {
        damage_add(&crew->damage,
                   (struct damage){1, line, "time runs backwards: records must be sorted by time"});
        return;
    }
    if (time > thread->time || thread->steps.count >= MOST_HELD)
        thread_advance(crew, thread, time);
    if (record->kind == PRV_STATE)
        take_state(crew, thread, fields[FIELD_STATE], fields[FIELD_STATE_END]);
    else
        for (size_t i = FIELD_FIRST_TYPE; i < record->field_count; i += 2)
            take_event(crew, thread, fields[i], fields[i + 1]);
}

void crew_take_piece(struct crew *crew, const struct prv_piece *piece)
{
    const struct prv_share *share = &piece->shares.items[crew->number];
    for (const struct prv_record *record = NULL; (record = prv_next_record(share, record));)
        take_record(crew, record, piece->first_line + record->line);
}

static void close_thread(struct crew *crew, struct prv_thread *thread)
{
    thread_advance(crew, thread, NO_TIME);
    if (thread->has_state && thread->last_state_end >= thread->time)
        evt_add_bare(&thread->track, thread->last_state_end, EVT_INSTANT, crew->run->end_region);
    evt_track_close(&thread->track);
    for (size_t i = 0; i < thread->stacks.count; i++)
        array_free(&thread->stacks.items[i].calls);
    array_free(&thread->stacks);
    array_free(&thread->mpi_roles);
    array_free(&thread->steps);
    array_free(&thread->sampled);
    array_free(&thread->cues);
    map_free(&thread->posts);
    map_free(&thread->collective_counts);
    free(thread->callers);
    free(thread);
}

void crew_finish(struct crew *crew)
{
    const struct prv_run *run = crew->run;
    deal_cues(crew, NO_TIME);
    for (size_t i = crew->number; i < run->header.rank_of.count; i += run->survey.crew_count)
        if (run->threads[i])
            close_thread(crew, run->threads[i]);
    meanings_free(&crew->meanings);
    struct evt_trace *trace = run->import->trace;
    evt_note(trace, EVT_REMARK, "events of the tracer's bookkeeping that were left out",
             crew->ignored_events);
    evt_note(trace, EVT_DROPPED, "leaves without an enter", crew->lone_leaves);
    evt_note(trace, EVT_DROPPED, "collective records of the old kind 4", crew->old_collectives);
}
