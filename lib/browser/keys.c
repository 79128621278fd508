/* Binds the keys to their actions. The help is made from the same table. */
#include "browser/actions.h"
#include "browser/partner.h"

enum { MOST_TYPED = 1024, MOST_WAITING_KEYS = 64, CONTROL_U = 21, PANE_FRAME_LINES = 3 };

/* A key may need something to be known before it can act. Until then it waits, and any key that needs nothing
 * cancels it. */
enum need { NEEDS_NOTHING, NEEDS_CURSOR, NEEDS_STACK, NEEDS_END, NEEDS_PARTNER, NEEDS_ALL };

struct binding {
    int keys[2];
    action *act;
    int argument;
    enum need need;
    const char *label, *help; /* for it and those after it that have none */
};

static action open_pane, leave, cancel, step_entry, step_entry_page, step_entry_to_end, toggle_pane_rank;

/* clang-format off */
static const struct binding timeline_keys[] = {
    {{'+', '='}, step_zoom, 1, .label = "+ -", "zoom in or out around the cursor"},
    {{'-', '_'}, step_zoom, -1},
    {{'z'}, zoom_to_call, 0, NEEDS_END, "z 0", "zoom to the call, or to the whole run"},
    {{'0'}, show_whole_run},
    {{PRESS_LEFT, 'h'}, step_column, -1, .label = "arrows hjkl", "move the cursor; H and L by half a screen"},
    {{PRESS_RIGHT, 'l'}, step_column, 1},
    {{PRESS_UP, 'k'}, step_row, -1},
    {{PRESS_DOWN, 'j'}, step_row, 1},
    {{PRESS_SHIFT_LEFT, 'H'}, step_screen, -1},
    {{PRESS_SHIFT_RIGHT, 'L'}, step_screen, 1},
    {{PRESS_PAGE_UP}, step_page, -1, .label = "PgUp PgDn", "move by a screen; Home and End go to the first and last row"},
    {{PRESS_PAGE_DOWN, ' '}, step_page, 1},
    {{PRESS_HOME, 'g'}, step_to_end, -1},
    {{PRESS_END, 'G'}, step_to_end, 1},
    {{','}, step_call, SEARCH_PREVIOUS, NEEDS_CURSOR, ", .", "go to the row's previous or next call"},
    {{'.'}, step_call, SEARCH_NEXT, NEEDS_CURSOR},
    {{'u'}, step_depth, -1, NEEDS_STACK, "u d", "choose the caller, or the call below again"},
    {{'d'}, step_depth, 1, NEEDS_STACK},
    {{PRESS_ENTER, 'i'}, open_pane, PANE_CALL, NEEDS_ALL, "Enter", "show all about the call: stack, events, attributes"},
    {{'m', '1'}, follow_partner, 0, NEEDS_PARTNER, "m 1-9", "go to a message's partner, a launch, or the last to a collective"},
    {{'2'}, follow_partner, 1, NEEDS_PARTNER}, {{'3'}, follow_partner, 2, NEEDS_PARTNER},
    {{'4'}, follow_partner, 3, NEEDS_PARTNER}, {{'5'}, follow_partner, 4, NEEDS_PARTNER},
    {{'6'}, follow_partner, 5, NEEDS_PARTNER}, {{'7'}, follow_partner, 6, NEEDS_PARTNER},
    {{'8'}, follow_partner, 7, NEEDS_PARTNER}, {{'9'}, follow_partner, 8, NEEDS_PARTNER},
    {{'b', PRESS_BACKSPACE}, go_back, .label = "b", "go back to where you were before a jump"},
    {{'s'}, toggle_sorting, .label = "s", "sort the rows by work, so that the slowest rank comes first"},
    {{'e'}, toggle_chart, .label = "e", "give more of the screen to the row's nested calls"},
    {{'n'}, repeat_search, SEARCH_NEXT, NEEDS_CURSOR},
    {{'N'}, repeat_search, SEARCH_PREVIOUS, NEEDS_CURSOR},
    {{0}},
};

static const struct binding common_keys[] = {
    {{'/'}, open_prompt, PROMPT_SEARCH, .label = "/ n N", "search for a call by name; go to the next or previous match"},
    {{'t'}, open_prompt, PROMPT_TIME, .label = "t r", "go to a time such as 1.5s or 2s:3s, or to a rank"},
    {{'r'}, open_prompt, PROMPT_RANK},
    {{'f'}, open_pane, PANE_FINDINGS, .label = "f", "show the findings: what made the run slow"},
    {{'p'}, open_pane, PANE_PROFILE, .label = "p c", "show the window's profile, or its call tree"},
    {{'c'}, open_pane, PANE_TREE},
    {{'w'}, print_command, .label = "w", "print the evt-filter command for the window"},
    {{'?'}, open_pane, PANE_HELP},
    {{'q'}, leave, .label = "q Esc", "close a pane; q also quits, and Esc stops a search"},
    {{PRESS_ESCAPE}, cancel},
    {{0}},
};

static const struct binding pane_keys[] = {
    {{PRESS_UP, 'k'}, step_entry, -1},
    {{PRESS_DOWN, 'j'}, step_entry, 1},
    {{PRESS_PAGE_UP}, step_entry_page, -1},
    {{PRESS_PAGE_DOWN, ' '}, step_entry_page, 1},
    {{PRESS_HOME, 'g'}, step_entry_to_end, -1},
    {{PRESS_END, 'G'}, step_entry_to_end, 1},
    {{PRESS_ENTER}, follow_entry},
    {{'a'}, toggle_pane_rank},
    {{0}},
};
/* clang-format on */

