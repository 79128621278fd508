/* The recorder's clock against simulated counters, good and bad. */
#include "record/tick_clock.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { READS = 2000000, READING_NS = 20 };

struct machine {
    int64_t time;
    uint64_t ticks, ticks_per_ns, seed;
    void (*upset)(struct machine *machine);
    int64_t worst_error, system_reads;
};

static void pass(struct machine *machine, uint64_t nanoseconds)
{
    machine->time += (int64_t)nanoseconds;
    machine->ticks += nanoseconds * machine->ticks_per_ns;
}

/* One in ten readings of the system's clock is interrupted for long, before or after it. */
static void read_system_clock(struct machine *machine, struct tick_clock *clock)
{
    uint64_t before = machine->ticks;
    pass(machine, random_below(&machine->seed, 20) ? READING_NS : 50000);
    int64_t time = machine->time;
    machine->system_reads++;
    pass(machine, random_below(&machine->seed, 20) ? READING_NS : 50000);
    tick_clock_set(clock, before, time, machine->ticks);
}

static void run(struct machine *machine)
{
    struct tick_clock clock = {0};
    for (int i = 0; i < READS; i++) {
        pass(machine, random_below(&machine->seed, 1000));
        if (machine->upset && random_below(&machine->seed, 20000) == 0)
            machine->upset(machine);
        int64_t earlier = clock.latest;
        int64_t asked = machine->time;
        if (!tick_clock_advance(&clock, machine->ticks))
            read_system_clock(machine, &clock);
        assert_true(clock.latest >= earlier);
        int64_t error = max_i64(asked - clock.latest, clock.latest - machine->time);
        machine->worst_error = max_i64(machine->worst_error, error);
    }
}

static void a_steady_counter_is_used_and_exact(void **state)
{
    (void)state;
    struct machine machine = {
        .time = INT64_C(1) << 55, .ticks = UINT64_MAX - 999999999, .ticks_per_ns = 3, .seed = 1};
    run(&machine);
    assert_in_range(machine.worst_error, 0, READING_NS);
    assert_in_range(machine.system_reads, 1, READS / 50);
}

static void a_counter_that_stands_still_is_not_used(void **state)
{
    (void)state;
    struct machine machine = {.seed = 2};
    run(&machine);
    assert_int_equal(machine.worst_error, 0);
}

static void jump(struct machine *machine)
{
    machine->ticks += random_next(&machine->seed);
}

static void jumps_do_no_harm(void **state)
{
    (void)state;
    struct machine machine = {.ticks_per_ns = 3, .seed = 3, .upset = jump};
    run(&machine);
    assert_in_range(machine.worst_error, 0, READING_NS);
}

static void change_rate(struct machine *machine)
{
    machine->ticks_per_ns = 2 + random_below(&machine->seed, 3);
}

static void a_changing_rate_errs_by_less_than_a_span(void **state)
{
    (void)state;
    struct machine machine = {.ticks_per_ns = 3, .seed = 4, .upset = change_rate};
    run(&machine);
    assert_in_range(machine.worst_error, 0, TICK_SPAN / 2);
}

/* A reading is placed to within half its width. */
static void this_machine_agrees_with_its_system_clock(void **state)
{
    (void)state;
    enum { TOLERANCE = 1000 };
    struct tick_clock clock = {0};
    tick_clocks_prepare();
    for (int i = 0; i < READS; i++) {
        int64_t before = clock_read(CLOCK_MONOTONIC);
        int64_t time = tick_clock_read(&clock);
        int64_t after = clock_read(CLOCK_MONOTONIC);
        assert_in_range(time, before - TOLERANCE, after + TOLERANCE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_counter_is_used_and_exact),
        cmocka_unit_test(a_counter_that_stands_still_is_not_used),
        cmocka_unit_test(jumps_do_no_harm),
        cmocka_unit_test(a_changing_rate_errs_by_less_than_a_span),
        cmocka_unit_test(this_machine_agrees_with_its_system_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
