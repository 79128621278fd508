/* The decoder trusts nothing in a payload, because a checksum reveals damage but not a faulty writer. */
#include "evt/codec.h"

#include <stddef.h>

#include "evt/trace.h"

/* Everything in a record except its time, laid out so that it can be copied as one word. */
union record_tail {
    struct {
        uint32_t subject;
        uint16_t detail;
        uint8_t kind;
    };
    uint64_t word;
};
_Static_assert(sizeof(struct evt_record) ==
                       offsetof(struct evt_record, subject) + sizeof(union record_tail) &&
                   offsetof(struct evt_record, kind) ==
                       offsetof(struct evt_record, subject) + offsetof(union record_tail, kind),
               "a record ends as a record_tail does");

struct dictionary_entry {
    union record_tail tail;    /* its subject is 0 if it is implied */
    union record_tail implied; /* its subject is all ones if the record takes that of the innermost call */
    int64_t step;              /* what the record adds to the depth, or LOOSE_END_STEP */
    uint32_t has_fields;
    uint32_t stored_kind;
};

struct open_enter {
    uint64_t tail;
    size_t index;
};

/* The step of a loose end takes any depth below 0. One test of the depth thus finds loose ends too. */
enum { ENTER_STEP = sizeof(struct open_enter), LOOSE_END_STEP = -(1 << 30) };

/* The ops of a block: their low bytes, and their high bytes if the dictionary is long. */
struct ops {
    const uint8_t *low, *high;
};

static const char cut_short[] = "a block's records are cut short";
static const char out_of_range[] = "a record's kind or subject is out of range";

static inline size_t op_at(struct ops ops, size_t index)
{
    return ops.high ? (size_t)ops.high[index] << 8 | ops.low[index] : ops.low[index];
}

/* Works like cursor_varint, but relies on the payload's padding: an overrun may move the cursor a few bytes
 * past its end. So check for that before taking more than a few varints. */
static ALWAYS_INLINE uint64_t take_varint(struct cursor *cursor)
{
    uint64_t value = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        value |= (uint64_t)(cursor->at[i] & 0x7f) << 7 * i;
        if (cursor->at[i] < 0x80) {
            cursor->at += i + 1;
            return value;
        }
    }
    return cursor_varint(cursor);
}

static inline bool has_overrun(const struct cursor *cursor)
{
    return cursor->at > cursor->end || cursor->overrun;
}

static bool is_known(uint64_t kind)
{
    return kind != EVT_SKIPPED && kind < EVT_KIND_COUNT && evt_kinds[kind].name;
}

static int64_t step_of(unsigned kind)
{
    if (kind == EVT_ENTER)
        return ENTER_STEP;
    return evt_closes(kind) || kind == EVT_RESUME || kind == EVT_TASK_SWITCH ? LOOSE_END_STEP : 0;
}

/* Adds an entry to the dictionary, and then the next ones for as long as they have the same kind and a
 * subject. A long dictionary consists of long runs, and all that depends on the kind is worked out once for
 * each. */
static __attribute__((noinline)) const char *decode_run(struct decoder *decoder, struct cursor *outline,
                                                        uint32_t stored_kind, uint64_t subject, size_t count)
{
    uint8_t kind = is_known(stored_kind) ? (uint8_t)stored_kind : EVT_SKIPPED;
    uint64_t tail = (union record_tail){.kind = kind}.word, highest = subject;
    int64_t step = step_of(kind);
    uint32_t has_fields = evt_has_fields(stored_kind);
    struct dictionary_entry *entry = decoder->dictionary.items + decoder->dictionary.count;
    const struct dictionary_entry *end = decoder->dictionary.items + count;
    struct cursor rest = *outline;
    for (;;) {
        *entry =
            (struct dictionary_entry){.tail.word = tail, .implied.word = 0, step, has_fields, stored_kind};
        entry++->tail.subject = (uint32_t)subject - 1;
        struct cursor next = {rest.at + 1, rest.end};
        if (entry == end || rest.at >= rest.end || *rest.at != kind || kind == EVT_SKIPPED ||
            !(subject = take_varint(&next)))
            break;
        highest = subject > highest ? subject : highest;
        rest.at = next.at;
    }
    outline->at = rest.at;
    decoder->dictionary.count = (size_t)(entry - decoder->dictionary.items);
    decoder->contents.kinds |= EVT_KIND_BIT(kind);
    if (kind != EVT_SKIPPED)
        decoder_need(decoder, evt_kinds[kind].table, highest);
    return highest > UINT32_MAX ? out_of_range : NULL;
}

