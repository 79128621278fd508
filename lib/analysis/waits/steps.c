#include "analysis/waits/steps.h"

/* The call that a rank repeats most in an epoch, which marks its iterations. */
struct marker {
    uint32_t node, repeats;
};

/* When something was last seen, and how often since the count began. */
struct sighting {
    uint64_t when;
    uint32_t count;
};

struct cutter {
    struct steps *steps;
    struct wait_graph *graph;
    unsigned dividing; /* the flag of the operations that end epochs, or 0 */
    uint32_t epochs;
    struct paged markers;     /* for each member in turn, the marker of each epoch */
    struct paged step_counts; /* by epoch */
    uint64_t position;        /* the next index in the markers, and later in the stints */
    ARRAY(struct sighting) nodes, classes;
};

static uint32_t first_in_window(struct wait_graph *graph, const struct strand *strand)
{
    struct strand_cursor at = strand_cursor_from(graph, strand->first);
    while (strand_cursor_next(graph, &at) && at.operation.id != strand->closing)
        if (graph_in_window(graph, &at.operation) && !(at.operation.flags & OPERATION_INITIALISES))
            break;
    return at.operation.id;
}

static inline bool can_mark(const struct operation *operation)
{
    return (operation->flags & (OPERATION_OF_MPI | OPERATION_LACKS_RECORDS)) == OPERATION_OF_MPI;
}

/* Returns the number of the strand's epochs. Of calls that repeat equally often, the last one is the marker.
 */
static uint32_t find_markers(struct cutter *cutter, const struct strand *strand)
{
    uint32_t epoch = 0;
    struct marker marker = {0, 1};
    for (uint32_t id = first_in_window(cutter->graph, strand); id;) {
        struct operation operation = graph_operation(cutter->graph, id);
        operation_expect(&operation, 8 * GRAPH_LOOKAHEAD);
        bool is_last = id == strand->closing;
        id = is_last ? 0 : operation.next;
        if (is_last || operation.flags & cutter->dividing) {
            *(struct marker *)paged_change(&cutter->markers, cutter->position++) = marker;
            uint32_t *count = paged_change(&cutter->step_counts, epoch++);
            *count = *count && *count < marker.repeats ? *count : marker.repeats;
            marker = (struct marker){0, 1};
        } else if (can_mark(&operation)) {
            struct sighting *seen = &cutter->nodes.items[operation.node];
            *seen = (struct sighting){cutter->position + 1,
                                      seen->when == cutter->position + 1 ? seen->count + 1 : 1};
            if (seen->count >= marker.repeats)
                marker = (struct marker){operation.node, seen->count};
        }
    }
    return epoch;
}

/* Finds the markers of all members. Returns false if the ranks disagree on the number of epochs. */
static bool survey(struct cutter *cutter, unsigned dividing)
{
    paged_free(&cutter->step_counts);
    paged_start(&cutter->step_counts, sizeof(uint32_t), PAGED_USUAL_MEMORY / 4);
    cutter->dividing = dividing;
    cutter->position = cutter->nodes.count = 0;
    array_extend(&cutter->nodes, cutter->graph->tree.nodes.count);
    for (size_t member = 0; member < cutter->steps->members.count; member++) {
        uint32_t epochs =
            find_markers(cutter, &cutter->graph->strands.items[cutter->steps->members.items[member]]);
        if (member && epochs != cutter->epochs)
            return false;
        cutter->epochs = epochs;
    }
    return true;
}

static inline int64_t count_work(struct cutter *cutter, const struct operation *operation, int64_t length,
                                 uint64_t first_stint)
{
    struct steps *steps = cutter->steps;
    int64_t work = 0;
    for (struct gap gap = gap_before(operation, length); gap_next(cutter->graph, &gap);) {
        uint32_t class = steps->class_of[gap.activity];
        if (class == EVT_NONE)
            continue;
        work += gap.time;
        struct work_total *total = &steps->totals.items[class];
        struct sighting *seen = &cutter->classes.items[class];
        total->time += gap.time;
        if (seen->when <= cutter->position) {
            *seen = (struct sighting){cutter->position + 1, seen->when > first_stint ? seen->count + 1 : 1};
            total->steps = seen->count > total->steps ? seen->count : total->steps;
        }
    }
    return work;
}

