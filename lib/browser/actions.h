/* These are the actions of keys. Private to keys.c, which binds them. */
#ifndef EVT_BROWSER_ACTIONS_H
#define EVT_BROWSER_ACTIONS_H

#include "browser/browser.h"

/* The argument is a direction, a count or an enum, as each comment says. */
typedef void action(struct browser *browser, int argument);

/* These take a direction, which is -1 or 1. */
action step_column, step_screen, step_row, step_page, step_to_end, step_zoom, step_depth;

action step_call;      /* enum search_kind */
action repeat_search;  /* enum search_kind */
action follow_partner; /* which of the call's partners, from 0 */
action open_prompt;    /* enum prompt */

/* These ignore their argument. */
action show_whole_run, zoom_to_call, go_back, toggle_sorting, toggle_chart, print_command, submit_prompt,
    follow_entry;

#endif
