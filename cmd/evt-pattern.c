/* evt-pattern: find the phase that a program repeats, and the occurrences that stand out. */
#include "analysis/pattern/views/pattern_report.h"
#include "base/text/decimal.h"
#include "cli/views.h"

static struct pattern_options request;
static const char *start;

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
    {"start", 0, "PATTERN", "begin an occurrence at each call of this region (default: find one)", cli_text,
     &start},
    {"rank", 0, "N", "look at this rank instead of the lowest", parse_number, &request.rank},
    {"thread", 0, "N", "look at this thread instead of the busiest", parse_number, &request.thread},
    {"tolerance", 0, "PERCENT",
     "never call a length odd that is this close to the median\n"
     "(default: 20)",
     cli_real, &request.tolerance},
    {"odd", 0, NULL, "list only the odd occurrences", cli_flag, &request.only_odd},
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

int main(int argc, char **argv)
{
    struct cli cli;
    struct cli_view chosen = {.views = pattern_views};
    request = pattern_defaults;
    cli_start(&cli, &program, argc, argv);
    struct view_options view_options = {
        .regions = &start, .region_count = start != NULL, .particular = &request};
    return cli_finish(&cli, cli_run_view(&cli, &chosen, &view_options));
}
