#include "formats/common/input/database.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/common/input/read_ahead.h"

static sqlite3_mem_methods usual_memory;

static void *allocate(int size)
{
    return memory_checked(usual_memory.xMalloc(size));
}

static void *reallocate(void *old, int size)
{
    return memory_checked(usual_memory.xRealloc(old, size));
}

/* When SQLite runs out of memory, it may answer that a column does not exist or that a text is NULL. So its
 * allocations go through our own check. */
static void check_allocations(void)
{
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual_memory) != SQLITE_OK)
        return;
    sqlite3_mem_methods checked = usual_memory;
    checked.xMalloc = allocate;
    checked.xRealloc = reallocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &checked);
}

/* Opens the file as immutable, so that SQLite neither locks it nor writes anything beside it. */
static sqlite3 *db_connect(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, check_allocations);
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, *path == '/' ? "file://" : "file:./");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        sqlite3_str_appendf(uri, isalnum(*at) || *at == '/' ? "%c" : "%%%02x", *at);
    sqlite3_str_appendall(uri, "?immutable=1");
    char *text = memory_checked(sqlite3_str_finish(uri));
    sqlite3 *handle;
    int result =
        sqlite3_open_v2(text, &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(text);
    if (result != SQLITE_OK) {
        sqlite3_close(handle);
        return NULL;
    }
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return handle;
}

