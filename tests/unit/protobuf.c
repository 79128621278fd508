/* Random messages read back field by field, and no cut or changed byte leads outside them. */
#include "formats/common/protobuf/wire.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

enum { MOST_FIELDS = 12, LONGEST_CONTENT = 300, LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

struct sample {
    struct bytes bytes;
    size_t count;
    uint64_t tags[MOST_FIELDS], numbers[MOST_FIELDS];
    size_t ends[MOST_FIELDS];
};

static uint64_t of_any_width(uint64_t *random)
{
    uint64_t number = random_next(random);
    return number >> random_below(random, 64);
}

/* Perfetto's SDK pads sizes to four bytes. */
static void add_content(struct bytes *to, uint64_t size, bool is_padded)
{
    const uint8_t padded[] = {(uint8_t)(size | 0x80), (uint8_t)(size >> 7 | 0x80), 0x80, 0};
    if (is_padded)
        bytes_add(to, padded, sizeof padded);
    else
        bytes_add_varint(to, size);
    array_extend(to, to->count + size);
}

static struct sample random_message(uint64_t *random)
{
    static const enum protobuf_wire wires[] = {WIRE_VARINT, WIRE_FIXED64, WIRE_SIZED, WIRE_FIXED32};
    struct sample sample = {.count = 1 + random_below(random, MOST_FIELDS)};
    for (size_t i = 0; i < sample.count; i++) {
        enum protobuf_wire wire = wires[random_below(random, COUNT_OF(wires))];
        uint64_t number = wire == WIRE_SIZED ? random_below(random, LONGEST_CONTENT) : of_any_width(random);
        uint64_t stored = htole64(number);
        sample.tags[i] = (1 + of_any_width(random) % LARGEST_FIELD_NUMBER) << WIRE_BITS | wire;
        sample.numbers[i] = wire == WIRE_FIXED32 ? (uint32_t)number : number;
        bytes_add_varint(&sample.bytes, sample.tags[i]);
        if (wire == WIRE_VARINT)
            bytes_add_varint(&sample.bytes, number);
        else if (wire == WIRE_SIZED)
            add_content(&sample.bytes, number, random_below(random, 2));
        else
            bytes_add(&sample.bytes, &stored, wire == WIRE_FIXED32 ? sizeof(uint32_t) : sizeof stored);
        sample.ends[i] = sample.bytes.count;
    }
    return sample;
}

static void every_prefix_gives_its_whole_fields_and_shows_a_cut(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int trial = 0; trial < 300; trial++) {
        struct sample sample = random_message(&random);
        for (size_t size = 1; size <= sample.bytes.count; size++) {
            bool is_damaged = false;
            struct message message = {sample.bytes.items, sample.bytes.items + size, &is_damaged};
            size_t count = 0;
            for (struct field field; message_next(&message, &field); count++) {
                assert_true(count < sample.count && sample.ends[count] <= size);
                assert_int_equal(field.tag, sample.tags[count]);
                assert_int_equal(field.number, sample.numbers[count]);
                assert_int_equal(message_size(field.content), field.tag % 8 == WIRE_SIZED ? field.number : 0);
            }
            assert_true(count == sample.count || sample.ends[count] > size);
            assert_int_equal(is_damaged, !count || sample.ends[count - 1] != size);
        }
        array_free(&sample.bytes);
    }
}

static void changed_bytes_never_lead_outside(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int trial = 0; trial < 20000; trial++) {
        struct sample sample = random_message(&random);
        const uint8_t *start = sample.bytes.items, *end = start + sample.bytes.count;
        size_t place = of_any_width(&random) % sample.bytes.count;
        sample.bytes.items[place] = (uint8_t)random_next(&random);
        bool is_damaged = false;
        struct message message = {start, end, &is_damaged};
        for (struct field field; message_next(&message, &field); start = message.at)
            assert_true(start < field.content.at && field.content.at <= field.content.end &&
                        field.content.end <= end);
        assert_ptr_equal(message.at, end);
        array_free(&sample.bytes);
    }
}

static void packed_and_single_values_make_one_list(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {NUMBER_TAG(1), 5, SIZED_TAG(1), 3, 0x81, 1, 7, SIZED_TAG(1), 1, 0x80};
    static const uint64_t expected[] = {5, 129, 7};
    bool is_damaged = false;
    struct message message = {bytes, bytes + sizeof bytes, &is_damaged};
    struct numbers numbers = {0};
    for (struct field field; message_next(&message, &field);)
        numbers_add(&numbers, field, WIRE_VARINT);
    assert_int_equal(numbers.count, COUNT_OF(expected));
    assert_memory_equal(numbers.items, expected, sizeof expected);
    assert_true(is_damaged);
    array_free(&numbers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prefix_gives_its_whole_fields_and_shows_a_cut),
        cmocka_unit_test(changed_bytes_never_lead_outside),
        cmocka_unit_test(packed_and_single_values_make_one_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
