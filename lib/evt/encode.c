/* The loops over all records avoid branches on the data, which would be mispredicted half the time. */
#include "evt/codec.h"

enum { FEW_FIELDS = 2 }; /* as counters, attributes and requests have */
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

/* Op 0 is the leave without a subject. */
static void clear_dictionary(struct encoder *encoder)
{
    for (size_t i = 0; i < encoder->entered.count; i++)
        encoder->enter_ops.items[encoder->entered.items[i]] = 0;
    array_extend(&encoder->enter_ops, 1);
    map_free(&encoder->other_ops);
    encoder->entered.count = encoder->dictionary.count = 0;
    bytes_add(&encoder->dictionary, (const uint8_t[]){EVT_LEAVE, 0}, 2);
    encoder->op_count = 1;
}

static uint16_t add_op(struct encoder *encoder, const struct evt_record *record)
{
    bytes_add_varint(&encoder->dictionary, record->kind);
    bytes_add_varint(&encoder->dictionary, (uint32_t)(record->subject + 1));
    uint16_t op = (uint16_t)encoder->op_count++;
    if (record->kind == EVT_ENTER) {
        *array_at(&encoder->enter_ops, record->subject) = op;
        *array_push(&encoder->entered) = record->subject;
    } else {
        map_put(&encoder->other_ops, map_pair(record->kind, record->subject), op);
    }
    return op;
}

void codec_list_edges(const struct evt_block *block, struct call_edges *edges)
{
    struct call_edge *edge = array_reserve(edges, block->loose_ends.count + 1);
    for (size_t i = 0; i < block->loose_ends.count; i++) {
        const struct evt_record *record = &block->records.items[block->loose_ends.items[i]];
        *edge = (struct call_edge){record->subject, evt_opens(record->kind)};
        edge += record->kind != EVT_TASK_SWITCH;
    }
    edges->count = (size_t)(edge - edges->items);
}

/* Moves the calls on the encoder's stack to its edges, and returns the top of the emptied stack. */
static uint32_t *list_open_enters(struct encoder *encoder, const uint32_t *top)
{
    for (const uint32_t *region = encoder->stack.items; region < top;)
        *array_push(&encoder->edges) = (struct call_edge){*++region, true};
    return encoder->stack.items;
}

/* A leave of the innermost call that this block entered loses its subject, so that nearly all share one op.
 */
static void choose_ops(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    clear_dictionary(encoder);
    uint8_t *restrict low = array_reserve(&encoder->low_ops, count);
    uint8_t *restrict high = array_reserve(&encoder->high_ops, count);
    uint32_t *top = array_reserve(&encoder->stack, count + 2);
    *top = EVT_NONE;
    const uint16_t *enter_ops = encoder->enter_ops.items;
    size_t known_regions = encoder->enter_ops.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t subject = records[i].subject;
        uint32_t leaves = records[i].kind - (uint32_t)EVT_ENTER; /* 0 for an enter, 1 for a leave */
        if (LIKELY(leaves <= 1 && subject < known_regions)) {
            uint32_t op = enter_ops[subject];
            if (LIKELY((op != 0) & ((*top ^ subject) * leaves == 0))) {
                op &= leaves - 1;
                low[i] = (uint8_t)op;
                high[i] = (uint8_t)(op >> 8);
                top[1] = subject;
                top += 1 - 2 * (ptrdiff_t)leaves;
                continue;
            }
        }
        uint32_t op = map_get(&encoder->other_ops, map_pair(records[i].kind, subject));
        if (op == MAP_ABSENT)
            op = add_op(encoder, &records[i]);
        low[i] = (uint8_t)op;
        high[i] = (uint8_t)(op >> 8);
        if (leaves == 0) {
            *++top = subject;
        } else if (evt_opens(records[i].kind) || evt_closes(records[i].kind)) {
            top = list_open_enters(encoder, top);
            *array_push(&encoder->edges) = (struct call_edge){subject, evt_opens(records[i].kind)};
        }
        enter_ops = encoder->enter_ops.items;
        known_regions = encoder->enter_ops.count;
    }
    list_open_enters(encoder, top);
}

static void encode_ops(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    choose_ops(encoder, records, count);
    struct bytes *payload = &encoder->payload;
    bytes_add_varint(payload, encoder->op_count);
    bytes_add(payload, encoder->dictionary.items, encoder->dictionary.count);
    bytes_add(payload, encoder->low_ops.items, count);
    if (encoder->op_count > CODEC_NARROW_OPS)
        bytes_add(payload, encoder->high_ops.items, count);
}

