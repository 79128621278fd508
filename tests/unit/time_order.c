/* Random items come out of a time order sorted and whole, in the same chapters however they were shared out.
 */
#include "engine/time_order.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { LOCATIONS = 7, ITEMS = 300000, MOST_BATCHES = 3, CHAPTER_ITEMS = 8192 };

/* An item's subject is its number, and its extra words repeat that. */
static size_t extra_words(uint32_t number)
{
    return number % 5 ? 0 : number % 7;
}

/* Locations come in stretches. Times have many ties, start below zero, and sometimes go back. */
static void add_items(struct time_order *order, const struct evt_trace *trace, unsigned batch_count)
{
    struct time_batch *batches[MOST_BATCHES] = {0};
    for (unsigned i = 0; i < batch_count; i++)
        batches[i] = time_batch_new(trace);
    int64_t times[LOCATIONS] = {0};
    uint64_t random = 1;
    for (uint32_t number = 0, location = 0; number < ITEMS; number++) {
        location = random_below(&random, 3000) ? location : random_below(&random, LOCATIONS);
        times[location] += random_below(&random, 3);
        int64_t time = times[location] - 1000 - (random_below(&random, 20) ? 0 : random_below(&random, 500));
        uint64_t *words =
            time_batch_add(batches[location * batch_count / LOCATIONS], timed_item(time, location, 3, number),
                           extra_words(number) * sizeof *words);
        for (size_t i = 0; i < extra_words(number); i++)
            words[i] = number;
    }
    for (unsigned i = 0; i < MOST_BATCHES; i++)
        time_order_take(order, &batches[i]);
}

/* Ranks fall as the ids of locations rise. */
static bool follows(const struct timed_item *item, const struct timed_item *before)
{
    if (item->time != before->time)
        return item->time > before->time;
    return item->location != before->location ? item->location < before->location
                                              : item->subject > before->subject;
}

static void check_items(const struct time_order *order)
{
    struct time_cursor cursor = {0};
    struct timed_item before = {.time = INT64_MIN};
    size_t count = 0;
    for (size_t chapter = 0; chapter < time_order_chapters(order); chapter++) {
        size_t first = count;
        time_cursor_start(&cursor, order, chapter);
        for (const struct timed_item *item; (item = time_cursor_next(&cursor)); before = *item, count++) {
            assert_true(follows(item, &before) && (count > first || item->time > before.time));
            assert_int_equal(item->has_extra, extra_words(item->subject) > 0);
            for (size_t i = 0; i < extra_words(item->subject); i++)
                assert_int_equal(((const uint64_t *)timed_extra(item))[i], item->subject);
        }
        assert_in_range(count - first, 1, 4 * CHAPTER_ITEMS);
    }
    assert_int_equal(count, ITEMS);
    assert_true(time_cursor_ok(&cursor, &(struct fault){0}));
    time_cursor_free(&cursor);
}

static void items_come_out_in_order_and_in_the_same_chapters(void **state)
{
    (void)state;
    struct evt_trace *trace = evt_trace_new();
    for (uint32_t i = 0; i < LOCATIONS; i++)
        evt_define_location(trace, &(struct evt_location){.rank = LOCATIONS - i});
    struct time_order one = {0}, several = {0};
    add_items(&one, trace, 1);
    add_items(&several, trace, MOST_BATCHES);
    assert_true(time_order_divide(&one, trace, CHAPTER_ITEMS, 1, &(struct fault){0}));
    assert_true(time_order_divide(&several, trace, CHAPTER_ITEMS, 2, &(struct fault){0}));
    check_items(&one);
    check_items(&several);
    assert_int_equal(time_order_chapters(&one), time_order_chapters(&several));
    assert_memory_equal(one.chapter_ends.items, several.chapter_ends.items,
                        one.chapter_ends.count * sizeof(int64_t));
    time_order_free(&one);
    time_order_free(&several);
    evt_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(items_come_out_in_order_and_in_the_same_chapters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
