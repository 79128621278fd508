#include "analysis/comm/comm_visits.h"

#include "analysis/comm/traffic.h"
#include "base/text/text.h"
#include "engine/roles.h"

/* Some recorders post receives and never complete them, so old posts have to be forgotten. */
enum { POSTS_PER_GENERATION = 1 << 10, GENERATIONS = 2 };

struct open_call {
    int64_t start;
    uint32_t region;
    bool is_resumed;
};

/* An open call that is known to matter. */
struct frame {
    struct comm_visit visit;
    int64_t inner_mpi_time;
    uint64_t first_message; /* the serial number of the first that it can enclose */
    bool has_stated_bytes;
};

/* The latest value for each of some keys. */
struct latest {
    struct map numbers;
    ARRAY(int64_t) values;
};

struct thread {
    ARRAY(struct open_call) stack;    /* its count is the depth */
    ARRAY(struct frame) frames;       /* for the outermost calls of the stack */
    struct latest last_message;       /* serial numbers, by count and peer */
    struct latest posts[GENERATIONS]; /* times, by request */
    uint64_t messages;
    int64_t start;
    bool has_started;
};

struct walker {
    struct comm_walk *walk;
    const struct evt_trace *trace;
    ARRAY(struct thread) threads;
    ARRAY(bool) is_mpi; /* by region */
    const struct evt_block *block;
    struct thread *thread; /* the block's */
    struct frame blank;    /* what the block's frames start as */
};

enum mpi_kind mpi_kind_of(const struct evt_region *routine)
{
    unsigned roles = roles_of(routine);
    if (roles & ROLE_IO)
        return MPI_IO;
    return roles & (ROLE_INIT | ROLE_FINALIZE) ? MPI_SETUP : MPI_COMMUNICATION;
}

static void learn_regions(struct walker *walker)
{
    for (size_t i = walker->is_mpi.count; i < walker->trace->regions.count; i++) {
        const struct evt_region *region = &walker->trace->regions.items[i];
        *array_push(&walker->is_mpi) = roles_of(region) & ROLE_MPI;
    }
    array_extend(&walker->walk->calls, walker->trace->regions.count);
}

/* 0 for a new key. */
static int64_t *latest_of(struct latest *latest, uint64_t key)
{
    uint32_t number = map_number(&latest->numbers, key);
    return array_at(&latest->values, number);
}

static void latest_free(struct latest *latest)
{
    map_free(&latest->numbers);
    array_free(&latest->values);
}

static void open_frame(struct walker *walker, size_t depth)
{
    struct thread *thread = walker->thread;
    const struct open_call *call = &thread->stack.items[depth];
    struct frame *frame = &thread->frames.items[depth];
    uint32_t parent = depth ? frame[-1].visit.node : EVT_ROW_PATH;
    *frame = walker->blank;
    frame->visit.region = call->region;
    frame->visit.node = call_tree_child(&walker->walk->tree, walker->trace, parent, call->region);
    frame->visit.is_mpi = walker->is_mpi.items[call->region];
    frame->visit.calls = !call->is_resumed;
    frame->first_message = thread->messages + 1;
}

/* Gives every open call a frame, and returns the innermost. There must be one. */
static inline struct frame *top_frame(struct walker *walker)
{
    struct thread *thread = walker->thread;
    array_reserve(&thread->frames, thread->stack.count);
    while (thread->frames.count < thread->stack.count)
        open_frame(walker, thread->frames.count++);
    return &thread->frames.items[thread->frames.count - 1];
}

static inline void take_stated_bytes(const struct walker *walker, const struct evt_record *record,
                                     struct frame *frame)
{
    while (evt_has_attributes(walker->block, record++)) {
        struct evt_value value = evt_fields(walker->block, record)->value;
        if (value.type <= EVT_UNSIGNED && text_equals(walker->trace->names.items[record->subject], "bytes")) {
            frame->visit.bytes = max_i64(value.bits, EVT_UNKNOWN);
            frame->has_stated_bytes = true;
        }
    }
}

static void pass_to_parent(const struct frame *frame, int64_t mpi_time, struct frame *parent)
{
    parent->inner_mpi_time += mpi_time;
    if (!comm_visit_has_traffic(&frame->visit))
        return;
    for (size_t count = 0; count < COMM_RECEIVERS; count++)
        parent->visit.counts[count] += frame->visit.counts[count];
    tally_merge(&parent->visit.sizes, &frame->visit.sizes);
    tally_merge(&parent->visit.irecv_gaps, &frame->visit.irecv_gaps);
}

