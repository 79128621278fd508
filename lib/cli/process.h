/* Looks after a program's signals, exhausted memory and the progress line. Private to lib/cli. */
#ifndef EVT_CLI_PROCESS_H
#define EVT_CLI_PROCESS_H

#include <stdbool.h>

/* Makes exhausted memory end the process with a message and status 1. */
void process_prepare(const char *name);

/* Once the output is in place, exhausted memory can only cut the warnings short, so it keeps this status. */
void process_keep_status(int status);

/* Sets up descriptors, signals and the allocator, so that a closed pipe ends the process quietly. A process
 * that will become another program must not call it, since that program would inherit the settings. */
void process_prepare_for_work(void);

/* From now on the signals that ask a process to end remove unfinished output first. */
void process_clean_up_on_signals(void);

/* After two seconds, a line on stderr shows how much has been read, until process_hide_progress. */
void process_show_progress(void);
void process_hide_progress(void);

#endif
