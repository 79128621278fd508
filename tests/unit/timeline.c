/* Random asynchronous intervals come out of a timeline nested, each once, with its length and what was
 * attached to it. */
#include "formats/common/timeline/timeline.h"
#include "evt/reader.h"
#include "formats/common/import/import_state.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

enum { SLOTS = 3, ORIGIN = 1000 };

struct interval {
    uint32_t slot;
    int64_t start, end;
    uint32_t lane;
    unsigned entered, left;
};

struct trial {
    struct interval *intervals;
    size_t count;
    int64_t last_time[SLOTS];
    ARRAY(ARRAY(int64_t)) stacks; /* of interval numbers, by location */
};

static void add_intervals(struct trial *trial, struct import *import, struct timeline *timeline)
{
    uint32_t region = import_region(import, &(struct evt_region){.name = "work"});
    uint32_t name = evt_define_name(import->trace, "number");
    for (size_t i = 0; i < trial->count; i++) {
        const struct interval *interval = &trial->intervals[i];
        timeline_interval(timeline, interval->slot, interval->start + ORIGIN,
                          interval->end == TIMELINE_NO_END ? interval->end : interval->end + ORIGIN, region);
        timeline_number(timeline, name, evt_integer((int64_t)i));
        timeline_attach(timeline, BEFORE_LEAVE, EVT_SEND_DONE, EVT_NONE)->request.id = (int64_t)i;
        timeline_text(timeline, name, EVT_TEXT, "0123456789", i % 11);
        int64_t *last = &trial->last_time[interval->slot];
        *last = max_i64(*last, interval->end == TIMELINE_NO_END ? interval->start : interval->end);
    }
}

static void write_stream(struct trial *trial, struct output *output)
{
    struct fault fault = {0};
    struct import import = {
        .options.shard_count = 1, .trace = evt_trace_new(), .state = &(struct import_state){0}};
    import.writer = evt_writer_new(output, import.trace, &(struct evt_writer_options){0});
    uint32_t locations[SLOTS];
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        locations[slot] = evt_define_lane(
            import.trace, evt_define_location(import.trace, &(struct evt_location){.rank = slot}));
    struct timeline *timeline = timeline_new(&import);
    add_intervals(trial, &import, timeline);
    assert_true(timeline_write(timeline, locations, ORIGIN, &fault) &&
                evt_writer_finish(import.writer, &fault) && output_commit(output, &fault));
    timeline_free(timeline);
    evt_writer_free(import.writer);
    evt_trace_free(import.trace);
}

static void check_equals_nest_as_given(const struct trial *trial, int64_t outer, int64_t inner)
{
    const struct interval *a = &trial->intervals[outer], *b = &trial->intervals[inner];
    assert_true(a->start != b->start || a->end != b->end || outer < inner);
}

static void check_record(struct trial *trial, const struct evt_location *location,
                         const struct evt_block *block, const struct evt_record *record)
{
    __typeof__(trial->stacks.items) stack = array_at(&trial->stacks, block->location);
    if (record->kind == EVT_ENTER) {
        int64_t number = *array_push(stack) = evt_fields(block, record + 1)->value.bits;
        struct interval *interval = &trial->intervals[number];
        assert_int_equal(record->time, interval->start);
        assert_int_equal(location->rank, interval->slot);
        if (stack->count > 1)
            check_equals_nest_as_given(trial, stack->items[stack->count - 2], number);
        interval->lane = location->lane - 1;
        interval->entered++;
    } else if (record->kind == EVT_SEND_DONE) {
        int64_t number = evt_fields(block, record)->request.id;
        assert_int_equal(number, stack->items[stack->count - 1]);
        assert_int_equal(strlen(evt_text(block, evt_fields(block, record + 1)->value)), number % 11);
    } else if (evt_closes(record->kind)) {
        struct interval *interval = &trial->intervals[stack->items[--stack->count]];
        bool has_end = interval->end != TIMELINE_NO_END;
        assert_int_equal(record->kind, has_end ? EVT_LEAVE : EVT_CUT);
        assert_int_equal(record->time, has_end ? interval->end : trial->last_time[interval->slot]);
        interval->left++;
    }
}

