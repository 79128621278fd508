/* The loops over all records avoid branches on the data, which would be mispredicted half the time. */
#include "evt/codec.h"

#include <stddef.h>

enum { LONGEST_FIELDS = 2 + EVT_MAX_FIELDS * VARINT_MAX_SIZE };
enum { OPS_AT_ONCE = 16 }; /* a loop of this fixed length becomes a few vector instructions */

/* How to encode a record of one kind quickly. That is possible once its kind and subject have an op. */
struct kind_rule {
    const uint16_t *ops;
    uint32_t op_count;
    uint32_t leave_mask; /* all ones for a leave, which gets op 0 if it closes the innermost call */
    ptrdiff_t step;      /* how far the top of the stack moves, in bytes */
    uint32_t op_mask;
};

struct entered_call {
    const struct evt_record *enter;
    uint32_t region;
};

static struct call_edge edge_of(const struct evt_record *record, const struct evt_record *first)
{
    return (struct call_edge){record->time - first->time, record->subject, evt_opens(record->kind)};
}

void codec_list_contents(const struct evt_block *block, struct block_contents *contents)
{
    struct call_edge *edge = array_reserve(&contents->edges, block->loose_ends.count + 1);
    const struct evt_record *records = block->records.items;
    const uint16_t *loose_ends = block->loose_ends.items;
    for (size_t i = 0, count = block->loose_ends.count; i < count; i++) {
        const struct evt_record *record = &records[loose_ends[i]];
        if (LIKELY(record->kind != EVT_TASK_SWITCH))
            *edge++ = edge_of(record, records);
    }
    contents->edges.count = (size_t)(edge - contents->edges.items);
    contents->kinds = block->kinds;
}

/* Moves the calls on the encoder's stack to its edges, and returns the top of the emptied stack. */
static struct entered_call *list_open_enters(struct encoder *encoder, const struct entered_call *top,
                                             const struct evt_record *first)
{
    for (const struct entered_call *call = encoder->stack.items; call < top;)
        *array_push(&encoder->contents.edges) = edge_of((++call)->enter, first);
    return encoder->stack.items;
}

/* Finds or adds a record's op, and lets later records of its kind take the quick way. */
static uint16_t op_for(struct encoder *encoder, const struct evt_record *record, struct kind_rule *rules)
{
    struct op_table *table = &encoder->op_tables[record->kind];
    uint16_t *op = array_at(table, (uint32_t)(record->subject + 1));
    if (!*op) {
        *array_push(&encoder->first_uses) = record;
        *op = (uint16_t)encoder->first_uses.count;
    }
    struct kind_rule rule = {table->items, (uint32_t)table->count, .op_mask = UINT32_MAX};
    if (record->kind == EVT_ENTER) {
        rule.step = sizeof *encoder->stack.items;
        rules[EVT_LEAVE] = (struct kind_rule){rule.ops, rule.op_count, UINT32_MAX, -rule.step};
    }
    if (!evt_closes(record->kind) && record->kind != EVT_RESUME)
        rules[record->kind] = rule;
    return *op;
}

/* A leave of the innermost call that this block entered loses its subject, so that nearly all share op 0. */
static __attribute__((noinline)) void choose_ops(struct encoder *encoder, const struct evt_record *records,
                                                 size_t count)
{
    struct kind_rule rules[EVT_KIND_COUNT] = {0};
    uint16_t *restrict op = array_reserve(&encoder->ops, count + OPS_AT_ONCE);
    memset(op + count, 0, OPS_AT_ONCE * sizeof *op);
    struct entered_call *top = array_reserve(&encoder->stack, count + 2);
    top->region = EVT_NONE - 1; /* no leave has this region, so none pops the empty stack */
    for (const struct evt_record *record = records; record < records + count; record++, op++) {
        const struct kind_rule *rule = &rules[record->kind];
        uint32_t subject = record->subject, slot = subject + 1;
        if (LIKELY(slot < rule->op_count && rule->ops[slot] &&
                   !((top->region ^ subject) & rule->leave_mask))) {
            *op = (uint16_t)(rule->ops[slot] & rule->op_mask);
            top[1].enter = record;
            top[1].region = subject;
            top = (struct entered_call *)((char *)top + rule->step);
            continue;
        }
        *op = op_for(encoder, record, rules);
        if (record->kind == EVT_ENTER) {
            *++top = (struct entered_call){record, subject};
        } else if (evt_opens(record->kind) || evt_closes(record->kind)) {
            top = list_open_enters(encoder, top, records);
            *array_push(&encoder->contents.edges) = edge_of(record, records);
        }
    }
    list_open_enters(encoder, top, records);
}

