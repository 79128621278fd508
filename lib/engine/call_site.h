/* How all analyses name a place in the program's source: the site of a call, and the computation between two
 * calls. */
#ifndef EVT_ENGINE_CALL_SITE_H
#define EVT_ENGINE_CALL_SITE_H

#include "evt/trace.h"

/* The row for a thread's time outside any call. Where the thread calls MPI, that time is computation. */
#define OUTSIDE_CALLS "(outside calls)"

/* A stream has this metadata if a filter has kept only some chosen calls. The time outside them then holds
 * all the other calls, and so does not count as computation. */
#define KEY_CHOSEN_CALLS "calls.chosen"

/* This metadata names a region that is not a call. Score-P's profiles put it above all call paths, to stand
 * for the program as a whole. Its own time is what a trace of the same run spends outside calls. */
#define KEY_PROGRAM_REGION "program.region"

/* Returns whether any region that has been defined so far is an MPI routine. */
bool trace_uses_mpi(const struct evt_trace *trace);

/* Returns the place of the innermost caller, such as "solver.c:12", or "solver+0x1a2b" without debugging
 * information. Returns NULL if the region has no site. The caller frees the text. */
char *call_site_name(const struct evt_region *region);

/* Names the computation between calls of two regions, as in "solver.c:12 -> solver.c:14". A region without a
 * site goes by its name, and EVT_NONE stands for the thread's start or end. Returns NULL if neither has a
 * site. The caller frees the text. */
char *call_site_between(const struct evt_trace *trace, uint32_t before, uint32_t after);

/* A site is a list of frames, the innermost first. This gives the next frame outwards, or NULL. */
const char *call_site_caller(const char *frame);

/* Returns the length of the function name with which a frame begins, or of the whole frame if it has no
 * name. */
size_t call_site_function(const char *frame);

struct call_frames {
    const char **items;
    size_t count, capacity;
};

/* A site with several frames is a call stack. This appends, innermost first, the frames that lie between the
 * region and the one around it, whose name is given. They end at main or at the C library's start. */
void call_site_frames(const struct evt_region *region, const char *parent_name, struct call_frames *frames);

#endif