/* The bytes that the longest step takes, at least 3; or 0 if time runs backwards or out of range. */
static unsigned widest_step(const struct evt_record *records, size_t count)
{
    uint64_t steps = 1U << 16;
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++)
        steps |= (uint64_t)(records[i].time - records[i - 1].time);
    unsigned widest = (unsigned)(71 - __builtin_clzll(steps)) / 8;
    return codec_check_times(records, count, widest) ? 0 : widest;
}

/* The codes of up to four steps, whose bytes go to `*steps`. */
static inline uint8_t encode_group(const struct evt_record *restrict records, size_t count, int64_t *time,
                                   const size_t *widths, uint8_t **steps)
{
    size_t codes = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t step = (uint64_t)(records[i].time - *time);
        size_t code = 3 - (size_t)(step < 1) - (size_t)(step <= UINT8_MAX) - (size_t)(step <= UINT16_MAX);
        *time = records[i].time;
        store_le64(*steps, step);
        *steps += widths[code];
        codes |= code << 2 * i;
    }
    return (uint8_t)codes;
}

static bool encode_times(struct bytes *payload, const struct evt_record *records, size_t count)
{
    const size_t widths[] = {0, 1, 2, widest_step(records, count)};
    if (widths[3] == 0)
        return false;
    int64_t time = records[0].time;
    bytes_add_varint(payload, zigzag(time));
    bytes_add_varint(payload, widths[3]);
    size_t groups = (count + 3) / 4;
    uint8_t *control = bytes_room(payload, groups + (count + 1) * sizeof(uint64_t));
    uint8_t *steps = control + groups;
    for (; count > 4; count -= 4, records += 4)
        *control++ = encode_group(records, 4, &time, widths, &steps);
    *control = encode_group(records, count, &time, widths, &steps);
    bytes_end_at(payload, steps);
    return true;
}

/* A bit for each field from `first` up to `end` that differs. */
static inline unsigned changes(const int64_t *fields, const int64_t *predicted, unsigned first, unsigned end)
{
    unsigned changed = 0;
#pragma GCC unroll 8
    for (unsigned i = end; i-- > first;)
        changed = 2 * changed + (fields[i] != predicted[i]);
    return changed << first;
}

static void encode_fields(struct bytes *payload, const struct evt_block *block)
{
    union evt_fields predictors[CODEC_PREDICTORS] = {0};
    const struct evt_block from = *block; /* a copy that stores of bytes cannot touch */
    uint8_t *to = bytes_room(payload, from.details.count * LONGEST_FIELDS);
    for (size_t detail = 0; detail < from.details.count; detail++) {
        const struct evt_record *record = evt_owner(&from, detail);
        const int64_t *fields = from.details.items[detail].all;
        int64_t *predicted = predictors[codec_predictor(record->kind, record->subject)].all;
        unsigned count = evt_kinds[record->kind].field_count, changed = 0;
        if (count > FEW_FIELDS)
            changed = changes(fields, predicted, FEW_FIELDS, EVT_MAX_FIELDS);
        changed = (changed | changes(fields, predicted, 0, FEW_FIELDS)) & ((1U << count) - 1);
        for (to = store_varint(to, changed); changed; changed &= changed - 1) {
            int i = __builtin_ctz(changed);
            int64_t change = fields[i] - predicted[i];
            predicted[i] = fields[i];
            to = store_varint(to, zigzag(change));
        }
    }
    bytes_end_at(payload, to);
}

/* Counts, dictionary, ops and times: all but the fields. */
static bool encode_outline(struct encoder *encoder, const struct evt_block *block)
{
    struct bytes *payload = &encoder->payload;
    size_t count = block->records.count;
    encoder->edges.count = 0;
    if (block->encoded.at) {
        codec_list_edges(block, &encoder->edges);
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
    if (block->encoded.at && block->has_encoded_fields)
        bytes_add(payload, block->encoded.end + SECTION_HEADER, load_le32(block->encoded.end));
    else if (block->encoded.at && block->has_unchanged_fields)
        bytes_add(payload, block->encoded_fields.at, cursor_left(&block->encoded_fields));
    else
        encode_fields(payload, block);
    end_section(payload, start);

    start = begin_section(payload);
    bytes_add(payload, block->text.items, block->text.count);
    end_section(payload, start);
    encoder->column_ends[2] = payload->count;

    uint64_t kinds = 0;
    for (size_t i = 0; i < block->details.count; i++)
        kinds |= EVT_KIND_BIT(evt_owner(block, i)->kind);
    encoder->kinds = kinds;
    return true;
}

void encoder_free(struct encoder *encoder)
{
    array_free(&encoder->payload);
    array_free(&encoder->edges);
    array_free(&encoder->enter_ops);
    array_free(&encoder->entered);
    map_free(&encoder->other_ops);
    array_free(&encoder->dictionary);
    array_free(&encoder->low_ops);
    array_free(&encoder->high_ops);
    array_free(&encoder->stack);
}
