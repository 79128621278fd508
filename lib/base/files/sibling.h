/* Runs another of our programs, which lies in the same folder as this one. */
#ifndef EVT_BASE_FILES_SIBLING_H
#define EVT_BASE_FILES_SIBLING_H

/* `arguments` begins with the program's name and ends with NULL. Returns its status, which is 1 after a
 * signal. `said` gets the start of what it printed on stdout and stderr, for the caller to free. */
int sibling_run(const char *const *arguments, char **said);

#endif
