/* The Chrome scanner against json-c, on generated arrays of events and on damaged copies of them. */
#include <inttypes.h>
#include <json-c/json.h>
#include <stdio.h>

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/chrome/scanner.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

struct generator {
    struct output text;
    uint64_t seed;
    bool is_tidy; /* always the same blanks, so that the scanner foresees the leads */
};

#define ANY_OF(generator, list) (list)[random_below(&(generator)->seed, COUNT_OF(list))]

static void put(struct generator *generator, const char *token)
{
    static const char *const blanks[] = {"", "", " ", "\n\t",
                                         "\r\n                                                "};
    output_text(&generator->text, token);
    output_text(&generator->text, generator->is_tidy ? " " : ANY_OF(generator, blanks));
}

static void put_string(struct generator *generator)
{
    static const char *const pieces[] = {"a",   "sixteen letters.", "\\\"",    "\\\\",    "\\/",
                                         "\\n", "\\b\\f\\r\\t",     "\\u0041", "\\u00E9", "\\u20ac",
                                         "é",   "\\ud83d\\ude00",   "}],:{[",  "\xe9"};
    output_char(&generator->text, '"');
    for (uint32_t left = random_below(&generator->seed, 5); left; left--)
        output_text(&generator->text, ANY_OF(generator, pieces));
    put(generator, "\"");
}

static void put_number(struct generator *generator)
{
    static const char *const tails[] = {"", "", "", ".5", ".001", ".1234567890123", "e3", ".25E-2"};
    uint64_t bits = random_next(&generator->seed);
    bool is_negative = random_below(&generator->seed, 4) == 0;
    output_printf(&generator->text, "%s%" PRIu64, is_negative ? "-" : "",
                  bits >> (is_negative + random_below(&generator->seed, 63)));
    put(generator, ANY_OF(generator, tails));
}

static void put_value(struct generator *generator, int depth) /* NOLINT(misc-no-recursion) */
{
    static const char *const words[] = {"true", "false", "null"};
    enum { STRING, WORD, NUMBER, LIST, OBJECT, FORMS };
    uint32_t form = random_below(&generator->seed, depth ? FORMS : LIST);
    if (form == STRING)
        put_string(generator);
    if (form == WORD)
        put(generator, ANY_OF(generator, words));
    if (form == NUMBER)
        put_number(generator);
    if (form < LIST)
        return;
    put(generator, form == LIST ? "[" : "{");
    for (uint32_t left = random_below(&generator->seed, 3); left; left--) {
        if (form == OBJECT) {
            put_string(generator);
            put(generator, ":");
        }
        put_value(generator, depth - 1);
        put(generator, left > 1 ? "," : "");
    }
    put(generator, form == LIST ? "]" : "}");
}

/* Some of the names, from any of them on. Each member ends in a comma. */
static void put_members(struct generator *generator, const char *const *names, size_t count)
{
    size_t first = random_below(&generator->seed, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        if (random_below(&generator->seed, 4) == 0)
            continue;
        output_printf(&generator->text, "\"%s\"", names[(first + i) % count]);
        put(generator, "");
        put(generator, ":");
        put_value(generator, 2);
        put(generator, ",");
    }
}

static void put_events(struct generator *generator, size_t count)
{
    static const char *const names[] = {
        "name", "args", "\\u0061b", "a\\\"c", "", "a name that is too long to be remembered as a lead"};
    output_to_memory(&generator->text);
    put(generator, "[");
    while (count--) {
        put(generator, "{");
        put_members(generator, chrome_member_names, MEMBER_COUNT);
        put(generator, "\"args\":{");
        put_members(generator, names, COUNT_OF(names));
        put(generator, count ? "\"last\":0},\"other\":[]}," : "\"last\":0}}]");
    }
    *output_room(&generator->text, 1) = '\0';
}

static void assert_same_value(struct json_value ours, struct json_object *theirs)
{
    struct evt_value number;
    if (ours.kind == JSON_STRING) {
        assert_true(json_object_is_type(theirs, json_type_string));
        assert_string_equal(ours.text, json_object_get_string(theirs));
        assert_int_equal(ours.size, json_object_get_string_len(theirs));
    } else if (ours.kind == JSON_NUMBER) {
        assert_true(json_number(ours, &number));
        assert_int_equal(number.type == EVT_REAL, json_object_is_type(theirs, json_type_double));
        assert_true(evt_number(number) == json_object_get_double(theirs));
        if (number.type == EVT_INTEGER)
            assert_int_equal(number.bits, json_object_get_int64(theirs));
    } else {
        assert_int_equal(ours.kind, JSON_VERBATIM);
        char *text = memory_printf("%.*s", (int)ours.size, ours.text);
        struct json_object *parsed = json_tokener_parse(text);
        assert_true(json_object_equal(parsed, theirs));
        json_object_put(parsed);
        free(text);
    }
}

