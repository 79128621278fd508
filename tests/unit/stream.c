/* The stream: what is written is read back, and what is damaged is refused. */
#include <unistd.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "evt/codec.h"
#include "evt/entries.h"
#include "evt/frame.h"
#include "evt/reader.h"
#include "evt/writer.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/script.h"
#include "tests/support/unit.h"

static const char sample[] =
    "location 0 0 sole; 0 enter main; attribute file=a.c; 5 send world peer=1 bytes=8; flush;"
    "70000 leave main; location 1 0; 3 counter heat value=1.5; 4 sample a/b";

static void add_random_record(struct evt_block *block, uint64_t *seed, int64_t time, uint32_t subjects)
{
    enum evt_kind kind = random_below(seed, 4) ? EVT_ENTER + random_below(seed, 2)
                                               : EVT_RESUME + random_below(seed, EVT_KIND_COUNT - EVT_RESUME);
    const struct evt_kind_info *info = &evt_kinds[kind];
    uint32_t subject = info->table == EVT_NO_TABLE ? EVT_NONE : random_below(seed, subjects);
    if (!evt_has_fields(kind) || block->records.count == 0) {
        evt_block_add_bare(block, time, evt_has_fields(kind) ? EVT_INSTANT : kind,
                           random_below(seed, subjects));
        return;
    }
    union evt_fields *fields = evt_block_add(block, time, kind, subject);
    for (unsigned i = 0; i < info->field_count; i++)
        fields->all[i] = info->fields[i].choices ? random_below(seed, info->fields[i].choice_count)
                                                 : (int64_t)(random_next(seed) >> random_below(seed, 64));
    if (kind == EVT_ATTRIBUTE && !evt_is_number(fields->value))
        fields->value = evt_block_add_text(block, EVT_TEXT, "some words", random_below(seed, 11));
}

static void fill_randomly(struct evt_block *block, uint64_t seed)
{
    uint32_t subjects = 1U << random_below(&seed, 12);
    uint32_t longest_step = 1 + random_below(&seed, 49);
    int64_t time = (int64_t)random_next(&seed) / 8;
    evt_block_clear(block);
    for (uint32_t count = random_below(&seed, 1U << random_below(&seed, 12)); count > 0; count--) {
        time += (int64_t)(random_next(&seed) % (UINT64_C(1) << random_below(&seed, longest_step)));
        add_random_record(block, &seed, time, subjects);
    }
}

static void assert_blocks_equal(const struct evt_block *a, const struct evt_block *b)
{
    assert_int_equal(a->records.count, b->records.count);
    for (size_t i = 0; i < a->records.count; i++) {
        const struct evt_record *first = &a->records.items[i];
        const struct evt_record *second = &b->records.items[i];
        assert_true(first->time == second->time && first->kind == second->kind &&
                    first->subject == second->subject);
        if (evt_has_fields(first->kind))
            assert_memory_equal(evt_fields(a, first), evt_fields(b, second),
                                evt_kinds[first->kind].field_count * sizeof(int64_t));
    }
    assert_int_equal(a->text.count, b->text.count);
    assert_true(a->text.count == 0 || memcmp(a->text.items, b->text.items, a->text.count) == 0);
}

static uint8_t *padded_copy(const struct bytes *payload)
{
    return memcpy(memory_zeroed(payload->count + CODEC_PADDING, 1), payload->items, payload->count);
}

static void random_blocks_round_trip_and_forward(void **unused)
{
    (void)unused;
    struct evt_block written = {0};
    struct evt_block read = {0};
    struct encoder encoder = {0};
    struct decoder decoder = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        fill_randomly(&written, seed);
        assert_true(encode_block(&encoder, &written));
        size_t size = encoder.payload.count;
        uint8_t *payload = padded_copy(&encoder.payload);
        assert_null(decode_block(&decoder, payload, size, &read));
        assert_blocks_equal(&written, &read);
        assert_true(encode_block(&encoder, &read));
        assert_int_equal(encoder.payload.count, size);
        assert_memory_equal(encoder.payload.items, payload, size);
        free(payload);
    }
    evt_block_free(&written);
    evt_block_free(&read);
    encoder_free(&encoder);
    decoder_free(&decoder);
}

