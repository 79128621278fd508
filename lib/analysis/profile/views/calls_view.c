/* Single calls as a table, the longest first. */
#include "analysis/profile/longest_calls.h"
#include "analysis/profile/views/profile_views.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/known_names.h"

enum { USUAL_LIMIT = 1000 };

bool calls_plan(struct view_run *run, struct fault *fault)
{
    struct longest_calls *longest = view_keep(run, sizeof *longest, longest_calls_free);
    longest->moment = run->options.moment;
    longest->limit = run->options.rows ? run->options.rows : longest->moment ? SIZE_MAX : USUAL_LIMIT;
    return view_choose_regions(&run->options, &longest->regions, fault) &&
           view_add_pass(run, longest_calls_pass(longest));
}

static void add_row(void *context, size_t row, struct table *table)
{
    const struct view_run *run = context;
    const struct listed_call *call = &((const struct longest_calls *)run->result)->calls.items[row];
    const struct evt_region *region = &run->trace->regions.items[call->region];
    const struct evt_location *location = &run->trace->locations.items[call->location];
    char *site = call_site_name(region);
    table_name(table, region->name);
    table_integer(table, location->rank);
    table_integer(table, location->thread);
    table_integer(table, call->start);
    table_integer(table, call->length);
    table_integer(table, call->depth);
    table_text(table, site);
    table_name(table, call->path);
    free(site);
}

bool calls_list(struct view_run *run, struct fault *fault)
{
    struct longest_calls *longest = run->result;
    bool is_nested = false;
    for (size_t i = 0; i < longest->calls.count; i++)
        is_nested |= longest->calls.items[i].depth > 0;
    const struct column columns[] = {
        {"region", COLUMN_TEXT},
        {"rank", COLUMN_ID},
        {"thread", COLUMN_ID},
        {"start_ns", COLUMN_MOMENT},
        {"duration_ns", COLUMN_TIME},
        {"depth", COLUMN_ID, COLUMN_MACHINE_ONLY},
        {"site", COLUMN_TEXT, COLUMN_SPARSE},
        {"path", COLUMN_TEXT, is_nested ? 0 : COLUMN_MACHINE_ONLY},
    };
    table_add_columns(run->table, columns, COUNT_OF(columns));
    table_defer_rows(run->table, longest->calls.count, add_row, run);
    if (!longest->found)
        view_explain_lack(run, longest->moment
                                   ? "no such call was open at that time; evt-info shows the trace's span"
                                   : "the trace has no calls; evt-info shows what it holds");
    else if (longest->found > longest->calls.count)
        table_finding(run->table, "These are the %zu longest of %s calls; --top shows more.",
                      longest->calls.count, text_count((int64_t)longest->found).text);
    return check_region_patterns(run->trace, &longest->regions, fault);
}