static void assert_same_event(const struct chrome_event *ours, struct json_object *theirs)
{
    struct json_object *value;
    for (size_t member = 0; member < MEMBER_COUNT; member++) {
        bool is_there = json_object_object_get_ex(theirs, chrome_member_names[member], &value);
        assert_int_equal(ours->members[member].kind != JSON_ABSENT, is_there);
        if (is_there)
            assert_same_value(ours->members[member], value);
    }
    struct json_object *args = json_object_object_get(theirs, "args");
    assert_int_equal(ours->arg_count, json_object_object_length(args));
    for (size_t i = 0; i < ours->arg_count; i++) {
        assert_true(json_object_object_get_ex(args, ours->args[i].name, &value));
        assert_same_value(ours->args[i].value, value);
    }
}

struct outcome {
    size_t events, failures;
    enum chrome_ending ending;
};

/* Scans an array, going on after failures. Its events are held against `expected`, unless that is NULL. */
static struct outcome scan(const struct bytes *text, size_t size, struct json_object *expected)
{
    struct fault fault = {0};
    struct input *input = scratch_input(text->items + 1, size - 1);
    struct chrome_scanner *scanner = chrome_scanner_new(input);
    struct chrome_batch batch = {0};
    struct outcome outcome = {0};
    for (enum step step; (step = chrome_scan(scanner, &batch, &fault)) != STEP_END;) {
        if (step == STEP_FAILED) {
            assert_in_range(++outcome.failures, 1, size);
            chrome_scanner_recover(scanner);
        }
        for (size_t i = 0; i < batch.events.count; i++, outcome.events++)
            if (expected)
                assert_same_event(&batch.events.items[i],
                                  json_object_array_get_idx(expected, outcome.events));
    }
    outcome.ending = chrome_scanner_ending(scanner);
    chrome_batch_free(&batch);
    chrome_scanner_free(scanner);
    input_close(input);
    return outcome;
}

static void events_are_those_of_json_c(void **state)
{
    (void)state;
    enum { EVENTS = 2000 }; /* several batches */
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct generator generator = {.seed = seed, .is_tidy = seed % 2};
        put_events(&generator, EVENTS);
        struct json_object *expected = json_tokener_parse((char *)generator.text.buffer.items);
        assert_non_null(expected);
        struct outcome outcome = scan(&generator.text.buffer, generator.text.buffer.count, expected);
        assert_int_equal(outcome.events, EVENTS);
        assert_int_equal(outcome.failures, 0);
        assert_int_equal(outcome.ending, CHROME_CLOSED);
        json_object_put(expected);
        output_discard(&generator.text);
    }
}

static void a_cut_at_any_byte_keeps_the_whole_events(void **state)
{
    (void)state;
    struct generator generator = {.seed = 7, .is_tidy = true};
    put_events(&generator, 4);
    const struct bytes *text = &generator.text.buffer;
    struct json_object *expected = json_tokener_parse((char *)text->items);
    size_t whole = 0;
    for (size_t size = 1; size < text->count - strlen("] "); size++) {
        const char *last = "\"other\":[]}";
        whole += size > strlen(last) && memcmp(text->items + size - strlen(last), last, strlen(last)) == 0;
        struct outcome outcome = scan(text, size, expected);
        assert_int_equal(outcome.events, whole);
        assert_int_equal(outcome.failures, 0);
        assert_int_not_equal(outcome.ending, CHROME_CLOSED);
    }
    json_object_put(expected);
    output_discard(&generator.text);
}

static void damage_never_stalls_the_scanner(void **state)
{
    (void)state;
    static const char damage[] = "\"\\{}[],:-.eu0 ";
    size_t failures = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct generator generator = {.seed = seed, .is_tidy = seed % 2};
        put_events(&generator, 3);
        struct bytes *text = &generator.text.buffer;
        for (int i = 0; i < 3; i++) {
            uint32_t place = random_below(&generator.seed, (uint32_t)text->count);
            text->items[place] = (uint8_t)ANY_OF(&generator, damage);
        }
        failures += scan(text, text->count, NULL).failures > 0;
        output_discard(&generator.text);
    }
    assert_in_range(failures, 1000, 2000);
}

static void integers_print_and_read_as_in_libc(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        int64_t value = (int64_t)random_next(&seed);
        value >>= random_below(&seed, 64);
        char ours[NUMBER_TEXT_SIZE];
        char theirs[NUMBER_TEXT_SIZE];
        char *end = text_put_integer(ours, value);
        *end = '\0';
        snprintf(theirs, sizeof theirs, "%" PRId64, value);
        assert_string_equal(ours, theirs);
        int64_t back;
        assert_ptr_equal(decimal_scaled(ours, end, 0, &back), end);
        assert_int_equal(back, value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_those_of_json_c),
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_whole_events),
        cmocka_unit_test(damage_never_stalls_the_scanner),
        cmocka_unit_test(integers_print_and_read_as_in_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
