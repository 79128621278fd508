/* The history is the SQLite database in which evt-batch keeps what it has done, and the figures of every run.
 */
#ifndef EVT_BATCH_HISTORY_H
#define EVT_BATCH_HISTORY_H

#include <sqlite3.h>

#include "base/memory.h"

#define HISTORY_FILE "history.sqlite"

/* This is the value of runs.judged_against for a run that --baseline has judged. */
#define AGAINST_BASELINE "the baseline"

/* It is closed when zeroed. As with an output, the first failure is kept, and later statements do nothing. */
struct history {
    sqlite3 *connection;
    char *path;
    struct fault fault;
};

/* Opens the history, and makes it if need be. It refuses any other database, and the history of another root.
 * Close it even after a failure. `has_locks` is false on a file system without locks. */
bool history_open(struct history *history, const char *folder, const char *root, bool has_locks,
                  struct fault *fault);
void history_close(struct history *history);

/* Runs a statement. `types` has a letter for each of its parameters: i for an int64_t, r for a double (where
 * NaN becomes NULL), and t for a text, which may be NULL. */
void history_run(struct history *history, const char *sql, const char *types, ...);

/* Prepares a query in the same way. Read it with `while (history_row(history, rows))`, which finalises the
 * statement after the last row. */
sqlite3_stmt *history_query(struct history *history, const char *sql, const char *types, ...);
bool history_row(struct history *history, sqlite3_stmt *rows);

/* Returns the first column of the first row, or 0 if there is none, and finalises the statement. */
int64_t history_number(struct history *history, sqlite3_stmt *rows);

/* Returns the empty text for NULL. */
const char *history_text(sqlite3_stmt *row, int column);

#endif
