/* The bundler, against a plain sort. */
#include "spill/bundler.h"
#include "base/memory.h"
#include "base/number.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { ITEMS = 20000, ROUNDS = 12 };

struct added {
    struct serial_key key;
    int64_t ordinal;
};

static int by_key(const void *a, const void *b)
{
    const struct added *x = a;
    const struct added *y = b;
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS; i++)
        if (x->key.series[i] != y->key.series[i])
            return COMPARE(x->key.series[i], y->key.series[i]);
    return x->key.number != y->key.number ? COMPARE(x->key.number, y->key.number)
                                          : COMPARE(x->ordinal, y->ordinal);
}

/* Numbers rise unevenly from below zero, and repeat. */
static void check_sort(uint64_t seed, uint32_t spread, size_t memory)
{
    struct added *plain = memory_zeroed(ITEMS, sizeof *plain);
    struct bundler *bundler = bundler_new(sizeof(int64_t), memory);
    for (int64_t i = 0; i < ITEMS; i++) {
        plain[i] = (struct added){.key.number = i / 50 - 100 + random_below(&seed, spread), .ordinal = i};
        for (size_t word = 0; word < BUNDLER_SERIES_WORDS; word++)
            plain[i].key.series[word] = (int64_t)random_below(&seed, spread) - 1;
        *(int64_t *)bundler_add(bundler, &plain[i].key) = i;
    }
    qsort(plain, ITEMS, sizeof *plain, by_key);
    const struct added *next = plain;
    struct bundler_window window;
    while (bundler_next(bundler, &window, &(struct fault){0}) == STEP_ITEM) {
        assert_in_range(window.count, 1, (size_t)(plain + ITEMS - next));
        for (size_t i = 0; i < window.count; i++, next++) {
            assert_memory_equal(window.series, next->key.series, sizeof window.series);
            assert_int_equal(window.items[i].number, next->key.number);
            assert_int_equal(*(const int64_t *)window.items[i].item, next->ordinal);
        }
    }
    assert_ptr_equal(next, plain + ITEMS);
    bundler_free(bundler);
    free(plain);
}

static void sorts_stably(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < ROUNDS; round++)
        check_sort(round, 1 + round, round % 2 ? 50000 : 1 << 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
