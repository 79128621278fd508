/* The matcher, the join and late senders, against a brute-force search over random programs. */
#include "engine/pairing.h"
#include "analysis/waits/states.h"
#include "engine/driver.h"
#include "evt/writer.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

enum { RANKS = 3, COMMUNICATORS = 2, CALLS = 120, ENDS = RANKS * CALLS, PROGRAMS = 100, ALONE = -1 };

/* A message's size is the index of its end. A rank's ends are in the order of their sends and posts. */
struct end {
    bool is_send, is_open;
    uint32_t rank, peer, communicator;
    int64_t tag;
    struct evt_span call; /* that sends it, or completes its receive */
    int64_t partner;
};

struct program {
    struct end ends[ENDS];
    size_t count;
    uint64_t seed;
    uint32_t region;
};

static void write_end(struct program *program, struct evt_track *track, size_t index, int64_t *time)
{
    struct end *end = &program->ends[index];
    end->call = (struct evt_span){*time, *time + random_below(&program->seed, 40)};
    *time = end->call.end + random_below(&program->seed, 10);
    evt_enter(track, end->call.start, program->region);
    evt_add(track, end->is_send ? end->call.start : end->call.end, end->is_send ? EVT_SEND : EVT_RECEIVE,
            end->communicator)
        ->message = (struct evt_message){.peer = end->peer,
                                         .tag = end->tag,
                                         .bytes = (int64_t)index,
                                         .request = (int64_t)index,
                                         .nonblocking = end->is_open};
    evt_leave(track, end->call.end, program->region);
    end->is_open = false;
}

static void begin_end(struct program *program, struct evt_track *track, uint32_t rank, int64_t *time)
{
    size_t index = program->count++;
    struct end *end = &program->ends[index];
    *end = (struct end){.rank = rank, .partner = ALONE};
    end->is_send = random_below(&program->seed, 2);
    end->is_open = !end->is_send && random_below(&program->seed, 2);
    end->peer = random_below(&program->seed, RANKS);
    end->communicator = random_below(&program->seed, COMMUNICATORS);
    end->tag = (int64_t)random_below(&program->seed, 2) << 20;
    if (end->is_open)
        evt_add(track, (*time)++, EVT_POST, EVT_NONE)->request.id = (int64_t)index;
    else
        write_end(program, track, index, time);
}

static void write_rank(struct program *program, struct evt_track *track, uint32_t rank)
{
    size_t first = program->count;
    int64_t time = 0;
    /* With the shorter patience a block waits for the next; with the longer one it is held to the end. */
    size_t patience = random_below(&program->seed, 2) ? 4 : CALLS;
    for (size_t call = 0; call < CALLS; call++) {
        begin_end(program, track, rank, &time);
        size_t earlier = first + call - random_below(&program->seed, (uint32_t)min_size(call + 1, patience));
        if (program->ends[earlier].is_open)
            write_end(program, track, earlier, &time);
        if (call >= patience && program->ends[first + call - patience].is_open)
            write_end(program, track, first + call - patience, &time);
        if (random_below(&program->seed, 16) == 0)
            evt_track_flush(track);
    }
    for (size_t index = program->count; index-- > first;)
        if (program->ends[index].is_open)
            write_end(program, track, index, &time);
}

static void write_program(struct program *program, struct output *output)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(output, trace, NULL);
    program->region =
        evt_define_region(trace, &(struct evt_region){.name = "MPI_Call", .category = EVT_CLASS_MPI});
    for (int64_t i = 0; i < COMMUNICATORS; i++)
        evt_define_communicator(trace, &(struct evt_communicator){.identity = i});
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        struct evt_location location = {.rank = rank, .sole_messenger = random_below(&program->seed, 2)};
        struct evt_track track;
        evt_track_open(&track, writer, evt_define_location(trace, &location));
        write_rank(program, &track, rank);
        evt_track_close(&track);
    }
    assert_true(evt_writer_finish(writer, &(struct fault){0}));
    output_flush(output);
    evt_writer_free(writer);
    evt_trace_free(trace);
}

/* Each receive, in the order posted, takes the first free send on its channel. Returns the late-sender time.
 */
