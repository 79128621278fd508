/* Runs the browser on a terminal. This is the only file of the project that uses ncurses. */
#ifndef EVT_BROWSER_TERMINAL_H
#define EVT_BROWSER_TERMINAL_H

#include "browser/browser.h"

/* Returns when the user quits or a reading fails. The terminal is restored then, and also when a signal or
 * exhausted memory ends the process. Keys come from the controlling terminal if standard input is none. */
bool terminal_run(struct browser *browser, bool has_utf8, struct fault *fault);

#endif
