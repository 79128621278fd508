/* Draws the whole screen from the browser's state. */
#include "browser/browser.h"
#include "browser/partner.h"
#include "browser/words.h"

enum { AXIS_LINE = 1, FIRST_ROW_LINE = 2, NUMBERED_PARTNERS = 9, LEAST_NAME_WIDTH = 20, DURATION_WIDTH = 10 };

static const struct style plain = {0}, bold = {EMPHASIS_BOLD}, dim = {EMPHASIS_DIM},
                          marked = {EMPHASIS_BOLD | EMPHASIS_REVERSE};

/* Writes the text at the end of the pen's line, if it fits after what the pen has written. */
static void write_right(struct pen pen, const char *text)
{
    int column = pen.end - (int)text_width(text);
    if (column <= pen.column)
        return;
    pen.column = column;
    pen_write(&pen, text);
}

static double progress_of_rows(const struct browser *browser)
{
    const struct task *task = &browser->tasks[READ_STRIPS];
    double under_way = task->is_busy ? task_progress(task) * (double)browser->jobs.strips.locations.count : 0;
    return ((double)grid_count_known(&browser->grid) + under_way) / (double)browser->grid.rows.count;
}

static int percent(double fraction)
{
    return (int)min_i64(99, (int64_t)(100 * fraction));
}

static void draw_title(const struct browser *browser, const struct canvas *canvas)
{
    struct pen pen = pen_on_line(canvas, 0), bar = pen;
    pen.style = bar.style = (struct style){EMPHASIS_REVERSE};
    pen_fill(&bar, " ", bar.end);
    picture_write_title(&browser->picture, &pen, browser->options.name);
    size_t rows = browser->grid.rows.count, shown = (size_t)browser->layout.rows;
    const char *order = browser->grid.is_sorted_by_work ? " by work" : "";
    char *state = browser->tasks[READ_STRIPS].is_busy
                      ? memory_printf("reading %d%%", percent(progress_of_rows(browser)))
                  : shown < rows ? memory_printf("rows %zu-%zu of %zu%s", browser->top_row + 1,
                                                 browser->top_row + shown, rows, order)
                                 : memory_printf("%s", order);
    write_right(pen, state);
    free(state);
}

static void draw_cursor(const struct browser *browser, const struct canvas *canvas, int line)
{
    struct pen pen = pen_on_line(canvas, line);
    pen.column = browser->picture.left + (int)bins_find(&browser->grid.bins, browser->cursor.time);
    pen.style = marked;
    pen_write(&pen, canvas_glyph(canvas, "◆", "@"));
}

static void draw_rows(struct browser *browser, const struct canvas *canvas)
{
    picture_draw_axis(&browser->picture, pen_on_line(canvas, AXIS_LINE));
    for (int i = 0; i < browser->layout.rows; i++) {
        size_t row = browser->top_row + (size_t)i;
        struct pen pen = pen_on_line(canvas, FIRST_ROW_LINE + i);
        pen.style = row == browser->row ? marked : plain;
        picture_draw_row(&browser->picture, pen, &browser->grid.rows.items[row]);
        if (row == browser->row)
            draw_cursor(browser, canvas, pen.line);
    }
}

/* Draws a rule across the screen, with the name of the cursor's row and some more words in it. */
static void draw_heading(const struct browser *browser, struct pen pen, const char *before, const char *after)
{
    const char *rule = canvas_glyph(pen.canvas, "─", "-");
    char *place = words_for_place(browser_location(browser), browser->grid.rows.count > browser->grid.ranks);
    pen_printf(&pen, "%s %s", rule, before);
    pen_write_name(&pen, place, (size_t)pen.end / 2);
    pen_printf(&pen, "%s ", after);
    pen_fill(&pen, rule, pen.end);
    free(place);
}