/* Writes the dictionary, and empties the tables of ops for the next block. */
static void encode_dictionary(struct encoder *encoder)
{
    size_t count = encoder->first_uses.count;
    uint8_t *to = bytes_room(&encoder->payload, (count + 2) * VARINT_MAX_SIZE);
    to = store_varint(to, count + 1);
    *to++ = EVT_LEAVE;
    *to++ = 0;
    for (size_t i = 0; i < count; i++) {
        const struct evt_record *record = encoder->first_uses.items[i];
        uint32_t slot = record->subject + 1;
        *to++ = record->kind;
        to = store_varint(to, slot);
        encoder->op_tables[record->kind].items[slot] = 0;
        encoder->contents.kinds |= EVT_KIND_BIT(record->kind);
    }
    bytes_end_at(&encoder->payload, to);
    encoder->first_uses.count = 0;
}

static ALWAYS_INLINE void take_bytes(uint8_t *restrict bytes, const uint16_t *restrict ops, size_t count,
                                     unsigned shift)
{
    for (size_t start = 0; start < count; start += OPS_AT_ONCE)
        for (size_t i = 0; i < OPS_AT_ONCE; i++)
            bytes[start + i] = (uint8_t)(ops[start + i] >> shift);
}

static void encode_ops(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    struct bytes *payload = &encoder->payload;
    choose_ops(encoder, records, count);
    bool is_wide = encoder->first_uses.count >= CODEC_NARROW_OPS;
    encode_dictionary(encoder);
    uint8_t *to = bytes_room(payload, 2 * count + OPS_AT_ONCE);
    take_bytes(to, encoder->ops.items, count, 0);
    if (is_wide)
        take_bytes(to + count, encoder->ops.items, count, 8);
    payload->count += is_wide ? 2 * count : count;
}

/* The steps between times, as they are being written. */
struct step_column {
    uint8_t *end;
    int64_t time;
    uint64_t bits; /* all bits that are set in any step */
};

/* The code and the width of a step, by its number of significant bits. */
struct step_forms {
    uint8_t codes[64], widths[64];
};

/* Writes up to four steps, and returns their codes. */
static ALWAYS_INLINE uint8_t encode_group(struct step_column *column, const struct step_forms *forms,
                                          const struct evt_record *restrict records, size_t count)
{
    size_t codes = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t step = (uint64_t)(records[i].time - column->time);
        size_t bits = 63 ^ (size_t)__builtin_clzll(2 * step + 1);
        column->time = records[i].time;
        column->bits |= step;
        store_le64(column->end, step);
        column->end += forms->widths[bits];
        codes += (size_t)forms->codes[bits] << 2 * i;
    }
    return (uint8_t)codes;
}

/* Writes the steps on the assumption that the longest takes `widest` bytes. Returns how many bytes it really
 * takes, but at least 3. */
static unsigned encode_steps(struct bytes *payload, const struct evt_record *records, size_t count,
                             unsigned widest)
{
    struct step_forms forms;
    memset(forms.codes, 3, sizeof forms.codes);
    memset(forms.widths, (int)widest, sizeof forms.widths);
    for (uint8_t bits = 0; bits <= 16; bits++)
        forms.codes[bits] = forms.widths[bits] = (uint8_t)((bits + 7) / 8);

    bytes_add_varint(payload, widest);
    size_t groups = (count + 3) / 4;
    uint8_t *control = bytes_room(payload, groups + (count + 1) * sizeof(uint64_t));
    struct step_column column = {.end = control + groups, .time = records[0].time, .bits = 1U << 16};
    for (; count > 4; count -= 4, records += 4)
        *control++ = encode_group(&column, &forms, records, 4);
    *control = encode_group(&column, &forms, records, count);
    bytes_end_at(payload, column.end);
    return (unsigned)(71 - __builtin_clzll(column.bits)) / 8;
}

