/* evt2otf2: write a stream as an OTF2 archive, for Vampir and other readers of that format. */
#include "cli/cli.h"
#include "formats/otf2/write.h"

int main(int argc, char **argv)
{
    const struct cli_program program = {
        .name = "evt2otf2",
        .operands = "-o FOLDER [FILE]",
        .summary = "Write a stream as the OTF2 archive FOLDER/traces.otf2.",
        .example = "trace2evt rank-*.json.gz | evt2otf2 -o run",
        .traits = CLI_WRITES_FOLDER,
        .required_output = "the folder for the archive",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_open_feed(&cli, FEED_REWIND) &&
                                otf_write(cli.feed, cli.output_path, cli.force, &cli.fault));
}
