/* The computation of every rank in every step, and the two causes that show in it. Slow periods are taken out
 * first, so that what remains is imbalance and neither is told twice. */
#ifndef EVT_ANALYSIS_FINDINGS_WORKLOAD_H
#define EVT_ANALYSIS_FINDINGS_WORKLOAD_H

#include "analysis/findings/blame.h"
#include "analysis/waits/efficiency.h"
#include "analysis/waits/ledger.h"
#include "analysis/waits/replay.h"

struct step_load {
    int64_t sum, most; /* the sum and the most of the members' work, without what slow periods added */
    int64_t least;     /* the least of their real work */
    uint32_t heaviest; /* the member that has most */
    uint32_t culprit;  /* the class of work that its surplus is put down to, or EVT_NONE */
    uint32_t window;   /* the part of the run that it lies in */
};

struct workload {
    struct wait_graph *graph;
    struct steps steps;
    uint32_t server;          /* the location of a master whose workers ask it for tasks, or EVT_NONE */
    bool has_busy_server;     /* an imbalance has been put down to that master */
    uint32_t *class_of;       /* by activity */
    ARRAY(uint32_t) examples; /* by class: one of its activities */
    struct paged loads;       /* by step */
    size_t window_count;
    float *speeds; /* by member and window: below 1 in a slow period; NULL if there are no slow periods */
    /* For each speed, this tells what part of the work beyond a step's least was added by the slow period. It
     * is 0 where the loss does not show against the other ranks, and the loss is then spread evenly over the
     * window. */
    float *lost_parts;
    int64_t surplus;           /* the most work less the mean work, summed over the steps */
    int64_t steady_surplus;    /* the most work less the mean work, over the run as a whole */
    struct time_ledger excess; /* by class: the result of workload_weigh */
};

bool workload_find(struct workload *workload, const struct efficiency *efficiency, struct fault *fault);
void workload_free(struct workload *workload);

/* Sums up the steps again, after `speeds` has changed. */
void workload_sum(struct workload *workload);

static inline const struct step_load *workload_step(struct workload *workload, uint32_t step)
{
    return paged_get(&workload->loads, step);
}

static inline int64_t workload_mean(const struct workload *workload, const struct step_load *load)
{
    return load->sum / (int64_t)workload->steps.members.count;
}

/* A member's work as it would have been without a slow period. */
static inline int64_t workload_at_usual_speed(const struct workload *workload, size_t member,
                                              const struct step_load *load, int64_t work)
{
    if (!workload->speeds)
        return work;
    size_t cell = member * workload->window_count + load->window;
    return workload->lost_parts[cell] > 0
               ? max_i64(work - (int64_t)((double)(work - load->least) * workload->lost_parts[cell]), 0)
               : (int64_t)((double)work * workload->speeds[cell]);
}

/* Returns the kind of a step. Steps are of one kind if the first rank ends them in the same call. */
uint32_t workload_step_kind(struct workload *workload, uint32_t step);

/* Fills `excess` with the time that a member spent in each class beyond what is usual in a step, and returns
 * their sum. If nothing is unusual, it is all of the time. */
int64_t workload_weigh(struct workload *workload, size_t member, uint32_t step);

/* Shares out `time` over the activities that have that excess. */
void workload_blame(struct workload *workload, size_t member, uint32_t step, int64_t time,
                    struct blame *blame);

/* Returns the scenario without slow periods and with every step balanced. */
struct scenario workload_evened(struct workload *workload);

bool slow_periods_find(struct workload *workload, struct findings *findings, struct fault *fault);
bool imbalance_find(struct workload *workload, struct findings *findings, struct fault *fault);

#endif
