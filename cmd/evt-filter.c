/* evt-filter: cut a stream down to a window, some ranks or some calls. */
#include "cli/cli.h"
#include "cli/filter_options.h"

static bool run(struct cli *cli, struct filter *filter)
{
    struct evt_writer_options writing = filter_writer_options(filter);
    struct filter_warnings warnings = {0};
    bool done = cli_open_feed(cli, filter_needs(filter)) && cli_open_writer(cli, cli->trace, &writing) &&
                filter_run(filter, cli->feed, cli->writer, &warnings, &cli->fault);
    for (size_t i = 0; i < warnings.sentences.count; i++) {
        cli_warn(cli, "%s", warnings.sentences.items[i]);
        free(warnings.sentences.items[i]);
    }
    array_free(&warnings.sentences);
    return done;
}

static void list_classes(struct output *output)
{
    output_text(output, "Classes:\n");
    for (size_t i = 0; i < EVT_CLASS_COUNT; i++)
        output_printf(output, "  %s\n", evt_class_names[i]);
}

int main(int argc, char **argv)
{
    struct filter filter = filter_keeping_all();
    const struct cli_option options[] = {
        {"time", 't', "A:B", "keep this window of time, such as 2s:3s, 500ms: or :1.5s", cli_window,
         &filter.window},
        {"since", 0, "PATTERN", "start each rank where its first matching call starts", cli_call_start,
         &filter.opening},
        {"after", 0, "PATTERN", "start each rank where its first matching call ends", cli_call_end,
         &filter.opening},
        {"before", 0, "PATTERN", "end each rank where its last matching call starts", cli_call_start,
         &filter.closing},
        {"through", 0, "PATTERN", "end each rank where its last matching call ends", cli_call_end,
         &filter.closing},
        {"step", 0, "N|A:B", "keep these steps, and the GPU work that they launched", cli_steps,
         &filter.steps},
        {"rank", 0, "LIST", "keep these ranks, such as 0-3,7", cli_numbers, &filter.ranks},
        {"thread", 0, "LIST", "keep these threads of each rank", cli_numbers, &filter.threads},
        {"region", 0, "PATTERN", "keep the calls that match this name or regular expression", cli_pattern,
         &filter.regions},
        {"branch", 0, "PATTERN", "keep the matching calls, those inside them, and their GPU work",
         cli_pattern, &filter.branches},
        {"exclude", 0, "PATTERN", "leave out the matching calls; their time goes to the caller", cli_pattern,
         &filter.excluded},
        {"class", 0, "LIST", "keep the calls of these classes, such as user,mpi,io", cli_classes,
         &filter.classes},
        {"exclude-class", 0, "LIST", "leave out the calls of these classes", cli_classes,
         &filter.excluded_classes},
        {"depth", 0, "N", "keep the outermost N levels of the calls that remain", cli_count, &filter.depth},
        {"min-duration", 0, "TIME", "keep the calls that last at least this long, such as 10us", cli_length,
         &filter.min_duration},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-filter",
        .operands = "[FILE]",
        .summary = "Cut a stream down to a time window, some ranks or some calls, with its nesting intact.",
        .example = "evt-filter --time 2s:3s --rank 0-3 run.evt | evt2chrome -o window.json\n"
                   "evt-filter --after MPI_Init --before MPI_Finalize run.evt | evt-metrics",
        .traits = CLI_WRITES_STREAM,
        .options = options,
        .more_help = list_classes,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    int status = cli_finish(&cli, run(&cli, &filter));
    filter_free(&filter);
    return status;
}
