/* The containers, the sorter and the text escapes of lib/base. */
#include <math.h>
#include <stdio.h>

#include "base/interner.h"
#include "base/order.h"
#include "base/text/text.h"
#include "spill/sorter.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static void map_agrees_with_an_array(void **unused)
{
    enum { KEYS = 500 };
    (void)unused;
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof expected);
    struct map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 50000; step++) {
        uint32_t index = random_below(&seed, KEYS);
        uint64_t key = index % 2 ? (uint64_t)index << 32 : UINT64_MAX - index;
        assert_int_equal(map_get(&map, key), expected[index]);
        if (random_below(&seed, 2)) {
            map_put(&map, key, expected[index] = step);
        } else {
            assert_int_equal(map_remove(&map, key), expected[index]);
            expected[index] = MAP_ABSENT;
        }
    }
    map_free(&map);
}

static void interner_numbers_keys_as_first_seen(void **unused)
{
    (void)unused;
    struct interner interner = {0};
    assert_int_equal(interner_add(&interner, "ab", 2), 0);
    assert_int_equal(interner_add(&interner, "abc", 0), 1);
    assert_int_equal(interner_add(&interner, "abc", 2), 0);
    assert_int_equal(interner_find(&interner, "abc", 3), MAP_ABSENT);
    assert_string_equal(interner.keys.items[0].bytes, "ab");
    interner_free(&interner);
}

static void varints_round_trip(void **unused)
{
    (void)unused;
    uint64_t seed = 2;
    for (int round = 0; round < 10000; round++) {
        int64_t value = (int64_t)random_next(&seed) / (INT64_C(1) << random_below(&seed, 63));
        uint8_t bytes[VARINT_MAX_SIZE];
        size_t size = (size_t)(store_varint(bytes, zigzag(value)) - bytes);
        struct cursor whole = cursor_over(bytes, size);
        struct cursor cut = cursor_over(bytes, size - 1);
        assert_true(unzigzag(cursor_varint(&whole)) == value && !whole.overrun && cursor_left(&whole) == 0);
        cursor_varint(&cut);
        assert_true(cut.overrun);
    }
}

struct item {
    int64_t key[3];
    int64_t serial;
};

static void check_sorted(struct sorter *sorter, int64_t count)
{
    struct item previous = {.key = {INT64_MIN}};
    struct fault fault = {0};
    int64_t serial_sum = 0;
    const void *found;
    size_t size;
    while (sorter_next(sorter, &found, &size, &fault) == STEP_ITEM) {
        const struct item *item = found;
        int order = 0;
        for (size_t i = 0; i < 3 && order == 0; i++)
            order = COMPARE(previous.key[i], item->key[i]);
        assert_true(order < 0 || (order == 0 && previous.serial < item->serial));
        assert_int_equal(size, sizeof *item + (size_t)item->serial % 50);
        assert_true(size == sizeof *item || ((const uint8_t *)found)[size - 1] == (uint8_t)item->serial);
        serial_sum += item->serial;
        previous = *item;
    }
    assert_string_equal(fault.text, "");
    assert_int_equal(serial_sum, count * (count + 1) / 2);
}

static void sorter_is_stable_with_and_without_spilling(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 24; round++) {
        uint64_t seed = round;
        int64_t count = round < 3 ? (int64_t)round : random_below(&seed, 6000);
        struct sorter *sorter = sorter_new(3, round % 2 ? 20000 : SORTER_USUAL_MEMORY);
        for (int64_t serial = 1; serial <= count; serial++) {
            int64_t trend = ((int64_t)(round % 3) - 1) * serial / 8;
            struct item item = {
                {trend + random_below(&seed, 4), random_below(&seed, 2), random_below(&seed, 2)}, serial};
            size_t tail = (size_t)serial % 50;
            char *room = sorter_add(sorter, sizeof item + tail);
            memcpy(room, &item, sizeof item);
            memset(room + sizeof item, (uint8_t)serial, tail);
        }
        check_sorted(sorter, count);
        sorter_free(sorter);
    }
}

static void check_escape(const char *text, enum text_dialect dialect, const char *expected)
{
    struct output output;
    output_to_memory(&output);
    text_write(&output, text, dialect);
    output_char(&output, '\0');
    assert_string_equal(output.buffer.items, expected);
    output_discard(&output);
}

