/* Nothing in a payload is trusted: a checksum shows damage, but not a faulty writer. */
#include "evt/codec.h"

struct dictionary_entry {
    uint32_t subject;      /* 0 if it is implied */
    uint32_t implied_mask; /* all ones if the subject is the innermost call's */
    uint32_t stored_kind;
    int8_t step; /* of the depth */
    uint8_t kind;
    uint8_t has_fields;
    bool is_loose_end;
};

struct open_enter {
    uint32_t subject, index;
};

/* The ops of a block: their low bytes, and their high bytes if the dictionary is long. */
struct ops {
    const uint8_t *low, *high;
};

static const char cut_short[] = "a column is cut short";

static inline size_t op_at(struct ops ops, size_t index)
{
    return ops.high ? (size_t)ops.high[index] << 8 | ops.low[index] : ops.low[index];
}

static struct cursor take_section(struct cursor *payload)
{
    struct cursor size = cursor_take(payload, sizeof(uint32_t));
    return cursor_take(payload, payload->overrun ? 0 : load_le32(size.at));
}

static const char *decode_entry(struct decoder *decoder, uint64_t kind, uint64_t subject,
                                struct dictionary_entry *entry)
{
    if (kind > UINT8_MAX || subject > UINT32_MAX)
        return "a kind or subject is out of range";
    *entry = (struct dictionary_entry){.subject = (uint32_t)subject - 1,
                                       .stored_kind = (uint32_t)kind,
                                       .step = (int8_t)(kind == EVT_ENTER),
                                       .has_fields = evt_has_fields((unsigned)kind)};
    entry->kind = kind < EVT_KIND_COUNT && evt_kinds[kind].name ? (uint8_t)kind : EVT_SKIPPED;
    if (kind == EVT_LEAVE && subject == 0) {
        *entry = (struct dictionary_entry){.implied_mask = UINT32_MAX, .step = -1, .kind = EVT_LEAVE};
        return NULL;
    }
    entry->is_loose_end = evt_closes(entry->kind) || kind == EVT_RESUME || kind == EVT_TASK_SWITCH;
    decoder->kinds |= UINT64_C(1) << entry->kind;
    if (entry->kind == EVT_SKIPPED)
        return NULL;
    const struct evt_kind_info *info = &evt_kinds[kind];
    if (subject > decoder->table_needs[info->table])
        decoder->table_needs[info->table] = subject;
    return subject || info->subject_optional ? NULL : "a record lacks its subject";
}

static const char *decode_dictionary(struct decoder *decoder, struct cursor *outline)
{
    uint64_t count = cursor_varint(outline);
    if (count > cursor_left(outline) / 2 || count > EVT_BLOCK_MAX_RECORDS + 1)
        return "the dictionary is too long";
    array_reserve(&decoder->dictionary, count);
    decoder->dictionary.count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t kind = cursor_varint(outline);
        const char *problem =
            decode_entry(decoder, kind, cursor_varint(outline), &decoder->dictionary.items[i]);
        if (problem)
            return problem;
    }
    return NULL;
}

/* Lists the enters above `floor`, whose leaves are not the next thing of note. */
static void list_open_enters(struct evt_block *block, const struct open_enter *floor,
                             const struct open_enter *top)
{
    while (floor < top)
        *array_push(&block->loose_ends) = (uint16_t)(++floor)->index;
}

/* Kinds and subjects, and the lists of records with fields and of loose ends. Only these last branch. */
static ALWAYS_INLINE const char *decode_ops(struct decoder *decoder, struct ops ops, struct evt_block *block)
{
    size_t count = block->records.count;
    struct evt_record *restrict records = block->records.items;
    uint16_t *restrict owner = array_reserve(&block->owners, count + 1);
    struct open_enter *restrict top = array_reserve(&decoder->stack, count + 3) + 1;
    const struct open_enter *floor = top; /* those up to here are listed */
    const struct dictionary_entry *restrict dictionary = decoder->dictionary.items;
    size_t dictionary_size = decoder->dictionary.count;
    top->subject = 0;
    for (size_t i = 0; i < count; i++) {
        size_t op = op_at(ops, i);
        if (UNLIKELY(op >= dictionary_size))
            return "an op is not in the dictionary";
        const struct dictionary_entry *entry = &dictionary[op];
        records[i].subject = entry->subject | (top->subject & entry->implied_mask);
        records[i].kind = entry->kind;
        top[1] = (struct open_enter){.subject = entry->subject, .index = (uint32_t)i};
        top += entry->step;
        *owner = (uint16_t)i;
        owner += entry->has_fields;
        if (UNLIKELY(top < floor || entry->is_loose_end)) {
            if (top == decoder->stack.items)
                return "a leave without a subject has no enter";
            list_open_enters(block, floor, top);
            *array_push(&block->loose_ends) = (uint16_t)i;
            floor = top;
        }
    }
    list_open_enters(block, floor, top);
    block->owners.count = (size_t)(owner - block->owners.items);
    return NULL;
}

const char *codec_check_times(const struct evt_record *records, size_t count, uint64_t widest)
{
    /* Steps of up to five bytes cannot add up to a sum that wraps around. */
    for (size_t i = 1; widest > 5 && i < count; i++)
        if (records[i].time < records[i - 1].time)
            return "time runs backwards";
    bool in_range = records[0].time > -EVT_TIME_LIMIT && records[count - 1].time < EVT_TIME_LIMIT &&
                    records[0].time <= records[count - 1].time;
    return in_range ? NULL : "a time is out of range";
}

