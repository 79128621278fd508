#include "analysis/waits/scenario.h"

#include <math.h>

/* A rank that is given more than this many times its own work does the new work first, since its own few gaps
 * say nothing about where that would go. */
enum { MOST_GROWTH = 8 };

/* Where a location stands in its steps. */
struct stride {
    uint32_t member;
    uint32_t step;       /* the next */
    uint32_t next_first; /* the operation with which that begins; 0 if there is none */
    double growth;       /* of the work in this stint: 0 leaves it as it is */
    int64_t done, added; /* so far in this stint */
};

struct player {
    struct wait_graph *graph;
    const struct scenario *scenario;
    struct stride *strides; /* by location */
};

/* Returns the work to add at once. */
static int64_t begin_stint(const struct scenario *scenario, struct stride *stride)
{
    stride->growth = 0;
    stride->done = stride->added = stride->next_first = 0;
    if (stride->step == scenario->steps->count)
        return 0;
    int64_t work = steps_stint(scenario->steps, stride->member, stride->step).work;
    int64_t target = scenario->target(scenario->context, stride->member, stride->step, work);
    stride->next_first = steps_stint(scenario->steps, stride->member, ++stride->step).first;
    if (target / MOST_GROWTH >= work)
        return target - work;
    if (scenario->works_first && target < work) {
        stride->growth = -1;
        return target;
    }
    stride->growth = (double)(target - work) / (double)work;
    return 0;
}

static inline int64_t rounded(double time)
{
    static const double longest = (double)EVT_TIME_LIMIT / 4;
    return (int64_t)((time < longest ? time : longest) + copysign(0.5, time));
}

static inline int64_t moved_work(struct stride *stride, int64_t time)
{
    int64_t before = stride->added;
    stride->done += time;
    stride->added = rounded((double)stride->done * stride->growth);
    return stride->added - before;
}

static inline bool can_change(const struct player *player, const struct operation *operation)
{
    return player->scenario->whole_run || graph_in_window(player->graph, operation);
}

static int64_t change_gap(void *context, const struct operation *operation, int64_t length)
{
    struct player *player = context;
    const struct scenario *scenario = player->scenario;
    struct stride *stride = &player->strides[operation->location];
    int64_t changed = operation->id == stride->next_first ? begin_stint(scenario, stride) : 0;
    if (!can_change(player, operation))
        return length;
    if (!scenario->factors && stride->growth == 0) {
        changed += length;
    } else {
        for (struct gap gap = gap_before(operation, length); gap_next(player->graph, &gap);) {
            int64_t time = gap.time;
            if (stride->growth != 0 && scenario->steps->class_of[gap.activity] != EVT_NONE)
                time += moved_work(stride, time);
            bool is_scaled = scenario->factors && scenario->factors[gap.activity] != 1;
            changed += is_scaled ? rounded((double)time * scenario->factors[gap.activity]) : time;
        }
    }
    return max_i64(scenario->gap ? scenario->gap(scenario->context, operation, changed) : changed, 0);
}

static int64_t change_transfer(void *context, const struct operation *operation, int64_t length)
{
    const struct player *player = context;
    double factor = player->scenario->factors[graph_activity(player->graph, operation)];
    bool is_spared = operation->flags & OPERATION_UNRECORDED ||
                     (operation->flags & OPERATION_INITIALISES && !player->scenario->whole_run) ||
                     operation->pattern == WAIT_IDLE ||
                     (player->scenario->spares_unpaired && !(operation->flags & OPERATION_COVERED));
    return factor == 1 || is_spared || !can_change(player, operation) ? length
                                                                      : rounded((double)length * factor);
}

bool scenario_gain(struct wait_graph *graph, const struct scenario *scenario, int64_t *gain,
                   struct fault *fault)
{
    struct player player = {graph, scenario, memory_zeroed(graph->strands.count, sizeof(struct stride))};
    struct steps *steps = scenario->steps;
    for (uint32_t member = 0; steps && steps->count && member < steps->members.count; member++)
        player.strides[steps->members.items[member]] =
            (struct stride){.member = member, .next_first = steps_stint(steps, member, 0).first};
    struct replay_rules rules = {.gap = steps || scenario->factors || scenario->gap ? change_gap : NULL,
                                 .transfer = scenario->factors ? change_transfer : NULL,
                                 .context = &player,
                                 .head_starts = scenario->head_starts,
                                 .lifted = scenario->lifted,
                                 .whole_run = scenario->whole_run};
    bool done = replay(graph, &rules, gain, fault) && (!steps || paged_ok(&steps->stints, fault));
    free(player.strides);
    return done;
}
