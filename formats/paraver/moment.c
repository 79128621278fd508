#include "formats/paraver/moment.h"

static const struct meaning states = {TYPE_OF_STATES, MEANS_PHASE, 0};

static bool explains_state(const struct callee *callee)
{
    return callee->category != EVT_CLASS_USER && callee->category != EVT_CLASS_OPENMP_WORK;
}

static void add_collective(struct prv_thread *thread, const struct prv_call *call)
{
    uint32_t earlier = map_get(&thread->collective_counts, call->communicator) + 1;
    map_put(&thread->collective_counts, call->communicator, earlier);
    evt_add(&thread->track, thread->time, EVT_COLLECTIVE, call->communicator)->collective =
        (struct evt_collective){.operation = call->callee.routine.operation,
                                .root = call->root,
                                .sent = call->sent,
                                .received = call->received,
                                .duration = thread->time - call->start,
                                .sequence = thread->is_in_doubt ? -(int64_t)earlier - 1 : 0};
}

static void leave(struct prv_thread *thread, const struct prv_call *call)
{
    if (call->callee.region == EVT_NONE)
        return;
    if (call->callee.routine.roles & ROLE_COLLECTIVE && call->communicator != EVT_NONE)
        add_collective(thread, call);
    evt_leave(&thread->track, thread->time, call->callee.region);
    thread->explaining_calls -= explains_state(&call->callee);
    thread->mpi_roles.count -= call->callee.routine.roles != 0;
}

static void take_step(struct crew *crew, struct prv_thread *thread, const struct prv_call *step)
{
    struct call_stack *stack = array_at(&thread->stacks, step->meaning.id);
    bool enters = step->start != NO_TIME;
    if (stack->calls.count && (!enters || step->meaning.kind == MEANS_PHASE))
        leave(thread, &stack->calls.items[--stack->calls.count]);
    else
        crew->lone_leaves += !enters;
    if (!enters)
        return;
    array_reserve(&stack->calls, stack->calls.count + 1);
    stack->calls.items[stack->calls.count++] = *step;
    if (step->callee.region == EVT_NONE)
        return;
    evt_enter(&thread->track, thread->time, step->callee.region);
    thread->explaining_calls += explains_state(&step->callee);
    if (step->callee.routine.roles)
        *array_push(&thread->mpi_roles) = step->callee.routine.roles;
}

static bool can_hold(unsigned roles, enum cue_kind kind)
{
    if (kind == CUE_SEND)
        return roles & (ROLE_SENDS | ROLE_STARTS);
    bool posts = roles & (ROLE_RECEIVES | ROLE_STARTS) && roles & ROLE_IMMEDIATE;
    return kind == CUE_POST ? posts : roles & (ROLE_RECEIVES | ROLE_COMPLETES) && !posts;
}

/* Returns after how many of the moment's steps the cues of a kind belong, or SIZE_MAX if they are not
 * written. A send begins with its call, while a receive and a post end with theirs. A blocking receive needs
 * no post. */
static size_t place_of_cues(const struct prv_thread *thread, enum cue_kind kind)
{
    size_t open = thread->mpi_roles.count, steps = thread->steps.count;
    bool fits_open_call = open && can_hold(thread->mpi_roles.items[open - 1], kind);
    if (fits_open_call && kind != CUE_SEND)
        return 0;
    for (size_t i = 0; i < steps; i++)
        if (can_hold(thread->steps.items[i].callee.routine.roles, kind))
            return i + 1;
    if (kind == CUE_POST)
        return SIZE_MAX;
    bool has_entered = steps && thread->steps.items[steps - 1].start != NO_TIME;
    bool has_left = steps && thread->steps.items[0].start == NO_TIME;
    return !fits_open_call && has_entered && (kind == CUE_SEND || !has_left) ? steps : 0;
}

/* Between two threads of one task, Extrae's messages stand for launches and for dependencies of tasks. */
static void write_cue(const struct prv_run *run, struct prv_thread *thread, const struct cue *cue)
{
    uint32_t peer = run->header.rank_of.items[cue->peer];
    bool is_send = cue->kind == CUE_SEND;
    if (peer == thread->rank && cue->peer != thread->number && !thread->mpi_roles.count) {
        if (cue->kind != CUE_POST)
            evt_add(&thread->track, cue->time, EVT_LINK, run->arrow_name)->link =
                (struct evt_link){is_send ? EVT_LINK_FROM : EVT_LINK_TO, EVT_FLOW, cue->message};
    } else if (cue->kind == CUE_POST) {
        map_put(&thread->posts, (uint64_t)cue->message, 0);
        evt_add(&thread->track, cue->time, EVT_POST, EVT_NONE)->request.id = cue->message;
    } else {
        bool was_posted = !is_send && map_remove(&thread->posts, (uint64_t)cue->message) != MAP_ABSENT;
        evt_add(&thread->track, cue->time, is_send ? EVT_SEND : EVT_RECEIVE, run->unknown_communicator)
            ->message = (struct evt_message){
            peer, cue->tag, cue->bytes, was_posted ? cue->message : 0, was_posted, cue->sequence};
    }
}

