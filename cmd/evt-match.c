/* evt-match: pair the start of each call with its end, and number the messages. */
#include "cli/cli.h"
#include "engine/driver.h"

static bool write_block(const struct visit *visit, struct fault *fault)
{
    evt_write_block(visit->result, visit->block);
    return evt_writer_ok(visit->result, fault);
}

static bool copy_blocks(struct feed *feed, struct evt_writer *writer, struct fault *fault)
{
    const struct pass copy = {
        .needs = PASS_IDENTITIES | PASS_ONLY_FORWARDS, .result = writer, .take_block = write_block};
    return driver_run(feed, &copy, 1, fault);
}

int main(int argc, char **argv)
{
    bool strict = false;
    const struct cli_option options[] = {
        {"strict", 0, NULL, "fail instead of repairing calls", cli_flag, &strict},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-match",
        .operands = "[FILE]",
        .summary =
            "Pair the start of each call with its end, and number messages so that both ends can be paired.",
        .example = "trace2evt traces.otf2 | evt-match -z -o run.evt",
        .traits = CLI_WRITES_STREAM,
        .options = options,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_open_feed(&cli, FEED_IDENTITIES | (strict ? FEED_STRICT : 0)) &&
                                cli_open_writer(&cli, cli.trace, NULL) &&
                                copy_blocks(cli.feed, cli.writer, &cli.fault));
}
