/* The times behind the efficiency metrics of the POP project. Each rank is represented by the thread that
 * spends most time in MPI. */
#ifndef EVT_ANALYSIS_WAITS_EFFICIENCY_H
#define EVT_ANALYSIS_WAITS_EFFICIENCY_H

#include "analysis/waits/graph.h"

struct rank_time {
    uint32_t rank;
    int64_t useful, mpi; /* useful is all recorded time outside MPI */

    /* These differ from the above only with OpenMP. */
    uint32_t threads;    /* the team that shares its parallel regions; 1 without OpenMP */
    uint32_t helpers;    /* its other OpenMP threads, if the trace does not show those regions */
    int64_t thread_work; /* the work of all its threads together */
    int64_t serial;      /* the part of `useful` that lies outside parallel regions */
};

static inline uint32_t rank_thread_count(const struct rank_time *rank)
{
    return rank->threads + rank->helpers;
}

/* Empty when zeroed. */
struct efficiency {
    ARRAY(struct rank_time) ranks; /* ascending; none if the trace has neither MPI calls nor OpenMP teams */
    bool whole_run;
    bool starts_at_init, ends_at_finalize, has_pauses;
    bool has_teams;
    bool shows_communication; /* this is set only for a profile */
    bool has_unseen_threads;  /* the recorder saw threads at work whose waiting it could not record */
    int64_t runtime;
    int64_t ideal_runtime; /* the run time on a network that takes no time, or 0 if it cannot be told */
    struct wait_quality quality;
};

/* Each is NAN if it cannot be told. Parallel efficiency is that of the processes times that of the threads.
 */
struct efficiency_factors {
    double parallel;
    double process, load_balance, communication, serialisation, transfer;
    double thread, serial_region, parallel_region;
    double mean_useful;
    const struct rank_time *busiest;
};

#define UNSEEN_THREADS_WARNING                                                                               \
    "threads worked whose waiting is not recorded, so their efficiency is unknown; evt-record(1) says how "  \
    "to record OpenMP"

enum { EFFICIENCY_NEEDS = GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES };

/* Run this beside the graph's pass. It measures a profile stream, which gives all but the ideal run time and
 * the threads' factors. Of a timeline it only notes what the metadata says. */
struct pass efficiency_profile_pass(struct efficiency *efficiency, bool whole_run);

/* Measures all of a timeline but its ideal run time, after both passes have run. */
void efficiency_of_ranks(struct wait_graph *graph, struct efficiency *efficiency);

/* Finds the ideal run time by a replay, after efficiency_of_ranks. It is 0 if it cannot be told. */
bool efficiency_replay(struct wait_graph *graph, const struct efficiency *efficiency, int64_t *ideal_runtime,
                       struct fault *fault);

/* Measures all of a timeline, by calling the two functions above. */
bool efficiency_of_graph(struct wait_graph *graph, struct efficiency *efficiency, struct fault *fault);

/* Reads a timeline or a profile from a feed with FEED_IDENTITIES, and measures it. */
bool efficiency_measure(struct feed *feed, bool whole_run, struct efficiency *efficiency,
                        struct fault *fault);

/* The efficiency must have at least one rank. */
struct efficiency_factors efficiency_factors(const struct efficiency *efficiency);
void efficiency_free(struct efficiency *efficiency);

#endif
