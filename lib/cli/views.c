#include "cli/views.h"

#include "base/text.h"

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
    static const char *const names[] = {"rank", "thread", NULL};
    struct cli_choice choice = {.names = names};
    if (!cli_choice(text, &choice, fault))
        return false;
    *(enum view_by *)target = choice.chosen == 0 ? BY_RANK : BY_THREAD;
    return true;
}

void cli_list_views(const struct view *views, struct output *output)
{
    output_text(output, "Views:\n");
    for (const struct view *view = views; view->name; view++)
        output_printf(output, "  %-14s %s%s%s\n", view->name, view->summary,
                      view->draw ? " (also -f svg)" : "", view == views ? " (the default)" : "");
}

/* NULL for the table itself. */
static view_painter *painter_of(const struct cli *cli, const struct view *view)
{
    if (cli->other_format)
        return view->draw;
    bool is_plain = cli->style.format == TABLE_TEXT && !cli->style.sort && !cli->style.top;
    return is_plain && table_row_count(&cli->table) ? view->sketch : NULL;
}

bool cli_run_view(struct cli *cli, const struct cli_view *chosen, const struct view_options *options)
{
    const struct view *view = &chosen->views[chosen->index];
    if (cli->other_format && !view->draw)
        return fail_usage(&cli->fault, "the %s view has no picture; --help lists those that have",
                          view->name);
    if (!cli_open_feed(cli, view->needs) || !view->fill(cli->feed, options, &cli->table, &cli->fault))
        return false;

    view_painter *paint = painter_of(cli, view);
    if (!paint)
        return cli_write_table(cli);
    if (!cli_open_output(cli))
        return false;
    paint(&cli->table, options, &cli->output);
    return true;
}
