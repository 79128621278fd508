#include "browser/listing.h"

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/report/results.h"
#include "browser/partner.h"
#include "browser/words.h"
#include "render/table/table_write.h"

enum { FIGURE_WIDTH = 9, COUNT_WIDTH = 11, SHARE_WIDTH = 6, KIND_WIDTH = 16, MOST_TABLE_ROWS = 20000 };

/* Branches with a smaller share than this would bury the rest of the tree. */
static const double least_tree_percent = 0.1;

struct entry *listing_add(struct listing *listing, char *lead, char *text)
{
    struct entry *entry = array_push(&listing->entries);
    *entry = (struct entry){lead, text, .rank = EVT_NONE};
    return entry;
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->entries.count; i++) {
        free(listing->entries.items[i].lead);
        free(listing->entries.items[i].text);
        free(listing->entries.items[i].command);
        free(listing->entries.items[i].region);
    }
    array_free(&listing->entries);
    free(listing->heading);
    *listing = (struct listing){0};
}

static void add_sentence(struct listing *listing, const char *sentence)
{
    listing_add(listing, NULL, memory_printf("%s", sentence));
}

/* A row that is not a region, such as the time outside calls, leads only to the rank. */
static void lead_to_longest_call(struct entry *entry, const struct evt_trace *trace, const char *region,
                                 uint32_t rank)
{
    entry->rank = rank;
    if (region && evt_find_row(trace, region) != EVT_NONE) {
        entry->search = SEARCH_LONGEST;
        entry->region = memory_printf("%s", region);
    }
}

/* Only these few of a table's columns are shown, to leave room for names on a narrow screen. */
struct figures {
    size_t columns[5], count;
};

static struct figures choose_figures(const struct table *table, bool is_tree)
{
    const char *names[] = {is_tree ? "inclusive_ns" : "exclusive_ns", "share", "gpu_share",
                           is_tree ? "exclusive_ns" : "inclusive_ns", "calls"};
    struct figures figures = {0};
    bool *is_shown = table_shown_columns(table, true);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t column = table_find_column(table, names[i]);
        if (column != SIZE_MAX && is_shown[column])
            figures.columns[figures.count++] = column;
    }
    free(is_shown);
    return figures;
}

/* Returns the figures of a row, or the titles of the columns if `cells` is NULL. The caller frees the text.
 */
static char *write_figures(const struct table *table, const struct figures *figures, const struct cell *cells)
{
    struct output line, figure;
    output_to_memory(&line);
    output_to_memory(&figure);
    for (size_t i = 0; i < figures->count; i++) {
        const struct column *column = &table->columns.items[figures->columns[i]];
        char *title = column_title(column);
        int least = column->type == COLUMN_COUNT      ? COUNT_WIDTH
                    : column->type == COLUMN_FRACTION ? SHARE_WIDTH
                                                      : FIGURE_WIDTH;
        figure.buffer.count = 0;
        if (cells)
            table_write_readable(&figure, &cells[figures->columns[i]], column->type);
        output_printf(&line, "%*s ", (int)max_i64(least, (int64_t)strlen(title)),
                      cells ? output_as_text(&figure) : title);
        free(title);
    }
    output_char(&line, ' ');
    output_discard(&figure);
    return output_as_text(&line);
}

static void list_table(struct table_job *job, const struct evt_trace *trace, struct table *table)
{
    struct listing *listing = &job->listing;
    size_t rows = table_row_count(table), region = table_find_column(table, "region");
    size_t name = job->is_tree ? table_find_column(table, "tree") : region;
    struct figures figures = choose_figures(table, job->is_tree);
    char *titles = write_figures(table, &figures, NULL);
    listing->heading = memory_printf("%sregion", titles);
    free(titles);
    for (size_t row = 0; row < min_size(rows, MOST_TABLE_ROWS); row++) {
        const struct cell *cells = table_row(table, row);
        struct entry *entry = listing_add(listing, write_figures(table, &figures, cells),
                                          memory_printf("%s", cells[name].text));
        lead_to_longest_call(entry, trace, cells[region].text, job->rank);
    }
    if (rows > MOST_TABLE_ROWS)
        listing_add(listing, NULL,
                    memory_printf("These are the first %d of %zu rows.", MOST_TABLE_ROWS, rows));
    if (!rows)
        add_sentence(listing, "No call lies in this window.");
    for (size_t i = 0; i < table->findings.count; i++)
        add_sentence(listing, table->findings.items[i]);
}

