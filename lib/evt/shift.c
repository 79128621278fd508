/* Times are stored as steps from the first, which follows the counts, the dictionary and the ops. */
#include "evt/shift.h"

#include "evt/codec.h"

void evt_shift_block(struct evt_block *block, int64_t offset, struct bytes *room)
{
    struct evt_record *records = block->records.items;
    size_t count = block->records.count;
    if (offset == 0 || count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        records[i].time += offset;
    struct cursor rest = block->encoded;
    if (!rest.at || records[0].time <= -EVT_TIME_LIMIT || records[count - 1].time >= EVT_TIME_LIMIT) {
        block->encoded = (struct cursor){0}; /* the encoder refuses times that are out of range */
        return;
    }
    cursor_varint(&rest);
    uint64_t ops = cursor_varint(&rest);
    for (uint64_t i = 0; i < 2 * ops; i++)
        cursor_varint(&rest);
    rest.at += ops > CODEC_NARROW_OPS ? 2 * count : count;
    room->count = 0;
    bytes_add(room, block->encoded.at, (size_t)(rest.at - block->encoded.at));
    bytes_add_varint(room, zigzag(records[0].time));
    cursor_varint(&rest);
    bytes_add(room, rest.at, cursor_left(&rest));
    block->encoded = cursor_over(room->items, room->count);
}
