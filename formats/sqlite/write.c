#include "formats/sqlite/write.h"

#include "analysis/profile/profile.h"
#include "formats/sqlite/calls.h"
#include "formats/sqlite/definitions.h"

struct conversion {
    struct sql_database database;
    struct profiler profiler;
    struct sql_records records;
    struct sql_calls calls;
};

static void add_cost(struct conversion *conversion, const struct location_profile *profile, size_t path)
{
    const struct cost *cost = &profile->costs[path];
    if (!cost->present)
        return;
    struct sql_rows *rows = sql_row(&conversion->database, SQL_PROFILE);
    sql_integer(rows, profile->location);
    sql_integer(rows, profile->nodes[path]);
    sql_integer_if(rows, cost->present & COST_CALLS, cost->calls);
    sql_integer(rows, cost->repaired_calls);
    sql_integer_if(rows, cost->present & COST_INCLUSIVE, cost->inclusive);
    sql_integer_if(rows, cost->present & COST_EXCLUSIVE, cost->exclusive);
    sql_integer_if(rows, cost->present & COST_VISIT_RANGE, cost->min_visit);
    sql_integer_if(rows, cost->present & COST_VISIT_RANGE, cost->max_visit);
    sql_integer_if(rows, cost->merged_ranks != 0, cost->merged_ranks);
    sql_integer(rows, conversion->profiler.tree.nodes.items[profile->nodes[path]].form == profile->flat_form);
}

static void add_amount(struct sql_rows *rows, bool is_present, amount value)
{
    if (is_present)
        sql_number(rows, amount_as_value(value));
    else
        sql_null(rows);
}

static void add_metric_costs(struct conversion *conversion, const struct location_profile *profile,
                             size_t path)
{
    for (size_t metric = 0; metric < profile->metric_count; metric++) {
        const struct metric_cost *cost = &profile->metrics[path * profile->metric_count + metric];
        if (!cost->present)
            continue;
        struct sql_rows *rows = sql_row(&conversion->database, SQL_PROFILE_COUNTERS);
        sql_integer(rows, profile->location);
        sql_integer(rows, profile->nodes[path]);
        sql_integer(rows, conversion->profiler.tree.metrics.items[metric]);
        add_amount(rows, cost->present & COST_INCLUSIVE, cost->inclusive);
        add_amount(rows, cost->present & COST_EXCLUSIVE, cost->exclusive);
    }
}

static bool add_block(const struct visit *visit, struct fault *fault)
{
    struct conversion *conversion = visit->result;
    sql_add_block(&conversion->calls, visit->location, visit);
    const struct location_profile *profile = profiler_take(&conversion->profiler, visit->trace, visit->block);
    for (size_t path = 0; profile && path < profile->count; path++) {
        add_cost(conversion, profile, path);
        add_metric_costs(conversion, profile, path);
    }
    return fault_forward(fault, &conversion->database.fault);
}

static void free_call_rows(void *location)
{
    array_free(&((struct call_values *)location)->by_depth);
}

/* One thread reads the stream, since it makes rows several times as fast as SQLite can take them. */
static bool fill(struct conversion *conversion, struct feed *feed, const char *stage, struct fault *fault)
{
    const struct pass pass = {.needs = PASS_CALLS | PASS_IDENTITIES | PASS_STORED_ORDER,
                              .result = conversion,
                              .location_size = sizeof(struct call_values),
                              .take_block = add_block,
                              .free_location = free_call_rows};
    call_tree_plant(&conversion->profiler.tree);
    if (!driver_run(feed, &pass, 1, fault) || !sql_add_messages(&conversion->records, fault))
        return false;
    sql_add_definitions(&conversion->database, feed_trace(feed), &conversion->profiler.tree, stage);
    return true;
}

bool sqlite_write(struct feed *feed, const char *path, const char *stage, struct fault *fault)
{
    struct conversion conversion = {
        .calls = {.records = &conversion.records, .tree = &conversion.profiler.tree}};
    sql_records_open(&conversion.records, &conversion.database, feed_trace(feed));
    bool done = sql_open(&conversion.database, path, feed_jobs(feed) > 1, fault) &&
                fill(&conversion, feed, stage, fault) && sql_commit(&conversion.database, fault);
    array_free(&conversion.calls.room);
    sql_records_close(&conversion.records);
    profiler_free(&conversion.profiler);
    sql_close(&conversion.database);
    return done;
}
