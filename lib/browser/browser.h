/* This is the state of evt-view. Keys change what is wanted, tasks read it in the background, and the screen
 * shows what is known so far. Nothing here knows the terminal or waits for a reading. */
#ifndef EVT_BROWSER_BROWSER_H
#define EVT_BROWSER_BROWSER_H

#include "browser/listing.h"
#include "browser/picture.h"

enum { BROWSER_LEAST_LINES = 10, BROWSER_LEAST_COLUMNS = 40 };

/* A key is a byte, or one of these. */
enum key {
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_LEFT = 256,
    PRESS_RIGHT,
    PRESS_UP,
    PRESS_DOWN,
    PRESS_SHIFT_LEFT,
    PRESS_SHIFT_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACKSPACE,
};

enum pane { PANE_NONE, PANE_HELP, PANE_CALL, PANE_FINDINGS, PANE_PROFILE, PANE_TREE };
enum prompt { PROMPT_NONE, PROMPT_SEARCH, PROMPT_TIME, PROMPT_RANK };
enum task_name { READ_STRIPS, READ_CALL, READ_CHART, READ_SEARCH, READ_TABLE, READ_FINDINGS, READ_COUNT };

/* This says how many lines each part of the screen has. A title and the axis stand above them. */
struct layout {
    int rows, chart, details; /* the last two include their headings */
};

struct bookmark {
    struct evt_span window;
    struct spot cursor;
};

/* Reads what a user types as a time. */
typedef bool time_parser(const char *text, void *nanoseconds, struct fault *fault);

struct browser_options {
    const char *name;   /* for the title */
    const char *stream; /* what commands call the stream */
    struct evt_span window;
    time_parser *parse_time;
};

struct browser {
    struct browser_options options;
    const struct feed *feed;
    const struct evt_trace *trace;
    struct grid grid;
    struct picture picture;
    int lines, columns;
    struct layout layout;
    bool has_large_chart;

    struct spot cursor;
    size_t row, top_row; /* the cursor's, and the first on the screen */
    size_t chosen;       /* among the inspection's calls */
    ARRAY(struct bookmark) history;

    /* The user has asked for these, and they wait for a reading. */
    bool wants_sorting, wants_call_visible;
    ARRAY(int) waiting_keys;
    struct search next_search;

    enum pane pane;
    bool pane_has_one_rank;
    size_t entry, top_entry;
    struct listing listing; /* of the panes that need no reading */

    enum prompt prompt;
    struct bytes typed;    /* ends with a NUL that is not counted */
    char *pattern;         /* of the latest search */
    char *message;         /* shown until the next key; may be NULL */
    struct output printed; /* in memory: what goes to standard output at the end */
    bool has_quit;

    /* This has been read so far. It may belong to an earlier cursor or window. */
    struct inspection inspection;
    struct chart chart;
    struct table_job table;
    bool has_findings;

    struct task tasks[READ_COUNT];
    struct {
        struct strips_job strips;
        struct inspection call;
        struct chart chart;
        struct search search;
        struct table_job table;
        struct findings_job findings;
    } jobs;
};

/* The feed must have FEED_REWIND and complete definitions, with at least one thread or GPU stream. */
struct browser *browser_new(const struct feed *feed, const struct browser_options *options);

/* Returns false if a task would not stop in time. Then nothing is freed, and the feed must stay open too. */
bool browser_free(struct browser *browser);

/* Call it before the first update. */
void browser_resize(struct browser *browser, int lines, int columns);

/* Takes in what the tasks have found, and starts and cancels them to suit what is now wanted. See readings.c.
 */
bool browser_update(struct browser *browser, struct fault *fault);
bool browser_is_busy(const struct browser *browser);
bool browser_is_searching(const struct browser *browser);

/* These return the calls under the cursor, the chosen one among them, the chart of its row, and the entries
 * of the open pane. Each is NULL until it has been read. */
const struct inspection *browser_inspection(const struct browser *browser);
const struct inspected_call *browser_call(const struct browser *browser);
const struct chart *browser_chart(const struct browser *browser);
const struct listing *browser_listing(const struct browser *browser);

/* The first handles a key. The second handles the keys that had to wait for a reading, if they can go on now.
 * See keys.c. */
void browser_press(struct browser *browser, int key);
void browser_press_waiting_keys(struct browser *browser);

/* Draws the whole screen. See screen.c. */
void browser_draw(struct browser *browser, const struct canvas *canvas);

/* The rest is shared among the browser's own files. */

#define NO_CALL_ADVICE "No call is under the cursor. The keys , and . go to the nearest ones."

void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2);

/* Puts the cursor somewhere, and scrolls as far as it takes to show it. */
void browser_move(struct browser *browser, size_t row, int64_t time);

/* Puts the cursor on a place that may be far away, and brings that to the middle of the screen. */
void browser_jump(struct browser *browser, struct spot spot);

/* Sets the window's length, and leaves the cursor in its column. */
void browser_zoom(struct browser *browser, int64_t length);

/* Sets the window to a stretch of time, with a margin on each side. */
void browser_frame(struct browser *browser, struct evt_span span, int64_t margin);

/* Remembers the window and the cursor, for the key that goes back. */
void browser_remember_place(struct browser *browser);

/* Replaces any search under way with this one, whose texts it takes over. A zeroed search only cancels. */
void browser_search(struct browser *browser, struct search search);

static inline const struct evt_location *browser_location(const struct browser *browser)
{
    return &browser->trace->locations.items[browser->cursor.location];
}

static inline int64_t browser_window_length(const struct browser *browser)
{
    return browser->grid.bins.span.end - browser->grid.bins.span.start;
}

#endif
