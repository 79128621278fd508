#include "cli/arguments.h"

#include <getopt.h>

#include "analysis/view.h"
#include "base/text/text.h"
#include "engine/parallel.h"

/* getopt_long reports option i as FIRST_OPTION + i, which cannot be mistaken for a letter. */
enum { FIRST_OPTION = 256, HELP_COLUMN = 28, FORMAT_NOT_GIVEN = -1 };

struct parser {
    struct cli *cli;
    ARRAY(struct cli_option) options;
    size_t own_count; /* the program's own options come first */
    ARRAY(const char *) formats;
    struct cli_choice format;
    char *output_help;
    bool wants_help, wants_version;
};

static void add_option(struct parser *parser, struct cli_option option)
{
    *array_push(&parser->options) = option;
}

static bool takes_value(const struct cli_option *option)
{
    return option->argument || option->parse == cli_choice;
}

static void add_table_options(struct parser *parser)
{
    static const char *const table_formats[TABLE_FORMAT_COUNT] = {"text", "csv", "tsv", "json"};
    struct cli *cli = parser->cli;
    for (size_t i = 0; i < TABLE_FORMAT_COUNT; i++)
        *array_push(&parser->formats) = table_formats[i];
    for (const char *const *more = cli->program->more_formats; more && *more; more++)
        *array_push(&parser->formats) = *more;
    *array_push(&parser->formats) = NULL;
    parser->format = (struct cli_choice){.names = parser->formats.items, .chosen = FORMAT_NOT_GIVEN};
    const char *help = cli->program->format_help;
    add_option(parser,
               (struct cli_option){"format", 'f', NULL, help ? help : "write in this format (default: text)",
                                   cli_choice, &parser->format});
    add_option(parser, (struct cli_option){"sort", 0, "COLUMN",
                                           "sort the rows; +COLUMN forces upwards and -COLUMN downwards",
                                           cli_text, &cli->style.sort});
    add_option(parser,
               (struct cli_option){"top", 0, "N", "show only the first N rows", cli_count, &cli->style.top});
}

static void gather_options(struct parser *parser)
{
    struct cli *cli = parser->cli;
    unsigned traits = cli->program->traits;
    for (const struct cli_option *own = cli->program->options; own && own->name; own++)
        add_option(parser, *own);
    parser->own_count = parser->options.count;
    if (traits & CLI_WRITES_TABLE)
        add_table_options(parser);
    const char *required = cli->program->required_output;
    parser->output_help = required ? memory_printf("name %s (required)", required)
                                   : memory_printf("write to this file instead of stdout");
    add_option(parser,
               (struct cli_option){"output", 'o', "PATH", parser->output_help, cli_text, &cli->output_path});
    if (!(traits & CLI_FILLS_FOLDER))
        add_option(parser,
                   (struct cli_option){"force", 0, NULL,
                                       traits & CLI_WRITES_FOLDER
                                           ? "let the output replace earlier output, or another tool's trace"
                                           : "let the output replace another tool's trace",
                                       cli_flag, &cli->force});
    if (traits & CLI_WRITES_STREAM)
        add_option(parser, (struct cli_option){"compress", 'z', NULL, "compress the stream with zstd",
                                               cli_flag, &cli->compress});
    if (!(traits & CLI_RUNS_COMMAND))
        add_option(parser, (struct cli_option){"jobs", 'j', "N", "use N threads (default: all CPUs)",
                                               cli_count, &cli->jobs});
    add_option(parser, (struct cli_option){"quiet", 'q', NULL, "print no warnings", cli_flag, &cli->quiet});
    add_option(parser,
               (struct cli_option){"verbose", 'v', NULL, "say more on stderr", cli_flag, &cli->verbose});
    add_option(parser,
               (struct cli_option){"help", 'h', NULL, "print this help", cli_flag, &parser->wants_help});
    add_option(parser, (struct cli_option){"version", 0, NULL, "print the version", cli_flag,
                                           &parser->wants_version});
}

