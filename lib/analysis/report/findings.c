/* Gains are lengths of the run, so that kinds can be ranked against each other: time that is summed over
 * threads is divided by the number that work side by side. Each is an upper bound, and they overlap. */
#include "analysis/report/findings.h"

#include <math.h>

#include "analysis/variance/views/variance_report.h"
#include "base/text/text.h"
#include "render/html/html.h"

enum { MOST_OF_A_KIND = 3, MOST_FINDINGS = 8 };

/* Of the largest gain. */
static const double least_gain = 0.02;

/* Where only inclusive times are known, a region above this share is no more than the whole run. */
static const double whole_share = 0.99;

struct lead {
    const char *kind;
    double gain;         /* nanoseconds; NAN for what is about the trace, not the run */
    const char *subject; /* the region that begins the sentence; may be NULL */
    char *sentence;
    struct command command;
    size_t number; /* decides between equal gains */
};

struct leads {
    const struct results *results;
    ARRAY(struct lead) list;
};

static void add(struct leads *leads, struct lead lead)
{
    lead.number = leads->list.count;
    *array_push(&leads->list) = lead;
}

static const struct cell *cell_named(const struct table *table, size_t row, const char *column)
{
    return table_cell(table, row, table_find_column(table, column));
}

static double number_named(const struct table *table, size_t row, const char *column)
{
    return cell_number(cell_named(table, row, column));
}

/* The length of the run that a time stands for, which is that share of the time on all threads or streams. */
static double run_time_of(const struct results *results, double time, double share)
{
    const struct evt_trace *trace = results->trace;
    if (trace->flags & EVT_PROFILE)
        return time / (double)max_size(1, max_size(results->ranks, results->threads));
    return fmin(time / (double)max_size(1, results->ranks),
                share * (double)(trace->span.end - trace->span.start));
}

/* A profile may lack the whole call paths that a branch needs, and has no launches. */
static struct command command_on(const struct results *results, const char *region, enum realm realm)
{
    bool is_profile = results->trace->flags & EVT_PROFILE;
    if (realm == REALM_GPU && !is_profile)
        return (struct command){"evt-metrics --view gpu --group kernel"};
    if (!html_can_quote(region))
        return (struct command){"evt-cct --bottom-up"};
    return is_profile ? (struct command){"evt-filter --region", region, "evt-metrics --by rank"}
                      : (struct command){"evt-filter --branch", region, "evt-cct"};
}

static void find_waits(struct leads *leads)
{
    const struct table *waits = &leads->results->waits;
    for (size_t row = 0; row < min_size(table_row_count(waits), MOST_OF_A_KIND); row++) {
        double time = number_named(waits, row, "wait_ns"), share = number_named(waits, row, "share");
        add(leads, (struct lead){"Waiting",
                                 run_time_of(leads->results, time, share),
                                 cell_named(waits, row, "region")->text,
                                 memory_printf(" waits for %s in all (%s), %.1f%% of the threads' time.",
                                               text_duration(time).text,
                                               cell_named(waits, row, "pattern")->text, 100 * share),
                                 {"evt-waits --view causes"}});
    }
}

/* Whether most of the region's time is waiting, which is then the better finding. */
static bool mostly_waits(const struct results *results, const struct flat_row *region)
{
    double waited = 0;
    for (size_t row = 0; row < table_row_count(&results->waits); row++)
        if (text_equals(cell_named(&results->waits, row, "region")->text, region->name))
            waited += number_named(&results->waits, row, "wait_ns");
    return waited > amount_as_real(region->value) / 2;
}

static double share_of(const struct flat_row *row, enum realm realm)
{
    return realm == REALM_GPU ? row->gpu_share : row->cpu_share;
}

