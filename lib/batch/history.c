#include "batch/history.h"

#include "base/files/folder.h"
#include "base/text/text.h"
#include "batch/steps.h"

/* Someone who queries the history may hold its lock for a while. */
enum { BUSY_MILLISECONDS = 60000 };

/* Users may query the first two tables, which evt-batch(1) describes. */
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

/* Version 1 tells runs apart by their program. */
static const char upgrade_to_1[] =
    "ALTER TABLE runs ADD program TEXT; ALTER TABLE runs ADD run_time_ns INTEGER;"
    "ALTER TABLE runs ADD run_time_change REAL;"
    "ALTER TABLE runs ADD judged_against TEXT; ALTER TABLE runs ADD is_named INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD is_partial INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD is_reference INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX runs_by_kind ON runs (program, ranks); CREATE TABLE root (path TEXT NOT NULL);"
    "PRAGMA user_version = 1;";

static bool check(struct history *history, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        fault_set(&history->fault, FAULT_INPUT, "%s: %s", history->path, sqlite3_errmsg(history->connection));
    return history->fault.kind == FAULT_NONE;
}

static int64_t number_of(struct history *history, const char *sql)
{
    return history_number(history, history_query(history, sql, ""));
}

static void check_is_ours(struct history *history)
{
    static const char own_columns[] =
        "SELECT count(*) = 2 FROM pragma_table_info('runs') WHERE name IN ('steps_done', 'is_announced')";
    if (number_of(history, "SELECT count(*) FROM sqlite_master") && !number_of(history, own_columns))
        fault_set(&history->fault, FAULT_USAGE,
                  "%s was not made by evt-batch, and is left alone; give -o another folder", history->path);
}

static void make_tables(struct history *history)
{
    if (history->fault.kind != FAULT_NONE || number_of(history, "PRAGMA user_version") > 0)
        return;
    history_run(history, "BEGIN", "");
    if (check(history, sqlite3_exec(history->connection, schema, NULL, NULL, NULL)))
        check(history, sqlite3_exec(history->connection, upgrade_to_1, NULL, NULL, NULL));
    /* Earlier runs get their program when their figures are entered again. */
    history_run(history,
                "UPDATE runs SET steps_done = steps_done & ~?, judged_against = iif(steps_done & ?, ?, NULL)",
                "iit", INT64_C(1) << STEP_FIGURES, INT64_C(1) << STEP_BASELINE, AGAINST_BASELINE);
    history_run(history, "COMMIT", "");
}

/* Traces are known by their paths below the root, so those of two roots would pass for versions of each
 * other. If the earlier root no longer exists, it is taken to have been moved. */
static void check_root(struct history *history, const char *root)
{
    sqlite3_stmt *other = history_query(history, "SELECT path FROM root WHERE path <> ?", "t", root);
    while (history_row(history, other))
        if (path_is_folder(history_text(other, 0)))
            fault_set(&history->fault, FAULT_USAGE,
                      "%s is the history of %s; give each root its own folder with -o", history->path,
                      history_text(other, 0));
    history_run(history, "DELETE FROM root WHERE path <> ?", "t", root);
    history_run(history, "INSERT INTO root SELECT ? WHERE NOT EXISTS (SELECT * FROM root)", "t", root);
}

bool history_open(struct history *history, const char *folder, const char *root, bool has_locks,
                  struct fault *fault)
{
    history->path = memory_printf("%s/" HISTORY_FILE, folder);
    if (check(history,
              sqlite3_open_v2(history->path, &history->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                              has_locks ? NULL : "unix-none"))) {
        sqlite3_busy_timeout(history->connection, BUSY_MILLISECONDS);
        check_is_ours(history);
        make_tables(history);
        check_root(history, root);
    }
    return fault_forward(fault, &history->fault);
}

void history_close(struct history *history)
{
    sqlite3_close(history->connection);
    free(history->path);
}

/* Some readers of the history, such as Python, refuse a text that is not UTF-8. */
static char *as_utf8(const char *text)
{
    struct output copy;
    output_to_memory(&copy);
    text_write(&copy, text, TEXT_UTF8);
    return output_as_text(&copy);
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
        if (types[i] == 'r') {
            check(history, sqlite3_bind_double(statement, i + 1, va_arg(values, double)));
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

int64_t history_number(struct history *history, sqlite3_stmt *rows)
{
    if (!history_row(history, rows))
        return 0;
    int64_t number = sqlite3_column_int64(rows, 0);
    sqlite3_finalize(rows);
    return number;
}

const char *history_text(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return "";
    return memory_checked((void *)sqlite3_column_text(row, column));
}