static bool has_column(sqlite3 *handle, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(handle, "main", table, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

bool db_has_column(const struct db *database, const char *table, const char *column)
{
    return has_column(database->handle, table, column);
}

static void connect_twice(struct db *database, const char *path)
{
    database->handle = db_connect(path);
    database->scanner = db_connect(path);
}

/* SQLite needs a file to seek in, and a name for it until it is open. */
static bool connect_to_copy(struct db *database, struct input *input, struct fault *fault)
{
    struct staged copy = {0};
    char *target = memory_printf("%s/evtools-database-%ld", scratch_folder(), (long)getpid());
    int descriptor;
    bool done = staged_file(&copy, target, &descriptor, fault);
    if (done) {
        fchmod(descriptor, 0600); /* it may hold the environment of its processes */
        done = import_copy(database->import, input, descriptor, fault);
        close(descriptor);
        if (done)
            connect_twice(database, copy.path);
    }
    staged_discard(&copy);
    free(target);
    return done;
}

static int add_table(void *context, int count, char **values, char **names)
{
    (void)count;
    (void)names;
    if (values[0])
        interner_add(context, values[0], strlen(values[0]));
    return 0;
}

static bool list_tables(sqlite3 *handle, struct interner *tables)
{
    static const char query[] = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name";
    return sqlite3_exec(handle, query, add_table, tables, NULL) == SQLITE_OK;
}

/* The schema starts in the first pages of the file but may go on anywhere, so the database is opened if that
 * is possible. */
bool db_probe(const struct candidate *candidate, const char *prefix)
{
    if (!text_equals(candidate->head, "SQLite format 3"))
        return false;
    sqlite3 *handle = path_is_file(candidate->path) ? db_connect(candidate->path) : NULL;
    struct interner tables = {0};
    /* For a pipe, or a file that is compressed or damaged, only the first bytes can be searched. */
    bool has_table = !(handle && list_tables(handle, &tables)) &&
                     memmem(candidate->head, candidate->head_size, prefix, strlen(prefix));
    for (size_t i = 0; i < tables.keys.count; i++)
        has_table |= text_starts_with(tables.keys.items[i].bytes, prefix);
    interner_free(&tables);
    sqlite3_close(handle);
    return has_table;
}

struct db_lookup {
    sqlite3_stmt *rows; /* selects the key and then the columns, from a given key upwards */
    int64_t key;        /* of the row at which the statement stands, or NO_KEY */
    struct bytes row;   /* a copy of that row */
    size_t column_count;
    sqlite3_value *values[];
};

struct db_scan {
    row_visitor *visit;
    void *context;
    uint64_t visited_rows;

    /* These belong to the thread that reads ahead. */
    sqlite3_stmt *query;
    struct bytes *batch;
    int64_t last_id;
    bool has_last_id;
};

/* A damaged table can lead a scan to the same page again and again, and SQLite does not notice. But a table
 * is stored by rising row id, so the scan can be stopped at the first repeated row. An id of NULL passes. */
static bool check_id(sqlite3_context *call, struct db_scan *scan, sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return true;
    int64_t id = sqlite3_value_int64(value);
    bool rises = id > scan->last_id || !scan->has_last_id;
    if (!rises)
        sqlite3_result_error(call, "the table is damaged: its rows repeat or are out of order", -1);
    scan->last_id = id;
    scan->has_last_id = true;
    return rises;
}

/* This is the SQL function is_new(id). */
static void is_new(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    if (check_id(call, ((struct db *)sqlite3_user_data(call))->scan, values[0]))
        sqlite3_result_int(call, true);
}

/* The SQL function add_row(id, column...) copies a row to the batch, and is true once that is full. Only then
 * does the query return. SQLite hands a row to a function in less than half the time that it needs to return
 * the row from a statement. */
static void add_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct db_scan *scan = ((struct db *)sqlite3_user_data(call))->scan;
    if (!check_id(call, scan, values[0]))
        return;
    row_copy(scan->batch, values + 1, (size_t)count - 1);
    if (scan->batch->count >= READ_AHEAD_BATCH_SIZE)
        sqlite3_result_int(call, true);
}

static bool read_schema(struct db *database, struct fault *fault)
{
    if (list_tables(database->handle, &database->tables)) {
        database->was_scanned = memory_zeroed(database->tables.keys.count, sizeof *database->was_scanned);
        return true;
    }
    return failf(fault, "%s: the database is damaged or cut short: %s", database->name,
                 sqlite3_errmsg(database->handle));
}

/* With this switch SQLite puts up with a file that is shorter than its header says. */
static bool salvage_schema(struct db *database, struct fault *fault)
{
    if (!import_salvage(database->import, fault))
        return false;
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_db_config(database->scanner, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    return read_schema(database, fault);
}

/* An immutable database is read without its log, and so may lack rows or hold half a change. A log that is
 * empty or begins with zeros holds nothing. */
static bool check_log(struct db *database, const char *suffix, struct fault *fault)
{
    char *log = memory_printf("%s%s", database->name, suffix);
    struct input *input = path_is_file(log) ? input_open(log, &(struct fault){0}) : NULL;
    bool is_pending = input && *input->at;
    if (is_pending)
        fault_set(fault, FAULT_INPUT,
                  "%s: the database is being written or was left open, as %s shows; when nothing writes to "
                  "it any more, run any query on it with sqlite3 to close it properly",
                  database->name, log);
    input_close(input);
    free(log);
    return !is_pending || import_salvage(database->import, fault);
}

bool db_open(struct db *database, struct import *import, const char *path, struct fault *fault)
{
    bool is_stdin = text_equals(path, "-");
    *database = (struct db){.import = import, .name = is_stdin ? "standard input" : path};
    struct input *input = import_open(import, path, fault);
    if (!input)
        return false;
    database->is_copy = input->is_compressed || input_is_pipe(path);
    bool done = !database->is_copy || connect_to_copy(database, input, fault);
    input_close(input);
    if (!database->is_copy)
        connect_twice(database, path);
    if (!done || !database->handle || !database->scanner)
        return failf(fault, "%s: SQLite cannot open it", database->name);
    int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    sqlite3_create_function(database->scanner, "add_row", -1, flags, database, add_row, NULL, NULL);
    sqlite3_create_function(database->scanner, "is_new", 1, flags, database, is_new, NULL, NULL);
    if (!database->is_copy && !(check_log(database, "-wal", fault) && check_log(database, "-journal", fault)))
        return false;
    return read_schema(database, fault) || salvage_schema(database, fault);
}

void db_close(struct db *database)
{
    for (size_t i = 0; i < database->lookups.count; i++) {
        struct db_lookup *lookup = database->lookups.items[i];
        sqlite3_finalize(lookup->rows);
        array_free(&lookup->row);
        free(lookup);
    }
    sqlite3_close(database->handle);
    sqlite3_close(database->scanner);
    interner_free(&database->tables);
    array_free(&database->lookups);
    free(database->was_scanned);
    *database = (struct db){0};
}

/* Adds the expression for "a" or "a|b". Returns false if the table has none of them. */
static bool select_choices(sqlite3_str *query, sqlite3 *handle, const char *table, char *choices)
{
    bool has_choices = strchr(choices, '|') != NULL;
    bool has_any = false;
    sqlite3_str_appendall(query, has_choices ? "coalesce(" : "");
    for (char *member; (member = strsep(&choices, "|"));) {
        const char *column = strsep(&member, ".");
        bool exists = has_column(handle, table, column);
        if (exists && member)
            sqlite3_str_appendf(query, "iif(json_valid(\"%w\"), json_extract(\"%w\", '$.%q'), NULL)", column,
                                column, member);
        else
            sqlite3_str_appendf(query, exists ? "\"%w\"" : "NULL", column);
        sqlite3_str_appendall(query, choices ? "," : "");
        has_any |= exists;
    }
    sqlite3_str_appendall(query, has_choices ? ")" : "");
    return has_any;
}

/* Turns `columns`, as db_scan takes them, into a list of SQL expressions. Release it with sqlite3_free. Sets
 * the fault if a required column is missing. */
static char *select_columns(const struct db *database, const char *table, const char *columns,
                            struct fault *fault)
{
    sqlite3_str *list = sqlite3_str_new(NULL);
    char *words = memory_printf("%s", columns);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        bool is_required = *word == '!';
        if (!select_choices(list, database->handle, table, word + is_required) && is_required)
            fault_set(fault, FAULT_INPUT, "%s: table %s has no column %s", database->name, table, word + 1);
        sqlite3_str_appendall(list, rest ? "," : "");
    }
    free(words);
    return memory_checked(sqlite3_str_finish(list));
}

/* Takes a query from sqlite3_mprintf, and frees it. Returns NULL on failure. */
static sqlite3_stmt *prepare(sqlite3 *handle, char *query)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(handle, memory_checked(query), -1, &statement, NULL);
    sqlite3_free(query);
    return statement;
}

