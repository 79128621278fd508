#include "evt/summary.h"

/* A summary is stored only where it saves time. Each edge costs about as much as decoding 16 records, and the
 * rest of the summary about as much as 8 edges. */
enum { RECORDS_PER_EDGE = 16, OVERHEAD_IN_EDGES = 8 };

static const uint64_t level_kinds = EVT_KIND_BIT(EVT_COUNTER) | EVT_KIND_BIT(EVT_GAP);

/* The matcher needs the fields of resumes, cuts and task switches. A block with unknown kinds is encoded
 * anew. */
static const uint64_t unsummarised_kinds = EVT_KIND_BIT(EVT_RESUME) | EVT_KIND_BIT(EVT_CUT) |
                                           EVT_KIND_BIT(EVT_TASK_SWITCH) | EVT_KIND_BIT(EVT_SKIPPED);

static void add_level(struct block_summary *summary, uint32_t level)
{
    for (uint32_t i = 0; i < summary->level_count; i++)
        if (summary->levels[i] == level)
            return;
    if (summary->level_count < SUMMARY_MAX_LEVELS)
        summary->levels[summary->level_count++] = level;
}

/* A block may hold thousands of values of a few counters, so the list is searched only for a level that has
 * not been seen lately. */
static void list_levels(struct block_summary *summary, const struct evt_block *block)
{
    int64_t recent[SUMMARY_MAX_LEVELS];
    memset(recent, -1, sizeof recent);
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        int64_t *seen = &recent[record->subject % SUMMARY_MAX_LEVELS];
        if (UNLIKELY(*seen != record->subject && level_kinds & EVT_KIND_BIT(record->kind))) {
            *seen = record->subject;
            add_level(summary, record->subject);
        }
    }
}

void summarise_block(struct block_summary *summary, const struct evt_block *block,
                     const struct block_contents *contents)
{
    summary->records = contents->records;
    summary->kinds = contents->kinds;
    summary->edges = &contents->edges;
    summary->level_count = 0;
    if (summary->records)
        summary->span = (struct evt_span){block->records.items[0].time,
                                          block->records.items[block->records.count - 1].time};
    if (contents->kinds & level_kinds)
        list_levels(summary, block);
}

static void write_section(const struct block_summary *summary, struct bytes *payload)
{
    const struct call_edges *edges = summary->edges;
    size_t start = codec_begin_section(payload);
    bytes_add_varint(payload, summary->kinds);
    bytes_add_varint(payload, zigzag(summary->span.start));
    bytes_add_varint(payload, (uint64_t)(summary->span.end - summary->span.start));
    bytes_add_varint(payload, summary->level_count);
    for (uint32_t i = 0; i < summary->level_count; i++)
        bytes_add_varint(payload, (uint32_t)(summary->levels[i] + 1));
    bytes_add_varint(payload, edges->count);
    for (const struct call_edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
        bytes_add_varint(payload, (uint64_t)edge->region << 1 | edge->opens);
        bytes_add_varint(payload, (uint64_t)edge->delay);
    }
    codec_end_section(payload, start);
}

void summary_write(const struct block_summary *summary, struct bytes *payload)
{
    if (!(summary->kinds & unsummarised_kinds) &&
        summary->records >= (summary->edges->count + OVERHEAD_IN_EDGES) * RECORDS_PER_EDGE)
        write_section(summary, payload);
}

static bool can_be_sketched(uint64_t kinds)
{
    for (uint64_t left = kinds; left; left &= left - 1)
        if (__builtin_ctzll(left) >= EVT_KIND_COUNT || !evt_kinds[__builtin_ctzll(left)].name)
            return false;
    return !(kinds & unsummarised_kinds);
}

bool summary_agrees(const struct block_summary *summary, struct cursor stored, struct bytes *scratch)
{
    if (!cursor_left(&stored) || !summary->records)
        return true;
    if (summary->kinds & unsummarised_kinds) {
        /* A newer version may summarise such a block, but not so that this one would make a sketch of it. */
        cursor_take(&stored, CODEC_SECTION_HEADER);
        uint64_t kinds = cursor_varint(&stored);
        return stored.overrun || !can_be_sketched(kinds);
    }
    scratch->count = 0;
    write_section(summary, scratch);
    return cursor_left(&stored) >= scratch->count && memcmp(stored.at, scratch->items, scratch->count) == 0;
}

static bool sketch_levels(struct decoder *decoder, struct cursor *summary, int64_t start,
                          struct evt_block *block)
{
    uint64_t count = cursor_varint(summary);
    for (uint64_t i = 0; i < count && count <= SUMMARY_MAX_LEVELS; i++) {
        uint64_t level = cursor_varint(summary);
        decoder_need(decoder, EVT_COUNTERS, level);
        evt_block_add(block, start, level ? EVT_COUNTER : EVT_GAP, (uint32_t)level - 1);
    }
    return count <= SUMMARY_MAX_LEVELS;
}

static bool sketch_edges(struct decoder *decoder, struct cursor *summary, struct evt_span span,
                         struct evt_block *block)
{
    uint64_t count = cursor_varint(summary);
    if (count > decoder->contents.records / RECORDS_PER_EDGE)
        return false;
    for (uint64_t i = 0, earlier_delay = 0; i < count; i++) {
        uint64_t call = cursor_varint(summary), delay = cursor_varint(summary);
        if (delay < earlier_delay || delay > (uint64_t)(span.end - span.start))
            return false;
        earlier_delay = delay;
        decoder_need(decoder, EVT_REGIONS, (call >> 1) + 1);
        *array_push(&block->loose_ends) = (uint16_t)block->records.count;
        evt_block_add_bare(block, span.start + (int64_t)delay, call & 1 ? EVT_ENTER : EVT_LEAVE,
                           (uint32_t)(call >> 1));
    }
    return true;
}

bool sketch_block(struct decoder *decoder, const uint8_t *payload, size_t size, struct evt_block *block)
{
    struct sections sections;
    if (!decode_sections(decoder, payload, size, &sections, block))
        return false;
    struct cursor *summary = &sections.summary;
    block->encoded = sections.outline;
    block->kinds = cursor_varint(summary);
    struct evt_span span = {.start = unzigzag(cursor_varint(summary))};
    span.end = span.start + (int64_t)cursor_varint(summary);
    if (summary->overrun || decoder->contents.records == 0 || !can_be_sketched(block->kinds) ||
        span.start <= -EVT_TIME_LIMIT || span.start > span.end || span.end >= EVT_TIME_LIMIT)
        return false;
    evt_block_add_bare(block, span.start, EVT_SKIPPED, EVT_NONE);
    if (!sketch_levels(decoder, summary, span.start, block) || !sketch_edges(decoder, summary, span, block))
        return false;
    evt_block_add_bare(block, span.end, EVT_SKIPPED, EVT_NONE);
    codec_list_contents(block, &decoder->contents);
    return !summary->overrun;
}