static const char *decode_dictionary(struct decoder *decoder, struct cursor *outline)
{
    uint64_t count = cursor_varint(outline);
    if (count > cursor_left(outline) / 2 || count > EVT_BLOCK_MAX_RECORDS + 1)
        return "a block's dictionary is too long";
    array_reserve(&decoder->dictionary, count);
    const char *problem = NULL;
    for (decoder->dictionary.count = 0; !problem && decoder->dictionary.count < count;) {
        uint64_t kind = cursor_varint(outline), subject = cursor_varint(outline);
        if (kind > UINT8_MAX)
            return out_of_range;
        if (kind == EVT_LEAVE && !subject)
            decoder->dictionary.items[decoder->dictionary.count++] = (struct dictionary_entry){
                .tail.kind = EVT_LEAVE, .implied.subject = UINT32_MAX, .step = -ENTER_STEP};
        else if (!subject && is_known(kind) && !evt_kinds[kind].subject_optional)
            return "a record lacks its subject";
        else
            problem = decode_run(decoder, outline, (uint32_t)kind, subject, count);
    }
    return has_overrun(outline) ? cut_short : problem;
}

/* Returns true if none of the block's fields need decoding, and then makes its unwanted records skipped
 * ones. */
static bool skip_unwanted_fields(struct decoder *decoder)
{
    uint64_t bare_kinds = EVT_KIND_BIT(EVT_FIRST_KIND_WITH_FIELDS) - 1 - EVT_KIND_BIT(EVT_SKIPPED);
    if (decoder->contents.kinds & ~bare_kinds & ~decoder->unwanted_kinds)
        return false;
    for (size_t i = 0; decoder->contents.kinds & ~bare_kinds && i < decoder->dictionary.count; i++)
        if (decoder->dictionary.items[i].has_fields)
            decoder->dictionary.items[i].tail.kind = EVT_SKIPPED;
    return true;
}

/* How far a block's ops have been decoded. Depths are counted in bytes of the stack, which saves a
 * multiplication. */
struct op_progress {
    size_t next;
    int64_t depth;
    int64_t floor;               /* the enters up to this depth are already listed as loose ends */
    uint16_t *owner, *loose_end; /* where the next of each is listed */
};

static inline struct open_enter *enter_at(const struct decoder *decoder, int64_t depth)
{
    return (struct open_enter *)((uint8_t *)decoder->stack.items + depth);
}

/* Decodes kinds and subjects, and lists the records with fields. It stops at an op that is unknown or takes
 * the depth below the floor, unless that is a loose end with no enters to list before it. The loop has no
 * other branch, and calls nothing, so that all its state stays in registers. */
static ALWAYS_INLINE void decode_plain_ops(const struct decoder *shared, struct ops ops, bool has_fields,
                                           const struct evt_block *block, struct op_progress *progress)
{
    const struct decoder decoder = *shared; /* the compiler knows that no store can change this copy */
    struct op_progress at = *progress;
    uint8_t *tails = (uint8_t *)block->records.items + offsetof(struct evt_record, subject);
    size_t count = block->records.count;
    tails += at.next * sizeof(struct evt_record);
#pragma GCC unroll 4
    for (; at.next < count; at.next++, tails += sizeof(struct evt_record)) {
        size_t op = op_at(ops, at.next);
        if (UNLIKELY(op >= decoder.dictionary.count))
            break;
        const struct dictionary_entry *entry = &decoder.dictionary.items[op];
        struct open_enter *innermost = enter_at(&decoder, at.depth);
        uint64_t tail = entry->tail.word;
        innermost[1] = (struct open_enter){tail, at.next};
        tail |= innermost->tail & entry->implied.word;
        memcpy(tails, &tail, sizeof tail);
        at.depth += entry->step;
        if (has_fields) {
            *at.owner = (uint16_t)at.next;
            at.owner += entry->has_fields;
        }
        if (UNLIKELY(at.depth < at.floor)) {
            if (at.depth - LOOSE_END_STEP != at.floor)
                break;
            at.depth = at.floor;
            *progress->loose_end++ = (uint16_t)at.next;
        }
    }
    at.loose_end = progress->loose_end;
    *progress = at;
}

/* Passing constants makes the compiler generate a separate loop for each case. */
static __attribute__((noinline)) void decode_some_ops(const struct decoder *decoder, struct ops ops,
                                                      bool has_fields, const struct evt_block *block,
                                                      struct op_progress *progress)
{
    if (ops.high)
        decode_plain_ops(decoder, ops, true, block, progress);
    else if (has_fields)
        decode_plain_ops(decoder, (struct ops){ops.low}, true, block, progress);
    else
        decode_plain_ops(decoder, (struct ops){ops.low}, false, block, progress);
}

