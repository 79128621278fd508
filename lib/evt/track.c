/* The tracks of writer.h, which gather one location's records into blocks. */
#include "evt/writer_private.h"

enum {
    RECORDS_OF_ALL_TRACKS = 1 << 19, /* about 16 MiB, with their fields */
    FEWEST_RECORDS = 64,
};

static size_t share_of_records(const struct evt_track *track)
{
    size_t share = RECORDS_OF_ALL_TRACKS / max_size(writer_count_tracks(track->writer, 0), 1);
    return min_size(max_size(share, FEWEST_RECORDS), EVT_BLOCK_USUAL_RECORDS);
}

void evt_track_open(struct evt_track *track, struct evt_writer *writer, uint32_t location)
{
    *track = (struct evt_track){.block.location = location, .writer = writer};
    writer_count_tracks(writer, 1);
}

void evt_track_flush(struct evt_track *track)
{
    if (track->block.records.count == 0 && !(track->block.last && track->has_written))
        return;
    writer_take_track_block(track->writer, &track->block);
    evt_block_clear(&track->block);
    track->has_written = true;
}

static void flush_and_shrink(struct evt_track *track)
{
    uint32_t location = track->block.location;
    evt_track_flush(track);
    evt_block_free(&track->block);
    track->block.location = location;
    track->limit = 0;
}

void evt_track_close(struct evt_track *track)
{
    if (!track->writer)
        return;
    track->block.last = true;
    evt_track_flush(track);
    evt_block_free(&track->block);
    writer_count_tracks(track->writer, -1);
    *track = (struct evt_track){0};
}

void evt_track_make_room(struct evt_track *track)
{
    struct evt_block *block = &track->block;
    size_t share = share_of_records(track);
    if (block->records.count >= share || block->details.count * EVT_RECORDS_PER_DETAIL >= share ||
        evt_block_is_full(block)) {
        if (block->records.capacity > 4 * share)
            flush_and_shrink(track);
        else
            evt_track_flush(track);
    }
    size_t used = max_size(block->records.count, block->details.count * EVT_RECORDS_PER_DETAIL);
    array_reserve(&block->records, max_size(used + 1, FEWEST_RECORDS));
    track->limit = min_size(block->records.capacity, share);
}

static bool takes_attribute(struct evt_track *track, size_t text_size)
{
    const struct evt_block *block = &track->block;
    if (block->records.count && block->records.count < EVT_BLOCK_MAX_RECORDS && text_size <= EVT_MAX_TEXT &&
        block->text.count < EVT_BLOCK_MAX_SIZE / 2)
        return true;
    evt_note(writer_trace(track->writer), EVT_DROPPED, "attributes past the limits of a stream", 1);
    return false;
}

static union evt_fields *add_attribute(struct evt_track *track, uint32_t name, struct evt_value value)
{
    struct evt_block *block = &track->block;
    int64_t time = block->records.items[block->records.count - 1].time;
    union evt_fields *fields = evt_block_add(block, time, EVT_ATTRIBUTE, name);
    fields->value = value;
    if (evt_block_is_full(block))
        track->limit = 0;
    return fields;
}

void evt_add_number(struct evt_track *track, uint32_t name, struct evt_value value)
{
    if (takes_attribute(track, 0))
        add_attribute(track, name, value);
}

void evt_add_text(struct evt_track *track, uint32_t name, enum evt_value_type type, const char *text,
                  size_t size)
{
    if (takes_attribute(track, size))
        add_attribute(track, name, evt_block_add_text(&track->block, type, text, size));
}

union evt_fields *evt_add_copy(struct evt_track *track, const struct evt_block *from,
                               const struct evt_record *record)
{
    if (!evt_has_fields(record->kind)) {
        evt_add_bare(track, record->time, record->kind, record->subject);
        return NULL;
    }
    if (record->kind != EVT_ATTRIBUTE) {
        evt_track_room_for_fields(track);
        return evt_block_copy(&track->block, from, record);
    }
    struct evt_value value = evt_fields(from, record)->value;
    size_t size = evt_is_number(value) ? 0 : strnlen(evt_text(from, value), EVT_MAX_TEXT + 1);
    if (!takes_attribute(track, size))
        return NULL;
    if (!evt_is_number(value))
        value =
            evt_block_add_text(&track->block, (enum evt_value_type)value.type, evt_text(from, value), size);
    return add_attribute(track, record->subject, value);
}
