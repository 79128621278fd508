/* How all analyses name a place in the program's source: the site of a call, and the computation between two
 * calls. */
#ifndef EVT_ENGINE_CALL_SITE_H
#define EVT_ENGINE_CALL_SITE_H

#include "evt/trace.h"

/* The row for a thread's time outside any call. Where the thread calls MPI, that time is computation. */
#define OUTSIDE_CALLS "(outside calls)"

/* A stream has this metadata if a filter has kept only some chosen calls. The time outside them is then no
 * computation, as it holds all the others. */
#define KEY_CHOSEN_CALLS "calls.chosen"

/* This metadata names a region that is no call: Score-P's profiles put it, for the program as a whole, above
 * all call paths. Its own time is what a trace of the same run has outside calls. */
#define KEY_PROGRAM_REGION "program.region"

/* Whether any region so far is one of MPI's. */
bool trace_uses_mpi(const struct evt_trace *trace);

/* The place of the innermost caller, "solver.c:12", or "solver+0x1a2b" without debugging information. NULL if
 * the region has no site. The caller frees it. */
char *call_site_name(const struct evt_region *region);

/* Names the computation between calls of two regions: "solver.c:12 -> solver.c:14". A region without a site
 * goes by its name, and EVT_NONE stands for the thread's start or end. NULL if neither has a site. The caller
 * frees it. */
char *call_site_between(const struct evt_trace *trace, uint32_t before, uint32_t after);

/* A site is a list of frames, the innermost first. This gives the next frame outwards, or NULL. */
const char *call_site_caller(const char *frame);

/* The length of the function's name, with which the frame begins. Without a name, the frame's own length. */
size_t call_site_function(const char *frame);

struct call_frames {
    const char **items;
    size_t count, capacity;
};

/* A site with several frames is a call stack. This appends, innermost first, the frames that lie between the
 * region and the one around it, whose name is given. They end at main or at the C library's start. */
void call_site_frames(const struct evt_region *region, const char *parent_name, struct call_frames *frames);

#endif
