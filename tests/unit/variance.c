/* Clusters, smoothing and the time-weighted series, on the cases that Vapro's own code gets wrong. */
#include <math.h>

#include "analysis/variance/clusters.h"
#include "analysis/variance/smoothing.h"
#include "tests/support/unit.h"

enum { SECOND = 1000000000, MILLISECOND = 1000000 };

static double cell_performance(const struct heat_map *map, size_t bin)
{
    return performance_of(heat_cell(map, 0, bin)->covered, heat_cell(map, 0, bin)->lost);
}

static void overlapping_intervals_weigh_by_their_time(void **state)
{
    (void)state;
    struct evt_span run = {0, INT64_C(3) * SECOND};
    struct heat_map map;
    heat_start(&map, 1, run, SECOND);
    heat_add(&map, 0, run, 1);
    heat_add(&map, 0, (struct evt_span){SECOND / 5, SECOND * 2 / 5}, 0.5);
    assert_int_equal(map.bins, 3);
    assert_float_equal(cell_performance(&map, 0), 0.9167, 1e-4);
    assert_float_equal(cell_performance(&map, 1), 1, 0);
    assert_float_equal(cell_performance(&map, 2), 1, 0);
    heat_free(&map);
}

static void a_partial_bin_is_kept_and_an_empty_one_has_no_value(void **state)
{
    (void)state;
    struct heat_map map;
    heat_start(&map, 1, (struct evt_span){-MILLISECOND, SECOND + MILLISECOND}, SECOND);
    heat_add(&map, 0, (struct evt_span){SECOND, SECOND + MILLISECOND}, 0.25);
    assert_int_equal(map.bins, 3);
    assert_true(isnan(cell_performance(&map, 1)));
    assert_float_equal(cell_performance(&map, 2), 0.25, 0);
    assert_int_equal(heat_bin(&map, 2).end, SECOND + MILLISECOND);
    heat_free(&map);
}

static void add_repeats(struct clusters *clusters, int count, int64_t workload, int64_t duration)
{
    while (count-- > 0)
        clusters_add(clusters, 0, workload, duration, 1);
}

static void check_sizes(struct clusters *clusters, const int64_t *sizes, size_t count)
{
    clusters_settle(clusters, 0);
    assert_int_equal(clusters->list.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(clusters->list.items[i].count, sizes[i]);
    clusters_free(clusters);
}

static void distinct_workloads_are_distinct_clusters(void **state)
{
    (void)state;
    struct clusters clusters = {0};
    add_repeats(&clusters, 10, 1000, 1);
    add_repeats(&clusters, 6, 2000, 1);
    check_sizes(&clusters, (int64_t[]){10, 6}, 2);
    add_repeats(&clusters, 6, 1000, 1);
    add_repeats(&clusters, 8, 2000, 1);
    add_repeats(&clusters, 10, 3000, 1);
    check_sizes(&clusters, (int64_t[]){6, 8, 10}, 3);
}

static void a_cluster_spans_four_percent(void **state)
{
    (void)state;
    struct clusters clusters = {0};
    add_repeats(&clusters, 7, 1045000, 1);
    add_repeats(&clusters, 3, 1039000, 1);
    add_repeats(&clusters, 2, 1000000, 1);
    check_sizes(&clusters, (int64_t[]){5, 7}, 2);
}

static void zeros_form_a_cluster_and_divide_nothing(void **state)
{
    (void)state;
    struct clusters clusters = {0};
    add_repeats(&clusters, 1, 0, 0);
    add_repeats(&clusters, 9, 0, 1000);
    clusters_settle(&clusters, variance_defaults.percentile);
    assert_int_equal(clusters.list.items[0].baseline, 1000);
    assert_float_equal(cluster_performance(clusters.list.items, 0), 1, 0);
    assert_float_equal(cluster_performance(clusters.list.items, 4000), 0.25, 0);
    check_sizes(&clusters, (int64_t[]){10}, 1);
}

static void the_baseline_is_a_percentile(void **state)
{
    (void)state;
    struct clusters clusters = {0};
    for (int64_t duration = 1100; duration >= 100; duration -= 100)
        add_repeats(&clusters, 1, 0, duration);
    for (int64_t percentile = 0; percentile <= 100; percentile += 10) {
        clusters_settle(&clusters, (double)percentile);
        assert_int_equal(clusters.list.items[0].baseline, 100 + 10 * percentile);
    }
    clusters_free(&clusters);
}

static void keep_measure(void *context, const struct fragment *fragment)
{
    ((int64_t *)context)[fragment->start] += fragment->measure;
}

/* Durations are 16 up to `change`, and 32 from there on. */
static void smooth(int64_t *measures, int64_t count, int64_t change)
{
    struct smoother smoother = {0};
    for (int64_t i = 0; i < count; i++)
        smoother_add(&smoother, &(struct fragment){.start = i, .duration = i < change ? 16 : 32},
                     keep_measure, measures);
    smoother_finish(&smoother, keep_measure, measures);
}

static void smoothing_is_centred_and_keeps_every_fragment(void **state)
{
    (void)state;
    int64_t measures[60] = {0};
    smooth(measures, 60, 30);
    for (int64_t i = 0; i < 60; i++)
        assert_int_equal(measures[i], min_i64(max_i64(24 + i - 30, 16), 32));
}

static void a_short_series_is_not_smoothed(void **state)
{
    (void)state;
    int64_t measures[SMOOTHING_WINDOW] = {0};
    smooth(measures, SMOOTHING_WINDOW, 5);
    for (int64_t i = 0; i < SMOOTHING_WINDOW; i++)
        assert_int_equal(measures[i], i < 5 ? 16 : 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_intervals_weigh_by_their_time),
        cmocka_unit_test(a_partial_bin_is_kept_and_an_empty_one_has_no_value),
        cmocka_unit_test(distinct_workloads_are_distinct_clusters),
        cmocka_unit_test(a_cluster_spans_four_percent),
        cmocka_unit_test(zeros_form_a_cluster_and_divide_nothing),
        cmocka_unit_test(the_baseline_is_a_percentile),
        cmocka_unit_test(smoothing_is_centred_and_keeps_every_fragment),
        cmocka_unit_test(a_short_series_is_not_smoothed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
