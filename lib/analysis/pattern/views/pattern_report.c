#include "analysis/pattern/views/pattern_report.h"

#include <math.h>
#include <stdio.h>

#include "analysis/pattern/pattern.h"
#include "base/text/text.h"
#include "render/plot/plot.h"

const struct pattern_options pattern_defaults = {.rank = EVT_NONE, .thread = EVT_NONE, .tolerance = 20};

/* Returns NULL for an ordinary occurrence. */
static const char *oddity_text(unsigned oddities)
{
    if (oddities & ODD_INCOMPLETE)
        return "incomplete";
    if (oddities & ODD_CALLS)
        return oddities & ODD_SLOW   ? "slow, other calls"
               : oddities & ODD_FAST ? "fast, other calls"
                                     : "other calls";
    return oddities & ODD_SLOW ? "slow" : oddities & ODD_FAST ? "fast" : NULL;
}

static void summarise(const struct evt_trace *trace, const struct pattern *pattern, struct table *table)
{
    const struct occurrence *all = pattern->occurrences.items;
    size_t count = pattern->occurrences.count;
    const struct evt_location *location = &trace->locations.items[pattern->search.best.location];
    const struct evt_region *marker = &trace->regions.items[pattern->search.best.region];
    int site = pattern->search.start.list.count ? 0 : (int)strcspn(marker->site, "\n");
    table_finding(table, "The phase has %s %s%s of %s%s%.*s, on rank %u, thread %u.",
                  pattern->markers_each == 1 ? "one" : text_count((int64_t)pattern->markers_each).text,
                  pattern->search.best.inner_distance ? "round" : "call",
                  pattern->markers_each == 1 ? "" : "s", marker->name, site ? " from " : "", site,
                  marker->site, location->rank, location->thread);
    int64_t odd = 0;
    double lost = 0;
    for (size_t i = 0; i < count; i++) {
        odd += (all[i].oddities & ~(unsigned)ODD_INCOMPLETE) != 0;
        lost += all[i].oddities & ODD_SLOW ? (double)(all[i].end - all[i].start) - pattern->median : 0;
    }
    table_finding(table,
                  "Its %s occurrences take %.1f%% of the thread's time. Their median length is %s, and %s of "
                  "them %s odd.",
                  text_count((int64_t)count).text,
                  100.0 * (double)(all[count - 1].end - all[0].start) /
                      (double)max_i64(pattern->search.best.thread_time, 1),
                  text_duration(pattern->median).text, odd ? text_count(odd).text : "none",
                  odd > 1 ? "are" : "is");
    if (4 * (size_t)odd > count)
        table_finding(table, "With so many odd ones this is hardly one phase; cut the run with evt-filter "
                             "--time, or give --start.");
    else if (2 * lost > (double)(all[count - 1].end - all[0].start))
        table_finding(table,
                      "A few long ones hold most of this time, so it may be no phase of the work; cut off "
                      "the start-up with evt-filter --time, or give --start.");
    if (4 * (size_t)odd <= count && lost > 0)
        table_finding(table, "The slow ones took %s more than the median.", text_duration(lost).text);
}

static void add_row(void *context, size_t i, struct table *table)
{
    const struct view_run *run = context;
    const struct evt_trace *trace = run->trace;
    const struct pattern *pattern = run->result;
    const struct occurrence *occurrence = &pattern->occurrences.items[i];
    char window[2 * NUMBER_TEXT_SIZE];
    snprintf(window, sizeof window, "%lldns:%lldns", (long long)occurrence->start,
             (long long)occurrence->end);
    table_integer(table, (int64_t)i);
    table_text(table, trace->regions.items[pattern->search.best.region].name);
    table_integer(table, trace->locations.items[pattern->search.best.location].rank);
    table_integer(table, trace->locations.items[pattern->search.best.location].thread);
    table_integer(table, occurrence->start);
    table_integer(table, occurrence->end);
    table_text(table, window);
    table_integer(table, occurrence->end - occurrence->start);
    table_real(table, (double)(occurrence->end - occurrence->start) / pattern->median);
    table_integer(table, occurrence->calls);
    table_text(table, oddity_text(occurrence->oddities));
}

