/* evt-merge: join shards, or the files of a recording, into one stream. */
#include "analysis/merge/merge.h"
#include "cli/cli.h"

static bool run(struct cli *cli, struct merge_options *options)
{
    if (cli->operand_count == 0)
        return fail_usage(&cli->fault, "no input: name the streams, or their folder");
    if (!cli_open_binary_output(cli))
        return false;
    unsetenv("DEBUGINFOD_URLS"); /* libdw would tell that server which programs were recorded */
    options->stage = cli->stage;
    cli->writer = evt_writer_new(&cli->output, cli_new_trace(cli),
                                 &(struct evt_writer_options){.compress = cli->compress});
    return merge_streams(cli->operands, cli->operand_count, options, cli->trace, cli->writer, &cli->fault);
}

int main(int argc, char **argv)
{
    struct merge_options merging = {0};
    const struct cli_option options[] = {
        {"salvage", 0, NULL, "join what there is of a killed run or an incomplete set", cli_flag,
         &merging.salvage},
        {"follow", 0, NULL, "read a recording while it grows, until the run ends", cli_flag, &merging.follow},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-merge",
        .operands = "FILE|FOLDER...",
        .summary = "Join the shards of a trace, or the ranks of a recording, into one stream.",
        .example =
            "evt-merge run/*.evt | evt-comm --view mpi\nevt-merge --follow run/ | evt-variance --follow",
        .traits = CLI_WRITES_STREAM | CLI_MANY_OPERANDS,
        .options = options,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, run(&cli, &merging));
}
