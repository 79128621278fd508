/* evt2cube: write a stream as a Cube 4 profile, with its wait states and its critical path. */
#include "analysis/waits/basis.h"
#include "cli/cli.h"
#include "formats/cube/export/write.h"

static void warn_of_basis(const struct cli *cli, const struct wait_quality *quality)
{
    if (cli->trace->flags & EVT_PROFILE)
        return;
    char *doubts[] = {basis_of_clocks(cli->trace, quality),
                      cli->trace->flags & EVT_UNALIGNED ? NULL : basis_of_partners(cli->trace, quality),
                      basis_of_guesses(cli->trace, quality)};
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        if (doubts[i])
            cli_warn(cli, "%s", doubts[i]);
        free(doubts[i]);
    }
}

int main(int argc, char **argv)
{
    bool omits_waits = false;
    const struct cli_option options[] = {
        {"no-waits", 0, NULL, "leave out the wait states and the critical path, which is faster", cli_flag,
         &omits_waits},
        {0},
    };
    const struct cli_program program = {
        .name = "evt2cube",
        .operands = "[FILE]",
        .summary = "Write a Cube profile with wait states and the critical path, for Cube and Extra-P.",
        .example = "trace2evt traces.otf2 | evt2cube -o run.cubex",
        .options = options,
    };
    struct cli cli;
    struct wait_quality quality = {0};
    cli_start(&cli, &program, argc, argv);
    bool done = cli_open_binary_output(&cli) && cli_open_feed(&cli, omits_waits ? 0 : FEED_IDENTITIES) &&
                cube_write(cli.feed, &cli.output, omits_waits ? NULL : &quality, &cli.fault);
    if (done && !omits_waits)
        warn_of_basis(&cli, &quality);
    return cli_finish(&cli, done);
}