static const char *decode_ops(struct decoder *decoder, struct ops ops, bool has_fields,
                              struct evt_block *block)
{
    size_t count = block->records.count;
    struct op_progress at = {.owner = array_reserve(&block->owners, count + 1),
                             .loose_end = array_reserve(&block->loose_ends, count)};
    array_reserve(&decoder->stack, count + 2);
    decoder->stack.items[0].tail = 0;
    for (;; at.next++) {
        decode_some_ops(decoder, ops, has_fields, block, &at);
        if (at.next < count && at.depth >= at.floor)
            return "a record refers to an entry that its block's dictionary lacks";
        if (at.depth < -ENTER_STEP)
            at.depth -= LOOSE_END_STEP;
        if (at.depth < 0)
            return "a leave has no region, and no enter to take it from";
        /* The enters above the floor are still open at a loose end or at the block's end, so they are loose
         * ends too. */
        while (at.floor < at.depth)
            *at.loose_end++ = (uint16_t)enter_at(decoder, at.floor += ENTER_STEP)->index;
        if (at.next == count)
            break;
        *at.loose_end++ = (uint16_t)at.next;
        at.floor = at.depth;
    }
    block->loose_ends.count = (size_t)(at.loose_end - block->loose_ends.items);
    block->owners.count = has_fields ? (size_t)(at.owner - block->owners.items) : 0;
    return NULL;
}

const char *codec_check_times(const struct evt_record *records, size_t count, uint64_t widest)
{
    /* Steps of up to five bytes cannot add up to a sum that wraps around. */
    for (size_t i = 1; widest > 5 && i < count; i++)
        if (records[i].time < records[i - 1].time)
            return "time runs backwards";
    bool in_range = evt_span_is_valid((struct evt_span){records[0].time, records[count - 1].time});
    return in_range ? NULL : "a time is out of range";
}

/* Where the four steps lie that one byte of codes describes. */
struct step_group {
    uint64_t masks[4];
    uint32_t ends[4];
    uint32_t unused[4]; /* makes the size a power of two */
};

static const struct step_group *step_groups(struct decoder *decoder, unsigned widest)
{
    struct step_group *groups = array_reserve(&decoder->step_groups, UINT8_MAX + 1);
    for (unsigned codes = 0; widest != decoder->widest_step && codes <= UINT8_MAX; codes++) {
        for (unsigned i = 0, end = 0; i < 4; i++) {
            unsigned code = codes >> 2 * i & 3, width = code < 3 ? code : widest;
            groups[codes].masks[i] = width ? UINT64_MAX >> (64 - 8 * width) : 0;
            groups[codes].ends[i] = end += width;
        }
    }
    decoder->widest_step = widest;
    return groups;
}

static const char *decode_times(struct decoder *decoder, struct cursor *outline,
                                struct evt_record *restrict records, size_t count)
{
    uint64_t time = (uint64_t)unzigzag(cursor_varint(outline));
    uint64_t widest = cursor_varint(outline);
    struct cursor codes = cursor_take(outline, (count + 3) / 4);
    if (outline->overrun || widest < 3 || widest > sizeof time)
        return "the times of a block are malformed";
    const struct step_group *restrict groups = step_groups(decoder, (unsigned)widest);
    const uint8_t *steps = outline->at;
    const uint8_t *end = outline->end;
    /* The records have room for a whole last group of four. */
    for (struct evt_record *record = records; codes.at < codes.end; record += 4) {
        const struct step_group *group = &groups[*codes.at++];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            time += load_le64(steps + (i ? group->ends[i - 1] : 0)) & group->masks[i];
            record[i].time = (int64_t)time;
        }
        steps += group->ends[3];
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
            return "a record's field has a value that the format does not allow";
    if (record->kind != EVT_ATTRIBUTE)
        return NULL;
    if (record == block->records.items)
        return "an attribute has no record to belong to";
    if (!evt_is_number(fields->value) && (uint64_t)fields->value.bits >= block->text.count)
        return "an attribute's text is missing";
    return NULL;
}

/* This copies the prediction first and then changes both copies. The other order would copy values that were
 * just stored one by one, which stalls the processor. Returns false if the column ends too early. */
static inline bool apply_changes(struct cursor *column, unsigned kind, union evt_fields *predicted,
                                 union evt_fields *fields)
{
    if (evt_kinds[kind].field_count <= CODEC_FEW_FIELDS)
        memcpy(fields->all, predicted->all, CODEC_FEW_FIELDS * sizeof *fields->all);
    else
        *fields = *predicted;
    for (uint64_t changed = take_varint(column); changed; changed &= changed - 1) {
        int i = __builtin_ctzll(changed);
        int64_t change = unzigzag(take_varint(column));
        if (UNLIKELY(column->at > column->end))
            return false;
        if (i < EVT_MAX_FIELDS)
            fields->all[i] = predicted->all[i] += change;
    }
    return column->at <= column->end;
}

