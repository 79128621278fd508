/* The loops over all records avoid branches on the data, which would be mispredicted half the time. */
#include "stream/codec.h"

enum { SECTION_HEADER = 4, LONGEST_FIELDS = 2 + EVT_MAX_FIELDS * VARINT_MAX_SIZE };

static size_t begin_section(struct bytes *payload)
{
    bytes_room(payload, SECTION_HEADER);
    return payload->count += SECTION_HEADER;
}

static void end_section(struct bytes *payload, size_t start)
{
    store_le32(payload->items + start - SECTION_HEADER, (uint32_t)(payload->count - start));
}

static uint32_t add_op(struct encoder *encoder, unsigned kind, uint32_t subject)
{
    bytes_add_varint(&encoder->dictionary, kind);
    bytes_add_varint(&encoder->dictionary, (uint32_t)(subject + 1));
    return map_number(&encoder->ops_by_key, map_pair(kind, subject));
}

/* A leave of the innermost call that this block entered loses its subject, so that nearly all share one op.
 */
static void choose_ops(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    map_free(&encoder->ops_by_key);
    encoder->dictionary.count = 0;
    add_op(encoder, EVT_LEAVE, EVT_NONE);
    struct map known = encoder->ops_by_key;
    uint16_t *ops = array_reserve(&encoder->ops, count);
    uint32_t *stack = array_reserve(&encoder->stack, count + 2);
    size_t depth = 0;
    stack[0] = EVT_NONE;
    for (size_t i = 0; i < count; i++) {
        unsigned kind = records[i].kind;
        uint32_t subject = records[i].subject;
        uint32_t implied = (uint32_t)(kind == EVT_LEAVE) & (uint32_t)(stack[depth] == subject) & (depth > 0);
        stack[depth + 1] = subject;
        depth = depth + (kind == EVT_ENTER) - implied;
        subject |= 0 - implied;
        uint32_t op = map_slot(&known, map_pair(kind, subject))->value;
        if (UNLIKELY(op == MAP_ABSENT)) {
            op = add_op(encoder, kind, subject);
            known = encoder->ops_by_key;
        }
        ops[i] = (uint16_t)op;
    }
}

static void encode_ops(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    choose_ops(encoder, records, count);
    struct bytes *payload = &encoder->payload;
    bytes_add_varint(payload, encoder->ops_by_key.count);
    bytes_add(payload, encoder->dictionary.items, encoder->dictionary.count);
    const uint16_t *restrict ops = encoder->ops.items;
    uint8_t *restrict to = bytes_room(payload, 2 * count);
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)ops[i];
    payload->count += count;
    if (encoder->ops_by_key.count <= CODEC_NARROW_OPS)
        return;
    for (size_t i = 0; i < count; i++)
        to[count + i] = (uint8_t)(ops[i] >> 8);
    payload->count += count;
}

/* The bytes that the longest step takes, at least 3; or 0 if time runs backwards or out of range. */
static unsigned widest_step(const struct evt_record *records, size_t count)
{
    if (records[0].time <= -EVT_TIME_LIMIT || records[count - 1].time >= EVT_TIME_LIMIT)
        return 0;
    uint64_t steps = 1U << 16;
    for (size_t i = 1; i < count; i++) {
        if (UNLIKELY(records[i].time < records[i - 1].time))
            return 0;
        steps |= (uint64_t)(records[i].time - records[i - 1].time);
    }
    return (unsigned)(71 - __builtin_clzll(steps)) / 8;
}

static bool encode_times(struct bytes *payload, const struct evt_record *records, size_t count)
{
    const size_t widths[] = {0, 1, 2, widest_step(records, count)};
    if (widths[3] == 0)
        return false;
    int64_t time = records[0].time;
    bytes_add_varint(payload, zigzag(time));
    bytes_add_varint(payload, widths[3]);
    size_t control_size = (count + 3) / 4;
    uint8_t *control = bytes_room(payload, control_size + (count + 1) * sizeof(uint64_t));
    uint8_t *steps = control + control_size;
    unsigned codes = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t step = (uint64_t)(records[i].time - time);
        time = records[i].time;
        unsigned code = (unsigned)(step > 0) + (step > UINT8_MAX) + (step > UINT16_MAX);
        store_le64(steps, step);
        steps += widths[code];
        codes = codes >> 2 | code << 6;
        control[i / 4] = (uint8_t)codes;
    }
    control[control_size - 1] = (uint8_t)(codes >> 2 * (-count % 4));
    bytes_end_at(payload, steps);
    return true;
}

static void encode_fields(struct bytes *payload, const struct evt_block *block)
{
    union evt_fields predictors[CODEC_PREDICTORS] = {0};
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        const int64_t *fields = block->details.items[detail].all;
        int64_t *predicted = predictors[codec_predictor(record->kind, record->subject)].all;
        unsigned changed = 0;
        for (unsigned i = 0; i < evt_kinds[record->kind].field_count; i++)
            changed |= (unsigned)(fields[i] != predicted[i]) << i;
        uint8_t *to = store_varint(bytes_room(payload, LONGEST_FIELDS), changed);
        for (; changed; changed &= changed - 1) {
            int i = __builtin_ctz(changed);
            to = store_varint(to, zigzag(fields[i] - predicted[i]));
            predicted[i] = fields[i];
        }
        bytes_end_at(payload, to);
    }
}

/* Counts, dictionary, ops and times: all but the fields. */
static bool encode_outline(struct encoder *encoder, const struct evt_block *block)
{
    struct bytes *payload = &encoder->payload;
    size_t count = block->records.count;
    if (block->encoded.at) {
        /* An op is as a rule one byte, which is exact enough for the compressor. */
        encoder->column_ends[0] = payload->count + min_size(count, cursor_left(&block->encoded));
        bytes_add(payload, block->encoded.at, cursor_left(&block->encoded));
        return true;
    }
    bytes_add_varint(payload, count);
    if (count)
        encode_ops(encoder, block->records.items, count);
    encoder->column_ends[0] = payload->count;
    return count == 0 || encode_times(payload, block->records.items, count);
}

bool encode_block(struct encoder *encoder, const struct evt_block *block)
{
    struct bytes *payload = &encoder->payload;
    payload->count = 0;
    size_t start = begin_section(payload);
    if (!encode_outline(encoder, block))
        return false;
    end_section(payload, start);
    encoder->column_ends[1] = payload->count;

    start = begin_section(payload);
    encode_fields(payload, block);
    end_section(payload, start);

    start = begin_section(payload);
    bytes_add(payload, block->text.items, block->text.count);
    end_section(payload, start);
    encoder->column_ends[2] = payload->count;
    return true;
}

void encoder_free(struct encoder *encoder)
{
    array_free(&encoder->payload);
    map_free(&encoder->ops_by_key);
    array_free(&encoder->dictionary);
    array_free(&encoder->ops);
    array_free(&encoder->stack);
}
