/* What the writers for timeline viewers share: tracks, slices, arrows and time windows.
 *
 * The survey reads the stream, keeps its blocks, and joins the ends of arrows. Drawing then hands a painter
 * the records of one chapter of those blocks. Each end of an arrow comes just after its record, because
 * viewers bind an arrow to the slice that is open when they meet it. */
#ifndef EVT_FORMATS_COMMON_VIEWER_VIEWER_H
#define EVT_FORMATS_COMMON_VIEWER_VIEWER_H

#include "engine/block_store.h"
#include "formats/common/viewer/arrows.h"

/* The arrow of a message has this name. A painter can recognise it by its address. */
extern const char VIEWER_MESSAGE_ARROW[];

/* Both numbers count from 1 in the order in which tracks are to be shown. No tid equals another or a pid. */
struct viewer_track {
    uint32_t pid, tid;
};

/* Ready when zeroed but for `feed` and the settings of `blocks`. */
struct viewer {
    struct feed *feed; /* It needs FEED_IDENTITIES. */
    struct block_store blocks;
    struct windows windows; /* There is only one, unless the survey ran windows_pass. */

    /* The survey fills these in. */
    struct evt_trace *trace;
    int64_t zero; /* It is subtracted from all times, because viewers drop negative ones. */
    size_t track_count;
    uint32_t *sorted_locations;
    struct viewer_track *tracks; /* by location */
    struct arrows *arrows;
};

/* The writer can have a pass of its own run in the same reading; `own_pass` may be NULL. */
bool viewer_survey(struct viewer *viewer, const struct pass *own_pass, struct fault *fault);

/* Counts the arrows that cannot be drawn in the trace's notes. */
void viewer_note_omissions(const struct viewer *viewer);
void viewer_free(struct viewer *viewer);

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
    /* Gets a call that its start and its end describe fully, and that has no record inside it at its end. */
    void (*whole_call)(void *context, const struct evt_block *block, const struct viewer_call *call,
                       int64_t end);
    void (*open_call)(void *context, const struct evt_block *block, const struct viewer_call *call);
    void (*close_call)(void *context, const struct evt_block *block, const struct evt_record *closer);
    /* Gets any other record but an attribute. */
    void (*point)(void *context, const struct evt_block *block, const struct evt_record *record);
    void (*arrow)(void *context, const struct arrow_tip *tip, const char *name);
    /* Says that the following records belong to this window and to the block's location. It comes before each
     * block, and at the edge of each window. A painter whose output has failed reports that here. */
    bool (*select)(void *context, size_t window, const struct evt_block *block, struct fault *fault);
};

/* One thread's. Ready when zeroed but for the first three members. */
struct drawing {
    const struct viewer *viewer;
    const struct painter *painter;
    void *context;

    struct block_cursor blocks;
    struct call_walker walker;
    struct arrow_cursor arrows;
    ARRAY(struct viewer_call) calls; /* by the index of the call in its block */
    ARRAY(uint64_t) undrawn;         /* a bit for each record of the block */

    /* These serve only where there are several windows. */
    size_t window;
    ARRAY(struct drawn_call) open;
    struct evt_block seam; /* It holds a cut or a resume at the edge of a window. */
};

/* Draws one chapter of the viewer's blocks. With one window, any thread can draw any chapter. With several,
 * one drawing must take them all in order: it cuts the calls that are open where a window ends, and resumes
 * them in the next. */
bool viewer_draw(struct drawing *drawing, size_t chapter, struct fault *fault);
void drawing_free(struct drawing *drawing);

#endif