/* A sample stands for the time since the one before. */
static void write_sample(struct crew *crew, struct prv_thread *thread)
{
    uint32_t path = EVT_NONE;
    while (thread->sampled.count) {
        int64_t function = thread->sampled.items[--thread->sampled.count];
        if (function)
            path = evt_define_path(crew->run->import->trace, path,
                                   callee_of(&crew->meanings, TYPE_SAMPLED, function, NULL)->region);
    }
    if (path == EVT_NONE)
        return;
    evt_add(&thread->track, thread->time, EVT_SAMPLE, path)->sample.period =
        thread->last_sample == NO_TIME ? 0 : thread->time - thread->last_sample;
    thread->last_sample = thread->time;
}

/* Finds the regions of the moment's steps. States mostly repeat what events say, so a state becomes a call
 * only if no other call accounts for it. */
static void name_steps(struct crew *crew, struct prv_thread *thread)
{
    size_t explaining = thread->explaining_calls;
    bool has_entered = false;
    for (struct prv_call *step = thread->steps.items; step != thread->steps.items + thread->steps.count;
         step++) {
        if (step->value) {
            has_entered = true;
            const struct callers *callers = thread->has_callers ? thread->callers : NULL;
            step->callee = *callee_of(&crew->meanings, step->meaning.type, step->value, callers);
        } else if (explaining && step->meaning.id < thread->stacks.count) {
            const struct call_stack *stack = &thread->stacks.items[step->meaning.id];
            explaining -=
                stack->calls.count && explains_state(&stack->calls.items[stack->calls.count - 1].callee);
        }
    }
    if (!thread->state_end || has_entered || explaining)
        return;
    *array_push(&thread->steps) =
        (struct prv_call){.meaning = states,
                          .start = thread->time,
                          .callee = *callee_of(&crew->meanings, TYPE_OF_STATES, thread->state, NULL),
                          .communicator = EVT_NONE};
    thread->state_call_end = thread->state_end;
}

static void give_root(const struct prv_run *run, struct prv_thread *thread, const struct cue *cue)
{
    for (size_t i = 0; i < thread->steps.count; i++) {
        struct prv_call *step = &thread->steps.items[i];
        bool has_root =
            step->callee.routine.operation >= EVT_BROADCAST && step->callee.routine.operation <= EVT_REDUCE;
        if (has_root && step->root == EVT_UNKNOWN)
            step->root = run->header.rank_of.items[cue->peer];
    }
}

/* Returns the first cue of a later moment. */
static size_t write_moment(struct crew *crew, struct prv_thread *thread, size_t first_cue)
{
    if (thread->sampled.count)
        write_sample(crew, thread);
    if (thread->steps.count || thread->state_end)
        name_steps(crew, thread);
    size_t end_cue = first_cue, places[CUE_KINDS] = {[CUE_ROOT] = SIZE_MAX};
    for (; end_cue < thread->cues.count && thread->cues.items[end_cue].time <= thread->time; end_cue++) {
        struct cue *cue = &thread->cues.items[end_cue];
        if (cue->kind == CUE_ROOT)
            give_root(crew->run, thread, cue);
        else
            places[cue->kind] = place_of_cues(thread, cue->kind);
    }
    for (size_t taken = 0;; taken++) {
        bool has_cues =
            places[CUE_POST] == taken || places[CUE_SEND] == taken || places[CUE_RECEIVE] == taken;
        for (size_t i = first_cue; has_cues && i < end_cue; i++)
            if (places[thread->cues.items[i].kind] == taken)
                write_cue(crew->run, thread, &thread->cues.items[i]);
        if (taken == thread->steps.count)
            break;
        take_step(crew, thread, &thread->steps.items[taken]);
    }
    thread->steps.count = 0;
    thread->state_end = 0;
    thread->has_callers = false;
    return end_cue;
}

void thread_advance(struct crew *crew, struct prv_thread *thread, int64_t time)
{
    size_t cue = 0;
    do {
        cue = write_moment(crew, thread, cue);
        int64_t next = min_i64(thread->state_call_end,
                               cue < thread->cues.count ? thread->cues.items[cue].time : NO_TIME);
        if (next == NO_TIME && time == NO_TIME)
            break;
        thread->time = min_i64(next, time);
        if (thread->time == thread->state_call_end) {
            *array_push(&thread->steps) = (struct prv_call){.meaning = states, .start = NO_TIME};
            thread->state_call_end = NO_TIME;
        }
    } while (thread->time < time);
    thread->cues.count -= cue;
    if (cue)
        memmove(thread->cues.items, thread->cues.items + cue, thread->cues.count * sizeof(struct cue));
}
