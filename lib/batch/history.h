/* The SQLite database in which evt-batch keeps what it has done, and the figures of every run. */
#ifndef EVT_BATCH_HISTORY_H
#define EVT_BATCH_HISTORY_H

#include <sqlite3.h>

#include "base/memory.h"

#define HISTORY_FILE "history.sqlite"

/* A value of runs.judged_against. */
#define AGAINST_BASELINE "the baseline"

/* Closed when zeroed. As with an output, the first failure is kept, and later statements do nothing. */
struct history {
    sqlite3 *connection;
    char *path;
    struct fault fault;
};

/* Makes it if need be, and refuses a database that is not a history, or is that of another root. Close it
 * whatever the outcome. `has_locks` is false on a file system without them. */
bool history_open(struct history *history, const char *folder, const char *root, bool has_locks,
                  struct fault *fault);
void history_close(struct history *history);

/* `types` has a letter for each ? in the statement: i for an int64_t, r for a double (NaN is NULL), t for a
 * text or NULL. */
void history_run(struct history *history, const char *sql, const char *types, ...);

/* The same, for `while (history_row(history, rows))`, which finalises the statement after the last row. */
sqlite3_stmt *history_query(struct history *history, const char *sql, const char *types, ...);
bool history_row(struct history *history, sqlite3_stmt *rows);

/* The first column of the first row, or 0. */
int64_t history_number(struct history *history, sqlite3_stmt *rows);

/* Empty for NULL. */
const char *history_text(sqlite3_stmt *row, int column);

#endif
