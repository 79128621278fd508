/* Scans the array of trace events as it is read, and takes the events apart a batch at a time. */
#ifndef EVT_FORMATS_CHROME_SCANNER_H
#define EVT_FORMATS_CHROME_SCANNER_H

#include "formats/chrome/json.h"
#include "formats/common/input/input.h"

/* The members of an event that have a meaning here. The last two are evt2chrome's own. */
enum chrome_member {
    MEMBER_PH,
    MEMBER_NAME,
    MEMBER_CAT,
    MEMBER_PID,
    MEMBER_TID,
    MEMBER_TS,
    MEMBER_DUR,
    MEMBER_ID,
    MEMBER_ID2,
    MEMBER_SCOPE,
    MEMBER_BIND_ID,
    MEMBER_FLOW_IN,
    MEMBER_FLOW_OUT,
    MEMBER_BP,
    MEMBER_SUBJECT,
    MEMBER_FIELDS,
    MEMBER_COUNT
};

extern const char *const chrome_member_names[MEMBER_COUNT];

struct chrome_arg {
    const char *name; /* lives as long as the scanner */
    uint32_t key;     /* numbers the scanner's distinct names */
    struct json_value value;
};

struct chrome_event {
    struct json_value members[MEMBER_COUNT];
    const struct chrome_arg *args;
    size_t arg_count;
    uint64_t offset;
    int64_t ts, dur; /* read in advance, for chrome_time */
};

/* It is empty when zeroed. It owns the text that its events point to. */
struct chrome_batch {
    struct bytes text;
    ARRAY(struct chrome_event) events;
    ARRAY(struct chrome_arg) args;
};

enum chrome_ending {
    CHROME_CLOSED,   /* by its bracket, which has been consumed */
    CHROME_UNCLOSED, /* the file ends between events */
    CHROME_CUT,      /* the file ends inside an event */
};

struct chrome_scanner;

/* The input must stand after the array's opening bracket. */
struct chrome_scanner *chrome_scanner_new(struct input *input);

/* Replaces the batch by the next events. A failure comes after all the events before it. */
enum step chrome_scan(struct chrome_scanner *scanner, struct chrome_batch *batch, struct fault *fault);

/* Call this after a failure, to go on with the next text that looks like an event. */
void chrome_scanner_recover(struct chrome_scanner *scanner);

/* Says how the array ended. Call it after STEP_END. */
enum chrome_ending chrome_scanner_ending(const struct chrome_scanner *scanner);

void chrome_scanner_free(struct chrome_scanner *scanner);
void chrome_batch_free(struct chrome_batch *batch);

/* Returns the event's phase, or 0. */
static inline char chrome_phase(const struct chrome_event *event)
{
    struct json_value phase = event->members[MEMBER_PH];
    return *(phase.kind == JSON_STRING && phase.size == 1 ? phase.text : "");
}

/* Gives MEMBER_TS or MEMBER_DUR in nanoseconds. `path` is for the message. */
bool chrome_time(const struct chrome_event *event, enum chrome_member member, int64_t *time, const char *path,
                 struct fault *fault);

/* Times that chrome_time gives lie strictly within this of zero, so that their differences are valid too. */
#define CHROME_TIME_LIMIT (EVT_TIME_LIMIT / 2)

#endif
