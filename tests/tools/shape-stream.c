/* shape-stream SHAPE RECORDS SEED: a stream of about that many records in an unusual shape, for `make bench`.
 *
 * Ranks stand in a ring. Each step is some calls, a message to the right and a barrier. */
#include <stdio.h>

#include "base/text/text.h"
#include "evt/writer.h"
#include "tests/support/random.h"

enum { STEP_LENGTH = 1 << 26, COUNTERS = 4, ATTRIBUTES = 4 };

static const struct shape {
    const char *name;
    uint32_t ranks, regions;
    uint32_t depth, calls; /* of one step: it enters this deep, until it has made this many calls */
    bool has_counters, has_attributes;
} shapes[] = {
    {"usual", 64, 200, 5, 500},
    {"one-location", 1, 200, 5, 500},
    {"many-locations", 10000, 200, 5, 40},
    {"many-regions", 8, 100000, 1, 500},
    {"deep", 8, 200, 10000, 10000},
    {"messages", 64, 200, 1, 1},
    {"counters", 64, 200, 5, 500, .has_counters = true},
    {"attributes", 64, 200, 5, 500, .has_attributes = true},
};

struct maker {
    const struct shape *shape;
    uint64_t random;
    struct evt_track track;
    int64_t time;
    uint32_t world, step, send, receive, barrier; /* the regions from 0 are the kernels */
    ARRAY(uint32_t) open;
};

static void record(struct maker *maker, enum evt_kind kind, uint32_t region)
{
    maker->time += 20 + random_below(&maker->random, 2000);
    for (uint32_t counter = 0; maker->shape->has_counters && counter < COUNTERS; counter++)
        evt_add(&maker->track, maker->time, EVT_COUNTER, counter)->value =
            evt_integer(maker->time * (counter + 1));
    evt_add_bare(&maker->track, maker->time, kind, region);
    for (uint32_t name = 0; maker->shape->has_attributes && kind == EVT_ENTER && name < ATTRIBUTES;
         name += 2) {
        struct number_text text = text_count(random_below(&maker->random, 100));
        evt_add_number(&maker->track, name, evt_integer(random_below(&maker->random, 1 << 20)));
        evt_add_text(&maker->track, name + 1, EVT_TEXT, text.text, strlen(text.text));
    }
}

/* As in a real program, a function calls only a few others. */
static uint32_t next_callee(struct maker *maker)
{
    const struct shape *shape = maker->shape;
    if (shape->depth == 1)
        return random_below(&maker->random, shape->regions);
    uint32_t caller = maker->open.count ? maker->open.items[maker->open.count - 1] : 0;
    return (caller * 3 + 1 + (shape->depth == shape->calls ? 0 : random_below(&maker->random, 3))) %
           shape->regions;
}

static void compute(struct maker *maker)
{
    const struct shape *shape = maker->shape;
    for (uint32_t made = 0; made < shape->calls || maker->open.count;) {
        bool wants_deeper =
            maker->open.count == 0 || shape->depth == shape->calls || random_below(&maker->random, 2);
        if (made < shape->calls && maker->open.count < shape->depth && wants_deeper) {
            uint32_t callee = next_callee(maker);
            *array_push(&maker->open) = callee;
            record(maker, EVT_ENTER, callee);
            made++;
        } else {
            record(maker, EVT_LEAVE, maker->open.items[--maker->open.count]);
        }
    }
}