static const char *decode_times(struct cursor *outline, struct evt_record *restrict records, size_t count)
{
    uint64_t time = (uint64_t)unzigzag(cursor_varint(outline));
    uint64_t widest = cursor_varint(outline);
    const uint8_t *control = cursor_take(outline, (count + 3) / 4).at;
    if (outline->overrun || widest < 3 || widest > sizeof time)
        return "the column of times is malformed";
    const size_t widths[] = {0, 1, 2, widest};
    const uint64_t masks[] = {0, UINT8_MAX, UINT16_MAX, UINT64_MAX >> (64 - 8 * widest)};
    const uint8_t *steps = outline->at;
    const uint8_t *end = outline->end;
    /* The records have room for a whole last group of four. */
    for (size_t group = 0; group < (count + 3) / 4; group++) {
        unsigned codes = control[group];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++, codes >>= 2) {
            time += load_le64(steps) & masks[codes & 3];
            steps += widths[codes & 3];
            records[4 * group + i].time = (int64_t)time;
        }
        if (UNLIKELY(steps > end))
            return cut_short;
    }
    return codec_check_times(records, count, widest);
}

static inline const char *check_fields(const struct evt_block *block, const struct evt_record *record,
                                       const union evt_fields *fields)
{
    /* A field without choices has a count of 0, which makes the largest number its limit. */
    const struct evt_field_info *infos = evt_kinds[record->kind].fields;
    for (unsigned i = 0; i < EVT_FIELDS_WITH_CHOICES; i++)
        if (UNLIKELY((uint64_t)fields->all[i] > infos[i].choice_count - UINT64_C(1)))
            return "a field is not one of its choices";
    if (record->kind != EVT_ATTRIBUTE)
        return NULL;
    if (record == block->records.items)
        return "an attribute has no record to belong to";
    if (!evt_is_number(fields->value) && (uint64_t)fields->value.bits >= block->text.count)
        return "an attribute's text is missing";
    return NULL;
}

/* Copies first and changes both, since a wide copy of what was just stored piecemeal stalls the processor. */
static inline void apply_changes(struct cursor *column, union evt_fields *predicted, union evt_fields *fields)
{
    *fields = *predicted;
    for (uint64_t changed = cursor_varint(column); changed; changed &= changed - 1) {
        int i = __builtin_ctzll(changed);
        int64_t change = unzigzag(cursor_varint(column));
        if (i < EVT_MAX_FIELDS)
            fields->all[i] = predicted->all[i] += change;
    }
}

static const char *decode_fields(const struct decoder *decoder, struct ops ops, struct cursor column,
                                 struct evt_block *block)
{
    union evt_fields predictors[CODEC_PREDICTORS] = {0};
    size_t stored = block->owners.count;
    union evt_fields *details = array_reserve(&block->details, stored);
    size_t kept = 0;
    for (size_t i = 0; i < stored; i++) {
        uint16_t index = block->owners.items[i];
        struct evt_record *record = &block->records.items[index];
        uint32_t stored_kind = decoder->dictionary.items[op_at(ops, index)].stored_kind;
        union evt_fields *predicted = &predictors[codec_predictor(stored_kind, record->subject)];
        apply_changes(&column, predicted, &details[kept]);
        if (record->kind == EVT_SKIPPED)
            continue;
        const char *problem = check_fields(block, record, &details[kept]);
        if (problem)
            return problem;
        record->detail = (uint16_t)kept;
        block->owners.items[kept++] = index;
    }
    block->details.count = block->owners.count = kept;
    return column.overrun ? cut_short : NULL;
}

static const char *decode_records(struct decoder *decoder, struct cursor outline, struct cursor fields,
                                  struct evt_block *block)
{
    uint64_t count = cursor_varint(&outline);
    if (outline.overrun || count > EVT_BLOCK_MAX_RECORDS)
        return "the number of records is out of range";
    if (count == 0)
        return NULL;
    const char *problem = decode_dictionary(decoder, &outline);
    struct ops ops = {.low = cursor_take(&outline, count).at};
    if (decoder->dictionary.count > CODEC_NARROW_OPS)
        ops.high = cursor_take(&outline, count).at;
    if (problem || outline.overrun)
        return problem ? problem : cut_short;
    array_reserve(&block->records, count + 3);
    block->records.count = count;
    /* Each width of ops gets a loop of its own. */
    problem = ops.high ? decode_ops(decoder, ops, block) : decode_ops(decoder, (struct ops){ops.low}, block);
    if (problem || (problem = decode_times(&outline, block->records.items, count)))
        return problem;
    return decode_fields(decoder, ops, fields, block);
}

const char *decode_block(struct decoder *decoder, const uint8_t *payload, size_t size,
                         struct evt_block *block)
{
    struct cursor sections = cursor_over(payload, size);
    struct cursor outline = take_section(&sections);
    struct cursor fields = take_section(&sections);
    struct cursor text = take_section(&sections);
    evt_block_clear(block);
    memset(decoder->table_needs, 0, sizeof decoder->table_needs);
    decoder->kinds = 0;
    if (sections.overrun || (cursor_left(&text) && text.end[-1] != '\0'))
        return cut_short;
    bytes_add(&block->text, text.at, cursor_left(&text));
    /* The fields of unknown kinds are gone, so their block cannot be passed on as it is. */
    const char *problem = decode_records(decoder, outline, fields, block);
    if (!(decoder->kinds & 1U << EVT_SKIPPED))
        block->encoded = outline;
    block->encoded_fields = fields;
    return problem;
}

void decoder_free(struct decoder *decoder)
{
    array_free(&decoder->dictionary);
    array_free(&decoder->stack);
}
