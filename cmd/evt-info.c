/* evt-info: check a stream, and say what it holds. */
#include "analysis/info/info_views.h"
#include "cli/views.h"

int main(int argc, char **argv)
{
    struct cli_view chosen = {.views = info_views};
    const struct cli_option options[] = {
        {"view", 0, "NAME", "show one of the views below", cli_view, &chosen},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-info",
        .operands = "[FILE]",
        .summary = "Check that a stream is whole, and say what it holds.",
        .example = "evt-info run.evt\nevt-info --view locations run.evt",
        .traits = CLI_WRITES_TABLE,
        .options = options,
        .views = info_views,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_run_view(&cli, &chosen, &(struct view_options){0}));
}
