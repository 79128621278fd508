/* Streams whose checksums are right and whose contents are not, as a faulty writer would leave them. */
#include "tests/support/unit.h"

#include "engine/driver.h"
#include "tests/support/scratch.h"
#include "tests/support/script.h"
#include "tests/support/stored_blocks.h"

/* Its blocks are: definitions, records, records, the last records, the index, and the end mark. */
static const char script[] =
    "region f user; location 0 0; 0 enter f; flush; 10 leave f; 11 enter f; flush; 20 leave f";
enum { DEFINITIONS, FIRST, SECOND, LAST, INDEX, END, BLOCK_COUNT };

static struct stored_blocks blocks_of(const char *text)
{
    struct output output;
    output_to_memory(&output);
    assert_true(script_to_stream(text, &output, &(struct fault){0}));
    struct stored_blocks blocks = stored_blocks_split(&output.buffer);
    output_discard(&output);
    assert_int_equal(blocks.list.count, BLOCK_COUNT);
    return blocks;
}

static struct fault read_blocks(const struct stored_blocks *blocks, unsigned needs,
                                const struct excerpt *excerpt)
{
    struct scratch_stream stream;
    struct fault fault = {0};
    scratch_stream_open(&stream);
    stored_blocks_write(blocks, &stream.output);
    output_flush(&stream.output);
    struct feed *feed = feed_open(stream.path, FEED_REWIND, &fault);
    bool done = feed && driver_run_excerpt(feed, excerpt, &(struct pass){.needs = needs}, 1, &fault);
    assert_true(done == (fault.kind == FAULT_NONE));
    feed_close(feed);
    scratch_stream_close(&stream);
    return fault;
}

static void expect_problem(const struct stored_blocks *blocks, unsigned needs, const char *problem)
{
    struct fault fault = read_blocks(blocks, needs, NULL);
    if (!strstr(fault.text, problem) || !strstr(fault.text, ": byte "))
        fail_msg("expected '%s', got '%s'", problem, fault.text);
}

/* A reading in stored order must name the problem. One that lists the blocks first may stop at the index,
 * which no longer fits them, and must name the problem once that is gone. Frees the blocks. */
static void expect_refusal(struct stored_blocks blocks, const char *problem)
{
    expect_problem(&blocks, PASS_STORED_ORDER, problem);
    expect_problem(&blocks, 0, "damaged stream");
    if (blocks.list.items[INDEX].header.type == FRAME_INDEX && !strstr(problem, "index"))
        blocks.list.items[INDEX].header.type = FRAME_INDEX + 1;
    expect_problem(&blocks, 0, problem);
    stored_blocks_free(&blocks);
}

static void swap(struct stored_blocks *blocks, size_t a, size_t b)
{
    struct stored_block kept = blocks->list.items[a];
    blocks->list.items[a] = blocks->list.items[b];
    blocks->list.items[b] = kept;
}

static void the_sample_is_sound(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = blocks_of(script);
    assert_string_equal(read_blocks(&blocks, 0, NULL).text, "");
    stored_blocks_free(&blocks);
}

static void blocks_must_follow_their_definitions_and_each_other(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = blocks_of(script);
    swap(&blocks, DEFINITIONS, FIRST);
    expect_refusal(blocks, "a block's location is not defined");

    blocks = blocks_of(script);
    swap(&blocks, FIRST, SECOND);
    expect_refusal(blocks, "time runs backwards");

    blocks = blocks_of(script);
    blocks.list.items[SECOND].header.flags = FRAME_LAST;
    expect_refusal(blocks, "a location goes on after its last block");

    blocks = blocks_of(script);
    blocks.list.items[LAST].header.flags = 0;
    expect_refusal(blocks, "a location lacks its last block");
}

/* Replaces a block's payload by that of the same block of another script. */
static struct stored_blocks with_block_of(size_t block, const char *other_script)
{
    struct stored_blocks blocks = blocks_of(script), other = blocks_of(other_script);
    struct stored_block own = blocks.list.items[block];
    blocks.list.items[block] = other.list.items[block];
    other.list.items[block] = own;
    stored_blocks_free(&other);
    return blocks;
}

static void records_must_fit_the_definitions_and_the_end_mark(void **unused)
{
    (void)unused;
    expect_refusal(
        with_block_of(FIRST, "region a user; region f user; 0 enter f; flush; 1 enter f; flush; 2 enter f"),
        "a record's subject is not defined");
    expect_refusal(with_block_of(FIRST, "flags profile; 0 row_value - present=1; flush; 0 row_value - "
                                        "present=1; flush; 0 row_value - present=1"),
                   "records of a timeline and of a profile are mixed");
    expect_refusal(with_block_of(LAST, "0 enter f; flush; 1 enter f; flush; 21 leave f"),
                   "a record's time lies outside the span that the end mark gives");
    expect_refusal(with_block_of(END, "0 enter f; flush; 1 enter f; flush; 20 leave f"),
                   "the totals in the end mark do not match the blocks");
}

static void definitions_must_be_sound_and_in_time(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = blocks_of(script);
    bytes_add(&blocks.list.items[DEFINITIONS].payload, "\5\1", 2);
    expect_refusal(blocks, "a definition is cut short");

    blocks = blocks_of(script);
    blocks.list.items[INDEX].header.type = FRAME_DEFINITIONS;
    blocks.list.items[INDEX].payload.count = 0;
    bytes_add(&blocks.list.items[INDEX].payload, (const uint8_t[]){2, 10, EVT_MATCHED}, 3);
    expect_refusal(blocks, "a flag is set after the first record, but must come before it");
}

