#include "formats/sqlite/database.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/text/text.h"

/* Even for the widest table, one statement then has fewer than the 999 parameters that every SQLite allows.
 */
enum { STATEMENT_ROWS = 64 };

/* A table's rows are inserted once there are this many, or their texts have grown to this size. */
enum { WAITING_ROWS = 64 * STATEMENT_ROWS, WAITING_TEXT = 1 << 20 };

/* The file has no name until it is whole, so it needs neither journal nor syncing. */
static const char settings[] =
    "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -8192;"
    "PRAGMA user_version = 1; BEGIN";

static bool check(const struct sql_database *database, int status, struct fault *fault)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return true;
    /* sqlite3_system_errno misses a write that fails during a commit. */
    int cause = 0;
    if (status == SQLITE_IOERR)
        sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return failf(fault, "%s: %s", database->name,
                 cause ? strerror(cause) : sqlite3_errmsg(database->connection));
}

static bool execute(struct sql_database *database, const char *statements)
{
    return check(database, sqlite3_exec(database->connection, statements, NULL, NULL, NULL),
                 &database->fault);
}

static bool prepare_insert(struct sql_database *database, enum sql_table table, size_t rows,
                           sqlite3_stmt **insert)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES ", sql_tables[table].name);
    for (size_t row = 0; row < rows; row++) {
        sqlite3_str_appendall(text, row ? ",(?" : "(?");
        for (size_t column = 1; column < database->tables[table].columns; column++)
            sqlite3_str_appendall(text, ",?");
        sqlite3_str_appendall(text, ")");
    }
    char *statement = memory_checked(sqlite3_str_finish(text));
    int status = sqlite3_prepare_v2(database->connection, statement, -1, insert, NULL);
    sqlite3_free(statement);
    return check(database, status, &database->fault);
}

static void open_rows(struct sql_rows *rows)
{
    output_to_memory(&rows->text);
    output_room(&rows->text, 1); /* SQLite would take an empty text at a null pointer for NULL. */
}

static bool create_table(struct sql_database *database, enum sql_table table)
{
    struct sql_inserter *inserter = &database->tables[table];
    inserter->columns = 1;
    for (const char *at = sql_tables[table].columns; *at; at++)
        inserter->columns += *at == ',';
    open_rows(&inserter->rows);

    char *create = memory_printf("CREATE TABLE %s (%s)", sql_tables[table].name, sql_tables[table].columns);
    bool done = execute(database, create) && prepare_insert(database, table, 1, &inserter->one) &&
                prepare_insert(database, table, STATEMENT_ROWS, &inserter->many);
    free(create);
    return done;
}

/* SQLite would apply the old database's log to the new one. */
static bool check_unused(const char *path, const char *suffix, struct fault *fault)
{
    char *log = memory_printf("%s%s", path, suffix);
    bool is_unused = access(log, F_OK) != 0 ||
                     failf(fault, "%s: is in use or was left open; close it, or remove %s", path, log);
    free(log);
    return is_unused;
}

bool sql_open(struct sql_database *database, const char *path, bool is_threaded, struct fault *fault)
{
    int descriptor;
    database->name = path;
    database->is_threaded = is_threaded;
    open_rows(&database->rows);
    if (!check_unused(path, "-wal", fault) || !check_unused(path, "-journal", fault) ||
        !staged_file(&database->staged, path, &descriptor, fault))
        return false;
    close(descriptor);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    bool done = check(database, sqlite3_open_v2(database->staged.path, &database->connection, flags, NULL),
                      &database->fault) &&
                execute(database, settings);
    for (enum sql_table table = 0; done && table < SQL_TABLE_COUNT; table++)
        done = create_table(database, table);
    return fault_forward(fault, &database->fault);
}

static void bind_values(sqlite3_stmt *statement, const struct sql_value *value, size_t count,
                        const char *text)
{
    for (int parameter = 1; parameter <= (int)count; parameter++, value++) {
        if (value->type == SQL_INTEGER)
            sqlite3_bind_int64(statement, parameter, value->bits);
        else if (value->type == SQL_REAL)
            sqlite3_bind_double(statement, parameter, real_of_bits(value->bits));
        else if (value->type == SQL_TEXT)
            sqlite3_bind_text(statement, parameter, text + value->bits, (int)value->size, SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, parameter);
    }
}

