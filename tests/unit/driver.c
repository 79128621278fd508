/* The driver shows every block once, in order, with each pass's own tags, on any number of threads. */
#include "tests/support/unit.h"

#include <signal.h>
#include <unistd.h>

#include "base/files/file.h"
#include "engine/driver.h"
#include "engine/parallel.h"
#include "evt/writer.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

enum { LOCATIONS = 12, THREADS_PER_RANK = 3, STEPS = 600000, DEEPEST = 40 };

/* Two passes run side by side with different steps, so that each would notice the other's tags. */
struct sum {
    uint32_t step;
    uint64_t of_tags, locations;
};

struct sum_part {
    uint64_t of_tags, locations;
};

/* Writes random calls, with regions defined between the blocks. Returns the sum of the calls' depths. */
static uint64_t write_run(struct output *output)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(output, trace, NULL);
    struct evt_track tracks[LOCATIONS];
    uint32_t stacks[LOCATIONS][DEEPEST], depths[LOCATIONS] = {0}, region = 0;
    uint64_t random = 1, sum = 0;
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        struct evt_location location = {.rank = i / THREADS_PER_RANK, .thread = i % THREADS_PER_RANK};
        evt_track_open(&tracks[i], writer, evt_define_location(trace, &location));
    }
    for (int64_t time = 0; time < STEPS; time++) {
        uint32_t i = random_below(&random, LOCATIONS);
        if (time % 5000 == 0)
            region = evt_define_region(trace, &(struct evt_region){.name = "f", .line = (uint32_t)time});
        if (depths[i] == 0 || (depths[i] < DEEPEST && random_below(&random, 2))) {
            evt_enter(&tracks[i], time, stacks[i][depths[i]++] = region);
            sum += depths[i];
        } else {
            evt_leave(&tracks[i], time, stacks[i][--depths[i]]);
        }
        if (random_below(&random, 500) == 0)
            evt_track_flush(&tracks[i]);
    }
    for (uint32_t i = 0; i < LOCATIONS; i++)
        evt_track_close(&tracks[i]);
    assert_true(evt_writer_finish(writer, &(struct fault){0}));
    evt_writer_free(writer);
    evt_trace_free(trace);
    return sum;
}

static bool sum_tags(const struct visit *visit, struct fault *fault)
{
    const struct block_calls *found = visit->calls;
    for (uint32_t i = found->first_new; i < found->count; i++) {
        if (found->calls[i].region >= visit->trace->regions.count)
            return failf(fault, "a region is not defined yet");
        visit->tags[i] = visit->tags[found->calls[i].parent] + ((const struct sum *)visit->result)->step;
    }
    for (uint32_t i = 1; i < found->count; i++)
        *(uint64_t *)visit->location += call_has_ended(&found->calls[i]) ? visit->tags[i] : 0;
    return true;
}

static bool end_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct sum_part *part = visit->part;
    part->of_tags += *(const uint64_t *)visit->location;
    part->locations++;
    return true;
}

static bool add_part(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    ((struct sum *)result)->of_tags += ((const struct sum_part *)part)->of_tags;
    ((struct sum *)result)->locations += ((const struct sum_part *)part)->locations;
    return true;
}

static struct pass summing_pass(struct sum *sum)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = sum,
                         .part_size = sizeof(struct sum_part),
                         .location_size = sizeof(uint64_t),
                         .take_block = sum_tags,
                         .end_location = end_location,
                         .combine = add_part};
}

struct piping {
    const struct bytes *stream;
    int ends[2];
};

static void fill_pipe(void *context)
{
    const struct piping *piping = context;
    file_write(piping->ends[1], piping->stream->items, piping->stream->count);
    close(piping->ends[1]);
}

static bool run_on(const char *path, unsigned jobs, const struct pass *passes, size_t count,
                   struct fault *fault)
{
    struct feed *feed = feed_open(path, 0, fault);
    assert_non_null(feed);
    feed_set_jobs(feed, jobs);
    bool done = driver_run(feed, passes, count, fault);
    feed_close(feed);
    return done;
}

static bool run_on_file(const struct bytes *stream, unsigned jobs, const struct pass *passes, size_t count,
                        struct fault *fault)
{
    struct scratch_stream file;
    scratch_stream_open(&file);
    assert_true(file_write(file.descriptor, stream->items, stream->count));
    bool done = run_on(file.path, jobs, passes, count, fault);
    scratch_stream_close(&file);
    return done;
}

