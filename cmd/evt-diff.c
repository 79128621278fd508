/* evt-diff: compare two runs, or follow the scaling of many. */
#include "analysis/profile/views/diff_report.h"
#include "base/text/text.h"
#include "cli/views.h"

enum { NOT_GIVEN = -1, WEAK = 1 };

static struct comparison comparison;
static struct growth_limit limit = {.percent = NOT_GIVEN, .min_share = 1};
static struct cli_choice by = {.names = (const char *const[]){"region", "path", NULL}};
static struct cli_choice scaling = {.names = (const char *const[]){"strong", "weak", NULL},
                                    .chosen = NOT_GIVEN};

static const struct cli_option options[] = {
    {"by", 0, "WHAT", "a row for each region (the default) or path", cli_choice, &by},
    {"metric", 0, "NAME", "time (the default), calls, samples, or a counter", cli_text, &comparison.metric},
    {"inclusive", 0, NULL, "compare inclusive values instead of exclusive ones", cli_flag,
     &comparison.inclusive},
    {"scaling", 0, "KIND", "strong or weak: show speed-up and efficiency, even for two runs", cli_choice,
     &scaling},
    {"fail-over", 0, "PERCENT", "end with status 3 if a region, or the total, grew by more", cli_real,
     &limit.percent},
    {"min-share", 0, "PERCENT", "regions below this share of the base's total never fail (1)", cli_real,
     &limit.min_share},
    {0},
};

static const struct cli_program program = {
    .name = "evt-diff",
    .operands = "BASE NEW...",
    .summary = "Compare two runs by region or call path, or show how more of them scale.",
    .example = "evt-diff --fail-over 10 yesterday.evt today.evt\nevt-diff 16.evt 32.evt 64.evt",
    .traits = CLI_WRITES_TABLE | CLI_MANY_OPERANDS,
    .options = options,
    .more_formats = cli_view_formats,
};

static bool check_operands(struct cli *cli)
{
    size_t pipes = 0;
    for (size_t i = 0; i < cli->operand_count; i++)
        pipes += text_equals(cli->operands[i], "-");
    if (cli->operand_count < 2)
        return fail_usage(&cli->fault, "give at least two streams to compare; - is the standard input");
    return pipes <= 1 || fail_usage(&cli->fault, "only one stream can be the standard input");
}

static bool add_run(struct cli *cli, const char *path)
{
    struct feed *feed = feed_open(path, 0, &cli->fault);
    bool done = feed && comparison_add_run(&comparison, path, feed, &cli->fault);
    if (done)
        cli_report_notes(cli, feed_trace(feed));
    feed_close(feed);
    if (!done || !comparison.runs.items[comparison.runs.count - 1].is_empty)
        return done;
    if (limit.percent != NOT_GIVEN)
        return failf(&cli->fault, "%s: holds no calls or samples, so --fail-over has nothing to judge", path);
    table_remark(&cli->table, "%s holds no calls or samples", path);
    return true;
}

static bool write_comparison(struct cli *cli)
{
    bool is_pair = comparison.runs.count == 2 && scaling.chosen == NOT_GIVEN;
    cli->passed_threshold =
        limit.percent != NOT_GIVEN && diff_remark_growth(&comparison, &limit, &cli->table);
    if (cli->other_format) {
        if (!cli_open_output(cli))
            return false;
        (is_pair ? diff_draw_pair : diff_draw_runs)(&comparison, &cli->output);
        return true;
    }
    if (is_pair)
        diff_tabulate_pair(&comparison, &cli->table);
    else
        diff_tabulate_runs(&comparison, scaling.chosen == WEAK, &cli->table);
    return cli_write_table(cli);
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    comparison.by_path = by.chosen;
    bool done = check_operands(&cli);
    for (size_t i = 0; done && i < cli.operand_count; i++)
        done = add_run(&cli, cli.operands[i]);
    done = done && write_comparison(&cli);
    comparison_free(&comparison);
    return cli_finish(&cli, done);
}
