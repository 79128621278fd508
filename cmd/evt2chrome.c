/* evt2chrome: write a stream as Chrome trace-event JSON, for Perfetto and chrome://tracing. */
#include "base/text/text.h"
#include "cli/cli.h"
#include "formats/chrome/write.h"

static bool write_file(struct cli *cli)
{
    if (!cli_open_output(cli) || !cli_open_feed(cli, FEED_IDENTITIES))
        return false;
    bool is_gzip = cli->output_path && text_ends_with(cli->output_path, ".gz");
    uint64_t size;
    if (!chrome_write(cli->feed, &cli->output, is_gzip, &size, &cli->fault))
        return false;
    if (size > CHROME_VIEWER_LIMIT)
        cli_warn(cli,
                 "this is %s of JSON, and viewers fail from about 1 GiB: use --split-size 200M -o FOLDER, "
                 "or evt2perfetto, or cut the stream with evt-filter",
                 text_bytes((double)size).text);
    return true;
}

static bool write_parts(struct cli *cli, uint64_t size)
{
    if (!cli->output_path || text_equals(cli->output_path, "-"))
        return fail_usage(&cli->fault, "--split-size needs -o FOLDER");
    return cli_open_feed(cli, FEED_IDENTITIES | FEED_REWIND) &&
           chrome_write_parts(cli->feed, cli->output_path, size, cli->force, &cli->fault);
}

int main(int argc, char **argv)
{
    uint64_t split_size = 0;
    const struct cli_option options[] = {
        {"split-size", 0, "SIZE",
         "split the trace by time into files of at most SIZE, such as 200M;\n"
         "-o names their folder",
         cli_size, &split_size},
        {0},
    };
    const struct cli_program program = {
        .name = "evt2chrome",
        .operands = "[FILE]",
        .summary = "Convert a stream to Chrome trace-event JSON; gzip it if the output's name ends in .gz.",
        .example = "trace2evt run/traces.otf2 | evt2chrome -o run.json.gz\n"
                   "evt2chrome run.evt --split-size 200M -o parts",
        .traits = CLI_WRITES_FOLDER,
        .options = options,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, split_size ? write_parts(&cli, split_size) : write_file(&cli));
}