static void end_stint(struct cutter *cutter, struct stint *stint, uint32_t next)
{
    *(struct stint *)paged_change(&cutter->steps->stints, cutter->position++) = *stint;
    *stint = (struct stint){.first = next};
}

static void cut_strand(struct cutter *cutter, size_t member)
{
    struct wait_graph *graph = cutter->graph;
    const struct strand *strand = &graph->strands.items[cutter->steps->members.items[member]];
    uint64_t first_stint = cutter->position;
    uint32_t id = first_in_window(graph, strand);
    struct stint stint = {.first = id};
    struct strand_cursor at = strand_cursor_from(graph, id);
    for (uint32_t epoch = 0; epoch < cutter->epochs; epoch++) {
        struct marker marker =
            *(const struct marker *)paged_get(&cutter->markers, member * cutter->epochs + epoch);
        uint64_t count = *(const uint32_t *)paged_get(&cutter->step_counts, epoch), cuts = 0, repeats = 0;
        for (bool is_over = false; !is_over && strand_cursor_next(graph, &at);) {
            const struct operation *operation = &at.operation;
            stint.work += count_work(cutter, operation, at.gap_length, first_stint);
            is_over = operation->id == strand->closing || operation->flags & cutter->dividing;
            bool marks = !is_over && operation->node == marker.node && can_mark(operation);
            if (is_over || (marks && cuts + 1 < count && ++repeats * count >= (cuts + 1) * marker.repeats)) {
                end_stint(cutter, &stint, operation->next);
                cuts++;
            }
        }
    }
    end_stint(cutter, &stint, 0);
}

bool steps_find(struct steps *steps, struct fault *fault)
{
    struct wait_graph *graph = steps->graph;
    paged_start(&steps->stints, sizeof(struct stint), PAGED_USUAL_MEMORY);
    paged_enlarge_pages(&steps->stints, graph->leaders.count);
    array_extend(&steps->totals, steps->class_count);
    for (size_t i = 0; i < graph->leaders.count; i++) {
        const struct strand *strand = &graph->strands.items[graph->leaders.items[i]];
        if (strand->uses_mpi && strand != steps->outsider)
            *array_push(&steps->members) = graph->leaders.items[i];
    }
    if (steps->members.count < 2)
        return true;

    struct cutter cutter = {.steps = steps, .graph = graph};
    paged_start(&cutter.markers, sizeof(struct marker), PAGED_USUAL_MEMORY / 2);
    if (!survey(&cutter, OPERATION_OF_ALL))
        survey(&cutter, 0);
    for (uint32_t epoch = 0; epoch < cutter.epochs; epoch++)
        steps->count += *(const uint32_t *)paged_get(&cutter.step_counts, epoch);
    cutter.position = 0;
    array_extend(&cutter.classes, steps->class_count);
    for (size_t member = 0; member < steps->members.count; member++)
        cut_strand(&cutter, member);
    bool done = paged_ok(&cutter.markers, fault) && paged_ok(&cutter.step_counts, fault) &&
                paged_ok(&steps->stints, fault) && graph_ok(graph, fault);
    paged_free(&cutter.markers);
    paged_free(&cutter.step_counts);
    array_free(&cutter.nodes);
    array_free(&cutter.classes);
    return done;
}

void steps_visit_work(struct steps *steps, size_t member, uint32_t step, work_visitor *visit, void *context)
{
    struct wait_graph *graph = steps->graph;
    uint32_t id = steps_stint(steps, member, step).first, end = steps_stint(steps, member, step + 1).first;
    for (struct strand_cursor at = strand_cursor_from(graph, id);
         at.operation.next != end && strand_cursor_next(graph, &at);)
        for (struct gap gap = gap_before(&at.operation, at.gap_length); gap_next(graph, &gap);)
            if (steps->class_of[gap.activity] != EVT_NONE)
                visit(context, gap.activity, gap.time);
}

void steps_free(struct steps *steps)
{
    array_free(&steps->members);
    array_free(&steps->totals);
    paged_free(&steps->stints);
}
