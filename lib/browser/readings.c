/* Keeps each task at what the screen needs now. Each function here first takes in its task's result, then
 * cancels a reading that has been overtaken, or starts the next. */
#include "browser/browser.h"

/* The rows on the screen are read in a few batches, so that it fills step by step. The sums of the other rows
 * follow in a few more. */
enum { VISIBLE_BATCHES = 4, HIDDEN_BATCHES = 8, MOST_HIDDEN_BATCH = 1024, KEPT_ROWS = 1024 };

/* A call that a search has found is shown at least this wide. */
enum { LEAST_VISIBLE_BINS = 3 };

static void start(struct browser *browser, enum task_name name, task_work *work, void *job)
{
    task_start(&browser->tasks[name], browser->feed, work, job);
}

static bool lacks_visible_rows(const struct browser *browser)
{
    const struct row *rows = &browser->grid.rows.items[browser->top_row];
    for (int i = 0; i < browser->layout.rows; i++)
        if (!grid_strip(&browser->grid, &rows[i], true))
            return true;
    return false;
}

static void keep_strips(struct browser *browser, enum task_outcome outcome)
{
    struct grid *grid = &browser->grid;
    struct strips_job *job = &browser->jobs.strips;
    size_t first = browser->top_row, shown = (size_t)browser->layout.rows, jobs = feed_jobs(browser->feed);
    bool is_current = bins_equal(&job->bins, &grid->bins);
    if (browser->tasks[READ_STRIPS].is_busy) {
        if (!is_current || (!job->wants_slices && lacks_visible_rows(browser)))
            task_cancel(&browser->tasks[READ_STRIPS]);
        return;
    }
    if (outcome == TASK_DONE && is_current) {
        grid_take(grid, job);
        grid_forget_slices(grid, first - min_size(first, KEPT_ROWS), first + shown + KEPT_ROWS);
    }
    strips_job_free(job);
    size_t hidden_batch = min_size(grid->rows.count / HIDDEN_BATCHES + 1, MOST_HIDDEN_BATCH);
    if (grid_plan(grid, first, first + shown, max_size(shown / VISIBLE_BATCHES + 1, jobs), true, job) ||
        grid_plan(grid, 0, SIZE_MAX, max_size(hidden_batch, jobs), false, job))
        start(browser, READ_STRIPS, strips_read, job);
}

static void sort_if_known(struct browser *browser)
{
    if (!browser->wants_sorting || grid_count_known(&browser->grid) < browser->grid.rows.count)
        return;
    browser->wants_sorting = false;
    grid_sort(&browser->grid, true);
    browser_move(browser, 0, browser->cursor.time);
    browser_say(browser, "The rows with the most work in this window come first. s goes back to ranks.");
}

static bool is_at_cursor(const struct browser *browser, const struct inspection *inspection)
{
    return inspection->spot.location == browser->cursor.location &&
           inspection->spot.time == browser->cursor.time && inspection->spot.region == browser->cursor.region;
}

const struct inspection *browser_inspection(const struct browser *browser)
{
    return is_at_cursor(browser, &browser->inspection) ? &browser->inspection : NULL;
}

const struct inspected_call *browser_call(const struct browser *browser)
{
    const struct inspection *inspection = browser_inspection(browser);
    return inspection && inspection->calls.count ? &inspection->calls.items[browser->chosen] : NULL;
}

static void keep_call(struct browser *browser, enum task_outcome outcome)
{
    struct inspection *job = &browser->jobs.call;
    if (browser->tasks[READ_CALL].is_busy) {
        if (!is_at_cursor(browser, job))
            task_cancel(&browser->tasks[READ_CALL]);
        return;
    }
    if (outcome == TASK_DONE && is_at_cursor(browser, job)) {
        bool keeps_choice =
            browser_inspection(browser) && browser->inspection.calls.count == job->calls.count;
        inspection_free(&browser->inspection);
        browser->inspection = *job;
        *job = (struct inspection){0};
        if (!keeps_choice && browser->inspection.calls.count)
            browser->chosen = inspection_choose(&browser->inspection);
    }
    inspection_free(job);
    const struct inspection *known = browser_inspection(browser);
    if (!known || !known->is_thorough) {
        *job = (struct inspection){browser->cursor, .is_thorough = known != NULL};
        start(browser, READ_CALL, inspection_read, job);
    }
}

static void show_call_if_known(struct browser *browser)
{
    const struct inspected_call *call = browser_call(browser);
    if (!browser->wants_call_visible || !call || !call->has_end)
        return;
    browser->wants_call_visible = false;
    int64_t length = call->span.end - call->span.start;
    if (length / LEAST_VISIBLE_BINS < browser_window_length(browser) / browser->grid.bins.count)
        browser_frame(browser, call->span, 2 * length);
}

static bool is_chart_wanted(const struct browser *browser, const struct chart *chart)
{
    return chart->location == browser->cursor.location && bins_equal(&chart->bins, &browser->grid.bins);
}

const struct chart *browser_chart(const struct browser *browser)
{
    return is_chart_wanted(browser, &browser->chart) ? &browser->chart : NULL;
}

