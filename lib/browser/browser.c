/* Makes and frees the browser, lays out its screen, and moves its cursor and its window. */
#include "browser/browser.h"

#include <unistd.h>

enum { LINES_AROUND = 3, LEAST_CHART_LINES = 3, ROOMY_LINES = 32, MOST_DETAIL_LINES = 12 };
enum { PATIENCE_MILLISECONDS = 300 };

struct browser *browser_new(const struct feed *feed, const struct browser_options *options)
{
    struct browser *browser = memory_zeroed(1, sizeof *browser);
    browser->options = *options;
    browser->feed = feed;
    browser->trace = feed_trace(feed);
    browser->picture.grid = &browser->grid;
    browser->inspection.spot.location = EVT_NONE;
    output_to_memory(&browser->printed);
    grid_open(&browser->grid, browser->trace);
    int64_t length = options->window.end - options->window.start;
    grid_set_window(&browser->grid, options->window.start, length);
    browser_move(browser, 0, options->window.start + length / 2);
    return browser;
}

/* The findings can be cancelled only while they read, and their replay may go on for long after that. Returns
 * false rather than wait for it. */
static bool stop_tasks(struct browser *browser)
{
    for (unsigned waited = 0; browser_is_busy(browser); waited++) {
        if (waited > PATIENCE_MILLISECONDS && browser->tasks[READ_FINDINGS].is_busy)
            return false;
        for (size_t i = 0; i < READ_COUNT; i++) {
            task_cancel(&browser->tasks[i]);
            task_poll(&browser->tasks[i]);
        }
        usleep(1000);
    }
    return true;
}

bool browser_free(struct browser *browser)
{
    if (!stop_tasks(browser))
        return false;
    for (size_t i = 0; i < READ_COUNT; i++)
        task_free(&browser->tasks[i]);
    strips_job_free(&browser->jobs.strips);
    inspection_free(&browser->jobs.call);
    array_free(&browser->jobs.chart.cells);
    search_free(&browser->jobs.search);
    listing_free(&browser->jobs.table.listing);
    listing_free(&browser->jobs.findings.listing);
    inspection_free(&browser->inspection);
    array_free(&browser->chart.cells);
    listing_free(&browser->table.listing);
    listing_free(&browser->listing);
    search_free(&browser->next_search);
    array_free(&browser->waiting_keys);
    array_free(&browser->history);
    array_free(&browser->typed);
    free(browser->pattern);
    free(browser->message);
    output_discard(&browser->printed);
    picture_free(&browser->picture);
    grid_free(&browser->grid);
    free(browser);
    return true;
}

/* The chart gets most of the lines that the rows leave, and on a tall screen some of its own. */
static struct layout lay_out(const struct browser *browser)
{
    int lines = (int)max_i64(browser->lines, BROWSER_LEAST_LINES);
    int details = (int)min_i64(lines / 4 + 1, MOST_DETAIL_LINES), room = lines - LINES_AROUND - details;
    int reserved = browser->has_large_chart ? room * 2 / 3 : lines >= ROOMY_LINES ? room / 3 : 0;
    int rows = (int)min_size(browser->grid.rows.count, (size_t)(room - reserved));
    int spare = room - rows - reserved;
    int chart = reserved + spare - spare / 4;
    if (chart < LEAST_CHART_LINES)
        chart = 0;
    return (struct layout){rows, chart, details + room - rows - chart};
}

void browser_resize(struct browser *browser, int lines, int columns)
{
    struct grid *grid = &browser->grid;
    struct spot cursor = browser->cursor;
    browser->lines = lines;
    browser->columns = columns;
    browser->layout = lay_out(browser);
    grid->bins.count = picture_fit(&browser->picture, columns);
    grid_set_window(grid, grid->bins.span.start, browser_window_length(browser));
    browser_move(browser, browser->row, cursor.time);
    browser->cursor.region = cursor.region;
}

void browser_say(struct browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(browser->message);
    browser->message = memory_vprintf(format, arguments);
    va_end(arguments);
}

static bool shows_time(const struct browser *browser, int64_t time)
{
    return time >= browser->grid.bins.span.start && time < browser->grid.bins.span.end;
}

void browser_move(struct browser *browser, size_t row, int64_t time)
{
    struct grid *grid = &browser->grid;
    size_t shown = max_size(1, (size_t)browser->layout.rows);
    time = max_i64(min_i64(time, browser->trace->span.end), browser->trace->span.start);
    browser->row = row = min_size(row, grid->rows.count - 1);
    browser->cursor = (struct spot){grid->rows.items[row].location, EVT_NONE, time};
    browser->top_row = min_size(min_size(browser->top_row, row), grid->rows.count - shown);
    if (row >= browser->top_row + shown)
        browser->top_row = row + 1 - shown;
    int64_t length = browser_window_length(browser);
    if (!shows_time(browser, time))
        grid_set_window(grid, time - length / 2, length);
}

void browser_jump(struct browser *browser, struct spot spot)
{
    size_t row = grid_find_location(&browser->grid, spot.location), shown = (size_t)browser->layout.rows;
    if (row == SIZE_MAX)
        row = browser->row;
    if (row < browser->top_row || row >= browser->top_row + shown)
        browser->top_row = row - min_size(row, shown / 2);
    browser_move(browser, row, spot.time);
    browser->cursor.region = spot.region;
}

void browser_zoom(struct browser *browser, int64_t length)
{
    int64_t time = browser->cursor.time;
    length = max_i64(length, browser->grid.bins.count);
    int128 before = (int128)(time - browser->grid.bins.span.start) * length / browser_window_length(browser);
    grid_set_window(&browser->grid, time - (int64_t)before, length);
}

void browser_frame(struct browser *browser, struct evt_span span, int64_t margin)
{
    int64_t run = browser->trace->span.end - browser->trace->span.start, length = span.end - span.start;
    margin = min_i64(max_i64(margin, (browser->grid.bins.count - length) / 2), (run - length) / 2 + 1);
    grid_set_window(&browser->grid, span.start - margin, length + 2 * margin);
}

void browser_remember_place(struct browser *browser)
{
    *array_push(&browser->history) = (struct bookmark){browser->grid.bins.span, browser->cursor};
}

void browser_search(struct browser *browser, struct search search)
{
    task_cancel(&browser->tasks[READ_SEARCH]);
    search_free(&browser->next_search);
    browser->next_search = search;
    browser->next_search.from = browser->cursor;
    browser->wants_call_visible = false;
}