/* Lets SQLite check the pages of a table, which takes longer than a scan. */
static bool is_intact(const struct db *database, const char *table)
{
    sqlite3_stmt *check = prepare(database->handle, sqlite3_mprintf("PRAGMA quick_check(%Q)", table));
    bool is_ok =
        sqlite3_step(check) == SQLITE_ROW && text_equals((const char *)sqlite3_column_text(check, 0), "ok");
    sqlite3_finalize(check);
    return is_ok;
}

bool db_check_table(const struct db *database, const char *table, struct fault *fault)
{
    return interner_find(&database->tables, table, strlen(table)) == MAP_ABSENT ||
           is_intact(database, table) || failf(fault, "%s: table %s is damaged", database->name, table);
}

/* An index would give the rows in another order than that of their ids. LIMIT makes SQLite choose and sort
 * the rows before it calls add_row. */
static char *scan_query(const char *table, const char *id, const char *expressions, const char *condition)
{
    if (!condition)
        return sqlite3_mprintf("SELECT 1 FROM \"%w\" NOT INDEXED WHERE add_row(%s, %s)", table, id,
                               expressions);
    return sqlite3_mprintf(
        "SELECT 1 FROM (SELECT * FROM \"%w\" NOT INDEXED WHERE is_new(%s) AND %s LIMIT -1) "
        "WHERE add_row(NULL, %s)",
        table, id, condition, expressions);
}

static enum step read_rows(void *context, struct bytes *batch, struct fault *fault)
{
    struct db_scan *scan = context;
    scan->batch = batch;
    int result = sqlite3_step(scan->query);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW ? STEP_ITEM : STEP_END;
    fault_set(fault, FAULT_INPUT, "%s", sqlite3_errmsg(sqlite3_db_handle(scan->query)));
    return STEP_FAILED;
}

static bool visit_batch(void *context, struct cursor batch, struct fault *fault)
{
    struct db_scan *scan = context;
    /* These are copied because each use of `scan` would take its cache line from the other thread. */
    row_visitor *visit = scan->visit;
    void *visitor = scan->context;
    uint64_t count = 0;
    for (; cursor_left(&batch) && visit(visitor, (const void *)batch.at, fault); count++)
        batch.at += row_size((const void *)batch.at);
    scan->visited_rows += count;
    return !cursor_left(&batch);
}

static bool visit_rows(struct db *database, const char *table, const char *expressions, const char *condition,
                       struct db_scan *scan, struct fault *fault)
{
    bool has_row_ids = db_has_column(database, table, "_rowid_");
    if (!has_row_ids && !db_check_table(database, table, fault))
        return false;
    scan->query = prepare(database->scanner,
                          scan_query(table, has_row_ids ? "_rowid_" : "NULL", expressions, condition));
    if (!scan->query)
        return failf(fault, "%s: table %s: %s", database->name, table, sqlite3_errmsg(database->scanner));
    database->scan = scan;
    struct fault cause = {0};
    bool done = read_ahead(read_rows, visit_batch, scan, database->import->options.jobs > 1, &cause) ||
                failf(fault, "%s: table %s, row %" PRIu64 ": %s", database->name, table,
                      scan->visited_rows + 1, cause.text);
    database->scan = NULL;
    sqlite3_finalize(scan->query);
    return done;
}

bool db_scan(struct db *database, const char *table, const char *columns, row_visitor *visit, void *context,
             struct fault *fault)
{
    return db_scan_where(database, table, columns, NULL, visit, context, fault);
}

bool db_scan_where(struct db *database, const char *table, const char *columns, const char *condition,
                   row_visitor *visit, void *context, struct fault *fault)
{
    uint32_t index = interner_find(&database->tables, table, strlen(table));
    if (index == MAP_ABSENT)
        return true;
    database->was_scanned[index] = true;
    char *expressions = select_columns(database, table, columns, fault);
    bool done = fault->kind == FAULT_NONE &&
                visit_rows(database, table, expressions, condition, &(struct db_scan){visit, context}, fault);
    sqlite3_free(expressions);
    if (done && database->has_failed_lookup)
        done = failf(fault, "%s: a table that %s refers to is damaged", database->name, table);
    database->has_failed_lookup = false;
    return done || import_salvage(database->import, fault);
}

