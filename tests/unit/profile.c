/* The matcher and the profile, against intervals whose lengths are known. */
#include "analysis/profile/profile.h"
#include "engine/driver.h"
#include "evt/writer.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

enum { REGIONS = 6, LOCATIONS = 3, MAX_OPEN = 40 };

struct totals {
    int64_t calls[REGIONS], every_visit[REGIONS];
    int64_t exclusive, roots;
    struct profiler profiler;
};

struct walker {
    struct evt_track track;
    int64_t time;
    size_t depth;
    struct evt_record open[MAX_OPEN];
};

static void leave_one(struct walker *walker, size_t index, struct totals *expected)
{
    struct evt_record call = walker->open[index];
    memmove(&walker->open[index], &walker->open[index + 1], (--walker->depth - index) * sizeof call);
    evt_leave(&walker->track, walker->time, call.subject);
    expected->calls[call.subject]++;
    expected->every_visit[call.subject] += walker->time - call.time;
}

static void take_step(struct walker *walker, uint64_t *seed, bool may_cross, struct totals *expected)
{
    walker->time += random_below(seed, 5);
    if (walker->depth < MAX_OPEN && (walker->depth == 0 || random_below(seed, 2))) {
        struct evt_record *call = &walker->open[walker->depth++];
        *call = (struct evt_record){.time = walker->time, .subject = random_below(seed, REGIONS)};
        evt_enter(&walker->track, call->time, call->subject);
    } else {
        bool crosses = may_cross && random_below(seed, 8) == 0;
        leave_one(walker, crosses ? random_below(seed, (uint32_t)walker->depth) : walker->depth - 1,
                  expected);
    }
    if (random_below(seed, 20) == 0)
        evt_track_flush(&walker->track);
}

static void write_calls(struct output *output, uint64_t seed, struct totals *expected)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(output, trace, NULL);
    for (int i = 0; i < REGIONS; i++)
        evt_define_region(trace, &(struct evt_region){.name = (char[]){(char)('a' + i), '\0'}});
    struct walker walkers[LOCATIONS] = {0};
    for (uint32_t i = 0; i < LOCATIONS; i++)
        evt_track_open(&walkers[i].track, writer,
                       evt_define_location(trace, &(struct evt_location){.rank = i}));
    bool may_cross = seed % 2;
    for (int step = 0; step < 2000; step++)
        take_step(&walkers[random_below(&seed, LOCATIONS)], &seed, may_cross, expected);
    for (size_t i = 0; i < LOCATIONS; i++) {
        while (walkers[i].depth)
            leave_one(&walkers[i], walkers[i].depth - 1, expected);
        evt_track_close(&walkers[i].track);
    }
    struct fault fault = {0};
    assert_true(evt_writer_finish(writer, &fault));
    evt_writer_free(writer);
    evt_trace_free(trace);
}

static bool add_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct totals *totals = visit->result;
    const struct location_profile *profile = profiler_take(&totals->profiler, visit->trace, visit->block);
    for (size_t i = 0; profile && i < profile->count; i++) {
        const struct tree_node *node = &totals->profiler.tree.nodes.items[profile->nodes[i]];
        const struct cost *cost = &profile->costs[i];
        assert_true(cost->exclusive >= 0);
        totals->calls[node->row] += cost->calls;
        totals->every_visit[node->row] += cost->every_visit;
        totals->exclusive += cost->exclusive;
        totals->roots += node->depth == 1 ? cost->inclusive : 0;
    }
    return true;
}

static void calls_keep_their_time_even_when_crossed(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct scratch_stream stream;
        scratch_stream_open(&stream);
        struct totals expected = {0};
        write_calls(&stream.output, seed, &expected);

        struct fault fault = {0};
        struct totals found = {0};
        struct feed *feed = feed_open(stream.path, 0, &fault);
        assert_non_null(feed);
        assert_true(driver_run(feed, &(struct pass){.result = &found, .take_block = add_block}, 1, &fault));
        assert_memory_equal(found.calls, expected.calls, sizeof found.calls);
        assert_memory_equal(found.every_visit, expected.every_visit, sizeof found.every_visit);
        assert_int_equal(found.exclusive, found.roots);
        assert_int_equal(feed_trace(feed)->notes.count, seed % 2);
        feed_close(feed);
        profiler_free(&found.profiler);
        scratch_stream_close(&stream);
    }
}

static void amounts_add_up_exactly(void **unused)
{
    (void)unused;
    amount sum = amount_of(evt_real(0.1)) + amount_of(evt_real(0.2));
    assert_true(amount_as_real(sum) == 0.3);
    struct evt_value large = amount_as_value(amount_of(evt_integer(INT64_MAX - 1)) + amount_of(evt_real(1)));
    assert_true(large.type == EVT_INTEGER && large.bits == INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_keep_their_time_even_when_crossed),
        cmocka_unit_test(amounts_add_up_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
