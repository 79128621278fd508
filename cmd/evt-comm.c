/* evt-comm: report who communicates with whom, how much, when, and from where in the program. */
#include "analysis/comm/views/comm_views.h"
#include "cli/views.h"

static struct cli_view chosen = {.views = comm_views};
static struct view_options view_options;

static bool parse_metric(const char *text, void *target, struct fault *fault)
{
    static const char *const names[] = {"bytes", "count", NULL};
    return cli_choice(text, &(struct cli_choice){.names = names}, fault) && cli_text(text, target, fault);
}

static bool parse_by(const char *text, void *target, struct fault *fault)
{
    static const char *const names[] = {"rank", NULL};
    return cli_choice(text, &(struct cli_choice){.names = names}, fault) && cli_by(text, target, fault);
}

static const struct cli_option options[] = {
    {"view", 0, "NAME", "show one of the views below", cli_view, &chosen},
    {"bins", 0, "N",
     "use N equal bins in the time view (default: 50), in the sizes view\n"
     "(default: powers of two), or in the mpi view with --by rank",
     cli_count, &view_options.bins},
    {"by", 0, "rank", "give each rank its own rows in the mpi and sites views", parse_by, &view_options.by},
    {"group", 0, "routine|size|communicator|site|path",
     "make the rows of the mpi view by routine, size or communicator,\n"
     "or those of the sites view by site or path",
     cli_text, &view_options.group},
    {"metric", 0, "bytes|count", "show this in pictures and in the dense view", parse_metric,
     &view_options.metric},
    {0},
};

static const struct cli_program program = {
    .name = "evt-comm",
    .operands = "[FILE]",
    .summary = "Report who communicates with whom, how much, when, and from where in the program.",
    .example = "trace2evt run/traces.otf2 | evt-comm -f svg -o matrix.svg",
    .traits = CLI_WRITES_TABLE,
    .options = options,
    .more_formats = cli_view_formats,
    .views = comm_views,
};

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_run_view(&cli, &chosen, &view_options));
}