static void insert(void *context)
{
    struct sql_database *database = context;
    const struct sql_inserter *table = database->table;
    struct sql_rows *rows = &database->rows;
    for (size_t done = 0; done < rows->values.count && database->insert_fault.kind == FAULT_NONE;) {
        bool takes_many = rows->values.count - done >= STATEMENT_ROWS * table->columns;
        sqlite3_stmt *statement = takes_many ? table->many : table->one;
        size_t count = (takes_many ? STATEMENT_ROWS : 1) * table->columns;
        bind_values(statement, rows->values.items + done, count, (const char *)rows->text.buffer.items);
        check(database, sqlite3_step(statement), &database->insert_fault);
        sqlite3_reset(statement);
        done += count;
    }
    rows->values.count = rows->text.buffer.count = 0;
}

static bool await_inserts(struct sql_database *database)
{
    parallel_wait(&database->inserting);
    return fault_forward(&database->fault, &database->insert_fault);
}

static void start_inserts(struct sql_database *database, struct sql_inserter *table)
{
    await_inserts(database);
    struct sql_rows emptied = database->rows;
    database->rows = table->rows;
    database->table = table;
    table->rows = emptied;
    if (!database->is_threaded || database->rows.values.count < STATEMENT_ROWS ||
        !parallel_start(&database->inserting, insert, database))
        insert(database);
}

struct sql_rows *sql_row(struct sql_database *database, enum sql_table table)
{
    struct sql_inserter *inserter = &database->tables[table];
    struct sql_rows *rows = &inserter->rows;
    if (rows->values.count == WAITING_ROWS * inserter->columns || rows->text.buffer.count > WAITING_TEXT)
        start_inserts(database, inserter);
    array_reserve(&rows->values, rows->values.count + inserter->columns);
    return rows;
}

size_t sql_text_begin(const struct sql_rows *rows)
{
    return rows->text.buffer.count;
}

void sql_text_end(struct sql_rows *rows, size_t begin)
{
    sql_add(rows, (struct sql_value){SQL_TEXT, (uint32_t)(rows->text.buffer.count - begin), (int64_t)begin});
}

void sql_text(struct sql_rows *rows, const char *text)
{
    size_t begin = sql_text_begin(rows);
    text_write(&rows->text, text, TEXT_UTF8);
    sql_text_end(rows, begin);
}

void sql_label(struct sql_rows *rows, const char *text)
{
    if (*text)
        sql_text(rows, text);
    else
        sql_null(rows);
}

void sql_number(struct sql_rows *rows, struct evt_value value)
{
    if (value.type != EVT_UNSIGNED || value.bits >= 0) {
        sql_add(rows,
                (struct sql_value){value.type == EVT_REAL ? SQL_REAL : SQL_INTEGER, .bits = value.bits});
        return;
    }
    size_t begin = sql_text_begin(rows);
    output_printf(&rows->text, "%" PRIu64, (uint64_t)value.bits);
    sql_text_end(rows, begin);
}

bool sql_commit(struct sql_database *database, struct fault *fault)
{
    for (size_t table = 0; table < SQL_TABLE_COUNT; table++)
        start_inserts(database, &database->tables[table]);
    if (await_inserts(database) && execute(database, sql_views))
        execute(database, "COMMIT");
    return fault_forward(fault, &database->fault) && staged_commit(&database->staged, fault);
}

static void free_rows(struct sql_rows *rows)
{
    array_free(&rows->values);
    output_discard(&rows->text);
}

void sql_close(struct sql_database *database)
{
    await_inserts(database);
    free_rows(&database->rows);
    for (struct sql_inserter *table = database->tables; table < database->tables + SQL_TABLE_COUNT; table++) {
        sqlite3_finalize(table->one);
        sqlite3_finalize(table->many);
        free_rows(&table->rows);
    }
    sqlite3_close(database->connection);
    staged_discard(&database->staged);
}
