/* evt2sqlite: write a stream as an SQLite database. */
#include "cli/cli.h"
#include "formats/sqlite/write.h"

int main(int argc, char **argv)
{
    const struct cli_program program = {
        .name = "evt2sqlite",
        .operands = "-o DATABASE [FILE]",
        .summary = "Write calls, messages, counters and the call tree as an SQLite database.",
        .example = "trace2evt traces.otf2 | evt2sqlite -o run.db\n"
                   "sqlite3 run.db 'SELECT * FROM flat_profile ORDER BY exclusive_ns DESC LIMIT 10'",
        .required_output = "the database",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, cli_open_feed(&cli, FEED_IDENTITIES) &&
                                sqlite_write(cli.feed, cli.output_path, cli.stage, &cli.fault));
}
