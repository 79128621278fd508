/* evt-report: one self-contained HTML page on a trace. */
#include "analysis/report/page.h"
#include "base/text/text.h"
#include "cli/cli.h"

static struct page_options page;

static const struct cli_option options[] = {
    {"title", 0, "TEXT", "the page's heading (default: the file's name)", cli_text, &page.title},
    {"stream-name", 0, "PATH", "what the page's commands call the stream (default: FILE)", cli_text,
     &page.stream},
    {"index", 0, "URL", "link the page to this list of runs", cli_text, &page.index},
    {0},
};

static const struct cli_program program = {
    .name = "evt-report",
    .operands = "[FILE]",
    .summary = "Write one self-contained HTML page: findings, timeline, flame graph, profile and more.",
    .example = "trace2evt run/traces.otf2 | evt-report -o report.html",
    .options = options,
};

static bool report(struct cli *cli)
{
    const char *file = cli->operand_count && !text_equals(cli->operands[0], "-") ? cli->operands[0] : NULL;
    if (!page.stream)
        page.stream = file;
    if (!page.title)
        page.title = page.stream ? page.stream : "Trace report";
    if (!cli_open_output(cli))
        return false;
    if (cli->output.is_terminal)
        return fail_usage(&cli->fault, "the page is for a browser, not a terminal; give -o report.html");
    return cli_open_feed(cli, PAGE_NEEDS) && page_write(cli->feed, &page, &cli->output, &cli->fault);
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, report(&cli));
}
