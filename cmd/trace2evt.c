/* trace2evt: turn a trace of any supported format into a stream. */
#include <unistd.h>

#include "cli/cli.h"
#include "formats/common/detect/detect.h"
#include "formats/common/import/run.h"
#include "formats/common/import/shard.h"

static bool parse_format(const char *text, void *target, struct fault *fault)
{
    const struct format **format = target;
    *format = format_named(text);
    return *format || fail_usage(fault, "'%s' is not one of the formats that --help lists", text);
}

static bool parse_shard(const char *text, void *target, struct fault *fault)
{
    return shard_parse(text, target, fault);
}

static void list_formats(struct output *output)
{
    output_text(output, "Formats:\n");
    for (size_t i = 0; i < format_count; i++)
        output_printf(output, "  %-13s %s\n", formats[i]->name, formats[i]->summary);
}

enum { CLOCK_ALIGNED, CLOCK_RAW };

static struct import_request request;
static struct shard shard;
static bool identifies;
static struct cli_choice clock_choice = {(const char *const[]){"aligned", "raw", NULL}, CLOCK_ALIGNED};
static struct cli_texts renames, classes;

static const struct cli_option options[] = {
    {"from", 0, "FORMAT", "read this format instead of finding it from the content", parse_format,
     &request.format},
    {"salvage", 0, NULL, "keep what can be read of a damaged trace", cli_flag, &request.options.salvage},
    {"clock", 0, NULL, "align the ranks' clocks (the default), or leave them raw", cli_choice, &clock_choice},
    {"shard", 0, "K/N|auto",
     "divide the ranks into N parts, and read only part K, from 0;\n"
     "auto takes both numbers from mpirun or Slurm",
     parse_shard, &shard},
    {"kinds", 0, "LIST",
     "read only these kinds of event from Nsight Systems or perf,\n"
     "such as nvtx,kernel",
     cli_text, &request.options.kinds},
    {"rename", 0, "s/OLD/NEW/", "rewrite region names, as sed -E would; repeatable", cli_texts, &renames},
    {"class", 0, "PATTERN=CLASS", "give the matching regions a class, such as user or mpi; repeatable",
     cli_texts, &classes},
    {"identify", 0, NULL, "convert nothing, and print the format of each input", cli_flag, &identifies},
    {0},
};

static const struct cli_program program = {
    .name = "trace2evt",
    .operands = "[INPUT...]",
    .summary = "Turn a trace or profile into an event stream. Several inputs are the ranks of one run.",
    .example = "trace2evt run/traces.otf2 | evt-match | evt-metrics\n"
               "trace2evt --rename 's/, op_id = [0-9]+//' report.sqlite -z -o report.evt",
    .traits = CLI_WRITES_STREAM | CLI_MANY_OPERANDS | CLI_NAMES_SCRATCH,
    .options = options,
    .more_help = list_formats,
};

static struct import *open_import(struct cli *cli)
{
    static char dash[] = "-";
    static char *const standard_input[] = {dash};
    if (!cli->operand_count && isatty(STDIN_FILENO)) {
        fault_set(&cli->fault, FAULT_USAGE, "name a trace, or pipe one in");
        return NULL;
    }
    request.paths = cli->operand_count ? cli->operands : standard_input;
    request.path_count = max_size(cli->operand_count, 1);
    request.options.jobs = (unsigned)cli->jobs;
    request.options.raw_clock = clock_choice.chosen == CLOCK_RAW;
    request.options.shard = shard.index;
    request.options.shard_count = shard.count;
    request.renames = renames.list.items;
    request.rename_count = renames.list.count;
    request.classes = classes.list.items;
    request.class_count = classes.list.count;
    return import_new(&request, &cli->fault);
}

static bool convert(struct cli *cli, struct import *import)
{
    const struct format *format = import_format(import);
    cli_detail(cli, "reading %s", format->summary);
    if (!request.format) {
        char *stage = memory_printf("%s --from %s", cli->stage, format->name);
        free(cli->stage);
        cli->stage = stage;
    }
    struct evt_writer_options writer_options = import_writer_options(import);
    struct evt_trace *trace = cli_new_trace(cli);
    return cli_open_writer(cli, trace, &writer_options) &&
           import_run(import, trace, cli->writer, &cli->fault);
}

static const char *name_of_foreign(const struct detection *found)
{
    if (found->is_own)
        return NULL;
    if (found->format)
        return found->format->name;
    if (found->miss == MISS_TRACE || found->miss == MISS_COMPANION || found->is_side_file)
        return "unsupported";
    return found->miss == MISS_ARCHIVE ? "archive" : NULL;
}

static bool identify(struct cli *cli)
{
    bool done =
        cli->operand_count ? cli_open_output(cli) : fail_usage(&cli->fault, "--identify needs a file");
    for (size_t i = 0; done && i < cli->operand_count; i++) {
        struct detection found = {0};
        done = detect_unnamed(cli->operands[i], &found, &cli->fault);
        const char *name = name_of_foreign(&found);
        output_printf(&cli->output, "%s\n", name ? name : "");
        detection_free(&found);
    }
    return done;
}

int main(int argc, char **argv)
{
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    struct import *import = identifies ? NULL : open_import(&cli);
    int status = cli_finish(&cli, identifies ? identify(&cli) : import && convert(&cli, import));
    import_free(import);
    array_free(&renames.list);
    array_free(&classes.list);
    return status;
}
