#include "formats/common/timeline/location_writer.h"

#include "formats/common/import/work_lanes.h"
#include "formats/common/timeline/lanes.h"

enum { MOST_AWAITING_WORDS = 1 << 16 };

struct location_writer {
    bool is_thread, is_stream;
    int64_t last_time;
    struct evt_track track;
    struct nesting own;
    /* Intervals without an end have lanes of their own, so that they do not enclose everything after them. */
    struct lanes lanes, unended_lanes;
    struct work_lanes work_lanes; /* for the enters and leaves that come as points */
    struct bytes crossing;   /* an interval that outlasts its parent; the next item decides where it goes */
    ARRAY(int64_t) awaiting; /* extras for the next interval */
    uint64_t crossing_count, unended_count;
};

struct location_writer *location_writer_open(struct import *import, uint32_t location, int64_t origin,
                                             int64_t last_time)
{
    struct evt_location where = evt_copy_location(import->trace, location);
    struct lanes lanes = {.import = import, .location = location, .origin = origin};
    struct location_writer *writer = memory_zeroed(1, sizeof *writer);
    *writer = (struct location_writer){.is_thread = where.kind == EVT_THREAD && !where.lane,
                                       .is_stream = where.kind == EVT_GPU_STREAM && !where.lane,
                                       .last_time = last_time,
                                       .own = {&writer->track, origin},
                                       .lanes = lanes,
                                       .unended_lanes = lanes,
                                       .work_lanes = {import, &writer->track}};
    evt_track_open(&writer->track, import->writer, location);
    return writer;
}

static void write_awaiting(struct location_writer *writer, struct nesting *nesting, int64_t time)
{
    if (LIKELY(!writer->awaiting.count))
        return;
    nesting_write_extras(nesting, time, ITEM_OWN, writer->awaiting.items, writer->awaiting.count);
    writer->awaiting.count = 0;
}

static void add_awaiting(struct location_writer *writer, const struct item *item, size_t words)
{
    array_reserve(&writer->awaiting, writer->awaiting.count + words);
    memcpy(writer->awaiting.items + writer->awaiting.count, item_extras(item), words * ITEM_WORD);
    writer->awaiting.count += words;
    if (writer->awaiting.count > MOST_AWAITING_WORDS)
        write_awaiting(writer, &writer->own, item->start);
}

static void enter_crossing(struct location_writer *writer, int64_t next_start)
{
    if (LIKELY(!writer->crossing.count))
        return;
    const struct item *item = (const struct item *)writer->crossing.items;
    nesting_enter_crossing(&writer->own, item, writer->crossing.count, next_start);
    write_awaiting(writer, &writer->own, item->start);
    writer->crossing.count = 0;
    writer->crossing_count++;
}

static void add_interval(struct location_writer *writer, const struct item *item, size_t size)
{
    bool lacks_end = item_end(item) == TIMELINE_NO_END;
    writer->unended_count += lacks_end;
    if (UNLIKELY(writer->is_thread && !lacks_end && item_end(item) > nesting_next_leave(&writer->own))) {
        bytes_add(&writer->crossing, item, size);
        return;
    }
    struct nesting *nesting = &writer->own;
    if (writer->is_thread || (!lacks_end && item_end(item) <= lanes_room(&writer->lanes, nesting)))
        nesting_enter(nesting, item, size);
    else
        nesting = lanes_enter(lacks_end ? &writer->unended_lanes : &writer->lanes, item, size);
    write_awaiting(writer, nesting, item->start);
}

static bool is_link(const struct item *item)
{
    return item->negated_end == ITEM_POINT && ((const struct extra *)item_extras(item))->kind == EVT_LINK;
}

static void add_point(struct location_writer *writer, const struct item *item, size_t size)
{
    struct extra record;
    memcpy(&record, item_extras(item), sizeof record);
    bool may_be_work = writer->is_stream && (record.kind == EVT_ENTER || record.kind == EVT_LEAVE);
    if (may_be_work)
        work_lanes_turn(&writer->work_lanes, record.kind, record.subject);
    nesting_write_extras(&writer->own, item->start, ITEM_OWN, item_extras(item), item_extra_words(size));
    if (may_be_work)
        work_lanes_turn_back(&writer->work_lanes);
}

void location_writer_add(struct location_writer *writer, const struct item *item, size_t size)
{
    enter_crossing(writer, item->start);
    bool is_in_ending = item->negated_end == ITEM_AWAITING && item->region == ITEM_IN_ENDING;
    nesting_leave_until(&writer->own, item->start - (is_in_ending || is_link(item)));
    if (item_is_interval(item))
        add_interval(writer, item, size);
    else if (item->negated_end == ITEM_POINT || is_in_ending)
        add_point(writer, item, size);
    else
        add_awaiting(writer, item, item_extra_words(size));
}

void location_writer_close(struct location_writer *writer)
{
    if (!writer)
        return;
    struct evt_trace *trace = writer->lanes.import->trace;
    enter_crossing(writer, writer->last_time);
    nesting_leave_until(&writer->own, writer->last_time);
    write_awaiting(writer, &writer->own, writer->last_time);
    nesting_close(&writer->own, writer->last_time);
    work_lanes_close(&writer->work_lanes);
    evt_track_close(&writer->track);
    lanes_close(&writer->lanes, writer->last_time);
    lanes_close(&writer->unended_lanes, writer->last_time);
    evt_note(trace, EVT_REPAIRED, "intervals without an end", writer->unended_count);
    evt_note(trace, EVT_REMARK, "calls that outlast the call in which they began", writer->crossing_count);
    array_free(&writer->crossing);
    array_free(&writer->awaiting);
    free(writer);
}