static void close_frame(struct walker *walker, const struct evt_record *record)
{
    struct thread *thread = walker->thread;
    struct frame *frame = &thread->frames.items[--thread->frames.count];
    int64_t length = record->time - thread->stack.items[thread->frames.count].start;
    frame->visit.time = length - frame->inner_mpi_time;
    if (frame->visit.is_mpi)
        take_stated_bytes(walker, record, frame);
    walker->walk->visit(walker->walk->context, &frame->visit);
    if (thread->frames.count)
        pass_to_parent(frame, frame->visit.is_mpi ? length : frame->inner_mpi_time, frame - 1);
}

static void add_bytes(struct frame *frame, int64_t bytes)
{
    if (!frame->has_stated_bytes)
        frame->visit.bytes = add_known(frame->visit.bytes, bytes);
}

static void add_operation(const struct walker *walker, const struct evt_record *record, struct frame *frame,
                          int64_t bytes)
{
    const struct evt_communicator *communicator = &walker->trace->communicators.items[record->subject];
    if (!frame->visit.communicator_size && !communicator->hidden)
        frame->visit.communicator_size = communicator->size;
    frame->visit.communicates = true;
    add_bytes(frame, bytes);
}

/* The peer is new to the calls that began after the last message with it. */
static void count_peer(struct thread *thread, enum comm_count count, int64_t peer)
{
    int64_t *last = latest_of(&thread->last_message, map_pair(count, (uint32_t)peer));
    for (size_t depth = thread->frames.count;
         depth && thread->frames.items[depth - 1].first_message > (uint64_t)*last; depth--)
        thread->frames.items[depth - 1].visit.counts[count]++;
    *last = (int64_t)++thread->messages;
}

static void add_irecv_gap(const struct thread *thread, int64_t request, struct frame *frame)
{
    int64_t start = thread->stack.items[thread->stack.count - 1].start;
    for (const struct latest *posts = thread->posts; posts < thread->posts + GENERATIONS; posts++) {
        uint32_t post = map_get(&posts->numbers, (uint64_t)request);
        if (post != MAP_ABSENT) {
            tally_add(&frame->visit.irecv_gaps, max_i64(0, start - posts->values.items[post]));
            return;
        }
    }
}

static void add_message(struct walker *walker, const struct evt_record *record, struct frame *frame)
{
    struct thread *thread = walker->thread;
    const struct evt_message *message = &evt_fields(walker->block, record)->message;
    bool sends = record->kind == EVT_SEND;
    add_operation(walker, record, frame, message->bytes);
    frame->visit.counts[sends ? COMM_SENDS : COMM_RECEIVES]++;
    if (message->bytes >= 0) {
        frame->visit.counts[sends ? COMM_SENT_BYTES : COMM_RECEIVED_BYTES] += message->bytes;
        tally_add(&frame->visit.sizes, message->bytes);
    }
    if (is_rank(message->peer))
        count_peer(thread, sends ? COMM_RECEIVERS : COMM_SENDERS, message->peer);
    if (!sends && message->nonblocking)
        add_irecv_gap(thread, message->request, frame);
}

static void add_collective(struct walker *walker, const struct evt_record *record, struct frame *frame)
{
    const struct evt_collective *collective = &evt_fields(walker->block, record)->collective;
    bool moves_data = collective->operation != EVT_BARRIER && collective->operation != EVT_HANDLE_MANAGEMENT;
    add_operation(walker, record, frame,
                  moves_data ? max_i64(collective->sent, collective->received) : EVT_UNKNOWN);
    frame->visit.counts[COMM_COLLECTIVES] += collective->operation != EVT_HANDLE_MANAGEMENT;
    if (moves_data && collective->sent >= 0)
        tally_add(&frame->visit.sizes, collective->sent);
}

/* Two generations, of which the older is dropped when the newer is full. */
static void add_post(struct thread *thread, int64_t request, int64_t time)
{
    if (thread->posts[0].values.count == POSTS_PER_GENERATION) {
        latest_free(&thread->posts[1]);
        thread->posts[1] = thread->posts[0];
        thread->posts[0] = (struct latest){0};
    }
    *latest_of(&thread->posts[0], (uint64_t)request) = time;
}

static void take_operation(struct walker *walker, const struct evt_record *record)
{
    const struct thread *thread = walker->thread;
    const union evt_fields *fields = evt_fields(walker->block, record);
    if (record->kind == EVT_POST)
        add_post(walker->thread, fields->request.id, record->time);
    else if (!thread->stack.count)
        return;
    else if (record->kind == EVT_SEND || record->kind == EVT_RECEIVE)
        add_message(walker, record, top_frame(walker));
    else if (record->kind == EVT_COLLECTIVE)
        add_collective(walker, record, top_frame(walker));
    else if (record->kind == EVT_TRANSFER)
        add_operation(walker, record, top_frame(walker), fields->transfer.bytes);
    else if (record->kind == EVT_IO &&
             walker->is_mpi.items[thread->stack.items[thread->stack.count - 1].region])
        add_bytes(top_frame(walker), fields->io.bytes);
}