/* Most blocks need the same width as the one before, so trying that is quicker than looking first. */
static bool encode_times(struct encoder *encoder, const struct evt_record *records, size_t count)
{
    struct bytes *payload = &encoder->payload;
    bytes_add_varint(payload, zigzag(records[0].time));
    size_t start = payload->count;
    unsigned tried = encoder->widest_step;
    encoder->widest_step = encode_steps(payload, records, count, tried);
    if (encoder->widest_step != tried) {
        payload->count = start;
        encode_steps(payload, records, count, encoder->widest_step);
    }
    return !codec_check_times(records, count, encoder->widest_step);
}

/* Returns a bit for each field from `first` up to `end` that differs from its prediction. */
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
    const struct evt_block from = *block; /* the compiler knows that no store can change this copy */
    uint8_t *to = bytes_room(payload, from.details.count * LONGEST_FIELDS);
    for (size_t detail = 0; detail < from.details.count; detail++) {
        const struct evt_record *record = evt_owner(&from, detail);
        const int64_t *fields = from.details.items[detail].all;
        int64_t *predicted = predictors[codec_predictor(record->kind, record->subject)].all;
        unsigned count = evt_kinds[record->kind].field_count, changed = 0;
        if (count > CODEC_FEW_FIELDS)
            changed = changes(fields, predicted, CODEC_FEW_FIELDS, EVT_MAX_FIELDS);
        changed = (changed | changes(fields, predicted, 0, CODEC_FEW_FIELDS)) & ((1U << count) - 1);
        for (to = store_varint(to, changed); changed; changed &= changed - 1) {
            int i = __builtin_ctz(changed);
            int64_t change = fields[i] - predicted[i];
            predicted[i] = fields[i];
            to = store_varint(to, zigzag(change));
        }
    }
    bytes_end_at(payload, to);
}

/* Writes the number of records, the dictionary, the ops and the times. */
static bool encode_outline(struct encoder *encoder, const struct evt_block *block)
{
    struct bytes *payload = &encoder->payload;
    struct block_contents *contents = &encoder->contents;
    if (block->encoded.at) {
        struct cursor outline = block->encoded;
        contents->records = (uint32_t)cursor_varint(&outline);
        codec_list_contents(block, contents);
        /* An op usually takes one byte, and this estimate is close enough for the compressor. */
        encoder->column_ends[0] = payload->count + min_size(contents->records, cursor_left(&outline));
        bytes_add(payload, block->encoded.at, cursor_left(&block->encoded));
        return true;
    }
    size_t count = block->records.count;
    contents->records = (uint32_t)count;
    contents->kinds = contents->edges.count = 0;
    bytes_add_varint(payload, count);
    if (count)
        encode_ops(encoder, block->records.items, count);
    encoder->column_ends[0] = payload->count;
    return count == 0 || encode_times(encoder, block->records.items, count);
}

bool encode_block(struct encoder *encoder, const struct evt_block *block)
{
    struct bytes *payload = &encoder->payload;
    payload->count = 0;
    size_t start = codec_begin_section(payload);
    if (!encode_outline(encoder, block))
        return false;
    codec_end_section(payload, start);
    encoder->column_ends[1] = payload->count;

    start = codec_begin_section(payload);
    if (block->encoded.at && block->has_encoded_fields)
        bytes_add(payload, block->encoded.end + CODEC_SECTION_HEADER, load_le32(block->encoded.end));
    else
        encode_fields(payload, block);
    codec_end_section(payload, start);

    start = codec_begin_section(payload);
    bytes_add(payload, block->text.items, block->text.count);
    codec_end_section(payload, start);
    encoder->column_ends[2] = payload->count;
    return true;
}

void encoder_free(struct encoder *encoder)
{
    array_free(&encoder->payload);
    array_free(&encoder->contents.edges);
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        array_free(&encoder->op_tables[kind]);
    array_free(&encoder->first_uses);
    array_free(&encoder->ops);
    array_free(&encoder->stack);
}