bool listing_read_table(void *context, struct feed *feed, struct fault *fault)
{
    struct table_job *job = context;
    struct scope scope = {job->rank == EVT_NONE ? SCOPE_ALL : SCOPE_RANKS, &job->rank, 1};
    struct excerpt excerpt = scope_clipped(&scope, job->window, feed_trace(feed));
    struct cct_settings tree = {.shape.min_percent = least_tree_percent};
    struct table table = {0};
    struct view_run run = {.options.particular = job->is_tree ? &tree : NULL,
                           .feed = feed,
                           .excerpt = &excerpt,
                           .table = &table};
    bool done = view_run_alone(job->is_tree ? cct_views : metrics_views, &run, fault);
    if (done)
        list_table(job, run.trace, &table);
    table_free(&table);
    return done;
}

static void add_finding(struct findings_job *job, const struct results *results,
                        const struct run_finding *finding)
{
    char *text =
        finding->standing == STANDING_LOSS
            ? memory_printf("Gain %s (%.0f%%). %s", text_duration((double)finding->gain).text,
                            100 * (double)finding->gain / (double)results->findings.runtime, finding->text)
            : memory_printf("%s", finding->text);
    struct entry *entry = listing_add(&job->listing, memory_printf("%-*s ", KIND_WIDTH, finding->kind), text);
    entry->command = finding->command.before ? command_line(&finding->command, job->stream) : NULL;
    lead_to_longest_call(entry, results->trace, finding->has_moment ? NULL : finding->region,
                         finding->ranks.count ? finding->ranks.items[0] : EVT_NONE);
    entry->has_moment = finding->has_moment;
    entry->moment = finding->moment;
}

bool listing_read_findings(void *context, struct feed *feed, struct fault *fault)
{
    struct findings_job *job = context;
    struct results results = {.is_brief = true};
    bool done = results_gather(feed, &results, fault);
    job->listing.wraps = true;
    job->listing.heading = done ? memory_printf("%s", findings_verdict(&results.findings)) : NULL;
    for (size_t i = 0; done && i < results.findings.list.count; i++)
        add_finding(job, &results, &results.findings.list.items[i]);
    results_free(&results);
    return done;
}

static void add_call(struct listing *listing, const char *lead, const struct evt_trace *trace,
                     const struct inspected_call *call)
{
    char *words = words_for_call(trace, call);
    listing_add(listing, memory_printf("%-10s", lead),
                memory_printf("%s: %s", call_name(trace, call), words));
    free(words);
}

void listing_of_call(struct listing *listing, const struct evt_trace *trace,
                     const struct inspection *inspection, size_t chosen)
{
    const struct inspected_call *calls = inspection->calls.items, *call = &calls[chosen];
    listing->wraps = true;
    add_call(listing, "call", trace, call);
    for (size_t i = 0; i < call->events.count; i++) {
        const struct event *event = &call->events.items[i];
        char *words = words_for_event(trace, event);
        struct entry *entry = listing_add(
            listing, memory_printf("%-10s", "event"),
            memory_printf("after %s: %s", text_duration((double)(event->record.time - call->span.start)).text,
                          words));
        entry->search = event_has_partner(event) ? SEARCH_PARTNER : SEARCH_NONE;
        entry->event = *event;
        free(words);
    }
    if (call->events_left_out)
        listing_add(listing, NULL,
                    memory_printf("%s more events are left out; evt-dump lists all.",
                                  text_count((int64_t)call->events_left_out).text));
    for (size_t i = 0; i < call->attributes.count; i++)
        listing_add(listing, memory_printf("%-10s", "attribute"),
                    memory_printf("%s", call->attributes.items[i]));
    for (size_t i = chosen; !call->is_beside && i-- > 0;)
        add_call(listing, "called by", trace, &calls[i]);
    for (size_t i = 0; i < inspection->calls.count; i++)
        if (i != chosen && calls[i].region != EVT_NONE && (i > chosen || call->is_beside))
            add_call(listing, calls[i].is_beside || call->is_beside ? "beside" : "calls", trace, &calls[i]);
}
