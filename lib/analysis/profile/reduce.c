#include "analysis/profile/reduce.h"

#include <time.h>

#include "analysis/comm/traffic.h"
#include "analysis/profile/baseline.h"
#include "analysis/profile/home_paths.h"
#include "analysis/profile/profiling.h"
#include "base/text/text.h"
#include "evt/writer.h"

/* The least pause after a snapshot, in nanoseconds. After a large snapshot, the pause is a multiple of the
 * time that it took to make. */
enum { SNAPSHOT_PAUSE = 400000000, SNAPSHOT_PAUSE_FACTOR = 20 };

struct reduction {
    struct evt_trace *source;
    struct baseline baseline;
    struct evt_writer *writer;
    const struct reduce_options *options;

    /* These are used only for snapshots. */
    ARRAY(const struct extras *) under_way; /* by location; NULL unless the location is under way */
    ARRAY(struct evt_block) written;        /* the rows of the locations that have ended */
    int64_t snapshot_due;
};

/* One thread's part. */
struct reducer {
    ARRAY(uint32_t) paths;    /* the baseline's path for each node */
    ARRAY(uint32_t) counters; /* the baseline's id for each counter of the current profile */
    /* The baseline's paths for time outside calls, by the regions before and after. */
    struct map outside_paths;
    struct evt_track track;
};

struct statistic {
    uint32_t counter;
    struct evt_statistic values;
};

/* What a location has besides its calls. */
struct extras {
    struct traffic traffic; /* here `from` is a communicator, and `to` a peer */
    uint32_t any_communicator;
    ARRAY(struct statistic) statistics;
    int64_t seen_until;
};

static void collect_extras(struct extras *extras, const struct evt_block *block)
{
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        struct evt_traffic sent;
        if (traffic_at(block, i, &sent)) {
            traffic_add(&extras->traffic, record->subject, &sent);
            extras->any_communicator = record->subject;
        } else if (record->kind == EVT_STATISTIC) {
            *array_push(&extras->statistics) =
                (struct statistic){record->subject, block->details.items[i].statistic};
        }
    }
}

static uint32_t copy_of(const struct visit *visit, enum evt_table table, uint32_t id)
{
    return baseline_id(&((struct reduction *)visit->result)->baseline, visit->trace, table, id);
}

static void copy_new_definitions(const struct visit *visit, const struct location_profile *profile)
{
    struct baseline *baseline = &((struct reduction *)visit->result)->baseline;
    struct reducer *reducer = visit->part;
    const struct call_tree *tree = profile->tree;
    baseline_update(baseline, visit->trace);
    for (size_t i = reducer->paths.count; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        uint32_t path = i < TREE_ROOTS ? EVT_NONE
                                       : evt_define_path(baseline->trace, reducer->paths.items[node->parent],
                                                         copy_of(visit, EVT_REGIONS, node->region));
        *array_push(&reducer->paths) = path;
    }
    for (size_t i = 0; i < profile->metric_count; i++)
        *array_at(&reducer->counters, i) = copy_of(visit, EVT_COUNTERS, profile->counters[i]);
}

static uint32_t path_of_outside(const struct visit *visit, const struct outside_cost *outside)
{
    const struct baseline *baseline = &((struct reduction *)visit->result)->baseline;
    struct map *paths = &((struct reducer *)visit->part)->outside_paths;
    uint64_t key = map_pair(outside->before, outside->after);
    if (map_get(paths, key) == MAP_ABSENT) {
        char *site;
        struct evt_region region = outside_region(visit->trace, outside, &site);
        map_put(paths, key, evt_define_path(baseline->trace, EVT_NONE, baseline_region(baseline, &region)));
        free(site);
    }
    return map_get(paths, key);
}

static int64_t known_if(const struct cost *cost, enum cost_part part, int64_t value)
{
    return cost->present & part ? value : EVT_UNKNOWN;
}

static void write_row(struct evt_track *track, uint32_t path, enum evt_row_form form, const struct cost *cost)
{
    evt_add(track, 0, EVT_ROW, path)->row =
        (struct evt_row){.form = form,
                         .calls = known_if(cost, COST_CALLS, cost->calls),
                         .child_calls = known_if(cost, COST_CHILD_CALLS, cost->child_calls),
                         .repaired_calls = known_if(cost, COST_CALLS, cost->repaired_calls),
                         .min_visit = known_if(cost, COST_VISIT_RANGE, cost->min_visit),
                         .max_visit = known_if(cost, COST_VISIT_RANGE, cost->max_visit),
                         .first_visit = cost->first_visit,
                         .merged_ranks = cost->merged_ranks};
    evt_add(track, 0, EVT_ROW_VALUE, EVT_NONE)->row_value =
        (struct evt_row_value){.present = cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE | COST_RANK_RANGE),
                               .inclusive = cost->inclusive,
                               .exclusive = cost->exclusive,
                               .rank_min = cost->rank_min,
                               .rank_max = cost->rank_max};
}

