/* evt-metrics: report where the time went, in one of several views. */
#include "analysis/metrics/views/metrics_views.h"
#include "cli/views.h"

enum { CALLS_IN_TEXT = 20 };

int main(int argc, char **argv)
{
    struct cli_view chosen = {.views = metrics_views};
    struct view_options view = {0};
    struct cli_texts regions = {0};
    struct cli_texts ratios = {0};
    int64_t moment = INT64_MIN;
    const struct cli_option options[] = {
        {"view", 0, "NAME", "show one of the views below", cli_view, &chosen},
        {"by", 0, "rank|thread|device|host", "give each of these its own rows", cli_by, &view.by},
        {"group", 0, "region|site|class|category|file|line|module|attribute=NAME|kernel|region+file|total",
         "make a row for each of these (default: region); kernel is for\n"
         "the gpu view, and region+file and total are for the io view",
         cli_text, &view.group},
        {"metric", 0, "NAME", "measure calls, samples or a counter instead of time", cli_text, &view.metric},
        {"inclusive", 0, NULL, "measure each call with the calls inside it", cli_flag, &view.inclusive},
        {"percentiles", 0, NULL, "add the 50th, 90th and 99th percentile of the calls' lengths", cli_flag,
         &view.percentiles},
        {"ratio", 0, "A/B",
         "add a column such as instructions/cycles; repeatable;\n"
         "each side is a counter, calls or time",
         cli_texts, &ratios},
        {"at", 0, "TIME", "in the calls view, list the calls that were open at this time", cli_duration,
         &moment},
        {"whole-run", 0, NULL, "in the efficiency view, include MPI_Init and MPI_Finalize", cli_flag,
         &view.whole_run},
        {"bins", 0, "N", "divide the run into N equal parts", cli_count, &view.bins},
        {"region", 0, "PATTERN",
         "name the regions that the view is about; repeatable;\n"
         "calls lists them, loops and steps take them as iterations,\n"
         "gpu-idle counts them as input, and idle counts them as idle",
         cli_texts, &regions},
        {"mpi-waits", 0, NULL, "in the idle view, count MPI waits, receives and barriers too", cli_flag,
         &view.mpi_waits},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-metrics",
        .operands = "[FILE]",
        .summary = "Report where the time of a run went.",
        .example = "trace2evt run/traces.otf2 | evt-metrics --top 10\n"
                   "evt-metrics --view time -f svg -o time.svg run.evt",
        .traits = CLI_WRITES_TABLE,
        .options = options,
        .more_formats = cli_view_formats,
        .views = metrics_views,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    view.regions = regions.list.items;
    view.region_count = regions.list.count;
    view.ratios = ratios.list.items;
    view.ratio_count = ratios.list.count;
    view.moment = moment == INT64_MIN ? NULL : &moment;
    bool fills_screen = cli.style.format == TABLE_TEXT && !view.moment;
    view.rows = cli.style.top ? cli.style.top : fills_screen ? CALLS_IN_TEXT : 0;
    int status = cli_finish(&cli, cli_run_view(&cli, &chosen, &view));
    array_free(&regions.list);
    array_free(&ratios.list);
    return status;
}
