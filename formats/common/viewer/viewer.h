/* What the writers for timeline viewers share: tracks, slices, arrows and time windows.
 *
 * The stream is read twice. The survey learns all locations and joins the ends of arrows. Drawing then hands
 * a painter every record in its location's order, with each end of an arrow just after its record, because
 * viewers bind an arrow to the slice that is open when they meet it. */
#ifndef EVT_FORMATS_COMMON_VIEWER_VIEWER_H
#define EVT_FORMATS_COMMON_VIEWER_VIEWER_H

#include "formats/common/viewer/arrows.h"

/* What the feed must be opened with. */
enum { VIEWER_NEEDS = FEED_IDENTITIES | FEED_REWIND };

/* The name that a painter gets, by this address, for the arrow of a message. */
extern const char VIEWER_MESSAGE_ARROW[];

/* Numbered in the order to show, from 1. No tid equals another or a pid. */
struct viewer_track {
    uint32_t pid, tid;
    uint32_t position; /* among the sorted locations */
};

/* Ready when zeroed but for `feed`, and `window_weight` if wanted. */
struct viewer {
    struct feed *feed;
    uint64_t window_weight; /* about how many bytes of JSON a time window may hold; 0 for a single window */

    /* Filled in by the survey. */
    struct evt_trace *trace;
    int64_t zero; /* to subtract from times, as viewers drop negative ones */
    size_t track_count;
    uint32_t *sorted_locations;
    struct viewer_track *tracks; /* by location */
    ARRAY(bool) has_blocks;      /* by location */
    struct windows windows;
    struct arrows *arrows;
};

static inline bool viewer_is_activity(unsigned kind)
{
    return kind == EVT_SEND || kind == EVT_RECEIVE || kind == EVT_COLLECTIVE || kind == EVT_TRANSFER ||
           kind == EVT_IO;
}

/* A record that opens a call, and the first message, collective, transfer or I/O directly inside it. */
struct viewer_call {
    const struct evt_record *opener;
    const struct evt_record *activity; /* or NULL */
    uint32_t activity_count;
};

struct painter {
    /* A call that needs no more than its start and its end, and has nothing inside it at the time of that. */
    void (*whole_call)(void *context, const struct evt_block *block, const struct viewer_call *call,
                       int64_t end);
    void (*open_call)(void *context, const struct evt_block *block, const struct viewer_call *call);
    void (*close_call)(void *context, const struct evt_block *block, const struct evt_record *closer);
    /* Any other record but an attribute. */
    void (*point)(void *context, const struct evt_block *block, const struct evt_record *record);
    void (*arrow)(void *context, const struct evt_block *block, const struct arrow_tip *tip,
                  const char *name);
    /* Says where the following calls belong. It is the place to report that the output has failed. */
    bool (*select)(void *context, size_t window, uint32_t location, struct fault *fault);

    /* If these are set, threads draw side by side, each with a context that is made from the one given. */
    void *(*new_context)(void *shared);
    bool (*end_block)(void *context, const struct evt_block *block, struct fault *fault);
    void (*free_context)(void *context);
};

bool viewer_survey(struct viewer *viewer, struct fault *fault);

/* Once after each survey. Calls that are open where a window ends are cut there, and resumed in the next. */
bool viewer_draw(struct viewer *viewer, const struct painter *painter, void *context, struct fault *fault);

/* Counts the arrows that cannot be drawn in the trace's notes. */
void viewer_note_omissions(const struct viewer *viewer);

/* Leaves it ready for another survey. */
void viewer_free(struct viewer *viewer);

#endif