/* Indents every line but the first. */
static void write_lines(struct output *output, const char *text, int indent)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        output_printf(output, "%.*s\n%*s", (int)(end - text), text, indent, "");
    output_printf(output, "%s\n", text);
}

/* The shell completions read the options, their choices and the views from this text. */
static void write_option(const struct cli_option *option, struct output *output)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    char *choices =
        option->parse == cli_choice ? cli_join(((struct cli_choice *)option->target)->names, "|") : NULL;
    char *usage = memory_printf("  %3s --%s %s", option->letter ? letter : "", option->name,
                                choices            ? choices
                                : option->argument ? option->argument
                                                   : "");
    if (strlen(usage) > HELP_COLUMN)
        output_printf(output, "%s\n%*s  ", usage, HELP_COLUMN, "");
    else
        output_printf(output, "%-*s  ", HELP_COLUMN, usage);
    write_lines(output, option->help, HELP_COLUMN + 2);
    free(usage);
    free(choices);
}

static void write_views(const struct view *views, struct output *output)
{
    output_text(output, "\nViews:\n");
    for (const struct view *view = views; view->name; view++) {
        const char *remark = view != views ? (view->draw ? " (also -f svg)" : "")
                             : view->draw  ? " (the default; also -f svg)"
                                           : " (the default)";
        output_printf(output, "  %-14s %s%s\n", view->name, view->summary, remark);
    }
}

static void write_help(const struct parser *parser, struct output *output)
{
    const struct cli_program *program = parser->cli->program;
    output_printf(output, "Usage: %s [OPTION]... %s\n%s\n\nOptions:\n", program->name, program->operands,
                  program->summary);
    for (size_t i = 0; i < parser->options.count; i++)
        write_option(&parser->options.items[i], output);
    if (program->views)
        write_views(program->views, output);
    if (program->more_help) {
        output_char(output, '\n');
        program->more_help(output);
    }
    output_text(output, "\nExample:\n  ");
    write_lines(output, program->example, 2);
    output_printf(output, "\nThe manual has more: man %s\n", program->name);
}

static const struct cli_option *find_option(const struct parser *parser, int code)
{
    for (size_t i = 0; code && i < parser->options.count; i++)
        if (code == FIRST_OPTION + (int)i || code == parser->options.items[i].letter)
            return &parser->options.items[i];
    return NULL;
}

static void add_to_stage(struct cli *cli, const struct cli_option *option, const char *value)
{
    char *longer =
        memory_printf("%s --%s%s%s", cli->stage, option->name, value ? " " : "", value ? value : "");
    free(cli->stage);
    cli->stage = longer;
}

static bool take_option(struct parser *parser, int code, const char *word)
{
    struct cli *cli = parser->cli;
    const struct cli_option *option = find_option(parser, code == ':' || code == '?' ? optopt : code);
    if (!option && optopt)
        return fail_usage(&cli->fault, "unknown option '-%c'", optopt);
    if (!option)
        return fail_usage(&cli->fault, "unknown or ambiguous option '%s'", word);
    if (code == ':' || code == '?')
        return fail_usage(&cli->fault, "--%s %s", option->name,
                          code == ':' ? "needs a value" : "takes no value");
    const char *value = takes_value(option) ? optarg : NULL;
    struct fault cause = {0};
    if (!option->parse(value, option->target, &cause))
        return fail_usage(&cli->fault, "--%s: %s", option->name, cause.text);
    size_t index = (size_t)(option - parser->options.items);
    if (index < parser->own_count) {
        cli->options_given |= UINT64_C(1) << index;
        add_to_stage(cli, option, value);
    }
    return true;
}