static bool ignore_row(void *context, const struct db_value *row, struct fault *fault)
{
    (void)context, (void)row, (void)fault;
    return true;
}

/* SQLite's own count(*) is quicker, but it may never end if damage makes pages repeat. */
uint64_t db_count_rows(struct db *database, const char *table)
{
    struct db_scan scan = {ignore_row};
    visit_rows(database, table, "NULL", NULL, &scan, &(struct fault){0});
    return scan.visited_rows;
}

/* A table that was copied with CREATE TABLE AS has lost its key, and each look-up would scan it. Returns the
 * name of the table to look in, for the caller to free. The copy of a damaged table stays empty. */
static char *keyed_table(struct db *database, const char *table, const char *key)
{
    sqlite3 *handle = database->handle;
    int is_key = 0;
    sqlite3_table_column_metadata(handle, "main", table, key, NULL, NULL, NULL, &is_key, NULL);
    if (is_key)
        return memory_printf("%s", table);
    char *copy = memory_printf("%s with a key", table);
    bool is_damaged = !db_check_table(database, table, &(struct fault){0});
    char *query =
        memory_checked(sqlite3_mprintf("CREATE TEMP TABLE \"%w\" AS SELECT * FROM main.\"%w\" WHERE %d; "
                                       "CREATE INDEX temp.\"key of %w\" ON \"%w\" (\"%w\")",
                                       copy, table, !is_damaged, table, copy, key));
    database->has_failed_lookup |=
        sqlite3_exec(handle, query, NULL, NULL, NULL) == SQLITE_CORRUPT || is_damaged;
    sqlite3_free(query);
    return copy;
}

#define NO_KEY INT64_MAX

struct db_lookup *db_lookup(struct db *database, const char *table, const char *key, const char *columns)
{
    if (!has_column(database->handle, table, key))
        return NULL;
    char *source = keyed_table(database, table, key);
    char *expressions = select_columns(database, table, columns, &(struct fault){0});
    sqlite3_stmt *rows =
        prepare(database->handle, sqlite3_mprintf("SELECT %s, %s FROM \"%w\" WHERE %s >= ? ORDER BY %s", key,
                                                  expressions, source, key, key));
    sqlite3_free(expressions);
    free(source);
    if (!rows)
        return NULL;
    size_t count = (size_t)sqlite3_column_count(rows);
    struct db_lookup *lookup = memory_zeroed(1, sizeof *lookup + count * sizeof(sqlite3_value *));
    *lookup = (struct db_lookup){rows, NO_KEY, .column_count = count};
    *array_push(&database->lookups) = lookup;
    return lookup;
}

static void walk_on(struct db *database, struct db_lookup *lookup, uint64_t steps)
{
    int result = SQLITE_ROW;
    while (steps-- && result == SQLITE_ROW)
        result = sqlite3_step(lookup->rows);
    database->has_failed_lookup |= result != SQLITE_ROW && result != SQLITE_DONE;
    lookup->key = NO_KEY;
    if (result != SQLITE_ROW)
        return;
    for (size_t i = 0; i < lookup->column_count; i++)
        lookup->values[i] = sqlite3_column_value(lookup->rows, (int)i);
    lookup->row.count = 0;
    row_copy(&lookup->row, lookup->values, lookup->column_count);
    lookup->key = row_integer_or((const void *)lookup->row.items, 0, NO_KEY);
}

/* Keys are mostly consecutive, and are mostly asked for in rising order. Walking on by a few rows costs much
 * less than a new search, so that is tried first. */
const struct db_value *db_find(struct db *database, struct db_lookup *lookup, int64_t key)
{
    enum { LONGEST_WALK = 4 };
    if (!lookup || key == NO_KEY)
        return NULL;
    uint64_t distance = (uint64_t)key - (uint64_t)lookup->key;
    if (key > lookup->key && distance <= LONGEST_WALK)
        walk_on(database, lookup, distance);
    if (lookup->key != key) {
        sqlite3_reset(lookup->rows);
        sqlite3_bind_int64(lookup->rows, 1, key);
        walk_on(database, lookup, 1);
    }
    return lookup->key == key ? (const struct db_value *)(void *)lookup->row.items + 1 : NULL;
}

const char *db_string(struct db *database, int64_t id)
{
    const struct db_value *row = db_find(database, database->strings, id);
    return row ? row_text(row, 0) : NULL;
}
