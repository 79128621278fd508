#include "analysis/profile/reduce.h"

#include "analysis/comm/traffic.h"
#include "analysis/profile/profile.h"

struct sampled_path {
    uint32_t path;
    int64_t time;
};

/* What a location has besides its calls. */
struct extras {
    struct traffic traffic; /* from a communicator to a peer */
    uint32_t any_communicator;
    struct map sample_numbers;
    ARRAY(struct sampled_path) samples;
    uint64_t sample_count;
};

struct reduction {
    struct evt_trace *trace;
    struct evt_writer *writer;
    struct call_tree tree;
    ARRAY(uint32_t) paths; /* by node */
    ARRAY(struct extras) extras;
};

static void add_sample(struct extras *extras, uint32_t path, int64_t period)
{
    uint32_t number = map_number(&extras->sample_numbers, path);
    struct sampled_path *sampled = array_at(&extras->samples, number);
    sampled->path = path;
    sampled->time += max_i64(period, 0);
    extras->sample_count++;
}

static void collect_extras(void *context, const struct evt_block *block)
{
    struct reduction *reduction = context;
    struct extras *extras = array_at(&reduction->extras, block->location);
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        struct evt_traffic sent;
        if (traffic_at(block, i, &sent)) {
            traffic_add(&extras->traffic, record->subject, &sent);
            extras->any_communicator = record->subject;
        } else if (record->kind == EVT_SAMPLE) {
            add_sample(extras, record->subject, block->details.items[i].sample.period);
        }
    }
}

static void extras_free(struct extras *extras)
{
    traffic_free(&extras->traffic);
    map_free(&extras->sample_numbers);
    array_free(&extras->samples);
}

static void define_new_paths(struct reduction *reduction)
{
    for (size_t i = reduction->paths.count; i < reduction->tree.nodes.count; i++) {
        const struct tree_node *node = &reduction->tree.nodes.items[i];
        uint32_t path = i < TREE_ROOTS ? EVT_NONE
                                       : evt_define_path(reduction->trace,
                                                         reduction->paths.items[node->parent], node->region);
        *array_push(&reduction->paths) = path;
    }
}

/* Only the exclusive value, so that the inclusive ones are its exact sums again even where it is rounded. */
static void write_metric(struct evt_track *track, uint32_t counter, const struct metric_cost *cost)
{
    struct evt_value value = amount_as_value(cost->exclusive);
    evt_add(track, 0, EVT_ROW_VALUE, counter)->row_value =
        (struct evt_row_value){.present = EVT_HAS_EXCLUSIVE, .type = value.type, .exclusive = value.bits};
}

static void write_row(const struct reduction *reduction, const struct location_profile *profile, size_t index,
                      struct evt_track *track)
{
    const struct cost *cost = &profile->costs[index];
    evt_add(track, 0, EVT_ROW, reduction->paths.items[profile->nodes[index]])->row =
        (struct evt_row){.form = EVT_ROW_PATH,
                         .calls = cost->calls,
                         .child_calls = cost->child_calls,
                         .repaired_calls = cost->repaired_calls,
                         .min_visit = cost->min_visit,
                         .max_visit = cost->max_visit,
                         .first_visit = cost->first_visit};
    evt_add(track, 0, EVT_ROW_VALUE, EVT_NONE)->row_value =
        (struct evt_row_value){.present = EVT_HAS_INCLUSIVE | EVT_HAS_EXCLUSIVE,
                               .inclusive = cost->inclusive,
                               .exclusive = cost->exclusive};
    const struct metric_cost *metrics = profile->metrics + index * profile->metric_count;
    for (size_t i = 0; i < profile->metric_count; i++)
        if (metrics[i].present)
            write_metric(track, reduction->tree.metrics.items[i], &metrics[i]);
}

static void write_samples(const struct extras *extras, struct evt_track *track)
{
    for (size_t i = 0; i < extras->samples.count; i++) {
        evt_add(track, 0, EVT_ROW, extras->samples.items[i].path)->row =
            (struct evt_row){EVT_ROW_PATH, EVT_UNKNOWN, EVT_UNKNOWN, EVT_UNKNOWN, EVT_UNKNOWN, EVT_UNKNOWN};
        evt_add(track, 0, EVT_ROW_VALUE, EVT_NONE)->row_value =
            (struct evt_row_value){.present = EVT_HAS_EXCLUSIVE, .exclusive = extras->samples.items[i].time};
    }
}

static void write_traffic(const struct extras *extras, struct evt_track *track)
{
    for (size_t i = 0; i < extras->traffic.pairs.count; i++) {
        const struct traffic_pair *pair = &extras->traffic.pairs.items[i];
        evt_add(track, 0, EVT_TRAFFIC, pair->from)->traffic =
            (struct evt_traffic){pair->to, pair->count, pair->bytes};
    }
    if (extras->traffic.without_peer)
        evt_add(track, 0, EVT_TRAFFIC, extras->any_communicator)->traffic =
            (struct evt_traffic){EVT_UNKNOWN, (int64_t)extras->traffic.without_peer, EVT_UNKNOWN};
}

static bool write_location(void *context, const struct location_profile *profile, struct fault *fault)
{
    struct reduction *reduction = context;
    struct extras *extras = &reduction->extras.items[profile->location];
    define_new_paths(reduction);
    struct evt_track track;
    evt_track_open(&track, reduction->writer, profile->location);
    for (size_t i = 0; i < profile->count; i++)
        write_row(reduction, profile, i, &track);
    if (profile->count)
        evt_note(reduction->trace, EVT_DROPPED, "samples of threads whose calls give the time",
                 extras->sample_count);
    else
        write_samples(extras, &track);
    write_traffic(extras, &track);
    evt_track_close(&track);
    extras_free(extras);
    return evt_writer_ok(reduction->writer, fault);
}

static bool copy_profile(struct feed *feed, struct evt_writer *writer, struct fault *fault)
{
    const struct evt_block *block;
    while (feed_next(feed, &block))
        evt_write_block(writer, block);
    return feed_ok(feed, fault);
}

bool reduce_to_profile(struct feed *feed, struct evt_writer *writer, struct fault *fault)
{
    struct reduction reduction = {.trace = feed_trace(feed), .writer = writer, .tree.keeps_regions = true};
    if (reduction.trace->flags & EVT_PROFILE)
        return copy_profile(feed, writer, fault);
    evt_set_flags(reduction.trace, EVT_PROFILE);
    bool done = profile_walk(feed, &reduction.tree,
                             &(struct profile_visitor){write_location, collect_extras, &reduction}, fault);
    for (size_t i = 0; i < reduction.extras.count; i++)
        extras_free(&reduction.extras.items[i]);
    array_free(&reduction.extras);
    array_free(&reduction.paths);
    call_tree_free(&reduction.tree);
    return done;
}
