/* evt-variance: find the ranks and periods in which repeated work ran slower than usual. */
#include <math.h>

#include "analysis/variance/views/variance_report.h"
#include "cli/views.h"

enum { ALL_KINDS = (1U << FRAGMENT_KIND_COUNT) - 1 };

struct job {
    struct cli cli;
    struct variance_options options;
    struct cli_view view;
    struct cli_choice grain, kind, baseline;
    double threshold, fail_over; /* percentages */
    bool follows;

    /* Only --follow uses these. */
    struct table_stream rows;
    bool has_coverage;
};

static bool settle_options(struct job *job)
{
    struct cli *cli = &job->cli;
    struct variance_options *options = &job->options;
    options->grain = (enum grain)job->grain.chosen;
    options->against_itself = job->baseline.chosen != 0;
    options->threshold = job->threshold / 100;
    if (job->kind.chosen >= 0)
        options->kinds = job->kind.chosen < FRAGMENT_KIND_COUNT ? 1U << job->kind.chosen : ALL_KINDS;
    else if (&variance_views[job->view.index] == view_named(variance_views, "coverage"))
        options->kinds = ALL_KINDS;
    if (options->threshold > 1 || options->percentile > 100)
        return fail_usage(&cli->fault, "--threshold and --percentile must be at most 100");
    if (job->threshold > 0 && job->threshold < 1)
        return fail_usage(&cli->fault, "--threshold is a percentage, so write %g for %g",
                          100 * job->threshold, job->threshold);
    if (options->bin_width < 0 || options->bin_width >= EVT_TIME_LIMIT / 2 || options->least_loss < 0)
        return fail_usage(
            &cli->fault,
            "--bin-width and --min-loss need a time that is not negative, and no longer than a run can be");
    if (job->follows && (job->view.index != 0 || cli->other_format || cli->style.sort))
        return fail_usage(
            &cli->fault,
            "--follow prints the findings as they come, so it cannot be used with --view, --sort or -f svg");
    return true;
}

static void check_limit(struct job *job, const struct variance_result *result)
{
    double limit = job->fail_over / 100 * (double)(result->period.end - result->period.start);
    for (size_t i = 0; i < result->findings.count; i++)
        job->cli.passed_threshold |= (double)result->findings.items[i].most_lost > limit;
}

static bool analyse(struct job *job)
{
    if (!cli_run_view(&job->cli, &job->view, &(struct view_options){.particular = &job->options}))
        return false;
    check_limit(job, &((const struct variance *)job->view.run.result)->result);
    return true;
}

static bool report_period(void *context, const struct variance_result *result, struct fault *fault)
{
    struct job *job = context;
    struct cli *cli = &job->cli;
    check_limit(job, result);
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++)
        job->has_coverage |= result->kinds[kind].covered > 0;
    if (cli->style.format != TABLE_TEXT)
        variance_findings_table(result, &cli->table);
    for (size_t i = 0; cli->style.format == TABLE_TEXT && i < result->findings.count; i++) {
        char *sentence = variance_sentence(&result->findings.items[i]);
        output_printf(&cli->output, "%s\n", sentence);
        free(sentence);
    }
    bool written = table_stream_rows(&job->rows, &cli->table, fault);
    output_flush(&cli->output);
    return written && output_ok(&cli->output, fault);
}

static bool follow(struct job *job)
{
    struct cli *cli = &job->cli;
    job->rows = (struct table_stream){.output = &cli->output, .style = cli->style};
    bool done = cli_open_feed(cli, 0) && cli_open_output(cli) &&
                variance_follow(cli->feed, &job->options, report_period, job, &cli->fault) &&
                table_stream_end(&job->rows, &cli->table, &cli->fault);
    if (!job->has_coverage)
        table_remark(&cli->table, "nothing repeated steadily enough to be compared");
    table_stream_free(&job->rows);
    return done;
}

int main(int argc, char **argv)
{
    struct job job = {
        .options = variance_defaults,
        .view = {variance_views},
        .grain = {(const char *const[]){"path", "site", "function", "leaf", NULL}},
        .kind = {(const char *const[]){"computation", "communication", "io", "all", NULL}, -1},
        .baseline = {(const char *const[]){"all", "rank", NULL}},
        .threshold = 100 * variance_defaults.threshold,
        .fail_over = INFINITY,
    };
    const struct cli_option options[] = {
        {"view", 0, "NAME", "show one of the views below", cli_view, &job.view},
        {"kind", 0, NULL, "examine this kind of work (default: computation and io)", cli_choice, &job.kind},
        {"grain", 0, NULL,
         "tell MPI and I/O calls apart by this (default: path);\n"
         "leaf compares the innermost calls instead, and needs no MPI",
         cli_choice, &job.grain},
        {"against", 0, NULL, "compare a rank with all ranks (the default), or only with itself", cli_choice,
         &job.baseline},
        {"percentile", 0, "P", "take this percentile of equal work's times as normal (default: 20)", cli_real,
         &job.options.percentile},
        {"counter", 0, "NAME",
         "measure the amount of work with this counter\n"
         "(default: one that counts instructions)",
         cli_text, &job.options.counter},
        {"bin-width", 0, "TIME",
         "make each column of the map this long\n"
         "(default: a width that gives 50 to 125 columns)",
         cli_duration, &job.options.bin_width},
        {"threshold", 0, "PERCENT", "call work slow below this share of its normal speed (default: 85)",
         cli_real, &job.threshold},
        {"min-loss", 0, "TIME",
         "report a rank only if it lost at least this much time\n"
         "(default: 150ms, or 5% of a run that is shorter than 3s)",
         cli_duration, &job.options.least_loss},
        {"fail-over", 0, "PERCENT",
         "exit with status 3 if a rank lost more than this share of the run\n"
         "in one finding",
         cli_real, &job.fail_over},
        {"follow", 0, NULL, "read a growing stream, and report each period once it is over", cli_flag,
         &job.follows},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-variance",
        .operands = "[FILE]",
        .summary = "Find the ranks and periods in which repeated work ran slower than usual.",
        .example = "trace2evt traces.otf2 | evt-variance --view map",
        .traits = CLI_WRITES_TABLE,
        .options = options,
        .more_formats = cli_view_formats,
        .views = variance_views,
    };
    cli_start(&job.cli, &program, argc, argv);
    return cli_finish(&job.cli, settle_options(&job) && (job.follows ? follow(&job) : analyse(&job)));
}
