#include "cli/guard.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "evt/reader.h"

static bool is_same_file(const char *input, const struct stat *output)
{
    struct stat status;
    return (text_equals(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) == 0 &&
           status.st_dev == output->st_dev && status.st_ino == output->st_ino;
}

/* A trace is a folder, or an OTF2 anchor NAME.otf2 with NAME.def and the folder NAME. */
static bool belongs_to(const char *input, const char *real_output)
{
    char *real = realpath(input, NULL);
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
    char *real = realpath(output, NULL);
    bool is_part = real && belongs_to(input, real) && !evt_is_stream(real);
    free(real);
    return is_part;
}

bool guard_inputs(struct cli *cli)
{
    const char *path = cli->output_path;
    struct stat output;
    if (!path || text_equals(path, "-") || stat(path, &output) != 0 || !S_ISREG(output.st_mode) ||
        output.st_size == 0)
        return true;
    for (size_t i = 0; i < max_size(cli->operand_count, 1); i++) {
        const char *input = cli->operand_count ? cli->operands[i] : "-";
        if (is_same_file(input, &output))
            return fail_usage(&cli->fault, "%s is the input, and is not replaced; give -o another name",
                              path);
        if (is_part_of(input, path))
            return fail_usage(&cli->fault,
                              "%s belongs to the input %s, and is not replaced; give -o another name", path,
                              input);
    }
    return true;
}