/* Returns the number of records, or -1 after checking that the message gives an offset. */
static int64_t read_all(const void *bytes, size_t size, uint64_t *skipped)
{
    struct scratch_stream stream;
    scratch_stream_open(&stream);
    assert_true(file_write(stream.descriptor, bytes, size));
    struct fault fault = {0};
    struct evt_trace *trace = evt_trace_new();
    struct evt_reader *reader = evt_reader_open(stream.path, trace, NULL, &fault);
    int64_t records = 0;
    for (struct evt_block *block; reader && evt_read(reader, &block, &fault) == STEP_ITEM;)
        records += (int64_t)block->records.count;
    if (skipped)
        *skipped = trace->notes.count ? trace->notes.items[0].own : 0;
    evt_reader_close(reader);
    evt_trace_free(trace);
    scratch_stream_close(&stream);
    assert_true(fault.kind == FAULT_NONE || strstr(fault.text, ": byte "));
    return fault.kind == FAULT_NONE ? records : -1;
}

static void write_sample(struct output *output)
{
    struct fault fault = {0};
    output_to_memory(output);
    assert_true(script_to_stream(sample, output, &fault));
}

static void every_cut_and_changed_byte_is_refused(void **unused)
{
    (void)unused;
    struct output output;
    write_sample(&output);
    uint8_t *bytes = output.buffer.items;
    size_t size = output.buffer.count;
    assert_int_equal(read_all(bytes, size, NULL), 6);
    for (size_t i = 0; i < size; i++) {
        assert_int_equal(read_all(bytes, i, NULL), -1);
        bytes[i] ^= (uint8_t)(1U << i % 8);
        assert_int_equal(read_all(bytes, size, NULL), -1);
        bytes[i] ^= (uint8_t)(1U << i % 8);
    }
    output_discard(&output);
}

static void add_frame(struct bytes *stream, struct frame_header header, const void *payload, size_t size)
{
    header.size = header.stored_size = (uint32_t)size;
    header.checksum = hash_bytes(payload, size);
    frame_pack_header(&header, bytes_room(stream, FRAME_HEADER_SIZE));
    stream->count += FRAME_HEADER_SIZE;
    bytes_add(stream, payload, size);
}

/* Built from evt(5) alone, as a newer version might write it. */
static void unknown_blocks_entries_kinds_and_fields_are_skipped(void **unused)
{
    (void)unused;
    static const uint8_t definitions[] = {2, 99, 7, /* an unknown entry */
                                          9, 6,  5, 0, 0, 0, 0, 0, 0, 0 /* location 5 */};
    static const uint8_t records[] = {
        12, 0, 0, 0, 2, 2, 77, 0,    EVT_GAP, 0, 0, 1, 20, 3, 4, 9, /* kind 77 at 10, a gap at 19 */
        7,  0, 0, 0, 3, 8, 8,  0x81, 0x04,    2, 6,                 /* the gap has a tenth field */
        0,  0, 0, 0, 1, 2, 3};                                      /* no text, and something more */
    uint8_t totals[END_PAYLOAD_SIZE];
    frame_pack_totals(&(struct frame_totals){.records = 2, .span = {10, 19}}, totals);
    struct bytes stream = {0};
    bytes_add(&stream, FRAME_MAGIC "\1\0\0\0\0\0\0\0", STREAM_HEADER_SIZE);
    add_frame(&stream, (struct frame_header){.type = FRAME_DEFINITIONS}, definitions, sizeof definitions);
    add_frame(&stream, (struct frame_header){.type = 40, .serial = 1}, "new", 3);
    add_frame(&stream,
              (struct frame_header){.type = FRAME_RECORDS, .flags = FRAME_LAST, .location = 5, .serial = 2},
              records, sizeof records);
    add_frame(&stream, (struct frame_header){.type = FRAME_END, .serial = 3}, totals, sizeof totals);
    uint64_t skipped;
    assert_int_equal(read_all(stream.items, stream.count, &skipped), 2);
    assert_int_equal(skipped, 1);
    array_free(&stream);
}

/* The encoder has a table by subject, which this one would blow up to 8 GiB when the block is written again.
 */