static void text_stays_text(void **unused)
{
    (void)unused;
    check_escape("a\033[2J\xc2\x9b\xff é", TEXT_TERMINAL, "a\\x1b[2J\\xc2\\x9b\\xff é");
    check_escape("\"\\\n</script>\xed\xa0\x80", TEXT_JSON, "\\\"\\\\\\u000a\\u003c/script>���");
    check_escape("<a b='&'>\001", TEXT_MARKUP, "&#60;a b=&#39;&#38;&#39;&#62;�");
    check_escape("\t\xc0\xaf😀\xe2\x82", TEXT_UTF8, "\t��😀��");
}

static void numbers_read_well(void **unused)
{
    (void)unused;
    assert_string_equal(text_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_duration(999).text, "999 ns");
    assert_string_equal(text_duration(999999).text, "1.00 ms");
    assert_string_equal(text_duration(-12345678).text, "-12.3 ms");
    assert_string_equal(text_bytes(3.5 * (1 << 30)).text, "3.50 GiB");
    assert_string_equal(text_decimal(true, 1000000007, 9, " s").text, "-1.000000007 s");
    assert_string_equal(text_real(0.1).text, "0.1");
    assert_string_equal(text_real(0.1 + 0.2).text, "0.30000000000000004");
}

static void assert_real_as_printf(double value)
{
    char expected[NUMBER_TEXT_SIZE];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    assert_string_equal(text_real(value).text, expected);
    for (int decimals = 0; decimals <= 2; decimals++) {
        snprintf(expected, sizeof expected, "%.*f s", decimals, value);
        assert_string_equal(text_fixed(value, decimals, " s").text, expected);
    }
}

static void assert_neighbours_as_printf(double value)
{
    for (int64_t step = -2; step <= 2; step++) {
        assert_real_as_printf(real_of_bits(bits_of_real(value) + step));
        assert_real_as_printf(-real_of_bits(bits_of_real(value) + step));
    }
}

static void reals_are_written_as_printf_would(void **unused)
{
    (void)unused;
    assert_real_as_printf(0.0);
    assert_real_as_printf(-0.0);
    for (int exponent = -70; exponent <= 70; exponent++) {
        assert_neighbours_as_printf(ldexp(1, exponent));
        assert_neighbours_as_printf(pow(10, exponent));
    }
    uint64_t random = 1;
    for (int i = 0; i < 5000; i++) {
        double few_bits = random_below(&random, 1U << random_below(&random, 31)) + 1;
        assert_neighbours_as_printf(ldexp(few_bits, 50 - (int)random_below(&random, 130)));
        assert_real_as_printf(i / 8.0);
        assert_real_as_printf(few_bits / pow(10, random_below(&random, 22)));
        assert_real_as_printf(few_bits / (random_below(&random, 1U << 30) + 1));
    }
}

struct sample {
    double number;
    uint32_t tie_break;
};

static int compare_tie_breaks(const void *context, uint32_t a, uint32_t b)
{
    const struct sample *samples = context;
    return COMPARE(samples[a].tie_break, samples[b].tie_break);
}

static int compare_samples(const void *first, const void *second)
{
    const struct sample *a = first, *b = second;
    return a->number != b->number ? COMPARE(b->number, a->number) : COMPARE(a->tie_break, b->tie_break);
}

static void order_agrees_with_qsort(void **unused)
{
    (void)unused;
    uint64_t random = 2;
    for (uint32_t count = 0; count < 3000; count = count * 3 / 2 + 1) {
        ARRAY(struct sample) samples = {0}, expected = {0};
        struct order order = {0};
        for (uint32_t i = 0; i < count; i++) {
            double number = ((double)random_below(&random, 100) - 50) / 7 * (i % 2 ? 1 : -1);
            *array_push(&samples) = *array_push(&expected) = (struct sample){number, count - i};
            order_add(&order, order_falling_real(number), i);
        }
        order_sort(&order);
        for (size_t i = 1; i < count; i++)
            assert_true(order.items[i - 1].key < order.items[i].key ||
                        order.items[i - 1].index < order.items[i].index);
        order_break_ties(&order, compare_tie_breaks, samples.items);
        order_apply(&order, samples.items, sizeof *samples.items);
        array_sort(&expected, compare_samples);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(samples.items[i].tie_break, expected.items[i].tie_break);
        array_free(&samples);
        array_free(&expected);
        array_free(&order);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(interner_numbers_keys_as_first_seen),
        cmocka_unit_test(varints_round_trip),
        cmocka_unit_test(reals_are_written_as_printf_would),
        cmocka_unit_test(order_agrees_with_qsort),
        cmocka_unit_test(sorter_is_stable_with_and_without_spilling),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
