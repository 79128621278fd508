#include "evt/summary.h"

/* A summary is stored only where it saves time. Each edge costs about as much as decoding 16 records, and the
 * rest of the summary about as much as 8 edges. */
enum { RECORDS_PER_EDGE = 16, OVERHEAD_IN_EDGES = 8 };

static const uint64_t level_kinds = EVT_KIND_BIT(EVT_COUNTER) | EVT_KIND_BIT(EVT_GAP);

/* The matcher needs the fields of resumes, cuts and task switches. A block with unknown kinds is encoded
 * anew. */
static const uint64_t unsummarised_kinds = EVT_KIND_BIT(EVT_RESUME) | EVT_KIND_BIT(EVT_CUT) |
                                           EVT_KIND_BIT(EVT_TASK_SWITCH) | EVT_KIND_BIT(EVT_SKIPPED);

size_t summary_find_level(const uint32_t *levels, size_t count, uint32_t level)
{
    size_t position = 0;
    while (position < count && levels[position] != level)
        position++;
    return position;
}

static void add_level(struct block_summary *summary, uint32_t level)
{
    size_t position = summary_find_level(summary->levels, summary->level_count, level);
    if (position == summary->level_count && position < SUMMARY_MAX_LEVELS)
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
    summary->span = (struct evt_span){0};
    if (summary->records)
        summary->span = (struct evt_span){block->records.items[0].time,
                                          block->records.items[block->records.count - 1].time};
    if (contents->kinds & level_kinds)
        list_levels(summary, block);
}

void summary_write_section(const struct block_summary *summary, struct bytes *to)
{
    const struct call_edges *edges = summary->edges;
    size_t start = codec_begin_section(to);
    bytes_add_varint(to, summary->kinds);
    bytes_add_varint(to, zigzag(summary->span.start));
    bytes_add_varint(to, (uint64_t)(summary->span.end - summary->span.start));
    bytes_add_varint(to, summary->level_count);
    for (uint32_t i = 0; i < summary->level_count; i++)
        bytes_add_varint(to, (uint32_t)(summary->levels[i] + 1));
    bytes_add_varint(to, edges->count);
    for (const struct call_edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
        bytes_add_varint(to, (uint64_t)edge->region << 1 | edge->opens);
        bytes_add_varint(to, (uint64_t)edge->delay);
    }
    codec_end_section(to, start);
}

void summary_write(const struct block_summary *summary, struct bytes *payload)
{
    if (!(summary->kinds & unsummarised_kinds) &&
        summary->records >= (summary->edges->count + OVERHEAD_IN_EDGES) * RECORDS_PER_EDGE)
        summary_write_section(summary, payload);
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
    summary_write_section(summary, scratch);
    return cursor_left(&stored) >= scratch->count && memcmp(stored.at, scratch->items, scratch->count) == 0;
}

static bool read_levels(struct block_summary *summary, struct cursor *section)
{
    uint64_t count = cursor_varint(section);
    if (count > SUMMARY_MAX_LEVELS)
        return false;
    summary->level_count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t level = cursor_varint(section);
        if (level > UINT32_MAX)
            return false;
        summary->levels[i] = (uint32_t)level - 1;
    }
    return true;
}

static bool read_edges(const struct block_summary *summary, struct cursor *section, struct call_edges *edges)
{
    uint64_t count = cursor_varint(section), length = (uint64_t)(summary->span.end - summary->span.start);
    if (count > summary->records)
        return false;
    array_reserve(edges, count);
    edges->count = count;
    for (uint64_t i = 0, earlier_delay = 0; i < count; i++) {
        uint64_t call = cursor_varint(section), delay = cursor_varint(section);
        if (call >> 1 > UINT32_MAX || delay < earlier_delay || delay > length)
            return false;
        earlier_delay = delay;
        edges->items[i] = (struct call_edge){(int64_t)delay, (uint32_t)(call >> 1), call & 1};
    }
    return true;
}

bool summary_read(struct block_summary *summary, struct cursor section, uint32_t records,
                  struct call_edges *edges)
{
    summary->records = records;
    summary->edges = edges;
    summary->kinds = cursor_varint(&section);
    summary->span.start = unzigzag(cursor_varint(&section));
    summary->span.end = (int64_t)((uint64_t)summary->span.start + cursor_varint(&section));
    return evt_span_is_valid(summary->span) && read_levels(summary, &section) &&
           read_edges(summary, &section, edges) && !section.overrun;
}

static void add_sketched_records(struct decoder *decoder, const struct block_summary *summary,
                                 struct evt_block *block)
{
    const struct call_edges *edges = summary->edges;
    int64_t start = summary->span.start;
    evt_block_add_bare(block, start, EVT_SKIPPED, EVT_NONE);
    for (const uint32_t *level = summary->levels; level < summary->levels + summary->level_count; level++) {
        decoder_need(decoder, EVT_COUNTERS, (uint32_t)(*level + 1));
        evt_block_add(block, start, *level == EVT_NONE ? EVT_GAP : EVT_COUNTER, *level);
    }
    for (size_t i = 0; i < edges->count; i++) {
        struct call_edge edge = edges->items[i];
        decoder_need(decoder, EVT_REGIONS, (uint64_t)edge.region + 1);
        *array_push(&block->loose_ends) = (uint16_t)block->records.count;
        evt_block_add_bare(block, start + edge.delay, edge.opens ? EVT_ENTER : EVT_LEAVE, edge.region);
    }
    evt_block_add_bare(block, summary->span.end, EVT_SKIPPED, EVT_NONE);
}

bool sketch_block(struct decoder *decoder, const uint8_t *payload, size_t size, struct evt_block *block)
{
    struct block_contents *contents = &decoder->contents;
    struct sections sections;
    struct block_summary summary;
    if (!decode_sections(decoder, payload, size, &sections, block) || !contents->records ||
        !summary_read(&summary, sections.summary, contents->records, &contents->edges) ||
        !can_be_sketched(summary.kinds) || contents->edges.count > contents->records / RECORDS_PER_EDGE)
        return false;
    block->encoded = sections.outline;
    block->kinds = contents->kinds = summary.kinds;
    add_sketched_records(decoder, &summary, block);
    return true;
}