static int64_t pair_by_force(struct program *program)
{
    int64_t waited = 0;
    for (struct end *receive = program->ends; receive < program->ends + ENDS; receive++) {
        for (struct end *send = program->ends; !receive->is_send && send < program->ends + ENDS; send++) {
            if (send->is_send && send->partner == ALONE && send->rank == receive->peer &&
                send->peer == receive->rank && send->tag == receive->tag &&
                send->communicator == receive->communicator) {
                send->partner = receive - program->ends;
                receive->partner = send - program->ends;
                waited += max_i64(min_i64(send->call.start, receive->call.end) - receive->call.start, 0);
                break;
            }
        }
    }
    return waited;
}

static bool add_block_ends(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct evt_block *block = visit->block;
    uint32_t rank = visit->trace->locations.items[block->location].rank;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        const struct evt_message *message = &block->details.items[i].message;
        if (record->kind == EVT_SEND || record->kind == EVT_RECEIVE)
            *(int64_t *)pairing_add(visit->result, rank, record, message) = message->bytes;
    }
    return true;
}

static void add_ends(struct feed *feed, struct pairing *pairing)
{
    const struct pass pass = {
        .needs = PASS_IDENTITIES | PASS_ONE_AT_A_TIME, .result = pairing, .take_block = add_block_ends};
    assert_true(driver_run(feed, &pass, 1, &(struct fault){0}));
}

static void check_pairs(const struct program *program, struct feed *feed)
{
    struct pairing *pairing = pairing_new(sizeof(int64_t));
    add_ends(feed, pairing);
    size_t seen = 0;
    for (struct message_pair pair; pairing_next(pairing, &pair, &(struct fault){0}) == STEP_ITEM;) {
        const struct end *end = &program->ends[*(const int64_t *)(pair.send ? pair.send : pair.receive)];
        assert_int_equal(end->partner, pair.send && pair.receive ? *(const int64_t *)pair.receive : ALONE);
        assert_int_equal(pair.sender, end->is_send ? end->rank : end->peer);
        assert_int_equal(pair.receiver, end->is_send ? end->peer : end->rank);
        seen += pair.send && pair.receive ? 2 : 1;
    }
    assert_int_equal(seen, ENDS);
    pairing_free(pairing);
}

static int64_t late_sender_time(struct feed *feed)
{
    struct wait_graph graph = {0};
    struct wait_states states = {0};
    struct pass pass = graph_pass(&graph, STATES_NEED);
    assert_true(driver_run(feed, &pass, 1, &(struct fault){0}));
    assert_true(states_sum(&graph, BY_DEFAULT, graph.activities.of_node.items, &states, &(struct fault){0}));
    int64_t time = 0;
    for (size_t i = 0; i < states.list.count; i++)
        time += states.list.items[i].pattern == WAIT_LATE_SENDER ? states.list.items[i].time : 0;
    array_free(&states.list);
    graph_free(&graph);
    return time;
}

static void agrees_with_brute_force(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        struct program program = {.seed = seed};
        struct scratch_stream stream;
        scratch_stream_open(&stream);
        write_program(&program, &stream.output);
        int64_t waited = pair_by_force(&program);

        struct fault fault = {0};
        struct feed *feed = feed_open(stream.path, FEED_IDENTITIES | FEED_REWIND, &fault);
        assert_non_null(feed);
        check_pairs(&program, feed);
        assert_int_equal(late_sender_time(feed), waited);
        feed_close(feed);
        scratch_stream_close(&stream);
    }
}

static void ambiguous_ends_stay_apart(void **state)
{
    (void)state;
    struct pairing *pairing = pairing_new(0);
    pairing_add(pairing, 0, &(struct evt_record){.kind = EVT_SEND}, &(struct evt_message){.peer = 1});
    pairing_add(pairing, 1, &(struct evt_record){.kind = EVT_RECEIVE}, &(struct evt_message){.peer = 0});
    pairing_add(pairing, 1, &(struct evt_record){.kind = EVT_SEND},
                &(struct evt_message){.peer = -2, .sequence = 1});
    struct message_pair pair;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(pairing_next(pairing, &pair, &(struct fault){0}), STEP_ITEM);
        assert_true(pair.sequence == 0 && !(pair.send && pair.receive));
    }
    assert_int_equal(pair.receiver, EVT_NONE);
    assert_int_equal(pairing_next(pairing, &pair, &(struct fault){0}), STEP_END);
    pairing_free(pairing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_brute_force),
        cmocka_unit_test(ambiguous_ends_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