/* If the stack is too deep for the screen, this shows the levels that end just below the chosen call. */
static void draw_chart(struct browser *browser, const struct canvas *canvas, int top)
{
    const struct chart *chart = browser_chart(browser);
    const struct inspected_call *call = browser_call(browser);
    size_t room = (size_t)browser->layout.chart - 1, depth = chart ? chart_depth(chart) : 0;
    size_t chosen = call && !call->is_beside && call->region != EVT_NONE ? browser->chosen : SIZE_MAX;
    size_t first =
        min_size(depth - min_size(depth, room), browser->chosen + 2 - min_size(browser->chosen + 2, room));
    draw_heading(browser, pen_on_line(canvas, top), "calls of ", "");
    for (size_t level = first; level < min_size(depth, first + room); level++) {
        struct pen pen = pen_on_line(canvas, top + 1 + (int)(level - first)), label = pen;
        label.style = dim;
        pen_printf(&label, "%*zu", browser->picture.left - 1, level + 1);
        picture_draw_chart_level(&browser->picture, pen, chart, level);
        if (level == chosen)
            draw_cursor(browser, canvas, pen.line);
    }
}

static void write_call(const struct browser *browser, struct pen pen, const struct inspected_call *call)
{
    char *words = words_for_call(browser->trace, call);
    size_t room = pen_room(&pen) - min_size(pen_room(&pen), text_width(words) + 2);
    pen.style = bold;
    pen_write_name(&pen, call_name(browser->trace, call), max_size(room, (size_t)pen.end / 3));
    pen.style = plain;
    pen_printf(&pen, "  %s", words);
    free(words);
}

/* The nearest callers come first, each on a line of its own, and the last line takes as many as fit. */
static void write_callers(const struct browser *browser, struct pen pen, int bottom)
{
    const struct inspected_call *calls = browser->inspection.calls.items;
    if (calls[browser->chosen].is_beside)
        return;
    for (size_t left = browser->chosen; left; left--) {
        const struct inspected_call *call = &calls[left - 1];
        bool shares_line = pen.line >= bottom - 1;
        size_t reserve = DURATION_WIDTH + (shares_line && left > 1 ? strlen("  and 999 more") : 0);
        if (pen.column &&
            pen_room(&pen) < reserve +
                                 min_size(text_width(call_name(browser->trace, call)), LEAST_NAME_WIDTH) +
                                 strlen("  in ")) {
            pen_printf(&pen, "  and %zu more", left);
            break;
        }
        pen_write(&pen, "  in ");
        pen_write_name(&pen, call_name(browser->trace, call),
                       pen_room(&pen) - min_size(pen_room(&pen), reserve));
        if (call->has_end)
            pen_printf(&pen, " (%s)", text_duration((double)call->length).text);
        if (!shares_line)
            pen = pen_on_line(pen.canvas, pen.line + 1);
    }
}

/* An event that has a partner is marked with the key that goes there. Returns the next free line. */
static int write_events(const struct browser *browser, struct pen pen, const struct inspected_call *call,
                        int bottom)
{
    int partners = 0;
    for (size_t i = 0; i < call->events.count && pen.line < bottom; i++, pen.line++) {
        struct pen line = pen;
        uint64_t left = call->events.count - i + call->events_left_out;
        if (pen.line == bottom - 1 && left > 1) {
            pen_printf(&line, "      %s%s events; Enter lists them", text_count((int64_t)left).text,
                       i ? " more" : "");
            continue;
        }
        bool has_key = event_has_partner(&call->events.items[i]) && partners++ < NUMBERED_PARTNERS;
        char *words = words_for_event(browser->trace, &call->events.items[i]);
        if (has_key)
            pen_printf(&line, "  [%c] %s", partners == 1 ? 'm' : '0' + partners, words);
        else
            pen_printf(&line, "      %s", words);
        free(words);
    }
    return pen.line;
}

/* Returns the next free line. */
static int write_attributes(struct pen pen, const struct inspected_call *call, int bottom)
{
    for (size_t i = 0; i < call->attributes.count && pen.line < bottom; i++) {
        const char *attribute = call->attributes.items[i];
        bool is_last_line = pen.line == bottom - 1;
        size_t reserve = is_last_line && i + 1 < call->attributes.count ? strlen("  (Enter: more)") : 0;
        if (pen.column && text_width(attribute) + 2 + reserve > pen_room(&pen)) {
            if (is_last_line) {
                pen_write(&pen, "  (Enter: more)");
                break;
            }
            pen = pen_on_line(pen.canvas, pen.line + 1);
            i--;
            continue;
        }
        pen_write(&pen, "  ");
        pen_write_name(&pen, attribute, pen_room(&pen) - reserve);
    }
    return pen.line + (pen.column > 0);
}

