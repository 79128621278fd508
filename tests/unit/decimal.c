/* A random number reads back exactly, however it is spelled. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text/decimal.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static const char *read_all(const char *text, int scale, int64_t *value)
{
    return decimal_scaled(text, text + strlen(text), scale, value);
}

/* The digits of a magnitude and one more, with the point anywhere and an exponent that makes up for it. */
static void any_spelling_is_exact_and_rounds_half_away(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int trial = 0; trial < 100000; trial++) {
        int64_t magnitude = (int64_t)(random_next(&random) >> (2 + random_below(&random, 62)));
        unsigned next_digit = random_below(&random, 10);
        bool is_negative = random_below(&random, 2);
        int scale = (int)random_below(&random, 10);
        char digits[32];
        char text[64];
        int count = snprintf(digits, sizeof digits, "%" PRId64 "%u", magnitude, next_digit);
        int point = (int)random_below(&random, (uint32_t)count + 1);
        int size = snprintf(text, sizeof text, "%s%.*s.%se%d", is_negative ? "-" : "", point, digits,
                            digits + point, count - 1 - point - scale);
        int64_t value;
        assert_ptr_equal(read_all(text, scale, &value), text + size);
        assert_int_equal(value, (magnitude + (next_digit >= 5)) * (is_negative ? -1 : 1));
    }
}

static void what_is_no_number_or_too_large_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",
                                        ".",
                                        "-",
                                        "e5",
                                        "nan",
                                        "9223372036854775808",
                                        "9223372036854775807.5",
                                        "1e19",
                                        "1e99999999999999999999"};
    int64_t value;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_null(read_all(texts[i], 0, &value));
    assert_string_equal(read_all("9223372036854775807e,", 0, &value), "e,");
    assert_int_equal(value, INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_spelling_is_exact_and_rounds_half_away),
        cmocka_unit_test(what_is_no_number_or_too_large_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
