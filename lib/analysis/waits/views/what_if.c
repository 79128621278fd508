/* The run's length if something were different. */
#include "analysis/waits/what_if.h"

#include "analysis/waits/views/parts.h"
#include "base/text/text.h"

static const struct column columns[] = {{"runtime_ns", COLUMN_TIME},
                                        {"predicted_ns", COLUMN_TIME},
                                        {"gain_ns", COLUMN_TIME},
                                        {"speedup", COLUMN_REAL}};

bool plan_what_if(struct view_run *run, struct fault *fault)
{
    return plan_graph(run, WHAT_IF_NEEDS, fault);
}

static void add_prediction(int64_t runtime, int64_t gain, bool has_changes, struct table *table)
{
    int64_t predicted = max_i64(runtime - gain, 0);
    table_integer(table, runtime);
    table_integer(table, predicted);
    table_integer(table, runtime - predicted);
    table_real(table, (double)runtime / (double)predicted);
    if (!has_changes)
        table_finding(table, "With nothing changed the run takes %s; --scale and --balance change something.",
                      text_duration((double)predicted).text);
    else if (predicted == runtime)
        table_finding(table, "The run would still take %s.", text_duration((double)runtime).text);
    else
        table_finding(table, "The run would take %s instead of %s, which is %.1f%% %s.",
                      text_duration((double)predicted).text, text_duration((double)runtime).text,
                      100 * (double)llabs(runtime - predicted) / (double)runtime, gain > 0 ? "less" : "more");
}

bool list_what_if(struct view_run *run, struct fault *fault)
{
    static const struct suppositions none;
    const struct suppositions *suppositions = run->options.particular ? run->options.particular : &none;
    struct wait_graph *graph = run->result;
    table_add_columns(run->table, columns, COUNT_OF(columns));
    int64_t gain;
    if (graph->leaders.count && !(graph->trace->flags & EVT_UNALIGNED)) {
        if (!what_if_gain(graph, suppositions, &gain, fault))
            return false;
        add_prediction(graph_runtime(graph, false), gain, suppositions->list.count > 0, run->table);
    }
    waits_describe_basis(graph->trace, &graph->quality, run->table);
    return true;
}
