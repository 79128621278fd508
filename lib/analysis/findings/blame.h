/* Sums up on which locations and in which activities a loss arises, and names the main ones. */
#ifndef EVT_ANALYSIS_FINDINGS_BLAME_H
#define EVT_ANALYSIS_FINDINGS_BLAME_H

#include "analysis/findings/findings.h"
#include "analysis/waits/graph.h"
#include "base/text/rank_text.h"

struct blame {
    const struct wait_graph *graph;
    int64_t *by_location, *by_activity;
};

struct blame blame_new(const struct wait_graph *graph);
void blame_free(struct blame *blame);

static inline void blame_add(struct blame *blame, uint32_t location, uint32_t activity, int64_t time)
{
    blame->by_location[location] += time;
    blame->by_activity[activity] += time;
}

/* Returns the sum over all locations. */
int64_t blame_total(const struct blame *blame);

/* The parts of a sentence about a loss. */
struct accusation {
    struct run_finding finding; /* its ranks, region and site are set, and the caller fills in the rest */
    struct number_text ranks, capital_ranks;
    const char *verb_ending; /* "s" if the culprit is one rank, and else empty */
    uint32_t activity;
    bool can_be_sampled; /* evt-record could record the run, and its samples would name the code */
    uint32_t thread;     /* the thread of the location with the most blame */
    int64_t most;        /* the blame of that location */
    char *place;         /* such as "in solve", or "mostly in the code between solver.c:12 and solver.c:14" */
};

/* Names the culprits and the place of a loss. The culprits are the ranks that have at least two fifths as
 * much blame as the worst one. */
struct accusation blame_accuse(const struct blame *blame);

/* Adds the finding with these sentences, and frees the rest of the accusation. If the code has no name, it
 * appends advice on how to get one. */
void accusation_file(struct accusation *accusation, struct findings *findings, const char *format, ...)
    PRINTF_LIKE(3);

#endif
