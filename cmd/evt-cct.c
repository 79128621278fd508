/* evt-cct: show the calling-context tree as a table or a picture, or store it as a profile stream. */
#include "analysis/profile/reduce.h"
#include "analysis/profile/views/cct_report.h"
#include "cli/views.h"

/* A whole tree is too large for Graphviz to lay out, and for anyone to read. */
static const double usual_dot_percent = 0.5;

static const char *metric;
static struct cct_shape shape = {.min_percent = -1};
static struct cli_choice order = {.names = (const char *const[]){"weight", "first-visit", "name", NULL}};

static const struct cli_option options[] = {
    {"metric", 0, "NAME", "measure time (the default), calls, samples or the counter NAME", cli_text,
     &metric},
    {"depth", 0, "N", "keep the top N levels", cli_count, &shape.depth},
    {"min-percent", 0, "P", "keep branches with at least P% of the total", cli_real, &shape.min_percent},
    {"bottom-up", 0, NULL, "make every region a root, with its callers below it", cli_flag, &shape.bottom_up},
    {"order", 0, NULL, "order the children of each node by this (default: weight)", cli_choice, &order},
    {0},
};

static const struct cli_program program = {
    .name = "evt-cct",
    .operands = "[FILE]",
    .summary = "Show the calling-context tree, summed over all ranks and threads.",
    .example = "trace2evt run/traces.otf2 | evt-cct --min-percent 1\nevt-cct -f svg -o flame.svg run.evt",
    .traits = CLI_WRITES_TABLE | CLI_WRITES_STREAM,
    .options = options,
    .more_formats = (const char *const[]){"folded", "dot", "svg", "evt", NULL},
};

static bool reduce(struct cli *cli)
{
    if (metric || shape.depth || shape.min_percent >= 0 || shape.bottom_up || order.chosen)
        return fail_usage(
            &cli->fault,
            "-f evt writes the whole tree with all metrics; cut the stream with evt-filter instead");
    struct reduce_options reduction = {.stage = cli->stage, .compress = cli->compress};
    return cli_open_feed(cli, 0) && cli_open_binary_output(cli) &&
           reduce_to_profile(cli->feed, &reduction, &cli->output, &cli->fault);
}

static bool report(struct cli *cli, const struct view *view)
{
    if (cli->compress)
        return fail_usage(&cli->fault, "-z needs -f evt");
    if (shape.min_percent < 0)
        shape.min_percent = text_equals(view->name, "dot") ? usual_dot_percent : 0;
    shape.order = (enum cct_order)order.chosen;
    struct cct_settings settings = {shape, .shows_paths = cli->style.sort != NULL};
    struct cli_view chosen = {view};
    return cli_run_view(cli, &chosen, &(struct view_options){.metric = metric, .particular = &settings});
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    const struct view *view = cli.other_format ? view_named(cct_views, cli.other_format) : cct_views;
    return cli_finish(&cli, view ? report(&cli, view) : reduce(&cli));
}