/* Receives and barriers end at fixed times, which are later than all ranks' sends. */
static void make_step(struct maker *maker, uint32_t rank, int64_t start)
{
    struct evt_track *track = &maker->track;
    uint32_t ranks = maker->shape->ranks;
    maker->time = start;
    record(maker, EVT_ENTER, maker->step);
    compute(maker);
    record(maker, EVT_ENTER, maker->send);
    evt_add(track, maker->time, EVT_SEND, maker->world)->message =
        (struct evt_message){.peer = (rank + 1) % ranks, .bytes = 4096};
    record(maker, EVT_LEAVE, maker->send);
    record(maker, EVT_ENTER, maker->receive);
    maker->time = start + STEP_LENGTH - 20000;
    evt_add(track, maker->time, EVT_RECEIVE, maker->world)->message =
        (struct evt_message){.peer = (rank + ranks - 1) % ranks, .bytes = 4096};
    record(maker, EVT_LEAVE, maker->receive);
    record(maker, EVT_ENTER, maker->barrier);
    int64_t end = start + STEP_LENGTH - 10000;
    evt_add(track, end, EVT_COLLECTIVE, maker->world)->collective =
        (struct evt_collective){.operation = EVT_BARRIER, .root = EVT_UNKNOWN, .duration = end - maker->time};
    maker->time = end;
    record(maker, EVT_LEAVE, maker->barrier);
    record(maker, EVT_LEAVE, maker->step);
}

static uint32_t define_region(struct evt_trace *trace, const char *name, enum evt_class category)
{
    return evt_define_region(trace, &(struct evt_region){.name = name, .category = category});
}

static void define(struct maker *maker, struct evt_trace *trace)
{
    const struct shape *shape = maker->shape;
    char name[32];
    for (uint32_t i = 0; i < shape->regions; i++) {
        snprintf(name, sizeof name, "kernel_%u", i);
        define_region(trace, name, EVT_CLASS_USER);
        if (shape->has_counters && i < COUNTERS)
            evt_define_counter(trace,
                               &(struct evt_counter){.name = name, .mode = EVT_TOTAL, .at_calls = true});
        if (shape->has_attributes && i < ATTRIBUTES)
            evt_define_name(trace, name);
    }
    maker->step = define_region(trace, "step", EVT_CLASS_USER);
    maker->send = define_region(trace, "MPI_Send", EVT_CLASS_MPI);
    maker->receive = define_region(trace, "MPI_Recv", EVT_CLASS_MPI);
    maker->barrier = define_region(trace, "MPI_Barrier", EVT_CLASS_MPI);
    uint32_t *members = memory_zeroed(shape->ranks, sizeof *members);
    for (uint32_t rank = 0; rank < shape->ranks; rank++)
        members[rank] =
            evt_define_location(trace, &(struct evt_location){.rank = rank, .sole_messenger = true});
    maker->world = evt_define_communicator(
        trace, &(struct evt_communicator){.name = "world", .members = members, .size = shape->ranks});
    free(members);
}

static bool make_stream(const struct shape *shape, int64_t records, uint64_t seed, struct output *output,
                        struct fault *fault)
{
    struct maker maker = {.shape = shape, .random = seed};
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(output, trace, NULL);
    define(&maker, trace);
    int64_t per_call = 2 + 2 * COUNTERS * shape->has_counters + ATTRIBUTES * shape->has_attributes;
    int64_t steps = max_i64(records / shape->ranks / ((shape->calls + 4) * per_call + 3), 1);
    for (uint32_t rank = 0; rank < shape->ranks; rank++) {
        evt_track_open(&maker.track, writer, rank);
        for (int64_t step = 0; step < steps; step++)
            make_step(&maker, rank, step * STEP_LENGTH);
        evt_track_close(&maker.track);
    }
    bool done = evt_writer_finish(writer, fault);
    array_free(&maker.open);
    evt_writer_free(writer);
    evt_trace_free(trace);
    return done;
}

int main(int argc, char **argv)
{
    const struct shape *shape = NULL;
    for (size_t i = 0; argc == 4 && i < COUNT_OF(shapes); i++)
        shape = text_equals(shapes[i].name, argv[1]) ? &shapes[i] : shape;
    if (!shape) {
        fputs("usage: shape-stream SHAPE RECORDS SEED\n", stderr);
        return 2;
    }
    struct fault fault = {0};
    struct output output;
    bool done = output_open(&output, NULL, &fault) &&
                make_stream(shape, strtoll(argv[2], NULL, 10), strtoull(argv[3], NULL, 10), &output, &fault);
    if (!done)
        fprintf(stderr, "shape-stream: %s\n", fault.text);
    output_discard(&output);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
