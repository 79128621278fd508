/* Parses the lines that `perf script` prints. A sample is a heading and then its frames, the innermost first:
 *
 *     heat 2d 11068/11069 [002]  1765.558999:    1003009 cpu-clock:
 *             ffffffff81707a0f insert_vmap_area+0x3f ([kernel.kallsyms])
 *
 * The user may have left out any field. Commands and symbols can hold blanks. */
#ifndef EVT_FORMATS_PERF_LINES_H
#define EVT_FORMATS_PERF_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "evt/record.h"

/* A part of a line; empty if the line has none. */
struct piece {
    const char *start, *end;
};

static inline size_t piece_size(struct piece piece)
{
    return (size_t)(piece.end - piece.start);
}

struct perf_heading {
    struct piece command, event;
    struct piece rest; /* after the time and event: the only frame, or a tracepoint's text */
    int64_t pid, tid, cpu, time, period; /* each may be EVT_UNKNOWN; the time is in nanoseconds */
};

/* Returns a heading that states nothing but the event and the period. Profiles have no more than that. */
static inline struct perf_heading perf_bare_heading(struct piece event, int64_t period)
{
    struct piece nothing = {event.end, event.end};
    return (struct perf_heading){nothing,     event,       nothing,     EVT_UNKNOWN,
                                 EVT_UNKNOWN, EVT_UNKNOWN, EVT_UNKNOWN, period};
}

/* Fills in the fields that the line has. Returns whether the line has a time or an event, and so is surely a
 * heading. */
bool perf_parse_heading(struct piece line, struct perf_heading *heading);

struct perf_frame {
    struct piece symbol, object;
};

/* Returns false unless the line starts with an address. */
bool perf_parse_frame(struct piece line, struct perf_frame *frame);

/* Parses the frame that a heading carries when stacks were not recorded. */
bool perf_parse_only_frame(const struct perf_heading *heading, struct perf_frame *frame);

#endif
