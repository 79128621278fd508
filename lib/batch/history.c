#include "batch/history.h"

#include "base/text/text.h"

/* A reader of the history may hold it for a while. */
enum { BUSY_MILLISECONDS = 60000 };

/* evt-batch(1) describes the first two tables, which are the users'. */
static const char schema[] =
    "CREATE TABLE IF NOT EXISTS runs ("
    "  id INTEGER PRIMARY KEY, trace TEXT NOT NULL, format TEXT NOT NULL, folder TEXT NOT NULL,"
    "  modified TEXT NOT NULL, processed TEXT NOT NULL, is_latest INTEGER NOT NULL,"
    "  error TEXT, regression TEXT, ranks INTEGER, records INTEGER, duration_ns INTEGER,"
    "  signature INTEGER NOT NULL, steps_done INTEGER NOT NULL DEFAULT 0,"
    "  is_profile INTEGER NOT NULL DEFAULT 0, is_announced INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE IF NOT EXISTS regions ("
    "  run INTEGER NOT NULL REFERENCES runs, region TEXT NOT NULL, class TEXT NOT NULL,"
    "  calls INTEGER, inclusive_ns INTEGER, exclusive_ns INTEGER);"
    "CREATE INDEX IF NOT EXISTS regions_by_run ON regions (run);"
    "CREATE TABLE IF NOT EXISTS probes (key INTEGER PRIMARY KEY, verdict INTEGER NOT NULL);";

static bool check(struct history *history, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        fault_set(&history->fault, FAULT_INPUT, "%s: %s", history->path, sqlite3_errmsg(history->connection));
    return history->fault.kind == FAULT_NONE;
}

bool history_open(struct history *history, const char *folder, struct fault *fault)
{
    history->path = memory_printf("%s/" HISTORY_FILE, folder);
    if (check(history, sqlite3_open(history->path, &history->connection))) {
        sqlite3_busy_timeout(history->connection, BUSY_MILLISECONDS);
        check(history, sqlite3_exec(history->connection, schema, NULL, NULL, NULL));
    }
    return fault_forward(fault, &history->fault);
}

void history_close(struct history *history)
{
    sqlite3_close(history->connection);
    free(history->path);
}

/* Python, for one, refuses a text that is not UTF-8. */
static char *as_utf8(const char *text)
{
    struct output copy;
    output_to_memory(&copy);
    text_write(&copy, text, TEXT_UTF8);
    output_char(&copy, '\0');
    return (char *)copy.buffer.items;
}

static sqlite3_stmt *prepare(struct history *history, const char *sql, const char *types, va_list values)
{
    sqlite3_stmt *statement = NULL;
    if (history->fault.kind != FAULT_NONE ||
        !check(history, sqlite3_prepare_v2(history->connection, sql, -1, &statement, NULL)))
        return NULL;
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i') {
            check(history, sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t)));
            continue;
        }
        const char *text = va_arg(values, const char *);
        if (text)
            check(history, sqlite3_bind_text(statement, i + 1, as_utf8(text), -1, free));
    }
    return statement;
}

sqlite3_stmt *history_query(struct history *history, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare(history, sql, types, values);
    va_end(values);
    return statement;
}

bool history_row(struct history *history, sqlite3_stmt *rows)
{
    int result = rows ? sqlite3_step(rows) : SQLITE_DONE;
    if (check(history, result) && result == SQLITE_ROW)
        return true;
    sqlite3_finalize(rows);
    return false;
}

void history_run(struct history *history, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare(history, sql, types, values);
    va_end(values);
    while (history_row(history, statement))
        continue;
}

const char *history_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}
