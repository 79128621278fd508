/* evt-metrics: where the time went, in several views. */
#include "cli/views.h"
#include "report/metrics_views.h"

static void list_views(struct output *output)
{
    cli_list_views(metrics_views, output);
}

int main(int argc, char **argv)
{
    struct cli_view chosen = {.views = metrics_views};
    struct view_options view = {0};
    const struct cli_option options[] = {
        {"view", 0, "NAME", "what to report", cli_view, &chosen},
        {"by", 0, "rank|thread", "give each rank or thread its own rows", cli_by, &view.by},
        {"group", 0, "KEY", "rows by region, class, category, file, line, module or attribute=NAME", cli_text,
         &view.group},
        {"metric", 0, "NAME", "measure calls, samples or a counter instead of time", cli_text, &view.metric},
        {"inclusive", 0, NULL, "measure each call with the calls inside it", cli_flag, &view.inclusive},
        {"whole-run", 0, NULL, "efficiency: take in MPI_Init and MPI_Finalize", cli_flag, &view.whole_run},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-metrics",
        .operands = "[FILE]",
        .summary = "Report where the time of a run went.",
        .example = "trace2evt run/traces.otf2 | evt-metrics --top 10",
        .traits = CLI_WRITES_TABLE,
        .options = options,
        .more_formats = cli_view_formats,
        .more_help = list_views,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_run_view(&cli, &chosen, &view));
}