static void check_stream(struct trial *trial, const char *path)
{
    struct fault fault = {0};
    struct evt_trace *trace = evt_trace_new();
    struct evt_reader *reader = evt_reader_open(path, trace, &(struct evt_reader_options){0}, &fault);
    assert_non_null(reader);
    for (struct evt_block *block; evt_read(reader, &block, &fault) == STEP_ITEM;)
        for (size_t i = 0; i < block->records.count; i++)
            check_record(trial, &trace->locations.items[block->location], block, &block->records.items[i]);
    assert_string_equal(fault.text, "");
    evt_reader_close(reader);
    evt_trace_free(trace);
}

/* Fills in the lanes. */
static void run_trial(struct interval *intervals, size_t count)
{
    struct trial trial = {.intervals = intervals, .count = count};
    struct scratch_stream stream = {0};
    scratch_stream_open(&stream);
    write_stream(&trial, &stream.output);
    check_stream(&trial, stream.path);
    scratch_stream_close(&stream);
    for (size_t i = 0; i < count; i++)
        assert_true(intervals[i].entered == 1 && intervals[i].left == 1);
    for (size_t i = 0; i < trial.stacks.count; i++)
        array_free(&trial.stacks.items[i]);
    array_free(&trial.stacks);
}

static struct interval *random_intervals(uint64_t random, size_t count, uint32_t span, uint32_t longest)
{
    struct interval *intervals = memory_zeroed(count, sizeof *intervals);
    for (size_t i = 0; i < count; i++) {
        intervals[i].slot = random_below(&random, SLOTS);
        intervals[i].start = random_below(&random, span);
        intervals[i].end = intervals[i].start + random_below(&random, longest);
        if (!random_below(&random, 50))
            intervals[i].end = TIMELINE_NO_END;
    }
    return intervals;
}

static bool crosses_first_lane(const struct interval *interval, const struct interval *all, size_t count)
{
    for (const struct interval *other = all; other < all + count; other++)
        if (other->slot == interval->slot && other->lane == 0 && other->start < interval->start &&
            interval->start < other->end && other->end < interval->end)
            return true;
    return false;
}

static void only_crossing_and_unended_intervals_leave_the_first_lane(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    for (uint32_t seed = 1; seed <= 60; seed++) {
        struct interval *all = random_intervals(seed, COUNT, 10 * seed, 2 + seed % 40);
        run_trial(all, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(all[i].lane > 0,
                             all[i].end == TIMELINE_NO_END || crosses_first_lane(&all[i], all, COUNT));
        free(all);
    }
}

static void intervals_survive_the_scratch_file(void **state)
{
    (void)state;
    enum { MORE_THAN_MEMORY_HOLDS = 300000 };
    struct interval *all = random_intervals(1, MORE_THAN_MEMORY_HOLDS, 1000000, 100);
    run_trial(all, MORE_THAN_MEMORY_HOLDS);
    free(all);
}

static void stragglers_join_intervals_that_come_in_order(void **state)
{
    (void)state;
    enum { COUNT = 200000 };
    struct interval *all = random_intervals(2, COUNT, 3, 3);
    for (int64_t i = 0; i < COUNT; i++) {
        all[i].start += i / 8;
        all[i].end += all[i].end == TIMELINE_NO_END ? 0 : i / 8;
    }
    run_trial(all, COUNT);
    free(all);
}

static void lanes_are_used_again(void **state)
{
    (void)state;
    enum { COUNT = 5000, AT_ONCE = 1500 };
    struct interval *all = memory_zeroed(COUNT, sizeof *all);
    for (int64_t i = 0; i < COUNT; i++)
        all[i] = (struct interval){.start = i, .end = i + AT_ONCE};
    run_trial(all, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(all[i].lane, i % AT_ONCE);
    free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_crossing_and_unended_intervals_leave_the_first_lane),
        cmocka_unit_test(intervals_survive_the_scratch_file),
        cmocka_unit_test(stragglers_join_intervals_that_come_in_order),
        cmocka_unit_test(lanes_are_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
