/* evt-waits: find who waited, who made them wait, and the critical path. */
#include "analysis/waits/critical.h"
#include "analysis/waits/views/waits_views.h"
#include "analysis/waits/what_if.h"
#include "base/text/text.h"
#include "cli/views.h"

static bool write_critical_path(struct cli *cli, const struct view *view)
{
    if (!text_equals(view->name, "critical-path"))
        return fail_usage(&cli->fault, "-f evt needs --view critical-path");
    struct wait_graph graph = {0};
    bool done = cli_open_binary_output(cli) && cli_open_feed(cli, view->needs | FEED_REWIND) &&
                cli_open_writer(cli, cli->trace, NULL) &&
                critical_path_write(cli->feed, &graph, cli->writer, &cli->fault);
    if (done)
        waits_describe_basis(cli->trace, &graph.quality, &cli->table);
    graph_free(&graph);
    return done;
}

int main(int argc, char **argv)
{
    struct cli_view chosen = {.views = waits_views};
    struct suppositions suppositions = {0};
    struct view_options view_options = {.particular = &suppositions};
    const struct cli_option options[] = {
        {"view", 0, "NAME", "show one of the views below", cli_view, &chosen},
        {"by", 0, "rank|thread", "give each rank or thread rows of its own", cli_by, &view_options.by},
        {"group", 0, "region|site", "make a row for each of these (default: region)", cli_text,
         &view_options.group},
        {"scale", 0, "PATTERN=FACTOR",
         "in the what-if view, multiply the time of the matching regions\n"
         "or call sites by FACTOR; repeatable",
         suppose_scale, &suppositions},
        {"balance", 0, "PATTERN",
         "in the what-if view, spread the time of the matching regions\n"
         "or call sites evenly over the ranks; repeatable",
         suppose_balance, &suppositions},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-waits",
        .operands = "[FILE]",
        .summary = "Find where ranks and threads waited, what made them wait, and the critical path.",
        .example = "trace2evt traces.otf2 | evt-waits --view causes",
        .traits = CLI_WRITES_TABLE | CLI_WRITES_STREAM,
        .options = options,
        .more_formats = (const char *const[]){"evt", NULL},
        .views = waits_views,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    bool done = cli.other_format ? write_critical_path(&cli, &waits_views[chosen.index])
                                 : cli_run_view(&cli, &chosen, &view_options);
    suppositions_free(&suppositions);
    return cli_finish(&cli, done);
}
