#include "browser/actions.h"

#include "base/text/decimal.h"
#include "browser/partner.h"
#include "browser/words.h"
#include "render/command.h"

/* A move by hand overrules any search that is still under way. */
static void move_by_hand(struct browser *browser, int64_t row, int64_t time)
{
    browser_search(browser, (struct search){0});
    browser_move(browser, (size_t)max_i64(row, 0), time);
}

void step_column(struct browser *browser, int direction)
{
    const struct bins *bins = &browser->grid.bins;
    int64_t bin = (int64_t)bins_find(bins, browser->cursor.time) + direction;
    int64_t beyond = direction < 0 ? bins->span.start - 1 : bins->span.end;
    move_by_hand(browser, (int64_t)browser->row,
                 bin < 0 || bin >= bins->count ? beyond : bins_middle(bins, (uint32_t)bin));
}

void step_screen(struct browser *browser, int direction)
{
    int64_t length = browser_window_length(browser), shift = direction * (length / 2);
    grid_set_window(&browser->grid, browser->grid.bins.span.start + shift, length);
    move_by_hand(browser, (int64_t)browser->row, browser->cursor.time + shift);
}

void step_row(struct browser *browser, int direction)
{
    move_by_hand(browser, (int64_t)browser->row + direction, browser->cursor.time);
}

void step_page(struct browser *browser, int direction)
{
    browser->top_row =
        (size_t)max_i64(0, (int64_t)browser->top_row + (int64_t)direction * browser->layout.rows);
    step_row(browser, direction * browser->layout.rows);
}

void step_to_end(struct browser *browser, int direction)
{
    move_by_hand(browser, direction < 0 ? 0 : (int64_t)browser->grid.rows.count, browser->cursor.time);
}

void step_zoom(struct browser *browser, int direction)
{
    int64_t length = browser_window_length(browser);
    browser_zoom(browser, direction > 0 ? length / 2 : length + min_i64(length, INT64_MAX - length));
}

void show_whole_run(struct browser *browser, int unused)
{
    (void)unused;
    browser_remember_place(browser);
    grid_set_window(&browser->grid, browser->trace->span.start, INT64_MAX);
}

void zoom_to_call(struct browser *browser, int unused)
{
    (void)unused;
    const struct inspected_call *call = browser_call(browser);
    if (!call || !call->has_end) {
        browser_say(browser, NO_CALL_ADVICE);
        return;
    }
    browser_remember_place(browser);
    browser_frame(browser, call->span, (call->span.end - call->span.start) / 4);
}

void go_back(struct browser *browser, int unused)
{
    (void)unused;
    if (!browser->history.count) {
        browser_say(browser, "There is no earlier place to go back to.");
        return;
    }
    struct bookmark place = browser->history.items[--browser->history.count];
    browser_search(browser, (struct search){0});
    grid_set_window(&browser->grid, place.window.start, place.window.end - place.window.start);
    browser_jump(browser, place.cursor);
}

void step_call(struct browser *browser, int kind)
{
    browser_search(browser, (struct search){(enum search_kind)kind});
}

void repeat_search(struct browser *browser, int kind)
{
    if (browser->pattern)
        browser_search(browser, (struct search){(enum search_kind)kind,
                                                .pattern = memory_printf("%s", browser->pattern)});
    else
        browser_say(browser, "Search with / first.");
}

void step_depth(struct browser *browser, int direction)
{
    int64_t chosen = (int64_t)browser->chosen + direction;
    if (browser_call(browser) && chosen >= 0 && (size_t)chosen < browser->inspection.calls.count)
        browser->chosen = (size_t)chosen;
}

void follow_partner(struct browser *browser, int number)
{
    const struct event *event = event_with_partner(browser_call(browser), number);
    if (event)
        browser_search(browser, (struct search){SEARCH_PARTNER, .event = *event});
    else if (number)
        browser_say(browser, "This call has fewer than %d partners.", number + 1);
    else
        browser_say(browser, "The trace shows no message, collective or launch in this call.");
}

void toggle_sorting(struct browser *browser, int unused)
{
    (void)unused;
    browser->wants_sorting = !browser->wants_sorting && !browser->grid.is_sorted_by_work;
    if (browser->grid.is_sorted_by_work) {
        grid_sort(&browser->grid, false);
        browser_jump(browser, browser->cursor);
    }
}

void toggle_chart(struct browser *browser, int unused)
{
    (void)unused;
    browser->has_large_chart = !browser->has_large_chart;
    browser_resize(browser, browser->lines, browser->columns);
}

