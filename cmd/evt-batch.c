/* evt-batch: process the new and changed traces under a folder, from cron. */
#include "batch/batch.h"
#include "cli/cli.h"

#define DEFAULT_SETTLE (INT64_C(60) * 1000000000)

static bool parse_conversions(const char *text, void *target, struct fault *fault)
{
    const char *names[BATCH_STEP_COUNT + 1] = {0};
    enum batch_step steps[BATCH_STEP_COUNT];
    size_t count = 0;
    for (enum batch_step step = STEP_STREAM; step < BATCH_STEP_COUNT; step++)
        if (batch_steps[step].is_conversion) {
            names[count] = batch_steps[step].name;
            steps[count++] = step;
        }
    unsigned chosen = 0;
    bool known = cli_choose_many(text, names, &chosen, fault);
    for (size_t i = 0; i < count; i++)
        if (chosen & 1U << i)
            *(unsigned *)target |= 1U << steps[i];
    return known;
}

static bool parse_percent(const char *text, void *target, struct fault *fault)
{
    return cli_real(text, &(double){0}, fault) && cli_text(text, target, fault);
}

static void tell(void *context, enum batch_news news, const char *trace, const char *text)
{
    struct cli *cli = context;
    cli->passed_threshold |= news == BATCH_REGRESSION;
    (news == BATCH_PROGRESS ? cli_detail : cli_warn)(cli, "%s: %s", trace, text);
}

static bool run(struct cli *cli, struct batch_options batch, const struct cli_texts *excluded)
{
    if (cli->operand_count == 0)
        return fail_usage(&cli->fault, "name the folder that holds the traces");
    batch.steps |= batch.baseline ? 1U << STEP_BASELINE : 0;
    batch.finding.root = cli->operands[0];
    batch.finding.excluded = excluded->list.items;
    batch.finding.excluded_count = excluded->list.count;
    batch.output = cli->output_path;
    batch.jobs = (unsigned)cli->jobs;
    batch.tell = tell;
    batch.context = cli;
    return batch_run(batch, &cli->fault);
}

int main(int argc, char **argv)
{
    struct batch_options batch = {.steps = 1U << STEP_STREAM | 1U << STEP_FIGURES | 1U << STEP_REPORT |
                                           1U << STEP_HISTORY,
                                  .fail_over = "10",
                                  .settle = DEFAULT_SETTLE};
    struct cli_texts excluded = {0};
    const struct cli_option options[] = {
        {"to", 0, "chrome|perfetto|otf2|tau|sqlite|cube|paraver",
         "also convert each trace to these formats, separated by commas", parse_conversions, &batch.steps},
        {"baseline", 0, "FILE",
         "judge runs against this stream instead of earlier runs,\n"
         "if they have its program and its number of ranks",
         cli_text, &batch.baseline},
        {"fail-over", 0, "PERCENT", "count growth of more than this as a regression (default: 10)",
         parse_percent, &batch.fail_over},
        {"salvage", 0, NULL, "keep what can be read of damaged traces", cli_flag, &batch.salvage},
        {"settle", 0, "TIME", "leave a trace for later if it changed within TIME (default: 1m)", cli_duration,
         &batch.settle},
        {"exclude", 0, "PATTERN", "skip files and folders that match this shell pattern; repeatable",
         cli_texts, &excluded},
        {"folders", 0, NULL, "take the files of one format in a folder as ranks of one run", cli_flag,
         &batch.finding.joins_folders},
        {0},
    };
    const struct cli_program program = {
        .name = "evt-batch",
        .operands = "ROOT -o FOLDER",
        .summary = "Report on each new or changed trace under a folder, and judge it against earlier runs.",
        .example = "evt-batch traces/ -o reports/ --to perfetto --baseline baseline.evt",
        .traits = CLI_FILLS_FOLDER,
        .options = options,
        .required_output = "the folder for the results",
    };
    struct cli cli;
    cli_start(&cli, &program, argc, argv);
    int status = cli_finish(&cli, run(&cli, batch, &excluded));
    array_free(&excluded.list);
    return status;
}
