/* evt-view: browse a trace in the terminal, from the whole run down to single calls. */
#include <errno.h>
#include <langinfo.h>
#include <locale.h>

#include "base/text/text.h"
#include "browser/overview_text.h"
#include "browser/terminal.h"
#include "cli/cli.h"
#include "cli/filter_options.h"
#include "render/command.h"

enum { MOST_WIDTH = 1000 };

static struct evt_span window = {-EVT_TIME_LIMIT, EVT_TIME_LIMIT};
static uint64_t width = 80;

static const struct cli_option options[] = {
    {"time", 't', "A:B", "start with this window, such as 2s:3s, 500ms: or :1.5s", cli_window, &window},
    {"width", 0, "N", "write N columns if the output is not a terminal (default: 80)", cli_count, &width},
    {0},
};

static const struct cli_program program = {
    .name = "evt-view",
    .operands = "[FILE]",
    .summary = "Browse a trace in the terminal, from the whole run down to single calls. ? lists the keys.",
    .example = "evt-view run.evt\ntrace2evt run/traces.otf2 | evt-view",
    .options = options,
};

/* Checks that the trace has a timeline to show, and narrows the window down to the run. */
static bool check_trace(struct cli *cli)
{
    const struct evt_trace *trace = cli->trace;
    const char *name = evt_reader_name(feed_reader(cli->feed));
    size_t ranks;
    free(evt_ranks(trace, &ranks));
    if (trace->flags & EVT_PROFILE)
        return failf(&cli->fault, "%s is a profile, and has no timeline; evt-metrics and evt-cct show it",
                     name);
    if (!ranks)
        return failf(&cli->fault, "%s has no threads or GPU streams to show; evt-info says what it holds",
                     name);
    if (window.start > trace->span.end || window.end < trace->span.start)
        return fail_usage(&cli->fault, "--time: the trace runs from %s to %s",
                          text_duration((double)trace->span.start).text,
                          text_duration((double)trace->span.end).text);
    window =
        (struct evt_span){max_i64(window.start, trace->span.start), min_i64(window.end, trace->span.end)};
    return true;
}

static bool browse(struct cli *cli, const char *name, bool has_utf8)
{
    bool has_file = cli->operand_count && !text_equals(cli->operands[0], "-") && command_can_quote(name);
    struct browser *browser = browser_new(
        cli->feed, &(struct browser_options){name, has_file ? name : UNNAMED_STREAM, window, cli_duration});
    bool done = terminal_run(browser, has_utf8, &cli->fault);
    output_write(&cli->output, browser->printed.buffer.items, browser->printed.buffer.count);
    if (!browser_free(browser)) {
        cli->feed = NULL;
        cli->trace = NULL;
    }
    return done;
}

static bool view(struct cli *cli)
{
    if (width < BROWSER_LEAST_COLUMNS || width > MOST_WIDTH)
        return fail_usage(&cli->fault, "--width must be from %d to %d", BROWSER_LEAST_COLUMNS, MOST_WIDTH);
    if (!cli_open_feed(cli, FEED_REWIND | FEED_IDENTITIES) ||
        !driver_read_definitions(cli->feed, &cli->fault) || !check_trace(cli) || !cli_open_output(cli))
        return false;
    const char *name = evt_reader_name(feed_reader(cli->feed));
    errno = 0;
    bool has_utf8 = setlocale(LC_CTYPE, "") && text_equals(nl_langinfo(CODESET), "UTF-8");
    memory_check_errno();
    if (cli->output.is_terminal && !cli->output_path)
        return browse(cli, name, has_utf8);
    return overview_write_text(cli->feed, &(struct overview_text_options){name, window, (int)width, has_utf8},
                               &cli->output, &cli->fault);
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, view(&cli));
}
