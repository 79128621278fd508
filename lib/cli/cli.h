/* Gives all programs their common options, their input and output, their messages and their exit status.
 *
 *     struct cli cli;
 *     cli_start(&cli, &program, argc, argv);
 *     return cli_finish(&cli, cli_open_feed(&cli, 0) && view(cli.feed, &cli.table, &cli.fault) &&
 *                                 cli_write_table(&cli));
 */
#ifndef EVT_CLI_CLI_H
#define EVT_CLI_CLI_H

#include "cli/option.h"
#include "evt/feed.h"
#include "evt/writer.h"
#include "render/table/table_write.h"

enum cli_status { CLI_DONE, CLI_FAILED, CLI_USAGE, CLI_THRESHOLD };

enum { CLI_MOST_JOBS = 1024 };

enum cli_trait {
    CLI_WRITES_STREAM = 1,  /* it has -z */
    CLI_WRITES_TABLE = 2,   /* it has -f, --sort and --top */
    CLI_WRITES_FOLDER = 4,  /* -o is a folder that it replaces */
    CLI_MANY_OPERANDS = 8,  /* without this, it takes at most one */
    CLI_RUNS_COMMAND = 16,  /* options end at the first operand */
    CLI_FILLS_FOLDER = 32,  /* -o is a folder that it adds to */
    CLI_NAMES_SCRATCH = 64, /* it makes named temporary files, which a signal must remove */
};

struct cli_program {
    const char *name;
    const char *operands;             /* "[FILE]" */
    const char *summary;              /* one sentence */
    const char *example;              /* one or more lines */
    unsigned traits;                  /* enum cli_trait */
    const struct cli_option *options; /* ended by a zeroed one; may be NULL */
    const char *const *more_formats;  /* what -f takes besides the table's; ended by NULL; may be NULL */
    const struct view *views;         /* the views that --help lists; may be NULL */
    void (*more_help)(struct output *output); /* adds another list to --help; may be NULL */
    const char *format_help;                  /* the help for -f, if its default is not text */
    const char *required_output; /* what -o must name, such as "the database"; NULL if stdout will do */
};

struct cli {
    const struct cli_program *program;
    char **operands;
    size_t operand_count;
    const char *output_path; /* NULL without -o */
    bool quiet, verbose, compress, force;
    uint64_t jobs; /* from 1 to CLI_MOST_JOBS */
    struct table_style style;
    const char *other_format; /* one of more_formats, or NULL for a table */
    bool has_format;          /* -f or the ending of -o has chosen one */
    uint64_t options_given;   /* a bit for each of the program's own options, by index */
    char *stage;              /* the name, version and options, for provenance */

    /* cli_finish releases all of these. */
    struct fault fault;
    struct feed *feed;
    struct evt_trace *trace; /* the feed's, or the one made by cli_new_trace; its notes are reported */
    struct output output;
    struct evt_writer *writer;
    struct table table;
    bool passed_threshold; /* makes the status of a successful run CLI_THRESHOLD */
};

/* Reads the options and prepares the process. Exits after --help, --version or a usage error. */
void cli_start(struct cli *cli, const struct cli_program *program, int argc, char **argv);

/* Fails if the output would replace this input or one of its files. cli_start has checked the operands, so
 * this is for inputs that an option names. */
bool cli_output_spares(struct cli *cli, const char *input);

/* Opens the first operand, or stdin, as cli->feed. `needs` is a set of enum feed_need. */
bool cli_open_feed(struct cli *cli, unsigned needs);

/* Makes cli->trace, for a program that builds its trace instead of reading one. */
struct evt_trace *cli_new_trace(struct cli *cli);

/* These open cli->output. The second refuses a terminal. */
bool cli_open_output(struct cli *cli);
bool cli_open_binary_output(struct cli *cli);

/* Opens cli->writer on the output, for `trace`, and adds this stage to it. `options` may be NULL. */
bool cli_open_writer(struct cli *cli, struct evt_trace *trace, const struct evt_writer_options *options);

/* Writes cli->table to the output. */
bool cli_write_table(struct cli *cli);

/* These print a line on stderr after the program's name, escaped for terminals. A warning is printed unless
 * -q is given, and a detail only with -v. */
void cli_warn(const struct cli *cli, const char *format, ...) PRINTF_LIKE(2);
void cli_detail(const struct cli *cli, const char *format, ...) PRINTF_LIKE(2);

/* Reports what this stage dropped, repaired or guessed in a trace, and warns if the trace is partial. */
void cli_report_notes(const struct cli *cli, const struct evt_trace *trace);

/* If `done` is true, this ends the stream, commits the output, and reports the remarks and notes. Otherwise
 * it reports the fault. Returns the exit status. */
int cli_finish(struct cli *cli, bool done);

#endif
