/* How a scenario changes the gaps and transfers of one location. This is a part of replay.c, in whose
 * innermost loop it runs. */
#ifndef EVT_ANALYSIS_WAITS_CHANGES_H
#define EVT_ANALYSIS_WAITS_CHANGES_H

#include <math.h>

#include "analysis/waits/replay.h"

/* A rank that is given more than this many times its own work does the new work first, since its own few gaps
 * say nothing about where that work would go. */
enum { MOST_GROWTH = 8 };

/* Where a location stands in a scenario. */
struct changes {
    struct evt_span window; /* only the operations that start in it change, with the gaps before them */
    uint32_t member;
    uint32_t step;       /* the next step */
    uint32_t next_first; /* the operation with which that step begins, or 0 if there is none */
    double growth;       /* by how much the work of the current stint grows; 0 leaves it as it is */
    int64_t done, added; /* the work of the current stint so far, and what has been added to that */
};

/* Returns the work to add at once. */
static __attribute__((noinline)) int64_t begin_stint(const struct scenario *scenario, struct changes *changes)
{
    changes->growth = 0;
    changes->done = changes->added = changes->next_first = 0;
    if (changes->step == scenario->steps->count)
        return 0;
    int64_t work = steps_stint(scenario->steps, changes->member, changes->step).work;
    int64_t target = scenario->target(scenario->context, changes->member, changes->step, work);
    changes->next_first = steps_stint(scenario->steps, changes->member, ++changes->step).first;
    if (target / MOST_GROWTH >= work)
        return target - work;
    if (scenario->works_first && target < work) {
        changes->growth = -1;
        return target;
    }
    changes->growth = (double)(target - work) / (double)work;
    return 0;
}

static inline int64_t scaled(int64_t time, double factor)
{
    static const double longest = (double)EVT_TIME_LIMIT / 4;
    if (LIKELY(factor == 0 || factor == 1))
        return factor == 0 ? 0 : time;
    double product = (double)time * factor;
    return (int64_t)((product < longest ? product : longest) + copysign(0.5, product));
}

/* How much is added to the next piece of work. The rounding does not add up over a stint. */
static inline int64_t moved_work(struct changes *changes, int64_t time)
{
    int64_t before = changes->added;
    changes->done += time;
    changes->added = scaled(changes->done, changes->growth);
    return changes->added - before;
}

static inline bool can_change(const struct changes *changes, const struct operation *operation)
{
    return operation->start >= changes->window.start && operation->start <= changes->window.end;
}

/* It unpacks the operation anew, so that the replay need not keep all of it. */
static __attribute__((noinline)) int64_t
ask_for_gap(struct wait_graph *graph, const struct scenario *scenario, uint32_t id, int64_t length)
{
    struct operation operation = graph_operation(graph, id);
    return scenario->gap(scenario->context, &operation, length);
}

static ALWAYS_INLINE int64_t changed_gap(struct wait_graph *graph, const struct scenario *scenario,
                                         struct changes *changes, const struct operation *operation,
                                         int64_t length)
{
    int64_t changed =
        scenario->steps && operation->id == changes->next_first ? begin_stint(scenario, changes) : 0;
    if (!can_change(changes, operation))
        return length;
    if (!scenario->factors && changes->growth == 0) {
        changed += length;
    } else {
        for (struct gap gap = gap_before(operation, length); gap_next(graph, &gap);) {
            int64_t time = gap.time;
            if (scenario->steps && changes->growth != 0 &&
                scenario->steps->class_of[gap.activity] != EVT_NONE)
                time += moved_work(changes, time);
            changed += scenario->factors ? scaled(time, scenario->factors[gap.activity]) : time;
        }
    }
    return max_i64(scenario->gap ? ask_for_gap(graph, scenario, operation->id, changed) : changed, 0);
}

static ALWAYS_INLINE int64_t changed_transfer(const struct wait_graph *graph, const struct scenario *scenario,
                                              const struct changes *changes,
                                              const struct operation *operation, int64_t length)
{
    if (!scenario->factors)
        return length;
    bool is_spared =
        operation->flags & (OPERATION_UNRECORDED | (scenario->whole_run ? 0 : OPERATION_INITIALISES)) ||
        operation->pattern == WAIT_IDLE ||
        (scenario->spares_unpaired && !(operation->flags & OPERATION_COVERED));
    return is_spared || !can_change(changes, operation)
               ? length
               : scaled(length, scenario->factors[graph_activity(graph, operation)]);
}

#endif
