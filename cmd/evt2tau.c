/* evt2tau: write a stream as a TAU profile, for ParaProf and pprof. */
#include "cli/cli.h"
#include "formats/tau/write.h"

int main(int argc, char **argv)
{
    bool flat = false;
    uint64_t depth = UINT64_MAX;
    const struct cli_option options[] = {
        {"flat", 0, NULL, "write no call paths", cli_flag, &flat},
        {"depth", 0, "N", "keep the last N names of each call path (default: all)", cli_count, &depth},
        {0},
    };
    const struct cli_program program = {
        .name = "evt2tau",
        .operands = "-o FOLDER [FILE]",
        .summary = "Write a stream as a TAU profile, for ParaProf and pprof.",
        .example = "trace2evt traces.otf2 | evt2tau -o run.tau",
        .traits = CLI_WRITES_FOLDER,
        .options = options,
        .required_output = "the folder for the profile",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    struct tau_write_options settings = {
        .folder = cli.output_path, .force = cli.force, .depth = flat ? 1 : depth};
    return cli_finish(&cli, cli_open_feed(&cli, 0) && tau_write(cli.feed, &settings, &cli.fault));
}
