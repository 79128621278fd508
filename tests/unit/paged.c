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
    assert_in_range(paged.cache.pages.count * PAGED_ITEMS, 1, ITEMS / 2);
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

/* An address is kept while pages that are new, in use or retired are accessed, and is then written through.
 */
static void an_address_outlasts_other_accesses(void **state)
{
    (void)state;
    uint64_t *plain = memory_zeroed(ITEMS, sizeof *plain), seed = 2;
    struct paged paged;
    paged_start(&paged, sizeof *plain, 0);
    for (uint64_t round = 1; round < 1000; round++) {
        uint32_t index = random_below(&seed, round < 10 ? PAGED_GRACE / 2 * PAGED_ITEMS : ITEMS);
        uint64_t *held = paged_change(&paged, index);
        uint32_t range = random_below(&seed, 2) ? ITEMS : PAGE_CACHE_FEWEST_FRAMES * PAGED_ITEMS;
        for (int access = 0; access < PAGED_GRACE; access++)
            paged_get(&paged, random_below(&seed, range));
        *held = plain[index] = round;
    }
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(*(const uint64_t *)paged_get(&paged, i), plain[i]);
    paged_free(&paged);
    free(plain);
}

static void a_frozen_array_in_memory_stays_there(void **state)
{
    (void)state;
    struct paged paged;
    paged_start(&paged, sizeof(uint64_t), 0);
    *(uint64_t *)paged_change(&paged, 0) = 7;
    paged_freeze(&paged, 1, 1);
    assert_int_equal(*(const uint64_t *)paged_get(&paged, ITEMS), 0);
    assert_int_equal(*(const uint64_t *)paged_get(&paged, 0), 7);
    assert_false(paged_has_spilled(&paged));
    paged_free(&paged);
}

/* With more places, the views need the frames of the pages that lay in place too. */
static void views_read_what_has_spilled(void **state)
{
    (void)state;
    for (size_t places = 0; places <= 100; places += 50) {
        struct paged views[6];
        paged_start(views, sizeof(uint64_t), ITEMS * sizeof(uint64_t));
        for (uint64_t i = 0; i < 2 * ITEMS; i++)
            *(uint64_t *)paged_change(views, i) = i;
        size_t count = paged_most_views(views, places);
        assert_in_range(count, 2, COUNT_OF(views));
        paged_freeze(views, count, places);
        for (size_t view = 1; view < count; view++)
            views[view] = paged_view(views, view);
        uint64_t seed = 3;
        for (size_t access = 0; access < ACCESSES; access++) {
            uint32_t index = random_below(&seed, 3 * ITEMS);
            assert_int_equal(*(const uint64_t *)paged_get(&views[access % count], index),
                             index < 2 * ITEMS ? index : 0);
        }
        while (count)
            paged_free(&views[--count]);
    }
}

/* The last of the larger pages lies only partly in the file. */
static void larger_pages_keep_the_items(void **state)
{
    (void)state;
    enum { MANY = 20 * ITEMS + 1 };
    for (uint64_t before = 0; before <= MANY; before += MANY) {
        struct paged paged;
        paged_start(&paged, sizeof(uint64_t), 10 * ITEMS * sizeof(uint64_t));
        for (uint64_t i = 0; i < before; i++)
            *(uint64_t *)paged_change(&paged, i) = i;
        paged_enlarge_pages(&paged, 1);
        assert_true(1 << paged.page_shift > PAGED_ITEMS);
        for (uint64_t i = 0; i < MANY + ITEMS; i++)
            *(uint64_t *)paged_change(&paged, i) += 1;
        for (uint64_t i = 0; i < MANY + ITEMS; i++)
            assert_int_equal(*(const uint64_t *)paged_get(&paged, i), i < before ? i + 1 : 1);
        paged_free(&paged);
    }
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
        cmocka_unit_test(a_frozen_array_in_memory_stays_there),
        cmocka_unit_test(views_read_what_has_spilled),
        cmocka_unit_test(larger_pages_keep_the_items),
        cmocka_unit_test(reserves_only_what_fits_in_memory),
        cmocka_unit_test(a_failed_spill_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