static bool run_on_pipe(const struct bytes *stream, unsigned jobs, const struct pass *passes, size_t count,
                        struct fault *fault)
{
    struct piping piping = {.stream = stream};
    struct background filler;
    assert_int_equal(pipe(piping.ends), 0);
    assert_true(parallel_start(&filler, fill_pipe, &piping));
    char *path = memory_printf("/dev/fd/%d", piping.ends[0]);
    bool done = run_on(path, jobs, passes, count, fault);
    close(piping.ends[0]);
    parallel_wait(&filler);
    free(path);
    return done;
}

typedef bool runner(const struct bytes *, unsigned, const struct pass *, size_t, struct fault *);
static runner *const runners[] = {run_on_file, run_on_pipe};

static bool fail_on_rank_2(const struct visit *visit, struct fault *fault)
{
    return visit->trace->locations.items[visit->block->location].rank != 2 || failf(fault, "not rank 2");
}

/* Runs where visits take turns, and notes by rank which thread's part it was shown with. */
static bool check_one_thread_per_rank(const struct visit *visit, struct fault *fault)
{
    void **part = (void **)visit->result + visit->trace->locations.items[visit->block->location].rank;
    *part = *part ? *part : visit->part;
    return *part == visit->part || failf(fault, "a rank is on two threads");
}

static void passes_see_everything_on_any_number_of_threads(void **unused)
{
    (void)unused;
    struct output output;
    output_to_memory(&output);
    uint64_t depths = write_run(&output);
    for (size_t i = 0; i < COUNT_OF(runners); i++) {
        for (unsigned jobs = 1; jobs <= 16; jobs *= 4) {
            struct fault fault = {0};
            struct sum sums[] = {{.step = 1}, {.step = 7}};
            const struct pass passes[] = {summing_pass(&sums[0]), summing_pass(&sums[1])};
            assert_true(runners[i](&output.buffer, jobs, passes, COUNT_OF(passes), &fault));
            assert_int_equal(sums[0].of_tags, depths);
            assert_int_equal(sums[1].of_tags, 7 * depths);
            assert_int_equal(sums[1].locations, LOCATIONS);

            void *parts[LOCATIONS / THREADS_PER_RANK] = {0};
            const struct pass by_rank = {.needs = PASS_WHOLE_RANKS | PASS_ONE_AT_A_TIME,
                                         .result = parts,
                                         .part_size = 1,
                                         .take_block = check_one_thread_per_rank};
            assert_true(runners[i](&output.buffer, jobs, &by_rank, 1, &fault));

            assert_false(
                runners[i](&output.buffer, jobs, &(struct pass){.take_block = fail_on_rank_2}, 1, &fault));
            assert_string_equal(fault.text, "not rank 2");
        }
    }
    output_discard(&output);
}

struct cancelling {
    struct feed_watch *watch;
    size_t blocks;
};

static bool cancel_at_once(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct cancelling *cancelling = visit->result;
    cancelling->blocks++;
    cancelling->watch->is_cancelled = true;
    return true;
}

static void a_duplicate_feed_can_be_cancelled_and_run_again(void **unused)
{
    (void)unused;
    struct output output;
    output_to_memory(&output);
    uint64_t depths = write_run(&output);
    struct scratch_stream file;
    scratch_stream_open(&file);
    assert_true(file_write(file.descriptor, output.buffer.items, output.buffer.count));
    struct fault fault = {0};
    struct feed *original = feed_open(file.path, FEED_REWIND, &fault);
    assert_non_null(original);
    struct feed *feed = feed_duplicate(original, &fault);
    assert_non_null(feed);
    feed_close(original);

    struct feed_watch *watch = feed_watch(feed);
    struct cancelling cancelling = {watch};
    assert_false(
        driver_run(feed, &(struct pass){.result = &cancelling, .take_block = cancel_at_once}, 1, &fault));
    assert_int_equal(cancelling.blocks, 1);
    assert_in_range(watch->bytes_read, 1, watch->bytes_wanted / 2);

    watch->is_cancelled = false;
    struct sum sum = {.step = 1};
    struct pass pass = summing_pass(&sum);
    assert_true(driver_run(feed, &pass, 1, &(struct fault){0}));
    assert_int_equal(sum.of_tags, depths);
    assert_int_equal(watch->bytes_read, watch->bytes_wanted);
    feed_close(feed);
    scratch_stream_close(&file);
    output_discard(&output);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {cmocka_unit_test(passes_see_everything_on_any_number_of_threads),
                                       cmocka_unit_test(a_duplicate_feed_can_be_cancelled_and_run_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
