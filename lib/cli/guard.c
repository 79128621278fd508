#include "cli/guard.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/merge.h"
#include "base/files/folder.h"
#include "base/files/sibling.h"
#include "base/text/text.h"
#include "evt/reader.h"

static bool is_same_file(const char *input, const struct stat *output)
{
    struct stat status;
    return (text_equals(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) == 0 &&
           status.st_dev == output->st_dev && status.st_ino == output->st_ino;
}

/* An input of several files is either a folder, or an OTF2 anchor NAME.otf2 with NAME.def and the folder
 * NAME. */
static bool belongs_to(const char *input, const char *real_output)
{
    char *real = path_real(input);
    if (!real)
        return false;
    bool is_anchor = text_ends_with(real, ".otf2");
    if (is_anchor)
        *strrchr(real, '.') = '\0';
    const char *rest = text_starts_with(real_output, real) ? real_output + strlen(real) : "";
    free(real);
    return *rest == '/' || (is_anchor && text_equals(rest, ".def"));
}

/* A stream that lies among a trace's files is the output of an earlier run. */
static bool is_part_of(const char *input, const char *output)
{
    char *real = path_real(output);
    bool is_part = real && belongs_to(input, real) && !evt_is_stream(real);
    free(real);
    return is_part;
}

static bool is_recording(const char *path)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_reader *reader =
        evt_reader_open(path, trace, &(struct evt_reader_options){.salvage = true}, &(struct fault){0});
    bool is_raw = evt_find_metadata(trace, EVT_NONE, KEY_RECORDED);
    evt_reader_close(reader);
    evt_trace_free(trace);
    return is_raw;
}

/* A program that writes tables too writes a stream only with -f evt. */
static bool writes_stream(const struct cli *cli)
{
    unsigned traits = cli->program->traits;
    return traits & CLI_WRITES_STREAM &&
           (!(traits & CLI_WRITES_TABLE) || (cli->other_format && text_equals(cli->other_format, "evt")));
}

/* This catches `-o rank-*.json`, where the output's name was forgotten, and a pipeline that ends on its own
 * input. trace2evt is asked, so that the other programs need not link every reader. */
static bool check_no_trace_is_lost(struct cli *cli)
{
    static const char remedy[] = "give -o another name, or add --force";
    const char *path = cli->output_path;
    struct fault *fault = &cli->fault;
    if (evt_is_stream(path)) {
        if (is_recording(path))
            return fail_usage(fault, "%s is one rank's recording, and is not replaced; %s", path, remedy);
        return writes_stream(cli) ||
               fail_usage(fault, "%s is a stream, and is not replaced by output of another kind; %s", path,
                          remedy);
    }
    char *said;
    int status = sibling_run((const char *const[]){"trace2evt", "--identify", "--", path, NULL}, &said);
    if (status != 0)
        fault_set(fault, FAULT_INPUT, "%s may be a trace, and is not replaced (%s); %s", path, said, remedy);
    else if (*said)
        fault_set(fault, FAULT_USAGE, "%s holds another tool's data (%s), and is not replaced; %s", path,
                  said, remedy);
    free(said);
    return fault->kind == FAULT_NONE;
}

/* An empty file holds nothing that could be lost. */
static bool replaces_data(const char *path, struct stat *status)
{
    return path && !text_equals(path, "-") && stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_size > 0;
}

bool cli_output_spares(struct cli *cli, const char *input)
{
    const char *path = cli->output_path;
    struct stat output;
    if (!replaces_data(path, &output))
        return true;
    if (is_same_file(input, &output))
        return fail_usage(&cli->fault, "%s is the input, and is not replaced; give -o another name", path);
    return !is_part_of(input, path) ||
           fail_usage(&cli->fault, "%s belongs to the input %s, and is not replaced; give -o another name",
                      path, input);
}

bool guard_output(struct cli *cli)
{
    const char *path = cli->output_path;
    if (!replaces_data(path, &(struct stat){0}))
        return true;
    for (size_t i = 0; i < max_size(cli->operand_count, 1); i++)
        if (!cli_output_spares(cli, cli->operand_count ? cli->operands[i] : "-"))
            return false;
    return cli->force || output_is_descriptor(path) || check_no_trace_is_lost(cli);
}