/* Keeps the stack without a branch on whether a record opens or closes: the slot above the top is free. */
static void take_records(struct walker *walker)
{
    struct thread *thread = walker->thread;
    const struct evt_record *record = walker->block->records.items;
    const struct evt_record *end = record + walker->block->records.count;
    const bool *is_mpi = walker->is_mpi.items;
    int64_t *calls = walker->walk->calls.items;
    for (size_t depth = thread->stack.count; record < end; record++) {
        bool opens = evt_opens(record->kind);
        bool closes = evt_closes(record->kind);
        if (!(opens | closes)) {
            if (evt_has_fields(record->kind))
                take_operation(walker, record);
            continue;
        }
        array_reserve(&thread->stack, depth + 1);
        thread->stack.items[depth] =
            (struct open_call){record->time, record->subject, record->kind == EVT_RESUME};
        calls[record->subject] += record->kind == EVT_ENTER;
        thread->stack.count = depth = depth + opens - closes;
        if (depth < thread->frames.count)
            close_frame(walker, record);
        else if (opens & is_mpi[record->subject])
            take_stated_bytes(walker, record, top_frame(walker));
    }
}

static void thread_free(struct thread *thread)
{
    array_free(&thread->stack);
    array_free(&thread->frames);
    latest_free(&thread->last_message);
    for (size_t i = 0; i < GENERATIONS; i++)
        latest_free(&thread->posts[i]);
}

static void take_block(struct walker *walker, const struct evt_block *block)
{
    struct thread *thread = array_at(&walker->threads, block->location);
    if (block->records.count) {
        thread->start = thread->has_started ? thread->start : block->records.items[0].time;
        thread->has_started = true;
        *array_at(&walker->walk->elapsed, block->location) =
            block->records.items[block->records.count - 1].time - thread->start;
    }
    walker->block = block;
    walker->thread = thread;
    walker->blank.visit = (struct comm_visit){.location = block->location, .bytes = EVT_UNKNOWN};
    learn_regions(walker);
    take_records(walker);
    walker->walk->pause(walker->walk->context, block->location);
    if (block->last)
        thread_free(thread);
}

static bool take_profile(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct walker *walker = context;
    struct comm_walk *walk = walker->walk;
    learn_regions(walker);
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &walk->tree.nodes.items[profile->nodes[i]];
        const struct cost *cost = &profile->costs[i];
        if (node->form != profile->flat_form || !cost->present)
            continue;
        *array_at(&walk->elapsed, profile->location) += cost->exclusive;
        if (walker->is_mpi.items[node->region])
            walk->visit(walk->context,
                        &(struct comm_visit){.location = profile->location,
                                             .region = node->region,
                                             .node = profile->nodes[i],
                                             .is_mpi = true,
                                             .is_merged = cost->merged_ranks > 0,
                                             .calls = cost->present & COST_CALLS ? cost->calls : EVT_UNKNOWN,
                                             .time = cost->present & COST_EXCLUSIVE ? cost->exclusive
                                                                                    : cost->inclusive,
                                             .bytes = EVT_UNKNOWN});
    }
    walk->pause(walk->context, profile->location);
    return true;
}

static bool take_timeline(struct walker *walker, struct feed *feed, struct fault *fault)
{
    const struct evt_block *block;
    while (feed_next(feed, &block))
        take_block(walker, block);
    return feed_ok(feed, fault);
}

bool comm_walk_feed(struct comm_walk *walk, struct feed *feed, struct fault *fault)
{
    struct walker walker = {.walk = walk, .trace = feed_trace(feed)};
    walk->tree.keeps_regions = true;
    bool done =
        walker.trace->flags & EVT_PROFILE
            ? profile_walk(feed, &walk->tree,
                           &(struct profile_visitor){.location = take_profile, .context = &walker}, fault)
            : take_timeline(&walker, feed, fault);
    learn_regions(&walker);
    array_extend(&walk->elapsed, walker.trace->locations.count);
    for (size_t i = 0; i < walker.threads.count; i++)
        thread_free(&walker.threads.items[i]);
    array_free(&walker.threads);
    array_free(&walker.is_mpi);
    return done;
}

void comm_walk_free(struct comm_walk *walk)
{
    call_tree_free(&walk->tree);
    array_free(&walk->calls);
    array_free(&walk->elapsed);
}
