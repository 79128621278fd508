/* evt2paraver: write a stream as a Paraver trace. */
#include "base/text/text.h"
#include "cli/cli.h"
#include "formats/paraver/write/write.h"

static bool convert(struct cli *cli)
{
    const char *path = cli->output_path;
    if (!text_ends_with(path, ".prv.gz") && !text_ends_with(path, ".prv"))
        return fail_usage(&cli->fault,
                          "%s: the name must be NAME.prv or NAME.prv.gz, as the other two files of the trace "
                          "are named after it",
                          path);
    return (cli->force || paraver_may_replace_labels(path, &cli->fault)) && cli_open_output(cli) &&
           cli_open_feed(cli, FEED_IDENTITIES) && paraver_write(cli->feed, &cli->output, path, &cli->fault);
}

int main(int argc, char **argv)
{
    static const struct cli_program program = {
        .name = "evt2paraver",
        .operands = "-o NAME.prv [FILE]",
        .summary = "Write a stream as a Paraver trace: NAME.prv, NAME.pcf and NAME.row.",
        .example = "trace2evt run/traces.otf2 | evt2paraver -o run.prv",
        .required_output = "the file NAME.prv or NAME.prv.gz",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, convert(&cli));
}
