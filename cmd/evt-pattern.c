/* evt-pattern: the phase that a program repeats, and the occurrences that stand out. */
#include "analysis/pattern/views/pattern_report.h"
#include "base/text/decimal.h"
#include "cli/views.h"

static struct pattern_request request = {.rank = EVT_NONE, .thread = EVT_NONE};
static double tolerance_percent = 20;
static bool only_odd;

static bool parse_number(const char *text, void *target, struct fault *fault)
{
    uint64_t number;
    const char *end = text + strlen(text);
    if (decimal_unsigned(text, end, &number) != end || number >= EVT_NONE)
        return fail_usage(fault, "'%s' is not one number, counted from 0", text);
    *(uint32_t *)target = (uint32_t)number;
    return true;
}

static const struct cli_option options[] = {
    {"start", 0, "REGION", "the region that begins each occurrence, instead of finding one", cli_text,
     &request.start},
    {"rank", 0, "N", "the rank to look at, instead of the lowest", parse_number, &request.rank},
    {"thread", 0, "N", "the thread to look at, instead of the busiest", parse_number, &request.thread},
    {"tolerance", 0, "PERCENT", "lengths this close to the median are never odd (20)", cli_real,
     &tolerance_percent},
    {"odd", 0, NULL, "list only the odd occurrences", cli_flag, &only_odd},
    {0},
};

static const struct cli_program program = {
    .name = "evt-pattern",
    .operands = "[FILE]",
    .summary = "Find the phase that a program repeats, list its occurrences, and flag the odd ones.",
    .example = "evt-pattern --odd run.evt\nevt-pattern --start timestep -f svg -o steps.svg run.evt",
    .traits = CLI_WRITES_TABLE,
    .options = options,
    .more_formats = cli_view_formats,
};

static bool write_pattern(struct cli *cli, const struct pattern *pattern)
{
    pattern_remark(cli->trace, pattern, &cli->table);
    if (!cli->other_format) {
        pattern_tabulate(cli->trace, pattern, only_odd, &cli->table);
        return cli_write_table(cli);
    }
    if (!cli_open_output(cli))
        return false;
    pattern_draw(pattern, &cli->output);
    return true;
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    request.tolerance = tolerance_percent / 100;
    struct pattern pattern = {0};
    bool done = cli_open_feed(&cli, FEED_REWIND) && pattern_find(cli.feed, &request, &pattern, &cli.fault) &&
                write_pattern(&cli, &pattern);
    pattern_free(&pattern);
    return cli_finish(&cli, done);
}