static void find_hot_regions(struct leads *leads, enum realm realm)
{
    const struct results *results = leads->results;
    size_t found = 0;
    for (size_t i = 0; i < results->flat.rows.count && found < MOST_OF_A_KIND; i++) {
        const struct flat_row *row = &results->flat.rows.items[i];
        double time = amount_as_real(row->value), share = share_of(row, realm);
        bool wraps_all =
            results->flat.measures_inclusive && share > whole_share && i + 1 < results->flat.rows.count;
        if (!(share > 0) || wraps_all || row->category == EVT_CLASS_IDLE || mostly_waits(results, row))
            continue;
        found++;
        add(leads,
            (struct lead){realm == REALM_GPU ? "GPU work" : "Hot region", run_time_of(results, time, share),
                          row->name,
                          memory_printf(" takes %s %s, %.1f%% of the time in %s.", text_duration(time).text,
                                        results->flat.measures_inclusive ? "with its callees" : "itself",
                                        100 * share, realm == REALM_GPU ? "GPU work" : "calls"),
                          command_on(results, row->name, realm)});
    }
}

/* A rank that spends longer than the others in MPI or at a barrier suffers from imbalance, and is no cause.
 */
static bool is_work(const struct flat_row *row)
{
    return row->category != EVT_CLASS_MPI && row->category != EVT_CLASS_OPENMP_WAIT &&
           row->category != EVT_CLASS_IDLE && fmax(row->cpu_share, row->gpu_share) > 0;
}

/* The slowest rank cannot take longer than the run, however many threads it sums. */
static double imbalance_gain(const struct results *results, const struct flat_row *row)
{
    const struct spread *spread = row->spread;
    bool is_shared = 2 * (size_t)spread->callers > results->flat.spread_size;
    if (!is_work(row) || !is_shared || !(spread->max > spread->mean) || spread->mean <= 0)
        return 0;
    double slowdown = spread->max / spread->mean;
    double mean = run_time_of(results, amount_as_real(row->value),
                              fmin(fmax(row->cpu_share, row->gpu_share), 1 / slowdown));
    return mean * (slowdown - 1);
}

static void find_imbalance(struct leads *leads)
{
    const struct flat_profile *flat = &leads->results->flat;
    const struct flat_row *worst = NULL;
    double gain = 0;
    for (size_t i = 0; i < flat->rows.count; i++) {
        if (imbalance_gain(leads->results, &flat->rows.items[i]) > gain) {
            worst = &flat->rows.items[i];
            gain = imbalance_gain(leads->results, worst);
        }
    }
    if (!worst)
        return;
    char *rank = worst->spread->top_count ? memory_printf("rank %u", worst->spread->top[0].rank)
                                          : memory_printf("the slowest rank");
    add(leads, (struct lead){"Imbalance",
                             gain,
                             worst->name,
                             memory_printf(" takes %s on %s, and %s on average.",
                                           text_duration(worst->spread->max).text, rank,
                                           text_duration(worst->spread->mean).text),
                             {"evt-metrics --view imbalance"}});
    free(rank);
}

/* Imbalance that is spread thinly over many regions shows only in the sum. */
static void find_uneven_load(struct leads *leads)
{
    const struct table *efficiency = &leads->results->efficiency;
    if (!table_row_count(efficiency))
        return;
    double most = number_named(efficiency, 0, "max_useful_ns"),
           mean = number_named(efficiency, 0, "mean_useful_ns");
    add(leads, (struct lead){"Load balance",
                             most - mean,
                             NULL,
                             memory_printf("The busiest rank spends %s outside MPI, and the average rank %s.",
                                           text_duration(most).text, text_duration(mean).text),
                             {"evt-metrics --view efficiency --by rank"}});
}

static void find_idle_gpus(struct leads *leads)
{
    const struct table *usage = &leads->results->gpu_usage;
    double idle = 0, span = 0;
    for (size_t row = 0; row < table_row_count(usage); row++) {
        idle += number_named(usage, row, "idle_ns");
        span += number_named(usage, row, "span_ns");
    }
    if (span > 0)
        add(leads,
            (struct lead){
                "Idle GPU",
                idle / (double)table_row_count(usage),
                NULL,
                memory_printf(
                    "Between their first work and their last, the GPUs are idle for %.1f%% of the time.",
                    100 * idle / span),
                {"evt-metrics --view gpu --by thread"}});
}

