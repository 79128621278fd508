/* The paged arrays of a graph, and how several threads read them once they have spilled. */
#include "analysis/waits/build.h"
#include "engine/parallel.h"

enum {
    ITEMS_IN_MEMORY = 5 << 20,
    SEGMENTS_MEMORY = 168 << 20,
    DEPENDENCIES_MEMORY = 24 << 20,
    SHARES_MEMORY = 48 << 20,
};

/* At how many places a replay reads an array, apart from a few that any array has room for. */
static size_t places_in(const struct wait_graph *graph, const struct paged *array)
{
    return array == &graph->segments || array == &graph->shares || array == &graph->leads
               ? graph->strands.count
               : 0;
}

/* An array that will spill anyway gains little from more memory, and several replays may each have one. */
void graph_start_array(const struct wait_graph *graph, struct paged *array, size_t item_size)
{
    size_t memory = item_size * ITEMS_IN_MEMORY;
    paged_start(array, item_size,
                graph->id_count < ITEMS_IN_MEMORY ? memory : min_size(memory, PAGED_USUAL_MEMORY));
    paged_enlarge_pages(array, graph->strands.count);
}

void graph_start_arrays(struct wait_graph *graph)
{
    graph->operation_size = graph->parts & (GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES)
                                ? LARGEST_OPERATION
                                : sizeof(struct stored_operation);
    paged_start(&graph->segments,
                offsetof(struct segment, operations) + SEGMENT_OPERATIONS * graph->operation_size,
                SEGMENTS_MEMORY);
    paged_start(&graph->oldest_sends, sizeof(uint32_t), sizeof(uint32_t) * ITEMS_IN_MEMORY);
    paged_start(&graph->unusual_operations, sizeof(struct unusual_operation), PAGED_USUAL_MEMORY / 4);
    paged_start(&graph->leads, sizeof(int64_t), PAGED_USUAL_MEMORY);
    paged_start(&graph->dependencies, sizeof(struct dependency), DEPENDENCIES_MEMORY);
    paged_start(&graph->shares, sizeof(struct share), SHARES_MEMORY);
    /* paged_prepare needs a first access. */
    paged_get(&graph->segments, 0);
    paged_get(&graph->shares, 0);
}

void graph_fit_arrays(struct wait_graph *graph)
{
    for (size_t i = 0; i < COUNT_OF(graph->arrays); i++)
        paged_enlarge_pages(&graph->arrays[i], graph->strands.count);
    paged_get(&graph->oldest_sends, 0); /* for paged_prepare, as above */
}

void graph_freeze(struct wait_graph *graph)
{
    size_t jobs = max_size(graph->jobs, 1);
    bool has_spilled = false;
    for (size_t i = 0; i < COUNT_OF(graph->arrays); i++) {
        jobs = min_size(jobs, paged_most_views(&graph->arrays[i], places_in(graph, &graph->arrays[i])));
        has_spilled |= paged_has_spilled(&graph->arrays[i]);
    }
    for (size_t i = 0; i < COUNT_OF(graph->arrays); i++)
        paged_freeze(&graph->arrays[i], jobs, places_in(graph, &graph->arrays[i]));
    graph->jobs = 1;
    struct wait_graph view = *graph;
    for (size_t number = 1; has_spilled && number < jobs; number++) {
        for (size_t i = 0; i < COUNT_OF(graph->arrays); i++)
            view.arrays[i] = paged_view(&graph->arrays[i], number);
        *array_push(&graph->views) = view;
    }
    graph->jobs = (unsigned)jobs;
}

struct graph_tasks {
    struct wait_graph *graph;
    graph_task *run;
    void *context;
};

static bool run_task(void *context, size_t task, unsigned worker, struct fault *fault)
{
    const struct graph_tasks *tasks = context;
    struct wait_graph *graph = tasks->graph;
    if (worker && graph->views.count)
        graph = &graph->views.items[worker - 1];
    return tasks->run(graph, tasks->context, task, worker, fault) && graph_ok(graph, fault);
}

bool graph_run(struct wait_graph *graph, size_t tasks, unsigned jobs, graph_task *run, void *context,
               struct fault *fault)
{
    /* Other threads are about to use the views. So if a task calls graph_run in turn, that call gets one
     * thread. */
    unsigned all_jobs = graph->jobs;
    if (graph->views.count)
        graph->jobs = 1;
    bool done = parallel_run(tasks, (unsigned)min_size(jobs, all_jobs), run_task,
                             &(struct graph_tasks){graph, run, context}, fault);
    if (graph->views.count)
        graph->jobs = all_jobs;
    return done;
}

bool graph_ok(const struct wait_graph *graph, struct fault *fault)
{
    if (graph->is_too_large)
        return failf(fault, "the trace has over 4 billion communication calls, which is too many; cut out a "
                            "part with evt-filter --time");
    for (size_t i = 0; i < COUNT_OF(graph->arrays); i++)
        if (!paged_ok(&graph->arrays[i], fault))
            return false;
    return true;
}

void graph_free_arrays(struct wait_graph *graph)
{
    for (size_t i = 0; i < COUNT_OF(graph->arrays); i++) {
        for (size_t view = 0; view < graph->views.count; view++)
            paged_free(&graph->views.items[view].arrays[i]);
        paged_free(&graph->arrays[i]);
    }
    array_free(&graph->views);
}