static bool take_options(struct parser *parser, int argc, char **argv)
{
    size_t count = parser->options.count;
    struct option *long_options = memory_zeroed(count + 1, sizeof *long_options);
    char *letters = memory_zeroed(2 * count + 3, 1);
    char *next = stpcpy(letters, parser->cli->program->traits & CLI_RUNS_COMMAND ? "+:" : ":");
    for (size_t i = 0; i < count; i++) {
        const struct cli_option *option = &parser->options.items[i];
        long_options[i] = (struct option){option->name, takes_value(option), NULL, FIRST_OPTION + (int)i};
        if (option->letter) {
            *next++ = option->letter;
            next = stpcpy(next, takes_value(option) ? ":" : "");
        }
    }
    bool taken = true;
    for (int code; taken && (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;)
        taken = take_option(parser, code, argv[optind - 1]);
    free(letters);
    free(long_options);
    return taken;
}

/* Without -f, the ending of the output's name decides, so that flame.svg is a picture. */
static int chosen_format(const struct parser *parser)
{
    if (parser->format.chosen != FORMAT_NOT_GIVEN)
        return parser->format.chosen;
    const char *dot = parser->cli->output_path ? strrchr(parser->cli->output_path, '.') : NULL;
    for (int i = 0; dot && parser->format.names[i]; i++)
        if (text_equals(dot + 1, parser->format.names[i]))
            return i;
    return dot && text_equals(dot, ".txt") ? TABLE_TEXT : FORMAT_NOT_GIVEN;
}

static bool names_picture_or_document(const char *path)
{
    static const char *const endings[] = {".png", ".jpg", ".pdf", ".svg", ".html", ".xlsx"};
    for (size_t i = 0; path && i < COUNT_OF(endings); i++)
        if (text_ends_with(path, endings[i]))
            return true;
    return false;
}

static bool check_paths(struct cli *cli)
{
    const struct cli_program *program = cli->program;
    const char *path = cli->output_path;
    if (program->traits & CLI_WRITES_TABLE && !cli->has_format && names_picture_or_document(path))
        return fail_usage(&cli->fault, "%s: this program writes no such file; choose a format with -f", path);
    if (program->required_output && (!path || !*path || text_equals(path, "-")))
        return fail_usage(&cli->fault, "name %s with -o", program->required_output);
    return cli->operand_count <= 1 || program->traits & (CLI_MANY_OPERANDS | CLI_RUNS_COMMAND) ||
           fail_usage(&cli->fault, "'%s' is one input too many; evt-merge joins streams", cli->operands[1]);
}

static enum arguments_outcome conclude(const struct parser *parser, int argc, char **argv)
{
    struct cli *cli = parser->cli;
    if (parser->wants_help || parser->wants_version) {
        output_open(&cli->output, NULL, &cli->fault);
        if (parser->wants_help)
            write_help(parser, &cli->output);
        else
            output_printf(&cli->output, "%s (evtools) %s\n", cli->program->name, EVT_VERSION);
        return ARGUMENTS_ANSWERED;
    }
    int format = chosen_format(parser);
    cli->has_format = format != FORMAT_NOT_GIVEN;
    if (format < TABLE_FORMAT_COUNT)
        cli->style.format = cli->has_format ? (enum table_format)format : TABLE_TEXT;
    else
        cli->other_format = cli->program->more_formats[format - TABLE_FORMAT_COUNT];
    cli->jobs = min_size(cli->jobs ? cli->jobs : parallel_cpus(), CLI_MOST_JOBS);
    cli->operands = argv + optind;
    cli->operand_count = (size_t)(argc - optind);
    return check_paths(cli) ? ARGUMENTS_RUN : ARGUMENTS_WRONG;
}

enum arguments_outcome arguments_read(struct cli *cli, int argc, char **argv)
{
    struct parser parser = {.cli = cli};
    gather_options(&parser);
    cli->stage = memory_printf("%s %s", cli->program->name, EVT_VERSION);
    enum arguments_outcome outcome =
        take_options(&parser, argc, argv) ? conclude(&parser, argc, argv) : ARGUMENTS_WRONG;
    array_free(&parser.options);
    array_free(&parser.formats);
    free(parser.output_help);
    return outcome;
}
