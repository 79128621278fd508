/* Joins the ends of messages and links into arrows that a viewer can draw, in bounded memory.
 *
 * Nearly every message is drawn just as it was recorded, with an id that both ends can work out for
 * themselves. So only the other messages, and the links, are remembered from the survey until they are drawn.
 */
#ifndef EVT_FORMATS_COMMON_VIEWER_ARROWS_H
#define EVT_FORMATS_COMMON_VIEWER_ARROWS_H

#include "engine/driver.h"
#include "formats/common/viewer/windows.h"

/* One end of an arrow. Its time may differ from its record's, within the call, so that it points forwards. */
struct arrow_tip {
    int64_t time;
    uint64_t id; /* from 1, and exact as a double */
    bool is_head;
};

static inline bool arrows_end_at(unsigned kind)
{
    return kind == EVT_SEND || kind == EVT_RECEIVE || kind == EVT_LINK;
}

struct arrows;

struct arrows *arrows_new(unsigned jobs);

/* Run the pass, and then join. */
struct pass arrows_pass(struct arrows *arrows);
bool arrows_join(struct arrows *arrows, const struct evt_trace *trace, const struct windows *windows,
                 struct fault *fault);

/* Follows the records of a block as they are drawn. Ready when zeroed. */
struct arrow_cursor {
    int64_t number;                          /* of the next record that can end an arrow */
    ARRAY(struct remembered_tip) remembered; /* those of the block */
    size_t next;
    ARRAY(struct arrow_tip) tips; /* of the record at hand */
};

/* Any thread may call this, for any block. `records_before` counts the earlier records of its location. */
bool arrows_begin_block(struct arrows *arrows, struct arrow_cursor *cursor, const struct evt_block *block,
                        uint64_t records_before, struct fault *fault);

/* Sets the cursor's tips. Call it at each record that can end an arrow. */
void arrows_find_tips(struct arrow_cursor *cursor, uint32_t rank, const struct evt_block *block,
                      const struct evt_record *record);
void arrow_cursor_free(struct arrow_cursor *cursor);

void arrows_note_omissions(const struct arrows *arrows, struct evt_trace *trace);

/* Takes NULL too. */
void arrows_free(struct arrows *arrows);

#endif
