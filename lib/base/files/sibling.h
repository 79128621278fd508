/* Runs another of our programs, which lies in the same folder as this one. */
#ifndef EVT_BASE_FILES_SIBLING_H
#define EVT_BASE_FILES_SIBLING_H

/* `arguments` begins with the program's name and ends with NULL. Returns the program's status, or 1 if a
 * signal ended it. `said` gets the start of what it printed on stdout and stderr, and the caller frees that.
 */
int sibling_run(const char *const *arguments, char **said);

#endif
