/* Random items come back from a backlog bit for bit, by slot and then as given. */
#include "formats/common/timeline/backlog.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { SLOTS = 2500, ROUNDS = 150, MOST_WORDS = 8 };

struct sample {
    struct item item;
    int64_t extras[MOST_WORDS];
    size_t words;
};

/* Starts rise with the round, from far below zero. */
static struct sample sample_of(int64_t slot, int64_t round)
{
    uint64_t random = (uint64_t)(slot * ROUNDS + round + 1);
    int64_t start = (round - ROUNDS / 2) * (INT64_C(1) << slot % 56);
    const int64_t negated_ends[] = {ITEM_POINT, ITEM_AWAITING, -TIMELINE_NO_END, -start, -start - round};
    struct sample sample = {{slot, start, negated_ends[random_below(&random, COUNT_OF(negated_ends))]}};
    sample.item.region = sample.item.negated_end == ITEM_POINT ? 0 : (uint32_t)random_next(&random);
    sample.item.sides = random_below(&random, 2U << BEFORE_LEAVE);
    sample.words = random_below(&random, MOST_WORDS + 1);
    for (size_t i = 0; i < sample.words; i++)
        sample.extras[i] = (int64_t)random_next(&random);
    return sample;
}

static bool offer(struct backlog *backlog, struct sample sample)
{
    return backlog_add_in_order(backlog, &sample.item, sample.extras, sample.words);
}

static void items_in_order_come_back_and_others_are_declined(void **state)
{
    (void)state;
    struct backlog *backlog = backlog_new();
    for (int64_t round = 0; round < ROUNDS; round++) {
        for (int64_t slot = 0; slot < SLOTS; slot++) {
            assert_true(offer(backlog, sample_of(slot, round)));
            assert_false(offer(backlog, sample_of(slot, round - 1)));
        }
    }
    struct fault fault = {0};
    const void *item;
    size_t size;
    for (int i = 0; i < SLOTS * ROUNDS; i++) {
        struct sample sample = sample_of(i / ROUNDS, i % ROUNDS);
        assert_int_equal(backlog_next(backlog, &item, &size, &fault), STEP_ITEM);
        assert_int_equal(size, sizeof sample.item + sample.words * ITEM_WORD);
        assert_memory_equal(item, &sample, size);
    }
    assert_int_equal(backlog_next(backlog, &item, &size, &fault), STEP_END);
    backlog_free(backlog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_in_order_come_back_and_others_are_declined)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