/* For a whole call path only exclusive values are written. The inclusive ones are then their exact sums when
 * they are read, even if the values were rounded. */
static void write_metrics(struct reducer *reducer, enum evt_row_form form, const struct metric_cost *metrics,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        unsigned present = metrics[i].present & (form == EVT_ROW_PATH ? COST_EXCLUSIVE : ~0U);
        if (!present)
            continue;
        struct evt_value inclusive = amount_as_value(present & COST_INCLUSIVE ? metrics[i].inclusive : 0);
        struct evt_value exclusive = amount_as_value(metrics[i].exclusive);
        if (inclusive.type != exclusive.type) {
            inclusive = evt_real(evt_number(inclusive));
            exclusive = evt_real(evt_number(exclusive));
        }
        evt_add(&reducer->track, 0, EVT_ROW_VALUE, reducer->counters.items[i])->row_value =
            (struct evt_row_value){present, exclusive.type, inclusive.bits, exclusive.bits};
    }
}

static void write_costs(const struct visit *visit, const struct location_profile *profile)
{
    struct reducer *reducer = visit->part;
    for (size_t i = 0; i < profile->count; i++) {
        if (!profile_has_values(profile, i))
            continue;
        enum evt_row_form form = profile_node(profile, i)->form;
        write_row(&reducer->track, reducer->paths.items[profile->nodes[i]], form, &profile->costs[i]);
        write_metrics(reducer, form, profile->metrics + i * profile->metric_count, profile->metric_count);
    }
    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_cost *outside = &profile->outside[i];
        write_row(&reducer->track, path_of_outside(visit, outside), EVT_ROW_PATH, &outside->cost);
        write_metrics(reducer, EVT_ROW_PATH, outside->metrics.items, outside->metrics.count);
    }
    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct sampled_path *sampled = &profile->samples[i];
        if (profile->count)
            evt_note(((struct reduction *)visit->result)->source, EVT_DROPPED,
                     "samples of threads whose calls give the time", (uint64_t)sampled->count);
        else
            write_row(&reducer->track, copy_of(visit, EVT_PATHS, sampled->path), EVT_ROW_PATH,
                      &(struct cost){
                          .present = COST_EXCLUSIVE, .exclusive = sampled->time, .first_visit = EVT_UNKNOWN});
    }
}

static void write_extras(const struct visit *visit, const struct extras *extras, struct evt_track *track)
{
    for (size_t i = 0; i < extras->traffic.pairs.count; i++) {
        const struct traffic_pair *pair = &extras->traffic.pairs.items[i];
        evt_add(track, 0, EVT_TRAFFIC, copy_of(visit, EVT_COMMUNICATORS, pair->from))->traffic =
            (struct evt_traffic){pair->to, pair->count, pair->bytes};
    }
    if (extras->traffic.without_peer)
        evt_add(track, 0, EVT_TRAFFIC, copy_of(visit, EVT_COMMUNICATORS, extras->any_communicator))->traffic =
            (struct evt_traffic){EVT_UNKNOWN, (int64_t)extras->traffic.without_peer, EVT_UNKNOWN};
    for (size_t i = 0; i < extras->statistics.count; i++) {
        const struct statistic *statistic = &extras->statistics.items[i];
        evt_add(track, 0, EVT_STATISTIC, copy_of(visit, EVT_COUNTERS, statistic->counter))->statistic =
            statistic->values;
    }
}

static void write_location(const struct visit *visit, const struct location_profile *profile,
                           const struct extras *extras, struct evt_writer *writer)
{
    struct reducer *reducer = visit->part;
    copy_new_definitions(visit, profile);
    evt_track_open(&reducer->track, writer, profile->location);
    write_costs(visit, profile);
    write_extras(visit, extras, &reducer->track);
    evt_track_close(&reducer->track);
}

/* Snapshots */

static void write_and_keep(void *context, struct evt_block *block)
{
    struct reduction *reduction = context;
    *array_push(&reduction->written) = evt_block_clone(block);
    evt_write_block(reduction->writer, block);
}

