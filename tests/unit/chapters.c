/* Chapters of any size go out in order, plain or as one gzip member, and a failure stops all threads. */
#include <zlib.h>

#include "engine/chapters.h"
#include "tests/support/unit.h"

enum { CHAPTERS = 40, JOBS = 5 };

/* Some are empty, and some overflow their memory. The context is the number of one that fails. */
static bool make_chapter(void *context, size_t chapter, unsigned worker, struct output *text,
                         struct fault *fault)
{
    (void)worker;
    size_t size = chapter % 16 == 7 ? CHAPTER_MEMORY + 5000 : chapter % 3 * 700;
    for (size_t i = 0; i < size; i += 100)
        output_end_at(text, (char *)memset(output_room(text, 100), (int)(chapter + i / 100), 100) + 100);
    return chapter != *(const size_t *)context || failf(fault, "chapter %zu", chapter);
}

static bool write_book(struct output *output, unsigned jobs, bool is_gzip, size_t failing,
                       struct fault *fault)
{
    output_to_memory(output);
    return chapters_write(&(struct chapters){CHAPTERS, jobs, make_chapter, &failing, is_gzip}, output, fault);
}

static void assert_same(const struct bytes *a, const struct bytes *b)
{
    assert_int_equal(a->count, b->count);
    assert_true(memcmp(a->items, b->items, a->count) == 0);
}

static void chapters_go_out_in_order(void **state)
{
    (void)state;
    struct fault fault = {0};
    struct output expected, plain, packed, packed_alone;
    output_to_memory(&expected);
    for (size_t chapter = 0; chapter < CHAPTERS; chapter++)
        make_chapter(&(size_t){CHAPTERS}, chapter, 0, &expected, &fault);
    assert_true(write_book(&plain, JOBS, false, CHAPTERS, &fault));
    assert_same(&plain.buffer, &expected.buffer);

    assert_true(write_book(&packed, JOBS, true, CHAPTERS, &fault));
    assert_true(write_book(&packed_alone, 1, true, CHAPTERS, &fault));
    assert_same(&packed.buffer, &packed_alone.buffer);
    z_stream stream = {.next_in = packed.buffer.items,
                       .avail_in = (uInt)packed.buffer.count,
                       .next_out = memset(plain.buffer.items, 0, plain.buffer.count),
                       .avail_out = (uInt)plain.buffer.count};
    assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.avail_in, 0);
    inflateEnd(&stream);
    assert_same(&plain.buffer, &expected.buffer);
    output_discard(&expected);
    output_discard(&plain);
    output_discard(&packed);
    output_discard(&packed_alone);
}

static void a_failure_wakes_those_that_wait_for_their_turn(void **state)
{
    (void)state;
    struct fault fault = {0};
    struct output output;
    assert_false(write_book(&output, JOBS, false, 6, &fault));
    assert_string_equal(fault.text, "chapter 6");
    output_discard(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(chapters_go_out_in_order),
                                       cmocka_unit_test(a_failure_wakes_those_that_wait_for_their_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
