/* Joins the ends of messages and links into arrows that a viewer can draw, in bounded memory. */
#ifndef EVT_FORMATS_COMMON_VIEWER_ARROWS_H
#define EVT_FORMATS_COMMON_VIEWER_ARROWS_H

#include "evt/calls.h"
#include "formats/common/viewer/windows.h"

/* One end of an arrow. Its time may differ from its record's, within the call, so that it points forwards. */
struct arrow_tip {
    int64_t record; /* counts the records that can be ends, in the order of the feed */
    int64_t time;
    uint64_t id; /* from 1 */
    bool is_head;
};

static inline bool arrows_end_at(unsigned kind)
{
    return kind == EVT_SEND || kind == EVT_RECEIVE || kind == EVT_LINK;
}

struct arrows;

struct arrows *arrows_new(void);

/* Give it every block, with its calls, and then join. */
void arrows_collect(struct arrows *arrows, const struct evt_trace *trace, const struct evt_block *block,
                    const struct block_calls *found);
bool arrows_join(struct arrows *arrows, const struct windows *windows, struct fault *fault);

/* When the feed comes again: call this at each record that can be an end, until it gives STEP_END. */
enum step arrows_next_tip(struct arrows *arrows, struct arrow_tip *tip, struct fault *fault);

void arrows_note_omissions(const struct arrows *arrows, struct evt_trace *trace);

/* Takes NULL too. */
void arrows_free(struct arrows *arrows);

#endif
