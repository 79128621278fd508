/* Lateness. An MPI operation's logical step is one more than that of the operation before it, or that of an
 * operation that it depends on if that is higher. Within a step, ranks are compared with the earliest. */
#include "analysis/waits/causes.h"
#include "analysis/waits/replay.h"

/* The earliest start and end in a step. */
struct logical_step {
    int64_t start, end;
    bool is_used;
};

struct stepper {
    struct wait_graph *graph;
    struct paged numbers; /* by operation: its step */
    struct paged steps;
};

static bool communicates(const struct operation *operation)
{
    return operation->flags & OPERATION_OF_MPI && !(operation->flags & OPERATION_INITIALISES);
}

static int64_t one_step(void *context, const struct operation *operation, int64_t length)
{
    (void)context, (void)length;
    return communicates(operation);
}

static void enter_in_step(void *context, uint32_t id, int64_t number)
{
    struct stepper *stepper = context;
    struct operation operation = graph_operation(stepper->graph, id);
    if (!communicates(&operation))
        return;
    *(uint32_t *)paged_change(&stepper->numbers, id) = (uint32_t)number;
    struct logical_step *step = paged_change(&stepper->steps, (uint64_t)number);
    step->start = step->is_used ? min_i64(step->start, operation.start) : operation.start;
    step->end = step->is_used ? min_i64(step->end, operation.end) : operation.end;
    step->is_used = true;
}

static void sum_strand(struct stepper *stepper, const struct strand *strand, struct lateness *sums)
{
    int64_t previous_end_lateness = 0;
    for (uint32_t id = strand->first; id;) {
        struct operation operation = graph_operation(stepper->graph, id);
        if (operation_waited(&operation))
            sums->waited += operation.until - operation.start;
        if (communicates(&operation)) {
            const struct logical_step *step =
                paged_get(&stepper->steps, *(const uint32_t *)paged_get(&stepper->numbers, id));
            int64_t lateness = operation.start - step->start;
            sums->operations++;
            sums->sum += lateness;
            sums->most = max_i64(sums->most, lateness);
            sums->differential += max_i64(lateness - previous_end_lateness, 0);
            previous_end_lateness = operation.end - step->end;
        }
        id = operation.next;
    }
}

bool lateness_find(struct wait_graph *graph, struct wait_causes *causes, struct fault *fault)
{
    struct stepper stepper = {.graph = graph};
    graph_start_array(graph, &stepper.numbers, sizeof(uint32_t));
    paged_start(&stepper.steps, sizeof(struct logical_step), PAGED_USUAL_MEMORY);
    bool done = replay(graph,
                       &(struct scenario){.gap = one_step,
                                          .ended = enter_in_step,
                                          .context = &stepper,
                                          .is_logical = true,
                                          .whole_run = true},
                       NULL, fault);
    struct map ranks = {0};
    for (uint32_t location = 0; done && location < graph->strands.count; location++) {
        if (!graph->strands.items[location].uses_mpi && !graph->strands.items[location].uses_openmp)
            continue;
        uint32_t index = map_number(&ranks, graph_rank(graph, location));
        struct lateness *sums = array_at(&causes->latenesses, index);
        sums->rank = graph_rank(graph, location);
        sum_strand(&stepper, &graph->strands.items[location], sums);
    }
    done = done && paged_ok(&stepper.numbers, fault) && paged_ok(&stepper.steps, fault) &&
           graph_ok(graph, fault);
    map_free(&ranks);
    paged_free(&stepper.numbers);
    paged_free(&stepper.steps);
    return done;
}