static void make_snapshot(const struct visit *visit, struct profiler *profiler)
{
    struct reduction *reduction = visit->result;
    struct output memory;
    output_to_memory(&memory);
    struct evt_writer *writer = evt_writer_new(&memory, reduction->baseline.trace, NULL);
    for (size_t i = 0; i < reduction->written.count; i++)
        evt_write_block(writer, &reduction->written.items[i]);
    for (uint32_t location = 0; location < reduction->under_way.count; location++) {
        const struct extras *extras = reduction->under_way.items[location];
        if (extras)
            write_location(visit, profiler_peek(profiler, location, extras->seen_until), extras, writer);
    }
    if (evt_writer_ok(writer, &(struct fault){0}))
        reduction->options->take_snapshot(&memory.buffer);
    evt_writer_free(writer);
    output_discard(&memory);
}

static int64_t time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A thread's report of what it waits for also tells how long it has been silent. */
static void keep_snapshot_recent(const struct visit *visit, struct profiler *profiler)
{
    struct reduction *reduction = visit->result;
    struct extras *extras = visit->location;
    const struct evt_block *block = visit->block;
    if (block->last)
        *array_at(&reduction->under_way, block->location) = NULL;
    if (block->last || !block->records.count)
        return;
    const struct evt_record *last = &block->records.items[block->records.count - 1];
    bool is_report = last->kind == EVT_PENDING;
    *array_at(&reduction->under_way, block->location) = extras;
    extras->seen_until = last->time + (is_report ? max_i64(evt_fields(block, last)->pending.elapsed, 0) : 0);
    int64_t start = is_report ? time_now() : INT64_MIN;
    if (start < reduction->snapshot_due)
        return;
    make_snapshot(visit, profiler);
    reduction->snapshot_due = start + max_i64(SNAPSHOT_PAUSE, SNAPSHOT_PAUSE_FACTOR * (time_now() - start));
}

/* The pass */

static bool take_block(const struct visit *visit, struct profiler *profiler, struct fault *fault)
{
    struct reduction *reduction = visit->result;
    collect_extras(visit->location, visit->block);
    if (reduction->options->take_snapshot)
        keep_snapshot_recent(visit, profiler);
    return !visit->block->last || evt_writer_ok(reduction->writer, fault);
}

static void take_profile(const struct visit *visit, const struct location_profile *profile)
{
    write_location(visit, profile, visit->location, ((struct reduction *)visit->result)->writer);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct reduction *reduction = result;
    struct evt_trace *baseline = reduction->baseline.trace;
    baseline_update(&reduction->baseline, trace);
    if (!(trace->flags & EVT_PROFILE)) {
        struct number_text span = {0};
        text_put_integer(span.text, run_span(trace));
        evt_add_metadata(baseline, EVT_NONE, KEY_SPAN, span.text);
    }
    for (size_t i = 0; i < trace->notes.count; i++) {
        const struct evt_note *note = &trace->notes.items[i];
        char *what = without_home_paths(note->what);
        evt_note(baseline, note->kind, what, note->inherited + note->own);
        free(what);
    }
    return evt_writer_finish(reduction->writer, fault);
}

static void free_extras(void *location)
{
    struct extras *extras = location;
    traffic_free(&extras->traffic);
    array_free(&extras->statistics);
}

static void free_reducer(void *part)
{
    struct reducer *reducer = part;
    array_free(&reducer->paths);
    array_free(&reducer->counters);
    map_free(&reducer->outside_paths);
}

bool reduce_to_profile(struct feed *feed, const struct reduce_options *options, struct output *output,
                       struct fault *fault)
{
    struct reduction reduction = {
        feed_trace(feed), {evt_trace_new(), options->keeps_origin}, .options = options};
    baseline_update(&reduction.baseline, reduction.source);
    if (options->stage)
        evt_add_stage(reduction.baseline.trace, options->stage);
    reduction.writer = evt_writer_new(output, reduction.baseline.trace,
                                      &(struct evt_writer_options){.compress = options->compress});
    if (options->take_snapshot) {
        evt_writer_intercept_tracks(reduction.writer, write_and_keep, &reduction);
        /* If the run dies, this leaves a stream that is cut short instead of an empty file. */
        evt_writer_flush(reduction.writer);
    }
    struct pass pass = {.result = &reduction,
                        .part_size = sizeof(struct reducer),
                        .location_size = sizeof(struct extras),
                        .finish = finish,
                        .free_location = free_extras,
                        .free_part = free_reducer};
    struct profiling profiling = {.keeps_regions = true, .needs_fixed_order = true};
    profiling_add_user(&profiling, (struct profile_user){pass, take_profile, take_block});
    pass = profiling_pass(&profiling);
    bool done = driver_run(feed, &pass, 1, fault);
    profiling_free(&profiling);
    evt_writer_free(reduction.writer);
    baseline_free(&reduction.baseline);
    for (size_t i = 0; i < reduction.written.count; i++)
        evt_block_free(&reduction.written.items[i]);
    array_free(&reduction.written);
    array_free(&reduction.under_way);
    return done;
}
