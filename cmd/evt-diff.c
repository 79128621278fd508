/* evt-diff: compare two runs, or follow the scaling of many. */
#include "analysis/profile/views/diff_report.h"
#include "base/text/text.h"
#include "cli/views.h"

enum { NOT_GIVEN = -1, WEAK = 1, USUAL_PERCENT_WITH_NOISE = 5 };

static struct diff diff;
static struct gate gate = {.percent = NOT_GIVEN, .min_share = 1};
static struct cli_texts noise;
static struct cli_choice by = {.names = (const char *const[]){"region", "path", "site", "step", NULL}};
static struct cli_choice scaling = {.names = (const char *const[]){"strong", "weak", NULL},
                                    .chosen = NOT_GIVEN};

static const struct cli_option options[] = {
    {"by", 0, NULL,
     "make a row for each of these (default: region);\n"
     "step compares the host's and the GPU's time in the mean step",
     cli_choice, &by},
    {"metric", 0, "NAME", "measure time (the default), calls, samples or the counter NAME", cli_text,
     &diff.comparison.metric},
    {"inclusive", 0, NULL, "compare inclusive values instead of exclusive ones", cli_flag,
     &diff.comparison.inclusive},
    {"scaling", 0, NULL, "show this kind of scaling, even if there are only two runs", cli_choice, &scaling},
    {"fail-over", 0, "PERCENT", "exit with status 3 if the run or a region grew by more than this", cli_real,
     &gate.percent},
    {"noise", 0, "FILE", "add another run of the base, to allow for noise; repeatable", cli_texts, &noise},
    {"min-share", 0, "PERCENT",
     "never fail a region with less than this share of the base's time\n"
     "(default: 1)",
     cli_real, &gate.min_share},
    {0},
};

static const struct cli_program program = {
    .name = "evt-diff",
    .operands = "BASE NEW...",
    .summary = "Compare two runs by region or call path, or show how more of them scale.",
    .example =
        "evt-diff --fail-over 10 --noise monday.evt yesterday.evt today.evt\nevt-diff 16.evt 32.evt 64.evt",
    .traits = CLI_WRITES_TABLE | CLI_MANY_OPERANDS,
    .options = options,
    .more_formats = cli_view_formats,
};

static bool check_operands(struct cli *cli)
{
    size_t pipes = 0;
    for (size_t i = 0; i < cli->operand_count; i++)
        pipes += text_equals(cli->operands[i], "-");
    for (size_t i = 0; i < noise.list.count; i++) {
        pipes += text_equals(noise.list.items[i], "-");
        if (!cli_output_spares(cli, noise.list.items[i]))
            return false;
    }
    if (cli->operand_count < 2)
        return fail_usage(&cli->fault, "give at least two streams to compare; - is the standard input");
    return pipes <= 1 || fail_usage(&cli->fault, "only one stream can be the standard input");
}

static bool check_run(struct cli *cli, const struct compared_run *run, bool is_noise)
{
    const struct compared_run *base = diff.comparison.runs.items;
    if (run->is_empty && diff.gate)
        return failf(&cli->fault, "%s: holds no calls or samples, so --fail-over has nothing to judge",
                     run->name);
    if (run->is_partial && !base->is_partial && diff.gate)
        return failf(&cli->fault, "%s: is partial and %s is not, so --fail-over cannot judge the whole run",
                     run->name, base->name);
    if (run->is_empty)
        table_remark(&cli->table, "%s holds no calls or samples", run->name);
    return !is_noise || run->ranks == base->ranks ||
           failf(&cli->fault,
                 "%s has %zu ranks and %s has %zu, so --noise cannot take it as another run of the base",
                 run->name, run->ranks, base->name, base->ranks);
}

static bool add_run(struct cli *cli, const char *path, bool is_noise)
{
    struct compared_runs *runs = is_noise ? &diff.comparison.noise : &diff.comparison.runs;
    bool reads_again = diff.comparison.finds_efficiency || diff.comparison.by == COMPARE_STEPS;
    struct feed *feed = feed_open(path, reads_again ? FEED_REWIND : 0, &cli->fault);
    if (!feed)
        return false;
    feed_set_jobs(feed, (unsigned)cli->jobs);
    bool done = comparison_add_run(&diff.comparison, runs, path, feed, &cli->fault);
    if (done) {
        cli_report_notes(cli, feed_trace(feed));
        runs->items[runs->count - 1].is_partial = feed_trace(feed)->flags & EVT_PARTIAL;
    }
    feed_close(feed);
    return done && check_run(cli, &runs->items[runs->count - 1], is_noise);
}

static bool compare(struct cli *cli)
{
    bool is_pair = cli->operand_count == 2 && scaling.chosen == NOT_GIVEN;
    if (noise.list.count && gate.percent == NOT_GIVEN)
        gate.percent = USUAL_PERCENT_WITH_NOISE;
    diff.gate = gate.percent == NOT_GIVEN ? NULL : &gate;
    diff.is_weak = scaling.chosen == WEAK;
    diff.comparison.by = (enum compared_by)by.chosen;
    diff.comparison.finds_efficiency = !is_pair && !cli->other_format && by.chosen != COMPARE_STEPS;
    bool done = true;
    for (size_t i = 0; done && i < cli->operand_count; i++)
        done = add_run(cli, cli->operands[i], false);
    for (size_t i = 0; done && i < noise.list.count; i++)
        done = add_run(cli, noise.list.items[i], true);

    const struct view *view = is_pair ? &diff_pair_view : &diff_scaling_view;
    struct view_run run = {.table = &cli->table, .result = &diff};
    done = done && view->tabulate(&run, &cli->fault) && cli_write_view(cli, view, &run);
    cli->passed_threshold = diff.has_failed;
    return done;
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    bool done = check_operands(&cli) && compare(&cli);
    comparison_free(&diff.comparison);
    array_free(&noise.list);
    return cli_finish(&cli, done);
}
