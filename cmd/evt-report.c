/* evt-report: name what made a run slow, in one screen of text, in a table, or on an HTML page. */
#include "analysis/report/findings.h"
#include "analysis/report/page.h"
#include "base/text/text.h"
#include "cli/cli.h"

static struct page_options page;

static const struct cli_option options[] = {
    {"title", 0, "TEXT", "give the page this heading (default: the file's name)", cli_text, &page.title},
    {"stream-name", 0, "PATH", "call the stream PATH in the suggested commands (default: FILE)", cli_text,
     &page.stream},
    {"index", 0, "URL", "link the page to this list of runs", cli_text, &page.index},
    {0},
};

static const struct cli_program program = {
    .name = "evt-report",
    .operands = "[FILE]",
    .summary =
        "Name what made a run slow, and what a fix would gain. The page adds a timeline, profiles and more.",
    .example = "evt-report -f text run.evt\ntrace2evt run/traces.otf2 | evt-report -o report.html",
    .traits = CLI_WRITES_TABLE,
    .more_formats = (const char *const[]){"html", NULL},
    .format_help = "write in this format (default: html, but text on a terminal)",
    .options = options,
};

static bool write_findings(struct cli *cli)
{
    struct results results = {.is_brief = true};
    const char *stream = page.stream && command_can_quote(page.stream) ? page.stream : UNNAMED_STREAM;
    bool done = results_gather(cli->feed, &results, &cli->fault);
    if (done && cli->style.format == TABLE_TEXT && !cli->style.sort && !cli->style.top) {
        findings_write_text(&results, page.title, stream, &cli->output);
        cli->quiet |= !cli->verbose; /* the text has the warnings already */
    } else if (done) {
        findings_tabulate(&results.findings, stream, &cli->table);
        done = cli_write_table(cli);
    }
    results_free(&results);
    return done;
}

static bool report(struct cli *cli)
{
    const char *file = cli->operand_count && !text_equals(cli->operands[0], "-") ? cli->operands[0] : NULL;
    if (!page.stream)
        page.stream = file;
    if (!page.title)
        page.title = page.stream ? page.stream : "Trace report";
    if (!cli_open_output(cli))
        return false;
    bool wants_page = cli->other_format || (!cli->has_format && !cli->output.is_terminal);
    if (wants_page && cli->output.is_terminal)
        return fail_usage(&cli->fault, "the page is for a browser, not a terminal; give -o report.html");
    if (wants_page && (cli->style.sort || cli->style.top))
        return fail_usage(&cli->fault, "--sort and --top do not apply to the page");
    return cli_open_feed(cli, PAGE_NEEDS) &&
           (wants_page ? page_write(cli->feed, &page, &cli->output, &cli->fault) : write_findings(cli));
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, report(&cli));
}
