/* evt-dump: print every record of a stream as a row. */
#include "analysis/info/dump_view.h"
#include "cli/cli.h"

int main(int argc, char **argv)
{
    const struct cli_program program = {
        .name = "evt-dump",
        .operands = "[FILE]",
        .summary = "Print every record of a stream, thread by thread, or in order of time with --sort time.",
        .example = "trace2evt traces.otf2 | evt-dump --sort time -f csv -o events.csv",
        .traits = CLI_WRITES_TABLE,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_open_feed(&cli, FEED_IDENTITIES) && cli_open_output(&cli) &&
                                dump_records(cli.feed, &cli.style, &cli.output, &cli.fault));
}