static void a_stale_index_is_refused(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = with_block_of(
        INDEX, "region f user; location 0 0; 0 enter f; flush; 12 leave f; 13 enter f; flush; 20 leave f");
    assert_non_null(strstr(read_blocks(&blocks, 0, &(struct excerpt){.window = {10, 14}}).text,
                           "the index does not describe the blocks"));
    expect_refusal(blocks, "the index does not describe the blocks");
}

static void every_changed_bit_of_the_index_is_refused(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = blocks_of(script);
    struct bytes *index = &blocks.list.items[INDEX].payload;
    for (size_t bit = 0; bit < 8 * index->count; bit++) {
        index->items[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_int_not_equal(read_blocks(&blocks, 0, NULL).kind, FAULT_NONE);
        read_blocks(&blocks, PASS_CALLS, &(struct excerpt){.window = {15, 16}});
        index->items[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    stored_blocks_free(&blocks);
}

/* The second block of records is large enough to have a summary. */
static struct stored_blocks blocks_with_summary(void)
{
    struct bytes text = {0};
    const char start[] = "region f user; counter c gauge; flags numbered; location 0 0; 0 enter f; flush; 9 "
                         "counter c; 10 leave f;",
               call[] = "10 enter f; 10 leave f;";
    bytes_add(&text, start, strlen(start));
    for (int i = 0; i < 100; i++)
        bytes_add(&text, call, strlen(call));
    bytes_add_text(&text, "11 enter f; flush; 20 leave f");
    struct stored_blocks blocks = blocks_of((const char *)text.items);
    array_free(&text);
    return blocks;
}

/* The index's checksum gives the change away, but only after the block has been sketched or decoded. */
static void a_changed_block_is_refused_however_little_is_decoded(void **unused)
{
    (void)unused;
    static const unsigned needs[] = {PASS_ONLY_FORWARDS, PASS_NO_MESSAGES | PASS_CALLS};
    struct stored_blocks blocks = blocks_with_summary();
    struct bytes *payload = &blocks.list.items[SECOND].payload;
    for (size_t at = 0; at < payload->count; at++) {
        uint8_t kept = payload->items[at];
        for (unsigned change = 1; change <= UINT8_MAX; change += 127) {
            payload->items[at] = (uint8_t)(kept ^ change);
            for (size_t i = 0; i < COUNT_OF(needs); i++)
                assert_int_not_equal(read_blocks(&blocks, needs[i], NULL).kind, FAULT_NONE);
            struct excerpt later = {.window = {15, 16}, .is_clipped = true};
            assert_int_not_equal(read_blocks(&blocks, PASS_CALLS, &later).kind, FAULT_NONE);
        }
        payload->items[at] = kept;
    }
    stored_blocks_free(&blocks);
}

static void every_changed_bit_of_a_summary_is_refused(void **unused)
{
    (void)unused;
    struct stored_blocks blocks = blocks_with_summary();
    assert_string_equal(read_blocks(&blocks, PASS_ONLY_FORWARDS, NULL).text, "");

    struct bytes *payload = &blocks.list.items[SECOND].payload;
    size_t summary = 0;
    for (int section = 0; section < 3; section++)
        summary += CODEC_SECTION_HEADER + load_le32(payload->items + summary);
    assert_true(summary < payload->count);
    for (size_t bit = 8 * summary; bit < 8 * payload->count; bit++) {
        payload->items[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_non_null(strstr(read_blocks(&blocks, 0, NULL).text, "summary"));
        assert_int_not_equal(read_blocks(&blocks, PASS_ONLY_FORWARDS, NULL).kind, FAULT_NONE);
        payload->items[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    stored_blocks_free(&blocks);
}

/* A window would take the summary's word for it that the open call is one of g. */
static void a_false_summary_is_refused_on_a_block_that_would_have_none(void **unused)
{
    (void)unused;
    static const char *const scripts[] = {
        "region f user; region g user; 0 enter f; flush; 10 instant f; flush; 20 leave f",
        "region f user; region g user; 0 resume f; flush; 10 instant f; flush; 20 leave f"};
    static const uint8_t summary[] = {7, 0, 0, 0, 1 << EVT_ENTER, 0, 0, 0, 1, 3, 0};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct stored_blocks blocks = blocks_of(scripts[i]);
        bytes_add(&blocks.list.items[FIRST].payload, summary, sizeof summary);
        expect_refusal(blocks, "summary");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_is_sound),
        cmocka_unit_test(blocks_must_follow_their_definitions_and_each_other),
        cmocka_unit_test(records_must_fit_the_definitions_and_the_end_mark),
        cmocka_unit_test(definitions_must_be_sound_and_in_time),
        cmocka_unit_test(a_stale_index_is_refused),
        cmocka_unit_test(every_changed_bit_of_the_index_is_refused),
        cmocka_unit_test(a_changed_block_is_refused_however_little_is_decoded),
        cmocka_unit_test(every_changed_bit_of_a_summary_is_refused),
        cmocka_unit_test(a_false_summary_is_refused_on_a_block_that_would_have_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