static void find_variance(struct leads *leads)
{
    const struct variance_result *variance = &leads->results->variance;
    for (size_t i = 0; i < min_size(variance->findings.count, MOST_OF_A_KIND); i++) {
        const struct finding *finding = &variance->findings.items[i];
        add(leads,
            (struct lead){
                "Variance", (double)finding->most_lost, NULL, variance_sentence(finding), {"evt-variance"}});
    }
}

static int largest_gain_first(const void *left, const void *right)
{
    const struct lead *a = left, *b = right;
    return a->gain != b->gain ? COMPARE(b->gain, a->gain) : COMPARE(a->number, b->number);
}

static void keep_largest(struct leads *leads)
{
    array_sort(&leads->list, largest_gain_first);
    const struct lead *list = leads->list.items;
    while (leads->list.count > MOST_FINDINGS ||
           (leads->list.count && list[leads->list.count - 1].gain <= least_gain * fmax(0, list[0].gain)))
        free(list[--leads->list.count].sentence);
}

/* The most frequent note of a kind, such as "Dropped leaves without an enter: 3". */
static void find_notes(struct leads *leads, enum evt_note_kind kind, const char *label)
{
    const struct table *history = &leads->results->history;
    size_t count = 0, worst = 0;
    for (size_t row = 0; row < table_row_count(history); row++) {
        if (!text_equals(cell_named(history, row, "kind")->text, evt_note_kind_names[kind]))
            continue;
        if (!count++ || number_named(history, row, "count") > number_named(history, worst, "count"))
            worst = row;
    }
    if (count)
        add(leads,
            (struct lead){label,
                          NAN,
                          NULL,
                          memory_printf("%s %s: %s.%s", label, cell_named(history, worst, "what")->text,
                                        text_count(cell_named(history, worst, "count")->integer).text,
                                        count > 1 ? " The history lists more." : ""),
                          {"evt-info"}});
}

static void write_lead(const struct lead *lead, double largest, const char *stream, struct output *output)
{
    if (isnan(lead->gain))
        output_text(output, "<li class=\"aside\"><span class=\"gain\"></span>");
    else
        output_printf(output, "<li><span class=\"gain\" style=\"--bar:%.0f%%\">%s</span>",
                      100 * lead->gain / largest, text_duration(lead->gain).text);
    output_printf(output, "<span class=\"kind\">%s</span><p>", lead->kind);
    if (lead->subject) {
        output_text(output, "<b>");
        html_text(output, lead->subject, HTML_NAME);
        output_text(output, "</b>");
    }
    html_text(output, lead->sentence, HTML_SENTENCE);
    output_text(output, "</p>");
    html_command(output, &lead->command, stream);
    output_text(output, "</li>\n");
}

void findings_write(const struct results *results, const char *stream, struct output *output)
{
    struct leads leads = {results};
    find_variance(&leads);
    find_waits(&leads);
    find_uneven_load(&leads);
    find_imbalance(&leads);
    find_idle_gpus(&leads);
    find_hot_regions(&leads, REALM_CPU);
    find_hot_regions(&leads, REALM_GPU);
    keep_largest(&leads);
    output_printf(
        output, "<p class=\"remark\">%s</p>\n<ol class=\"findings\">\n",
        leads.list.count
            ? "Ranked by the most that the run could gain. The gains overlap, so they do not add up."
            : "The trace has no calls that take time.");
    find_notes(&leads, EVT_REPAIRED, "Repaired");
    find_notes(&leads, EVT_DROPPED, "Dropped");
    for (size_t i = 0; i < leads.list.count; i++) {
        write_lead(&leads.list.items[i], leads.list.items[0].gain, stream, output);
        free(leads.list.items[i].sentence);
    }
    output_text(output, "</ol>\n");
    array_free(&leads.list);
}