static void draw_details(const struct browser *browser, const struct canvas *canvas, int top)
{
    int bottom = top + browser->layout.details, line = top + 1;
    const struct inspected_call *call = browser_call(browser);
    size_t beside = 0;
    for (size_t i = 0; call && i < browser->inspection.calls.count; i++)
        beside += i > browser->chosen && browser->inspection.calls.items[i].is_beside;
    char *moment = memory_printf(" at %s%s", words_for_exact_moment(browser->cursor.time).text,
                                 beside ? "; d shows what runs beside it" : "");
    draw_heading(browser, pen_on_line(canvas, top), "", moment);
    free(moment);
    struct pen pen = pen_on_line(canvas, line++);
    if (!call) {
        pen_write(&pen, browser_inspection(browser) ? NO_CALL_ADVICE : "...");
        return;
    }
    write_call(browser, pen, call);
    /* Events come first, but leave a line each to the attributes and the callers. */
    int for_callers = browser->chosen && !call->is_beside;
    line = write_events(browser, pen_on_line(canvas, line), call,
                        bottom - for_callers - (call->attributes.count > 0));
    line = write_attributes(pen_on_line(canvas, line), call, bottom - for_callers);
    if (line < bottom)
        write_callers(browser, pen_on_line(canvas, line), bottom);
}

/* Returns how many lines it takes. */
static int draw_entry(const struct browser *browser, struct pen pen, size_t index, bool only_counts)
{
    const struct listing *listing = browser_listing(browser);
    const struct entry *entry = &listing->entries.items[index];
    const char *lead = entry->lead ? entry->lead : "";
    if (!only_counts) {
        pen.style = index == browser->entry ? marked : plain;
        pen_printf(&pen, "%c%s", index == browser->entry ? '>' : ' ', lead);
    }
    pen.column = 1 + (int)text_width(lead);
    pen.style = index == browser->entry ? bold : plain;
    if (!listing->wraps) {
        if (!only_counts)
            pen_write_name(&pen, entry->text, SIZE_MAX);
        return 1;
    }
    int bottom = pen.canvas->lines - 1;
    int lines = (int)max_i64(1, pen_write_wrapped(pen, entry->text, bottom, only_counts));
    pen.line += lines;
    pen.style = dim;
    return lines + (entry->command ? pen_write_wrapped(pen, entry->command, bottom, only_counts) : 0);
}

static void draw_entries(struct browser *browser, struct pen pen)
{
    int bottom = pen.canvas->lines - 1;
    size_t count = browser_listing(browser)->entries.count, first = browser->entry;
    if (browser->entry >= count)
        return;
    /* It scrolls no further than it takes to show the whole of the chosen entry. */
    int used = draw_entry(browser, pen, first, true);
    while (first > browser->top_entry &&
           (used += draw_entry(browser, pen, first - 1, true)) <= bottom - pen.line)
        first--;
    for (size_t i = browser->top_entry = first; i < count && pen.line < bottom; i++)
        pen.line += draw_entry(browser, pen, i, false);
}

static void write_pane_title(const struct browser *browser, struct pen *pen)
{
    static const char *const titles[] = {[PANE_HELP] = "Keys",
                                         [PANE_CALL] = "Call",
                                         [PANE_FINDINGS] = "Findings of the whole run",
                                         [PANE_PROFILE] = "Profile",
                                         [PANE_TREE] = "Call tree"};
    struct evt_span window = browser->grid.bins.span;
    bool is_table = browser->pane == PANE_PROFILE || browser->pane == PANE_TREE;
    pen_write(pen, titles[browser->pane]);
    if (browser->pane == PANE_CALL || (is_table && browser->pane_has_one_rank))
        pen_printf(pen, " of rank %u", browser_location(browser)->rank);
    else if (is_table)
        pen_write(pen, ", summed over all ranks");
    if (is_table)
        pen_printf(pen, ", from %s to %s", words_for_exact_moment(window.start).text,
                   words_for_exact_moment(window.end).text);
}

