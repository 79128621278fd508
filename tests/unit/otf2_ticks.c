/* The conversion of ticks against plain 128-bit division. */
#include "formats/otf2/ticks.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static uint64_t any_magnitude(uint64_t *seed)
{
    uint64_t bits = random_next(seed);
    return bits >> random_below(seed, 64);
}

static void assert_exact(const struct otf_timer *timer, uint64_t ticks)
{
    if (ticks < timer->first || ticks > timer->last)
        return;
    int128 exact = ((int128)ticks - timer->origin) * OTF_NANOSECONDS_PER_SECOND / timer->ticks_per_second;
    assert_true(exact > -EVT_TIME_LIMIT && exact < EVT_TIME_LIMIT);
    assert_int_equal(otf_time(timer, ticks), (int64_t)exact);
}

static void every_time_in_reach_is_exact(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        uint64_t rate = 1 + any_magnitude(&seed) % OTF_MAX_TICKS_PER_SECOND;
        struct otf_timer timer = otf_timer(rate, any_magnitude(&seed));
        assert_in_range(timer.origin, timer.first, timer.last);
        assert_exact(&timer, timer.first);
        assert_exact(&timer, timer.last);
        assert_exact(&timer, timer.origin + any_magnitude(&seed));
        assert_exact(&timer, timer.origin + rate * random_below(&seed, 100));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_time_in_reach_is_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
