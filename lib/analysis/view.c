#include "analysis/view.h"

#include "base/text/text.h"

const struct view *view_named(const struct view *views, const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (text_equals(view->name, name))
            return view;
    return NULL;
}

void *view_keep(struct view_run *run, size_t size, void (*release)(void *))
{
    return run->result = table_keep(run->table, size, release);
}

bool view_add_pass(struct view_run *run, struct pass pass)
{
    *array_push(run->passes) = pass;
    return true;
}

bool view_check_bins(const struct view_options *options, struct fault *fault)
{
    enum { MOST_BINS = 100000 };
    return options->bins <= MOST_BINS || fail_usage(fault, "--bins: %d is the most", MOST_BINS);
}

bool view_choose_group(const struct view_options *options, const char *const *names, size_t *index,
                       struct fault *fault)
{
    *index = 0;
    if (!options->group)
        return true;
    struct output choices;
    output_to_memory(&choices);
    for (; names[*index] && !text_equals(names[*index], options->group); ++*index)
        output_printf(&choices, "%s%s", *index ? ", " : "", names[*index]);
    output_char(&choices, '\0');
    bool is_known = names[*index] || fail_usage(fault, "--group: '%s' is not one of: %s", options->group,
                                                (const char *)choices.buffer.items);
    output_discard(&choices);
    return is_known;
}

bool view_choose_regions(const struct view_options *options, struct name_patterns *patterns,
                         struct fault *fault)
{
    for (size_t i = 0; i < options->region_count; i++)
        if (!name_patterns_add(patterns, options->regions[i], fault))
            return false;
    return true;
}

void view_explain_lack(const struct view_run *run, const char *format, ...)
{
    if (run->trace->flags & EVT_PROFILE) {
        table_remark(run->table, "this view needs a timeline, and the stream is a profile; record a trace");
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    *array_push(&run->table->remarks) = memory_vprintf(format, arguments);
    va_end(arguments);
}

bool view_run_alone(const struct view *view, struct view_run *run, struct fault *fault)
{
    run->trace = feed_trace(run->feed);
    struct pass_list passes = {0};
    run->passes = &passes;
    bool done = view->plan(run, fault) &&
                driver_run_excerpt(run->feed, run->excerpt, passes.items, passes.count, fault);
    run->passes = NULL;
    array_free(&passes);
    return done && view->tabulate(run, fault);
}

void view_add_place_columns(struct table *table, enum view_by by)
{
    if (by == BY_HOST)
        table_add_column(table, "host", COLUMN_TEXT, COLUMN_STAYS);
    else if (by != BY_DEFAULT)
        table_add_column(table, "rank", COLUMN_ID, 0);
    if (by == BY_DEVICE)
        table_add_column(table, "device", COLUMN_ID, 0);
    if (by == BY_THREAD) {
        table_add_column(table, "thread", COLUMN_ID, 0);
        table_add_column(table, "thread_name", COLUMN_TEXT, COLUMN_SPARSE);
    }
}

void view_add_place(struct table *table, enum view_by by, const struct place *place)
{
    if (by == BY_HOST)
        table_text(table, *place->name ? place->name : NULL);
    else if (by != BY_DEFAULT)
        table_integer(table, place->rank);
    if (by == BY_DEVICE)
        table_integer_if(table, place->device != EVT_NONE, place->device);
    if (by == BY_THREAD) {
        table_integer(table, place->thread);
        table_text(table, *place->name ? place->name : NULL);
    }
}
