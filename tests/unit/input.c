/* Random lines come back the same from plain and gzip files, and a cut or changed gzip file is never whole.
 */
#include <zlib.h>

#include "base/bytes.h"
#include "formats/common/input/input.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8, LONG_LINE = 700000 };

static struct bytes random_lines(uint64_t *random, size_t size)
{
    struct bytes text = {0};
    while (text.count < size) {
        size_t length =
            random_below(random, size > LONG_LINE && !random_below(random, 9000) ? LONG_LINE : 90);
        for (size_t i = 0; i < length; i++)
            *array_push(&text) = (uint8_t)('a' + random_below(random, 4));
        *array_push(&text) = '\n';
    }
    return text;
}

static void add_gzip_member(struct bytes *file, uint8_t *text, size_t size)
{
    z_stream stream = {.avail_in = (uInt)size};
    stream.next_in = text;
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY),
                     Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = bytes_room(file, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    bytes_end_at(file, stream.next_out);
    deflateEnd(&stream);
}

/* Reads lines as far as they go, holds them against the text, and gives the last step. */
static enum step expect_lines(const struct bytes *file, size_t size, const struct bytes *text, size_t *offset)
{
    struct input *input = scratch_input(file->items, size);
    struct fault fault = {0};
    char *line;
    size_t length;
    enum step step;
    for (*offset = 0; (step = input_line(input, &line, &length, NULL, &fault)) == STEP_ITEM;
         *offset += length + 1) {
        assert_int_equal(input_offset(input, line), *offset);
        assert_true(*offset + length < text->count && text->items[*offset + length] == '\n');
        assert_int_equal(memcmp(line, text->items + *offset, length), 0);
        assert_int_equal(load_le64(input->end) | load_le64(input->end + INPUT_PADDING - sizeof(uint64_t)), 0);
    }
    input_close(input);
    return step;
}

static void lines_survive_windows_and_members(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint64_t random = seed;
        struct bytes text = random_lines(&random, 3 << 20);
        struct bytes packed = {0};
        size_t split = random_below(&random, (uint32_t)text.count);
        add_gzip_member(&packed, text.items, split);
        add_gzip_member(&packed, text.items, 0);
        add_gzip_member(&packed, text.items + split, text.count - split);
        bytes_add(&packed, "\0\0\0", 3);
        size_t read;
        assert_int_equal(expect_lines(&text, text.count, &text, &read), STEP_END);
        assert_int_equal(read, text.count);
        assert_int_equal(expect_lines(&packed, packed.count, &text, &read), STEP_END);
        assert_int_equal(read, text.count);
        array_free(&text);
        array_free(&packed);
    }
}

static void damaged_gzip_fails_after_what_is_sound(void **state)
{
    (void)state;
    uint64_t random = 7;
    struct bytes text = random_lines(&random, 900);
    struct bytes packed = {0};
    add_gzip_member(&packed, text.items, text.count);
    size_t read = 0;
    for (size_t size = 2; size < packed.count; size++)
        assert_int_equal(expect_lines(&packed, size, &text, &read), STEP_FAILED);
    assert_int_equal(read, text.count);
    packed.items[packed.count - 6] ^= 1; /* in the checksum */
    assert_int_equal(expect_lines(&packed, packed.count, &text, &read), STEP_FAILED);
    array_free(&text);
    array_free(&packed);
}

static void marks_and_line_ends_are_taken_off(void **state)
{
    (void)state;
    static const char text[] = "\xef\xbb\xbfone\r\n\ntwo";
    static const char *const lines[] = {"one", "", "two"};
    struct input *input = scratch_input(text, strlen(text));
    struct fault fault = {0};
    char *line;
    size_t length;
    bool is_ended;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(input_line(input, &line, &length, &is_ended, &fault), STEP_ITEM);
        assert_string_equal(line, lines[i]);
        assert_int_equal(is_ended, i < 2);
    }
    assert_int_equal(input_line(input, &line, &length, NULL, &fault), STEP_END);
    input_close(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_survive_windows_and_members),
        cmocka_unit_test(damaged_gzip_fails_after_what_is_sound),
        cmocka_unit_test(marks_and_line_ends_are_taken_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
