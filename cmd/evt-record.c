/* evt-record: run a program with the recorder preloaded. */
#include "cli/cli.h"
#include "cli/filter_options.h"
#include "record/counters.h"
#include "record/launch.h"

static bool parse_ranks(const char *text, void *target, struct fault *fault)
{
    struct number_set ranks = {0};
    bool is_valid = number_set_parse(&ranks, text, fault);
    array_free(&ranks.ranges);
    return is_valid && cli_text(text, target, fault);
}

static void list_counters(struct output *output)
{
    output_text(output, "Counters:\n");
    for (size_t kind = 0; kind < COUNTER_KINDS; kind++)
        output_printf(output, "  %s\n", counter_name(kind));
}

static bool run(struct cli *cli, struct settings settings, int family)
{
    if (cli->operand_count == 0)
        return fail_usage(&cli->fault, "name the program to run after the options");
    if (settings.depth > MAX_SITE_DEPTH)
        return fail_usage(&cli->fault, "--depth must be at most %d", MAX_SITE_DEPTH);
    if (settings.sample && settings.summary)
        return fail_usage(&cli->fault,
                          "--sample needs a timeline: leave --summary out, and reduce the recording "
                          "afterwards with evt-cct -f evt");
    settings.folder = cli->output_path;
    settings.stage = cli->stage;
    settings.compress = cli->compress;
    return launch(settings, family < 0 ? NULL : launch_families[family], cli->operands, &cli->fault);
}

int main(int argc, char **argv)
{
    struct settings settings = {.window = {INT64_MIN, INT64_MAX}, .depth = 1};
    struct cli_choice family = {launch_families, -1};
    const struct cli_option options[] = {
        {"sample", 0, NULL, "sample call stacks, to show which functions take the time", cli_flag,
         &settings.sample},
        {"io", 0, NULL, "record POSIX and stdio reads and writes, by file", cli_flag, &settings.io},
        {"time", 't', "A:B", "record only this window, such as 2s:3s", cli_window, &settings.window},
        {"paused", 0, NULL, "record nothing until MPI_Pcontrol(1)", cli_flag, &settings.paused},
        {"rank", 0, "LIST", "record only these ranks, such as 0-3,7", parse_ranks, &settings.ranks},
        {"exclude", 0, "LIST", "leave out these calls, such as MPI_Iprobe,MPI_Test*", cli_text,
         &settings.excluded},
        {"counters", 0, "LIST", "read these counters at the start and end of each call", cli_text,
         &settings.counters},
        {"depth", 0, "N", "keep N callers of each call instead of one", cli_count, &settings.depth},
        {"summary", 0, NULL, "write a profile instead of a timeline", cli_flag, &settings.summary},
        {"barrier", 0, NULL, "add a barrier before each blocking collective", cli_flag, &settings.barrier},
        {"traceback", 0, NULL, "print the stack on an MPI error or MPI_Abort", cli_flag, &settings.traceback},
        {"mpi", 0, NULL, "name the MPI library, if the program is a script or an interpreter", cli_choice,
         &family},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-record",
        .operands = "-o FOLDER PROGRAM [ARGUMENT]...",
        .summary = "Record an unmodified program, with or without MPI, as one stream per rank.",
        .example = "mpirun -np 4 evt-record -o run/ ./app\nevt-report run/ -o report.html",
        .traits = CLI_WRITES_STREAM | CLI_RUNS_COMMAND | CLI_FILLS_FOLDER,
        .options = options,
        .required_output = "the folder for the recording",
        .more_help = list_counters,
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    return cli_finish(&cli, run(&cli, settings, family.chosen));
}