static const char *decode_fields(const struct decoder *decoder, struct ops ops, struct cursor column,
                                 struct evt_block *block)
{
    union evt_fields predictors[CODEC_PREDICTORS] = {0};
    union evt_fields *details = array_reserve(&block->details, block->owners.count);
    const struct evt_block into = *block; /* the compiler knows that no store can change this copy */
    size_t kept = 0;
    for (size_t i = 0; i < into.owners.count; i++) {
        uint16_t index = into.owners.items[i];
        struct evt_record *record = &into.records.items[index];
        unsigned kind = record->kind;
        unsigned stored_kind =
            UNLIKELY(kind == EVT_SKIPPED) ? decoder->dictionary.items[op_at(ops, index)].stored_kind : kind;
        if (!apply_changes(&column, kind, &predictors[codec_predictor(stored_kind, record->subject)],
                           &details[kept]))
            return cut_short;
        if (UNLIKELY(kind == EVT_SKIPPED))
            continue;
        const char *problem = check_fields(&into, record, &details[kept]);
        if (UNLIKELY(problem))
            return problem;
        record->detail = (uint16_t)kept;
        into.owners.items[kept++] = index;
    }
    block->details.count = block->owners.count = kept;
    return column.overrun ? cut_short : NULL;
}

/* The subject of an unknown kind cannot be checked, so it must not reach code that uses it as an index. */
static void clear_skipped_subjects(struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++)
        if (block->records.items[i].kind == EVT_SKIPPED)
            block->records.items[i].subject = EVT_NONE;
}

static const char *decode_records(struct decoder *decoder, struct sections sections, struct evt_block *block)
{
    struct cursor *outline = &sections.outline;
    size_t count = cursor_varint(outline);
    const char *problem = decode_dictionary(decoder, outline);
    if (problem)
        return problem;
    struct ops ops = {.low = cursor_take(outline, count).at};
    if (decoder->dictionary.count > CODEC_NARROW_OPS)
        ops.high = cursor_take(outline, count).at;
    if (outline->overrun)
        return cut_short;
    array_reserve(&block->records, count + 3);
    block->records.count = count;
    block->kinds = decoder->contents.kinds;
    bool has_fields = !skip_unwanted_fields(decoder);
    /* A block whose fields are not all here cannot be passed on as it is. */
    if (block->kinds & (EVT_KIND_BIT(EVT_SKIPPED) | decoder->unwanted_kinds))
        block->encoded = (struct cursor){0};
    if ((problem = decode_ops(decoder, ops, has_fields, block)) ||
        (problem = decode_times(decoder, outline, block->records.items, count)))
        return problem;
    return has_fields ? decode_fields(decoder, ops, sections.fields, block) : NULL;
}

bool decode_sections(struct decoder *decoder, const uint8_t *payload, size_t size, struct sections *sections,
                     struct evt_block *block)
{
    evt_block_clear(block);
    memset(decoder->table_needs, 0, sizeof decoder->table_needs);
    decoder->contents.kinds = 0;
    struct cursor rest = cursor_over(payload, size);
    sections->outline = codec_take_section(&rest);
    sections->fields = codec_take_section(&rest);
    struct cursor text = codec_take_section(&rest), outline = sections->outline;
    uint64_t count = cursor_varint(&outline);
    if (rest.overrun || outline.overrun || count > EVT_BLOCK_MAX_RECORDS ||
        (cursor_left(&text) && text.end[-1] != '\0'))
        return false;
    decoder->contents.records = (uint32_t)count;
    decoder->rest = rest;
    sections->summary = codec_take_section(&rest);
    bytes_add(&block->text, text.at, cursor_left(&text));
    return true;
}

const char *decode_block(struct decoder *decoder, const uint8_t *payload, size_t size,
                         struct evt_block *block)
{
    struct sections sections;
    if (!decode_sections(decoder, payload, size, &sections, block))
        return "a block is cut short, or has too many records";
    block->encoded = sections.outline;
    const char *problem = decoder->contents.records ? decode_records(decoder, sections, block) : NULL;
    if (problem)
        return problem;
    if (block->kinds & EVT_KIND_BIT(EVT_SKIPPED))
        clear_skipped_subjects(block);
    codec_list_contents(block, &decoder->contents);
    return NULL;
}

void decoder_free(struct decoder *decoder)
{
    array_free(&decoder->contents.edges);
    array_free(&decoder->dictionary);
    array_free(&decoder->stack);
    array_free(&decoder->step_groups);
}
