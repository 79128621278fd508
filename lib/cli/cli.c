#include "cli/cli.h"

#include <unistd.h>

#include "analysis/advice.h"
#include "base/text/text.h"
#include "cli/arguments.h"
#include "cli/guard.h"
#include "cli/process.h"
#include "cli/recording.h"
#include "engine/rank_claims.h"

/* The warning names any missing ranks, since a report's conclusions are only about the others. The caller
 * frees it. */
static char *partial_warning(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->notes.count; i++)
        if (text_starts_with(trace->notes.items[i].what, MISSING_RANKS_NOTE))
            return memory_printf("this trace is partial: it lacks the %s", trace->notes.items[i].what);
    return memory_printf("this trace is partial: %s", advice_why_partial(trace));
}

static void say(const struct cli *cli, const char *text)
{
    process_hide_progress();
    text_say(cli->program->name, text);
}

__attribute__((format(printf, 2, 0))) static void say_formatted(const struct cli *cli, const char *format,
                                                                va_list arguments)
{
    char *text = memory_vprintf(format, arguments);
    say(cli, text);
    free(text);
}

void cli_warn(const struct cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!cli->quiet)
        say_formatted(cli, format, arguments);
    va_end(arguments);
}

void cli_detail(const struct cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (cli->verbose)
        say_formatted(cli, format, arguments);
    va_end(arguments);
}

void cli_start(struct cli *cli, const struct cli_program *program, int argc, char **argv)
{
    *cli = (struct cli){.program = program};
    process_prepare(program->name);
    enum arguments_outcome outcome = arguments_read(cli, argc, argv);
    if (outcome != ARGUMENTS_RUN)
        exit(cli_finish(cli, outcome == ARGUMENTS_ANSWERED));
    if (program->traits & CLI_RUNS_COMMAND)
        return;
    process_prepare_for_work();
    evt_set_folder_opener(recording_open);
    if (!guard_output(cli))
        exit(cli_finish(cli, false));
    if (cli->output_path || program->traits & CLI_NAMES_SCRATCH)
        process_clean_up_on_signals();
    /* In a pipeline only the first program, which names its input, shows progress. */
    if (cli->operand_count && !cli->quiet && isatty(STDERR_FILENO))
        process_show_progress();
}

bool cli_open_feed(struct cli *cli, unsigned needs)
{
    if (cli->operand_count == 0 && isatty(STDIN_FILENO))
        return fail_usage(&cli->fault, "no input: name a stream, or pipe one in from trace2evt");
    cli->feed = feed_open(cli->operand_count ? cli->operands[0] : NULL, needs, &cli->fault);
    if (!cli->feed)
        return false;
    feed_set_jobs(cli->feed, (unsigned)cli->jobs);
    cli->trace = feed_trace(cli->feed);
    return true;
}

struct evt_trace *cli_new_trace(struct cli *cli)
{
    return cli->trace = evt_trace_new();
}

bool cli_open_output(struct cli *cli)
{
    if (!cli->output.name && !output_open(&cli->output, cli->output_path, &cli->fault))
        return false;
    if (cli->output.is_terminal)
        process_hide_progress();
    return true;
}

bool cli_open_binary_output(struct cli *cli)
{
    return cli_open_output(cli) &&
           (!cli->output.is_terminal ||
            fail_usage(
                &cli->fault,
                "binary output is not written to a terminal: pipe it into another program, or give -o FILE"));
}

bool cli_open_writer(struct cli *cli, struct evt_trace *trace, const struct evt_writer_options *options)
{
    if (!cli_open_binary_output(cli))
        return false;
    struct evt_writer_options all = options ? *options : (struct evt_writer_options){0};
    all.compress |= cli->compress;
    evt_add_stage(trace, cli->stage);
    cli->writer = evt_writer_new(&cli->output, trace, &all);
    return true;
}

bool cli_write_table(struct cli *cli)
{
    if (cli->trace && cli->trace->flags & EVT_PARTIAL) {
        char *warning = partial_warning(cli->trace);
        table_finding(&cli->table, "Note: %s.", warning);
        free(warning);
    }
    return cli_open_output(cli) && table_write(&cli->table, &cli->style, &cli->output, &cli->fault);
}

void cli_report_notes(const struct cli *cli, const struct evt_trace *trace)
{
    struct evt_note *notes = evt_sorted_notes(trace);
    for (size_t i = 0; i < trace->notes.count; i++)
        if (notes[i].own && (notes[i].kind != EVT_REMARK || cli->verbose))
            cli_warn(cli, "%s %s: %s", evt_note_kind_names[notes[i].kind], notes[i].what,
                     text_count((int64_t)notes[i].own).text);
    free(notes);
    if (trace->flags & EVT_PARTIAL) {
        char *warning = partial_warning(trace);
        cli_warn(cli, "%s", warning);
        free(warning);
    }
}

/* Some warnings also stand above a text table, and a terminal need not show them twice. */
static bool is_on_screen(const struct cli *cli, const char *remark)
{
    if (cli->output_path || !isatty(STDOUT_FILENO) || cli->style.format != TABLE_TEXT ||
        !isatty(STDERR_FILENO))
        return false;
    for (size_t i = 0; i < cli->table.findings.count; i++)
        if (strstr(cli->table.findings.items[i], remark))
            return !cli->other_format;
    return false;
}

static void report_success(const struct cli *cli)
{
    if (cli->feed) {
        struct evt_reader_totals totals = evt_reader_totals(feed_reader(cli->feed));
        cli_detail(cli, "read %s records in %s", text_count((int64_t)totals.records).text,
                   text_bytes((double)totals.bytes).text);
    }
    if (cli->trace)
        cli_report_notes(cli, cli->trace);
    for (size_t i = 0; i < cli->table.remarks.count; i++)
        if (!is_on_screen(cli, cli->table.remarks.items[i]))
            cli_warn(cli, "%s", cli->table.remarks.items[i]);
}

static enum cli_status report_failure(const struct cli *cli)
{
    say(cli, cli->fault.text);
    if (cli->fault.kind != FAULT_USAGE)
        return CLI_FAILED;
    say(cli, "--help lists the options");
    return CLI_USAGE;
}

int cli_finish(struct cli *cli, bool done)
{
    process_hide_progress();
    done = done && (!cli->writer || evt_writer_finish(cli->writer, &cli->fault)) &&
           (!cli->output.name || output_commit(&cli->output, &cli->fault));
    enum cli_status status = !done ? report_failure(cli) : cli->passed_threshold ? CLI_THRESHOLD : CLI_DONE;
    process_keep_status((int)status);
    if (done)
        report_success(cli);
    evt_writer_free(cli->writer);
    output_discard(&cli->output);
    table_free(&cli->table);
    if (cli->feed && cli->trace == feed_trace(cli->feed))
        cli->trace = NULL;
    feed_close(cli->feed);
    evt_trace_free(cli->trace);
    free(cli->stage);
    return (int)status;
}