/* Writes a time as evt-filter reads it, without the blank before the unit. An open edge stays empty. */
static void write_edge(struct output *output, int64_t time, bool is_open)
{
    struct number_text moment = words_for_exact_moment(time);
    for (const char *character = moment.text; !is_open && *character; character++)
        if (*character != ' ')
            output_char(output, *character);
}

void print_command(struct browser *browser, int unused)
{
    (void)unused;
    struct evt_span window = browser->grid.bins.span;
    struct output start;
    output_to_memory(&start);
    output_text(&start, "evt-filter --time ");
    write_edge(&start, window.start, false);
    output_char(&start, ':');
    write_edge(&start, window.end, window.end >= browser->trace->span.end);
    char *command = command_line(&(struct command){output_as_text(&start)}, browser->options.stream);
    output_printf(&browser->printed, "%s\n", command);
    browser_say(browser, "%s   (printed when you quit)", command);
    free(command);
    output_discard(&start);
}

void open_prompt(struct browser *browser, int prompt)
{
    browser->prompt = (enum prompt)prompt;
    browser->typed.count = 0;
    *array_reserve(&browser->typed, 1) = '\0';
}

static void go_to(struct browser *browser, size_t row, int64_t time)
{
    browser_search(browser, (struct search){0});
    browser_remember_place(browser);
    browser->pane = PANE_NONE;
    browser_jump(browser, (struct spot){browser->grid.rows.items[row].location, EVT_NONE, time});
}

static void go_to_time(struct browser *browser, char *text)
{
    struct evt_span run = browser->trace->span, wanted;
    struct fault fault = {0};
    char *first = strsep(&text, ":");
    if (!browser->options.parse_time(first, &wanted.start, &fault) ||
        !browser->options.parse_time(text ? text : first, &wanted.end, &fault)) {
        browser_say(browser, "%s", fault.text);
    } else if (text && wanted.end <= wanted.start) {
        browser_say(browser, "The window does not end after it starts.");
    } else if (wanted.end < run.start || wanted.start > run.end) {
        browser_say(browser, "The trace runs from %s to %s.", words_for_exact_moment(run.start).text,
                    words_for_exact_moment(run.end).text);
    } else {
        wanted = (struct evt_span){max_i64(wanted.start, run.start), min_i64(wanted.end, run.end)};
        go_to(browser, browser->row, wanted.start + (wanted.end - wanted.start) / 2);
        if (text)
            grid_set_window(&browser->grid, wanted.start, wanted.end - wanted.start);
    }
}

static void go_to_rank(struct browser *browser, const char *text)
{
    const char *end = text + strlen(text);
    uint64_t rank;
    bool is_rank = decimal_unsigned(text, end, &rank) == end && rank < EVT_MAX_RANKS;
    size_t row = is_rank ? grid_find_rank(&browser->grid, (uint32_t)rank) : SIZE_MAX;
    if (row == SIZE_MAX)
        browser_say(browser, "The trace has no rank '%s'.", text);
    else
        go_to(browser, row, browser->cursor.time);
}

/* Numbers may be typed as the screen shows them, with a blank before the unit. */
static char *without_blanks(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ')
            *to++ = *from;
    *to = '\0';
    return text;
}

void submit_prompt(struct browser *browser, int unused)
{
    (void)unused;
    char *text = (char *)browser->typed.items;
    enum prompt prompt = *text ? browser->prompt : PROMPT_NONE;
    browser->prompt = PROMPT_NONE;
    if (prompt == PROMPT_TIME) {
        go_to_time(browser, without_blanks(text));
    } else if (prompt == PROMPT_RANK) {
        go_to_rank(browser, without_blanks(text));
    } else if (prompt == PROMPT_SEARCH) {
        free(browser->pattern);
        browser->pattern = memory_printf("%s", text);
        repeat_search(browser, SEARCH_ANY);
    }
}

void follow_entry(struct browser *browser, int unused)
{
    (void)unused;
    const struct listing *listing = browser_listing(browser);
    if (!listing || browser->entry >= listing->entries.count)
        return;
    const struct entry *entry = &listing->entries.items[browser->entry];
    size_t row = grid_find_rank(&browser->grid, entry->rank);
    struct evt_span window = browser->pane == PANE_FINDINGS ? browser->trace->span : browser->grid.bins.span;
    if (entry->search != SEARCH_NONE)
        browser_search(browser,
                       (struct search){entry->search,
                                       .pattern = entry->region ? memory_printf("=%s", entry->region) : NULL,
                                       .window = window, .rank = entry->rank, .event = entry->event});
    else if (row != SIZE_MAX || entry->has_moment)
        go_to(browser, row == SIZE_MAX ? browser->row : row,
              entry->has_moment ? entry->moment : browser->cursor.time);
    else
        browser_say(browser, "This line leads to no place in the timeline.");
}