static void keep_chart(struct browser *browser, enum task_outcome outcome)
{
    struct chart *job = &browser->jobs.chart;
    if (browser->tasks[READ_CHART].is_busy) {
        if (!is_chart_wanted(browser, job))
            task_cancel(&browser->tasks[READ_CHART]);
        return;
    }
    if (outcome == TASK_DONE) {
        struct chart earlier = browser->chart;
        browser->chart = *job;
        *job = earlier;
    }
    array_free(&job->cells);
    if (browser->layout.chart && !browser_chart(browser)) {
        *job = (struct chart){browser->cursor.location, browser->grid.bins};
        start(browser, READ_CHART, chart_read, job);
    }
}

static void follow_search(struct browser *browser, const struct search *search)
{
    if (search->remark)
        browser_say(browser, "%s", search->remark);
    if (search->found.location == EVT_NONE)
        return;
    bool is_step = search->kind != SEARCH_PARTNER && !search->pattern;
    if (!is_step)
        browser_remember_place(browser);
    browser->pane = PANE_NONE;
    browser_jump(browser, search->found);
    browser->wants_call_visible = search->pattern != NULL;
}

static void keep_search(struct browser *browser, enum task_outcome outcome)
{
    struct search *job = &browser->jobs.search;
    if (browser->tasks[READ_SEARCH].is_busy)
        return;
    if (outcome == TASK_DONE)
        follow_search(browser, job);
    search_free(job);
    browser_press_waiting_keys(browser);
    if (browser->next_search.kind != SEARCH_NONE) {
        *job = browser->next_search;
        browser->next_search = (struct search){0};
        start(browser, READ_SEARCH, search_read, job);
    }
}

bool browser_is_searching(const struct browser *browser)
{
    return browser->tasks[READ_SEARCH].is_busy || browser->next_search.kind != SEARCH_NONE;
}

static struct table_job wanted_table(const struct browser *browser)
{
    return (struct table_job){browser->pane == PANE_TREE, browser->grid.bins.span,
                              browser->pane_has_one_rank ? browser_location(browser)->rank : EVT_NONE};
}

static bool is_table_wanted(const struct browser *browser, const struct table_job *job)
{
    struct table_job wanted = wanted_table(browser);
    return (browser->pane == PANE_PROFILE || browser->pane == PANE_TREE) && job->is_tree == wanted.is_tree &&
           job->rank == wanted.rank && spans_equal(job->window, wanted.window);
}

const struct listing *browser_listing(const struct browser *browser)
{
    if (browser->pane == PANE_FINDINGS)
        return browser->has_findings ? &browser->jobs.findings.listing : NULL;
    if (browser->pane == PANE_PROFILE || browser->pane == PANE_TREE)
        return is_table_wanted(browser, &browser->table) ? &browser->table.listing : NULL;
    return &browser->listing;
}

static void keep_table(struct browser *browser, enum task_outcome outcome)
{
    struct table_job *job = &browser->jobs.table;
    if (browser->tasks[READ_TABLE].is_busy) {
        if (!is_table_wanted(browser, job))
            task_cancel(&browser->tasks[READ_TABLE]);
        return;
    }
    if (outcome == TASK_DONE) {
        struct table_job earlier = browser->table;
        browser->table = *job;
        *job = earlier;
    }
    listing_free(&job->listing);
    if (browser->pane != PANE_FINDINGS && !browser_listing(browser)) {
        *job = wanted_table(browser);
        start(browser, READ_TABLE, listing_read_table, job);
    }
}

/* The findings cover the whole run, so they are read only once, and that goes on when their pane is closed.
 */
static void keep_findings(struct browser *browser, enum task_outcome outcome)
{
    browser->has_findings |= outcome == TASK_DONE;
    if (browser->pane == PANE_FINDINGS && !browser->has_findings && !browser->tasks[READ_FINDINGS].is_busy) {
        browser->jobs.findings.stream = browser->options.stream;
        start(browser, READ_FINDINGS, listing_read_findings, &browser->jobs.findings);
    }
}

bool browser_update(struct browser *browser, struct fault *fault)
{
    enum task_outcome outcomes[READ_COUNT];
    for (size_t i = 0; i < READ_COUNT; i++)
        if ((outcomes[i] = task_poll(&browser->tasks[i])) == TASK_FAILED)
            return fault_forward(fault, &browser->tasks[i].fault);
    /* These may move the cursor or the window, so the readings for the new place are started after them. */
    keep_strips(browser, outcomes[READ_STRIPS]);
    sort_if_known(browser);
    keep_call(browser, outcomes[READ_CALL]);
    show_call_if_known(browser);
    keep_search(browser, outcomes[READ_SEARCH]);

    keep_call(browser, TASK_NO_NEWS);
    keep_strips(browser, TASK_NO_NEWS);
    keep_chart(browser, outcomes[READ_CHART]);
    keep_table(browser, outcomes[READ_TABLE]);
    keep_findings(browser, outcomes[READ_FINDINGS]);
    return true;
}

bool browser_is_busy(const struct browser *browser)
{
    for (size_t i = 0; i < READ_COUNT; i++)
        if (browser->tasks[i].is_busy)
            return true;
    return false;
}
