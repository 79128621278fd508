/* evt-cct: the calling-context tree, as a table, a picture or a profile stream. */
#include "analysis/profile/reduce.h"
#include "analysis/profile/views/cct_report.h"
#include "cli/cli.h"

/* Graphviz cannot lay out, and nobody can read, a whole tree. */
static const double usual_dot_percent = 0.5;

static const char *metric;
static struct cct_shape shape = {.min_percent = -1};
static struct cli_choice order = {.names = (const char *const[]){"weight", "first-visit", "name", NULL}};

static const struct cli_option options[] = {
    {"metric", 0, "NAME", "time (the default), calls, samples, or a counter", cli_text, &metric},
    {"depth", 0, "N", "keep the top N levels", cli_count, &shape.depth},
    {"min-percent", 0, "P", "keep branches with at least P% of the total", cli_real, &shape.min_percent},
    {"bottom-up", 0, NULL, "make every region a root, with its callers below it", cli_flag, &shape.bottom_up},
    {"order", 0, "HOW", "of siblings: weight (the default), first-visit or name", cli_choice, &order},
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

static bool is_format(const struct cli *cli, const char *format)
{
    return cli->other_format && text_equals(cli->other_format, format);
}

static bool reduce(struct cli *cli)
{
    if (metric || shape.depth || shape.min_percent >= 0 || shape.bottom_up || order.chosen)
        return fail_usage(&cli->fault,
                          "-f evt writes the whole tree with all metrics; cut it with evt-filter");
    return cli_open_feed(cli, 0) && cli_open_writer(cli, cli->trace, NULL) &&
           reduce_to_profile(cli->feed, cli->writer, &cli->fault);
}

static bool write_tree(struct cli *cli, struct cct *cct)
{
    if (shape.min_percent < 0)
        shape.min_percent = is_format(cli, "dot") ? usual_dot_percent : 0;
    shape.order = (enum cct_order)order.chosen;
    cct_arrange(cct, &shape);
    cct_remark(cct, &cli->table);
    if (!cli->other_format) {
        cct_tabulate(cct, cli->style.sort != NULL, &cli->table);
        return cli_write_table(cli);
    }
    if (!cli_open_output(cli))
        return false;
    if (is_format(cli, "folded"))
        cct_write_folded(cct, &cli->output);
    else if (is_format(cli, "dot"))
        cct_write_dot(cct, &cli->output);
    else
        cct_write_flame(cct, &cli->output);
    return true;
}

static bool report(struct cli *cli)
{
    if (cli->compress)
        return fail_usage(&cli->fault, "-z needs -f evt");
    struct cct cct = {0};
    bool done =
        cli_open_feed(cli, 0) && cct_read(cli->feed, metric, &cct, &cli->fault) && write_tree(cli, &cct);
    cct_free(&cct);
    return done;
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, is_format(&cli, "evt") ? reduce(&cli) : report(&cli));
}
