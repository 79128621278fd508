/* evt2perfetto: write a stream as a Perfetto trace. */
#include "cli/cli.h"
#include "formats/perfetto/write.h"

int main(int argc, char **argv)
{
    static const struct cli_program program = {
        .name = "evt2perfetto",
        .operands = "[FILE]",
        .summary = "Convert a stream to Perfetto's own format, for timelines too large for JSON.",
        .example = "trace2evt run/traces.otf2 | evt2perfetto -o run.pftrace",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_open_binary_output(&cli) && cli_open_feed(&cli, FEED_IDENTITIES) &&
                                perfetto_write(cli.feed, &cli.output, &cli.fault));
}
