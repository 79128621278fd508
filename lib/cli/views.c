#include "cli/views.h"

const char *const cli_view_formats[] = {"svg", NULL};

bool cli_view(const char *text, void *target, struct fault *fault)
{
    struct cli_view *chosen = target;
    ARRAY(const char *) names = {0};
    for (const struct view *view = chosen->views; view->name; view++)
        *array_push(&names) = view->name;
    *array_push(&names) = NULL;

    struct cli_choice choice = {.names = names.items};
    bool known = cli_choice(text, &choice, fault);
    chosen->index = (size_t)choice.chosen;
    array_free(&names);
    return known;
}

bool cli_by(const char *text, void *target, struct fault *fault)
{
    static const char *const names[] = {"rank", "thread", "device", "host", NULL};
    struct cli_choice choice = {.names = names};
    if (!cli_choice(text, &choice, fault))
        return false;
    *(enum view_by *)target = (enum view_by)(BY_RANK + choice.chosen);
    return true;
}

static bool view_takes(const struct view *view, const char *option)
{
    for (const char *word = view->takes ? view->takes : ""; *word;) {
        size_t length = strcspn(word, " ");
        if (length == strlen(option) && strncmp(word, option, length) == 0)
            return true;
        word += length + (word[length] == ' ');
    }
    return false;
}

/* It is a mistake to give an option that the view would ignore. An option that no view names applies to all
 * views. */
static bool check_options(struct cli *cli, const struct view *views, const struct view *view)
{
    const struct cli_option *options = cli->program->options;
    for (size_t i = 0; options[i].name; i++) {
        if (!(cli->options_given >> i & 1) || view_takes(view, options[i].name))
            continue;
        for (const struct view *other = views; other->name; other++)
            if (view_takes(other, options[i].name))
                return fail_usage(&cli->fault, "--%s does not apply to the %s view; it does to --view %s",
                                  options[i].name, view->name, other->name);
    }
    return !cli->other_format || view->draw ||
           fail_usage(&cli->fault, "the %s view has no picture; --help marks the views that have one",
                      view->name);
}

/* Returns the function that draws the view, or NULL if the table itself is to be written. */
static view_painter *painter_of(const struct cli *cli, const struct view *view,
                                const struct view_options *options)
{
    if (cli->other_format)
        return view->draw;
    bool is_plain =
        cli->style.format == TABLE_TEXT && !cli->style.sort && !cli->style.top && options->by == BY_DEFAULT;
    return is_plain && table_row_count(&cli->table) ? view->sketch : NULL;
}

static void leave_out_long_tail(struct cli *cli, const struct view *view)
{
    size_t rows = table_row_count(&cli->table);
    if (cli->style.format != TABLE_TEXT || cli->style.top || !view->text_rows || rows <= view->text_rows)
        return;
    cli->style.top = view->text_rows;
    table_finding(&cli->table, "These are the first %zu rows; --top %zu shows all.", view->text_rows, rows);
}

bool cli_run_view(struct cli *cli, struct cli_view *chosen, const struct view_options *options)
{
    const struct view *view = &chosen->views[chosen->index];
    if (!check_options(cli, chosen->views, view))
        return false;
    if (options->by == BY_HOST && !view_takes(view, "by=host"))
        return fail_usage(&cli->fault, "the %s view has no rows by host; --by rank is the nearest",
                          view->name);
    if (!cli_open_feed(cli, view->needs))
        return false;
    struct view_run *run = &chosen->run;
    *run = (struct view_run){.options = *options, .feed = cli->feed, .table = &cli->table};
    return view_run_alone(view, run, &cli->fault) && cli_write_view(cli, view, run);
}

bool cli_write_view(struct cli *cli, const struct view *view, const struct view_run *run)
{
    view_painter *paint = painter_of(cli, view, &run->options);
    if (!paint) {
        leave_out_long_tail(cli, view);
        return cli_write_table(cli);
    }
    if (!cli_open_output(cli))
        return false;
    paint(run, &cli->output);
    return true;
}
