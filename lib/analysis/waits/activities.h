/* What locations spend their time on. An activity is a region's own code between two call sites. */
#ifndef EVT_ANALYSIS_WAITS_ACTIVITIES_H
#define EVT_ANALYSIS_WAITS_ACTIVITIES_H

#include "engine/call_tree.h"
#include "engine/roles.h"

#define NOT_RECORDED "(not recorded)"
#define BEFORE_RECORDING "(before the recording)"
#define LAUNCH_DELAY "(launch delay)"

/* These activities always exist. The first is also that of an operation outside any call. */
enum { ACTIVITY_OUTSIDE, ACTIVITY_LAUNCH_DELAY, ACTIVITY_BEFORE_RECORDING, ACTIVITY_UNRECORDED };

enum activity_kind {
    KIND_WORK,
    KIND_MPI,
    KIND_IO,      /* MPI's file calls are I/O too */
    KIND_WAITING, /* in a lock, at a barrier of threads, or idle */
    KIND_UNRECORDED,
};

/* What tells activities apart. It has no padding. */
struct activity_key {
    uint32_t region;        /* EVT_NONE outside any call */
    uint32_t before, after; /* the MPI or OpenMP calls around it, or EVT_NONE */
    uint32_t node;          /* the call path, with GRAPH_ACTIVITY_PATHS; otherwise 0 */
};

struct run_activity {
    struct activity_key key;
    /* A number that is equal for equal names: the region's row, counted from after the special activities. */
    uint32_t name;
    uint8_t kind; /* enum activity_kind */
    bool is_mpi;
    /* Its name alone does not say which code it is. That is so if it has no name, if its region itself makes
     * the calls around it, or if those have call sites. */
    bool needs_bounds;
};

/* It is empty when zeroed. The numbers of activities are left to chance, so sort by name for output. */
struct activities {
    ARRAY(struct run_activity) list;
    ARRAY(uint32_t) of_node; /* by node of the graph's tree: the activity of that call itself */
    struct interner numbers;
};

/* Returns the number of an activity, and adds the activity if it is new. */
uint32_t activities_add(struct activities *activities, const struct evt_trace *trace,
                        struct activity_key key);

/* Gives every node its activity. */
void activities_complete(struct activities *activities, const struct evt_trace *trace,
                         const struct call_tree *tree, bool keeps_paths);
void activities_free(struct activities *activities);

const char *activity_name(const struct evt_trace *trace, const struct run_activity *activity);

/* "solver.c:14" for an MPI or I/O call, "solver.c:12 -> solver.c:14" for the code between two, or NULL if the
 * trace has no sites there. The caller frees it. */
char *activity_site(const struct evt_trace *trace, const struct run_activity *activity);

/* Compares two activities in an order that does not depend on their numbers, to break ties. */
int activity_compare(const struct evt_trace *trace, const struct run_activity *a,
                     const struct run_activity *b);

/* Activities that share a row of a table. */
struct activity_group {
    const char *name;
    const char *site; /* NULL unless sites are kept apart and it has one */
    enum activity_kind kind;
};

/* Empty when zeroed. */
struct activity_groups {
    ARRAY(struct activity_group) list; /* by name, and then by site */
    ARRAY(uint32_t) of;                /* by activity */
    struct interner sites;
};

void activities_group(const struct activities *activities, const struct evt_trace *trace, bool by_site,
                      struct activity_groups *groups);
void activity_groups_free(struct activity_groups *groups);

#endif