static void list_occurrences(struct view_run *run, bool only_odd)
{
    const struct pattern *pattern = run->result;
    struct table *table = run->table;
    static const struct column columns[] = {
        {"occurrence", COLUMN_ID},
        {"region", COLUMN_TEXT, COLUMN_MACHINE_ONLY},
        {"rank", COLUMN_ID, COLUMN_MACHINE_ONLY},
        {"thread", COLUMN_ID, COLUMN_MACHINE_ONLY},
        {"start_ns", COLUMN_MOMENT, COLUMN_MACHINE_ONLY},
        {"end_ns", COLUMN_MOMENT, COLUMN_MACHINE_ONLY},
        {"window", COLUMN_TEXT},
        {"duration_ns", COLUMN_TIME, COLUMN_BAR},
        {"ratio", COLUMN_REAL},
        {"calls", COLUMN_COUNT},
        {"odd", COLUMN_TEXT, COLUMN_SPARSE},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    if (!only_odd)
        table_defer_rows(table, pattern->occurrences.count, add_row, run);
    for (size_t i = 0; only_odd && i < pattern->occurrences.count; i++)
        if (pattern->occurrences.items[i].oddities & ~(unsigned)ODD_INCOMPLETE)
            add_row(run, i, table);
    if (pattern->occurrences.count)
        summarise(run->trace, pattern, table);
    if (pattern->search.best.calls > PATTERN_MAX_OCCURRENCES)
        table_caution(table,
                      "the marking call comes %s times, which is too many to list, so each row joins several",
                      text_count((int64_t)pattern->search.best.calls).text);
}

static void remark(const struct evt_trace *trace, const struct pattern *pattern, struct table *table)
{
    if (trace->flags & EVT_PROFILE)
        table_remark(table, "phases need a timeline, and this stream is a profile; record a trace");
    else if (pattern->search.best.location == EVT_NONE)
        table_remark(table,
                     "no thread that fits --start, --rank and --thread has calls; evt-metrics --by thread "
                     "lists what each one calls");
    else if (!pattern->occurrences.count)
        table_remark(
            table,
            "no call recurs three times or more on rank %u, thread %u; try --rank, --thread or --start",
            trace->locations.items[pattern->search.best.location].rank,
            trace->locations.items[pattern->search.best.location].thread);
    else if (trace->flags & EVT_UNALIGNED)
        table_remark(table, "the ranks have no common clock, so the windows hold for rank %u alone",
                     trace->locations.items[pattern->search.best.location].rank);
}

static void draw(const struct view_run *run, struct output *output)
{
    const struct pattern *pattern = run->result;
    size_t count = pattern->occurrences.count;
    double *usual = memory_zeroed(2 * count, sizeof *usual);
    double *excess = usual + count;
    for (size_t i = 0; i < count; i++) {
        const struct occurrence *occurrence = &pattern->occurrences.items[i];
        double length = (double)(occurrence->end - occurrence->start);
        usual[i] = fmin(length, pattern->median);
        excess[i] = length - usual[i];
    }
    uint32_t *numbers = memory_zeroed(count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    plot_columns(output, &(struct plot){.title = "The length of each occurrence",
                                        .value = {"length", COLUMN_TIME, PLOT_MAX},
                                        .x = {.title = "occurrence", .count = count, .ids = numbers},
                                        .series = (struct plot_series[]){{"up to the median", usual},
                                                                         {"above it", excess}},
                                        .series_count = 2});
    free(usual);
    free(numbers);
}

static const struct pattern_options *options_of(const struct view_run *run)
{
    return run->options.particular ? run->options.particular : &pattern_defaults;
}

static bool plan(struct view_run *run, struct fault *fault)
{
    struct marker_search *search =
        &((struct pattern *)view_keep(run, sizeof(struct pattern), pattern_free))->search;
    search->rank = options_of(run)->rank;
    search->thread = options_of(run)->thread;
    return view_choose_regions(&run->options, &search->start, fault) &&
           view_add_pass(run, marker_pass(search));
}

static bool tabulate(struct view_run *run, struct fault *fault)
{
    if (!pattern_find(run->result, run->feed, options_of(run)->tolerance / 100, fault))
        return false;
    remark(run->trace, run->result, run->table);
    list_occurrences(run, options_of(run)->only_odd);
    return true;
}

const struct view pattern_views[] = {
    {"occurrences", "each occurrence of the phase", FEED_REWIND, "", plan, tabulate, draw},
    {0},
};
