/* hybrid-stream RECORDS SEED: a stream of about that many records, with something for every view of
 * evt-metrics.
 *
 * Each rank has a main thread, an OpenMP worker and a GPU stream. An iteration is mostly plain calls; one
 * call in ten launches a kernel, allocates, writes or runs a parallel loop. */
#include <stdio.h>

#include "evt/writer.h"
#include "tests/support/random.h"

enum { RANKS = 32, CALLS_PER_ITERATION = 500, RECORDS_PER_ITERATION = 1200, FILES = 8 };
enum place { MAIN, WORKER, GPU, PLACES };

/* The numbers of the regions, which are defined in this order. Each but the first three has KINDS of them. */
enum { KINDS = 20 };
enum region {
    LAUNCH,
    WRITE,
    BARRIER,
    FUNCTION,
    KERNEL = FUNCTION + KINDS,
    LOOP = KERNEL + KINDS,
    REGIONS = LOOP + KINDS
};

struct rank {
    struct evt_track tracks[PLACES];
    uint64_t random;
    int64_t time, gpu_time, launches;
};

static int64_t later(struct rank *rank)
{
    return rank->time += 20 + random_below(&rank->random, 2000);
}

static void launch(struct rank *rank)
{
    struct evt_track *host = &rank->tracks[MAIN], *gpu = &rank->tracks[GPU];
    uint32_t kernel = KERNEL + random_below(&rank->random, KINDS);
    evt_enter(host, later(rank), LAUNCH);
    evt_add(host, rank->time, EVT_LINK, 0)->link =
        (struct evt_link){EVT_LINK_FROM, EVT_LAUNCH, ++rank->launches};
    evt_leave(host, later(rank), LAUNCH);
    rank->gpu_time = max_i64(rank->gpu_time, rank->time);
    evt_enter(gpu, rank->gpu_time, kernel);
    evt_add(gpu, rank->gpu_time, EVT_LINK, 0)->link =
        (struct evt_link){EVT_LINK_TO, EVT_LAUNCH, rank->launches};
    evt_leave(gpu, rank->gpu_time += random_below(&rank->random, 100000), kernel);
}

static void allocate(struct rank *rank)
{
    evt_add(&rank->tracks[MAIN], later(rank), EVT_COUNTER, 0)->value =
        evt_integer(random_below(&rank->random, 1 << 30));
}

static void write_file(struct rank *rank)
{
    struct evt_track *track = &rank->tracks[MAIN];
    int64_t start = later(rank), end = later(rank);
    evt_enter(track, start, WRITE);
    evt_add(track, end, EVT_IO, random_below(&rank->random, FILES))->io =
        (struct evt_io){EVT_WRITE, 4096, EVT_UNKNOWN, end - start};
    evt_leave(track, end, WRITE);
}

static void run_loop(struct rank *rank)
{
    uint32_t loop = LOOP + random_below(&rank->random, KINDS);
    int64_t start = later(rank), arrivals[] = {later(rank), later(rank)}, end = later(rank);
    for (enum place place = MAIN; place <= WORKER; place++) {
        evt_enter(&rank->tracks[place], start, loop);
        evt_enter(&rank->tracks[place], arrivals[place], BARRIER);
        evt_leave(&rank->tracks[place], end, BARRIER);
        evt_leave(&rank->tracks[place], end, loop);
    }
}

static void iterate(struct rank *rank, int64_t number)
{
    static void (*const extras[])(struct rank *) = {launch, allocate, write_file, run_loop};
    struct evt_track *track = &rank->tracks[MAIN];
    evt_add(track, later(rank), EVT_ITERATION, 0)->iteration = (struct evt_iteration){number, 0};
    for (unsigned call = 0; call < CALLS_PER_ITERATION; call++) {
        uint32_t function = FUNCTION + random_below(&rank->random, KINDS);
        uint32_t extra = random_below(&rank->random, 10 * COUNT_OF(extras));
        evt_enter(track, later(rank), function);
        if (extra < COUNT_OF(extras))
            extras[extra](rank);
        evt_leave(track, later(rank), function);
    }
    evt_add(track, later(rank), EVT_ITERATION, 0)->iteration = (struct evt_iteration){number, 1};
}

static void define(struct evt_trace *trace)
{
    static const enum evt_class classes[] = {EVT_CLASS_GPU_API, EVT_CLASS_IO,         EVT_CLASS_OPENMP_WAIT,
                                             EVT_CLASS_USER,    EVT_CLASS_GPU_KERNEL, EVT_CLASS_OPENMP_WORK};
    char name[32];
    for (unsigned i = 0; i < REGIONS; i++) {
        enum evt_class category = classes[i < FUNCTION ? i : FUNCTION + (i - FUNCTION) / KINDS];
        snprintf(name, sizeof name, "%s_%u", evt_class_names[category], i);
        evt_define_region(trace, &(struct evt_region){.name = name, .category = category});
        if (i < FILES)
            evt_define_name(trace, name);
    }
    evt_define_counter(trace, &(struct evt_counter){.name = "heap", .unit = "bytes", .mode = EVT_GAUGE});
}

int main(int argc, char **argv)
{
    struct fault fault = {0};
    struct output output;
    if (argc != 3 || !output_open(&output, NULL, &fault)) {
        fputs("usage: hybrid-stream RECORDS SEED\n", stderr);
        return 2;
    }
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(&output, trace, NULL);
    define(trace);
    int64_t iterations = strtoll(argv[1], NULL, 10) / RANKS / RECORDS_PER_ITERATION;
    for (uint32_t number = 0; number < RANKS; number++) {
        struct rank rank = {.random = strtoull(argv[2], NULL, 10) * RANKS + number};
        for (enum place place = MAIN; place < PLACES; place++) {
            struct evt_location location = {place == GPU ? EVT_GPU_STREAM : EVT_THREAD, number, place};
            evt_track_open(&rank.tracks[place], writer, evt_define_location(trace, &location));
        }
        for (int64_t i = 0; i < iterations; i++)
            iterate(&rank, i);
        for (enum place place = MAIN; place < PLACES; place++)
            evt_track_close(&rank.tracks[place]);
    }
    bool done = evt_writer_finish(writer, &fault);
    if (!done)
        fprintf(stderr, "hybrid-stream: %s\n", fault.text);
    evt_writer_free(writer);
    evt_trace_free(trace);
    output_discard(&output);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