static void draw_pane(struct browser *browser, const struct canvas *canvas)
{
    const struct listing *listing = browser_listing(browser);
    struct pen pen = pen_on_line(canvas, 0);
    pen.style = (struct style){EMPHASIS_REVERSE};
    write_pane_title(browser, &pen);
    pen_fill(&pen, " ", pen.end);
    pen = (struct pen){canvas, 1, 1, canvas->columns};
    if (!listing) {
        double progress =
            task_progress(&browser->tasks[browser->pane == PANE_FINDINGS ? READ_FINDINGS : READ_TABLE]);
        if (progress < 1)
            pen_printf(&pen, "reading %d%%", percent(progress));
        else
            pen_write(&pen, "working it out");
        return;
    }
    pen.style = bold;
    if (listing->heading)
        pen.line += pen_write_wrapped(pen, listing->heading,
                                      listing->wraps ? canvas->lines / 2 : pen.line + 1, false);
    draw_entries(browser, pen_on_line(canvas, pen.line));
}

static void draw_prompt(const struct browser *browser, struct pen pen)
{
    static const char *const prompts[] = {[PROMPT_SEARCH] = "Search for: ",
                                          [PROMPT_TIME] = "Go to time (1.5s or 2s:3s): ",
                                          [PROMPT_RANK] = "Go to rank: "};
    pen_write(&pen, prompts[browser->prompt]);
    pen_write_name(&pen, (const char *)browser->typed.items, pen_room(&pen) - 1);
    pen.style = marked;
    pen_write(&pen, " ");
}

static void draw_status(const struct browser *browser, const struct canvas *canvas)
{
    static const char *const hints[] = {
        [PANE_NONE] = "+ - zoom  s sort  ? keys",
        [PANE_HELP] = "q close",
        [PANE_CALL] = "Enter go to an event's partner  q close",
        [PANE_FINDINGS] = "Enter go to its place  q close",
        [PANE_PROFILE] = "Enter go to the longest call  a one rank or all  q close",
        [PANE_TREE] = "Enter go to the longest call  a one rank or all  q close"};
    struct pen pen = pen_on_line(canvas, canvas->lines - 1);
    if (browser->prompt != PROMPT_NONE) {
        draw_prompt(browser, pen);
        return;
    }
    if (browser_is_searching(browser))
        pen_printf(&pen, "Searching, %d%%. Esc stops.", percent(task_progress(&browser->tasks[READ_SEARCH])));
    else if (browser->message)
        pen_write(&pen, browser->message);
    else if (browser->waiting_keys.count)
        pen_printf(&pen, "Reading this row, %d%%.", percent(task_progress(&browser->tasks[READ_CALL])));
    else if (browser->wants_sorting)
        pen_write(&pen, "The rows will be sorted once all are read.");
    else if (browser->pane == PANE_NONE)
        picture_write_busiest(&browser->picture, &pen, browser_location(browser)->kind);
    const char *hint = hints[browser->pane];
    write_right(pen, browser->pane == PANE_NONE && strlen(hint) >= pen_room(&pen) ? "? keys" : hint);
}

void browser_draw(struct browser *browser, const struct canvas *canvas)
{
    if (canvas->lines < BROWSER_LEAST_LINES || canvas->columns < BROWSER_LEAST_COLUMNS) {
        pen_write_wrapped(pen_on_line(canvas, 0), "The terminal is too small. q quits.", canvas->lines,
                          false);
        return;
    }
    if (browser->pane == PANE_NONE) {
        draw_title(browser, canvas);
        draw_rows(browser, canvas);
        if (browser->layout.chart)
            draw_chart(browser, canvas, FIRST_ROW_LINE + browser->layout.rows);
        draw_details(browser, canvas, FIRST_ROW_LINE + browser->layout.rows + browser->layout.chart);
    } else {
        draw_pane(browser, canvas);
    }
    draw_status(browser, canvas);
}