static void list_keys(struct listing *listing, const struct binding *bindings)
{
    for (const struct binding *binding = bindings; binding->act; binding++)
        if (binding->label)
            listing_add(listing, memory_printf("%-12s ", binding->label), memory_printf("%s", binding->help));
}

static void list_help(struct listing *listing)
{
    listing->wraps = true;
    listing->heading =
        memory_printf("A bar is as high as the share of work. Blue or dotted is waiting, as in MPI.");
    list_keys(listing, timeline_keys);
    list_keys(listing, common_keys);
}

/* Opens the pane, or closes it if it is the one that is open. */
static void open_pane(struct browser *browser, int pane)
{
    if (pane == PANE_CALL && !browser_call(browser)) {
        browser_say(browser, NO_CALL_ADVICE);
        return;
    }
    browser->pane = browser->pane == (enum pane)pane ? PANE_NONE : (enum pane)pane;
    browser->entry = browser->top_entry = 0;
    listing_free(&browser->listing);
    if (browser->pane == PANE_HELP)
        list_help(&browser->listing);
    if (browser->pane == PANE_CALL)
        listing_of_call(&browser->listing, browser->trace, &browser->inspection, browser->chosen);
}

static void leave(struct browser *browser, int unused)
{
    browser->has_quit = browser->pane == PANE_NONE;
    cancel(browser, unused);
}

static void cancel(struct browser *browser, int unused)
{
    (void)unused;
    browser->pane = PANE_NONE;
    browser->wants_sorting = false;
    browser_search(browser, (struct search){0});
}

static void step_entry(struct browser *browser, int steps)
{
    const struct listing *listing = browser_listing(browser);
    int64_t last = listing ? (int64_t)listing->entries.count - 1 : 0;
    browser->entry = (size_t)max_i64(0, min_i64((int64_t)browser->entry + steps, last));
}

static void step_entry_page(struct browser *browser, int direction)
{
    step_entry(browser, direction * (browser->lines - PANE_FRAME_LINES));
}

static void step_entry_to_end(struct browser *browser, int direction)
{
    step_entry(browser, direction * INT32_MAX);
}

static void toggle_pane_rank(struct browser *browser, int unused)
{
    (void)unused;
    if (browser->pane != PANE_PROFILE && browser->pane != PANE_TREE)
        return;
    browser->pane_has_one_rank = !browser->pane_has_one_rank;
    browser->entry = browser->top_entry = 0;
}

static void type(struct browser *browser, int key)
{
    struct bytes *typed = &browser->typed;
    if (key == PRESS_ENTER) {
        submit_prompt(browser, 0);
        return;
    }
    if (key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !typed->count))
        browser->prompt = PROMPT_NONE;
    else if (key == CONTROL_U)
        typed->count = 0;
    else if (key == PRESS_BACKSPACE)
        while (--typed->count && (typed->items[typed->count] & 0xc0) == 0x80) /* a whole UTF-8 character */
            continue;
    else if (key >= ' ' && key <= UINT8_MAX && typed->count < MOST_TYPED)
        *array_push(typed) = (uint8_t)key;
    array_reserve(typed, typed->count + 1)[typed->count] = '\0';
}

/* Returns NULL for a key that does nothing here. */
static const struct binding *binding_of(const struct browser *browser, int key)
{
    const struct binding *tables[] = {browser->pane == PANE_NONE ? timeline_keys : pane_keys, common_keys};
    for (size_t i = 0; key && i < COUNT_OF(tables); i++)
        for (const struct binding *binding = tables[i]; binding->act; binding++)
            if (binding->keys[0] == key || binding->keys[1] == key)
                return binding;
    return NULL;
}

static bool can_act(const struct browser *browser, const struct binding *binding)
{
    const struct inspection *inspection = browser_inspection(browser);
    const struct inspected_call *call = browser_call(browser);
    if (binding->need != NEEDS_NOTHING && browser_is_searching(browser))
        return false;
    if (binding->need <= NEEDS_CURSOR || (inspection && inspection->is_thorough))
        return true;
    if (binding->need == NEEDS_PARTNER)
        return feed_is_numbered(browser->feed) && event_with_partner(call, binding->argument);
    return call && (binding->need == NEEDS_STACK || (binding->need == NEEDS_END && call->has_end));
}

void browser_press_waiting_keys(struct browser *browser)
{
    while (browser->waiting_keys.count) {
        int *keys = browser->waiting_keys.items;
        const struct binding *binding = binding_of(browser, keys[0]);
        if (binding && !can_act(browser, binding))
            return;
        memmove(keys, keys + 1, --browser->waiting_keys.count * sizeof *keys);
        if (binding)
            binding->act(browser, binding->argument);
    }
}

void browser_press(struct browser *browser, int key)
{
    free(browser->message);
    browser->message = NULL;
    const struct binding *binding = binding_of(browser, key);
    if (browser->prompt != PROMPT_NONE) {
        type(browser, key);
    } else if (!binding) {
        browser_say(browser, "That key does nothing here. ? lists the keys.");
    } else {
        if (binding->need == NEEDS_NOTHING)
            browser->waiting_keys.count = 0;
        if (browser->waiting_keys.count < MOST_WAITING_KEYS)
            *array_push(&browser->waiting_keys) = key;
        browser_press_waiting_keys(browser);
    }
}
