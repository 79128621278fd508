/* The ticks of plots, over ranges of every magnitude. */
#include <math.h>

#include "render/plot/scale.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static const enum column_type types[] = {COLUMN_COUNT, COLUMN_TIME, COLUMN_BYTES, COLUMN_REAL,
                                         COLUMN_FRACTION};

static double random_size(uint64_t *seed)
{
    return (1 + random_below(seed, 9000)) * pow(10, random_below(seed, 10));
}

static void assert_labels_differ(const struct ticks *ticks)
{
    for (size_t i = 1; i < ticks->count; i++)
        assert_string_not_equal(tick_label(ticks, i - 1).text, tick_label(ticks, i).text);
}

static void ticks_cover_the_largest_value_tightly(void **state)
{
    (void)state;
    for (uint64_t seed = 1, round = 0; round < 5000; round++) {
        double largest = random_size(&seed);
        struct ticks ticks = ticks_covering(largest, types[round % COUNT_OF(types)]);
        assert_in_range(ticks.count, 2, 9);
        assert_true(tick_value(&ticks, ticks.count - 1) >= largest * (1 - 1e-9));
        assert_true(tick_value(&ticks, ticks.count - 2) < largest);
        assert_labels_differ(&ticks);
    }
}

static void ticks_of_a_narrow_window_can_be_told_apart(void **state)
{
    (void)state;
    struct ticks ticks = ticks_within(100.0011e9, 100.0016e9, COLUMN_MOMENT);
    assert_string_equal(tick_label(&ticks, 0).text, "100.0011 s");
    assert_int_equal(ticks.count, 6);
    assert_labels_differ(&ticks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_cover_the_largest_value_tightly),
        cmocka_unit_test(ticks_of_a_narrow_window_can_be_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
