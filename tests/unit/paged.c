/* The paged array, against a plain one. */
#include "spill/paged.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { ITEMS = 100000, ACCESSES = 20000 };

static void check_accesses(size_t memory)
{
    uint64_t *plain = memory_zeroed(ITEMS, sizeof *plain);
    struct paged paged;
    paged_start(&paged, sizeof *plain, memory);
    uint64_t seed = 1;
    for (int i = 0; i < ACCESSES; i++) {
        uint32_t index = random_below(&seed, ITEMS);
        assert_int_equal(*(const uint64_t *)paged_get(&paged, index), plain[index]);
        if (random_below(&seed, 2))
            *(uint64_t *)paged_change(&paged, index) = plain[index] = random_next(&seed);
    }
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(*(const uint64_t *)paged_get(&paged, i), plain[i]);
    assert_in_range(paged.pages.count * PAGED_ITEMS, 1, ITEMS / 2);
    assert_true(paged_ok(&paged, &(struct fault){0}));
    paged_free(&paged);
    free(plain);
}

static void holds_more_than_its_memory(void **state)
{
    (void)state;
    check_accesses(0);
    check_accesses(ITEMS * sizeof(uint64_t) / 2);
}

static void an_address_outlasts_other_accesses(void **state)
{
    (void)state;
    struct paged paged;
    paged_start(&paged, sizeof(uint64_t), 0);
    paged_get(&paged, (uint64_t)(PAGED_GRACE - 2) * PAGED_ITEMS); /* so the first round outgrows the memory */
    for (uint64_t round = 1; round < 10; round++) {
        uint64_t *held = paged_change(&paged, 0);
        for (uint64_t page = 0; page < PAGED_GRACE; page++)
            paged_get(&paged, (round * PAGED_GRACE + page) * PAGED_ITEMS);
        *held = round;
        assert_int_equal(*(const uint64_t *)paged_get(&paged, 0), round);
    }
    paged_free(&paged);
}

static void only_an_array_in_memory_freezes(void **state)
{
    (void)state;
    struct paged paged;
    paged_start(&paged, sizeof(uint64_t), 0);
    *(uint64_t *)paged_change(&paged, 0) = 7;
    assert_true(paged_freeze(&paged));
    assert_int_equal(*(const uint64_t *)paged_get(&paged, ITEMS), 0);
    assert_int_equal(*(const uint64_t *)paged_get(&paged, 0), 7);
    assert_int_equal(paged.uses, 0); /* reading past its memory has not made it page */
    paged_free(&paged);

    paged_start(&paged, sizeof(uint64_t), 0);
    *(uint64_t *)paged_change(&paged, ITEMS) = 7;
    assert_false(paged_freeze(&paged));
    assert_int_equal(*(const uint64_t *)paged_get(&paged, ITEMS), 7);
    paged_free(&paged);
}

static void reserves_only_what_fits_in_memory(void **state)
{
    (void)state;
    struct paged paged;
    paged_start(&paged, sizeof(uint64_t), ITEMS * sizeof(uint64_t));
    assert_false(paged_reserve(&paged, ITEMS));
    assert_true(paged_reserve(&paged, ITEMS / 2));
    assert_true(paged.in_place >= ITEMS / 2);
    *(uint64_t *)paged_change(&paged, ITEMS / 2 - 1) = 7;
    *(uint64_t *)paged_change(&paged, ITEMS) = 8;
    assert_false(paged_reserve(&paged, ITEMS / 2));
    assert_int_equal(*(const uint64_t *)paged_get(&paged, ITEMS / 2 - 1), 7);
    paged_free(&paged);
}

static void a_failed_spill_is_reported(void **state)
{
    (void)state;
    setenv("TMPDIR", "/dev/null/none", 1);
    struct paged paged;
    paged_start(&paged, sizeof(uint64_t), 0);
    for (uint64_t i = 0; i < ITEMS; i++)
        *(uint64_t *)paged_change(&paged, i) = i;
    struct fault fault = {0};
    assert_false(paged_ok(&paged, &fault));
    assert_non_null(strstr(fault.text, "/dev/null/none"));
    paged_free(&paged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_more_than_its_memory),
        cmocka_unit_test(an_address_outlasts_other_accesses),
        cmocka_unit_test(only_an_array_in_memory_freezes),
        cmocka_unit_test(reserves_only_what_fits_in_memory),
        cmocka_unit_test(a_failed_spill_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