static void the_subject_of_an_unknown_kind_is_dropped(void **unused)
{
    (void)unused;
    static const uint8_t payload[24 + CODEC_PADDING] = {
        12, 0, 0, 0, 1, 1, 5, 0xf0, 0xff, 0xff, 0xff, 0x0f, 0, 0, 3, 0}; /* one record of kind 5 */
    struct decoder decoder = {0};
    struct evt_block block = {0};
    assert_null(decode_block(&decoder, payload, sizeof payload - CODEC_PADDING, &block));
    assert_int_equal(block.records.items[0].kind, EVT_SKIPPED);
    assert_int_equal(block.records.items[0].subject, EVT_NONE);
    decoder_free(&decoder);
    evt_block_free(&block);
}

/* The first region with a name is looked up in another way than the later ones. */
static void equal_regions_are_one_and_may_not_be_stored_twice(void **unused)
{
    (void)unused;
    static const struct evt_region regions[] = {{"f"}, {"f", .line = 1}, {"g"}, {"f", .file = "a.c"}};
    struct evt_trace *trace = evt_trace_new();
    for (size_t i = 0; i < 2 * COUNT_OF(regions); i++)
        assert_int_equal(evt_define_region(trace, &regions[i % COUNT_OF(regions)]), i % COUNT_OF(regions));
    assert_int_equal(trace->rows.count, 2);
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        struct bytes stored = {0};
        entries_write(&stored, trace->entries.keys.items[i].bytes, trace->entries.keys.items[i].size);
        assert_string_equal(
            entries_read(&(struct entry_reader){0}, trace, cursor_over(stored.items, stored.count)),
            "a definition is repeated");
        array_free(&stored);
    }
    evt_trace_free(trace);
}

static void every_enum_field_is_checked(void **unused)
{
    (void)unused;
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        for (size_t field = EVT_FIELDS_WITH_CHOICES; field < EVT_MAX_FIELDS; field++)
            assert_null(evt_kinds[kind].fields[field].choices);
    struct output output;
    output_to_memory(&output);
    assert_true(script_to_stream("0 link - type=2", &output, &(struct fault){0}));
    assert_int_equal(read_all(output.buffer.items, output.buffer.count, NULL), -1);
    output_discard(&output);
}

static void time_may_not_run_backwards(void **unused)
{
    (void)unused;
    static const char *const scripts[] = {"5 enter a; 4 leave a", "5 enter a; flush; 4 leave a",
                                          "4611686018427387904 instant a"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct output output;
        struct fault fault = {0};
        output_to_memory(&output);
        assert_false(script_to_stream(scripts[i], &output, &fault));
        assert_string_equal(fault.text, "rank 0, thread 0: time runs backwards, or is out of range");
        output_discard(&output);
    }
}

static void many_open_tracks_share_their_memory(void **unused)
{
    enum { TRACKS = 2000, ROUNDS = 1500 };
    (void)unused;
    struct scratch_stream stream;
    scratch_stream_open(&stream);
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer *writer = evt_writer_new(&stream.output, trace, NULL);
    uint32_t region = evt_define_region(trace, &(struct evt_region){.name = "f"});
    struct evt_track *tracks = memory_zeroed(TRACKS, sizeof *tracks);
    for (uint32_t i = 0; i < TRACKS; i++)
        evt_track_open(&tracks[i], writer, evt_define_location(trace, &(struct evt_location){.rank = i}));
    for (int64_t time = 0; time < ROUNDS; time++)
        for (size_t i = 0; i < TRACKS; i++)
            evt_add_bare(&tracks[i], time, EVT_INSTANT, region);
    for (size_t i = 0; i < TRACKS; i++) {
        assert_true(tracks[i].block.records.capacity < ROUNDS / 2);
        evt_track_close(&tracks[i]);
    }
    struct fault fault = {0};
    assert_true(evt_writer_finish(writer, &fault));
    free(tracks);
    evt_writer_free(writer);
    evt_trace_free(trace);
    scratch_stream_close(&stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_blocks_round_trip_and_forward),
        cmocka_unit_test(every_cut_and_changed_byte_is_refused),
        cmocka_unit_test(unknown_blocks_entries_kinds_and_fields_are_skipped),
        cmocka_unit_test(the_subject_of_an_unknown_kind_is_dropped),
        cmocka_unit_test(equal_regions_are_one_and_may_not_be_stored_twice),
        cmocka_unit_test(every_enum_field_is_checked),
        cmocka_unit_test(time_may_not_run_backwards),
        cmocka_unit_test(many_open_tracks_share_their_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
