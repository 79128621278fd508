/* The baseline for evt2sqlite: a bare loop of prepared inserts that fills a new database with as many rows as
 * another has. It repeats each table's first rows from memory, so that it does nothing but insert.
 *
 *     sqlite-floor MODEL.db NEW.db
 */
#include <sqlite3.h>
#include <stdio.h>

#include "base/memory.h"
#include "formats/sqlite/schema.h"

enum { SAMPLE_ROWS = 1024 };

struct sample {
    ARRAY(sqlite3_value *) values;
    int columns;
};

static void require(sqlite3 *database, bool holds)
{
    if (holds)
        return;
    (void)fprintf(stderr, "sqlite-floor: %s\n", sqlite3_errmsg(database));
    exit(1);
}

/* Takes over the text. */
static sqlite3_stmt *prepare(sqlite3 *database, char *text)
{
    sqlite3_stmt *statement;
    require(database, sqlite3_prepare_v2(database, text, -1, &statement, NULL) == SQLITE_OK);
    free(text);
    return statement;
}

static struct sample take_sample(sqlite3 *model, const char *table)
{
    sqlite3_stmt *select = prepare(model, memory_printf("SELECT * FROM %s LIMIT %d", table, SAMPLE_ROWS));
    struct sample sample = {.columns = sqlite3_column_count(select)};
    while (sqlite3_step(select) == SQLITE_ROW)
        for (int i = 0; i < sample.columns; i++)
            *array_push(&sample.values) = sqlite3_value_dup(sqlite3_column_value(select, i));
    sqlite3_finalize(select);
    return sample;
}

static void fill(sqlite3 *copy, const struct sql_table_definition *table, const struct sample *sample,
                 int64_t rows)
{
    sqlite3_stmt *create = prepare(copy, memory_printf("CREATE TABLE %s (%s)", table->name, table->columns));
    require(copy, sqlite3_step(create) == SQLITE_DONE);
    sqlite3_finalize(create);
    sqlite3_stmt *insert =
        prepare(copy, memory_printf("INSERT INTO %s VALUES (%.*s)", table->name, 2 * sample->columns - 1,
                                    "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?"));
    bool has_id = strncmp(table->columns, "id ", 3) == 0;
    size_t next = 0;
    for (int64_t row = 0; row < rows && sample->values.count; row++) {
        for (int i = 0; i < sample->columns; i++)
            sqlite3_bind_value(insert, i + 1, sample->values.items[next++]);
        if (has_id)
            sqlite3_bind_int64(insert, 1, row);
        require(copy, sqlite3_step(insert) == SQLITE_DONE);
        sqlite3_reset(insert);
        next %= sample->values.count;
    }
    sqlite3_finalize(insert);
}

static int64_t row_count(sqlite3 *model, const char *table)
{
    /* Ids may start at 0 and skip a few, which is nothing beside the cost of counting. */
    sqlite3_stmt *select = prepare(model, memory_printf("SELECT max(rowid) FROM %s", table));
    require(model, sqlite3_step(select) == SQLITE_ROW);
    int64_t count = sqlite3_column_int64(select, 0);
    sqlite3_finalize(select);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return fputs("usage: sqlite-floor MODEL.db NEW.db\n", stderr), 2;
    sqlite3 *model, *copy;
    int status = sqlite3_open_v2(argv[1], &model, SQLITE_OPEN_READONLY, NULL);
    require(model, status == SQLITE_OK);
    (void)remove(argv[2]);
    status = sqlite3_open_v2(argv[2], &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                             NULL);
    const char *settings =
        "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN";
    require(copy, status == SQLITE_OK && sqlite3_exec(copy, settings, NULL, NULL, NULL) == SQLITE_OK);
    for (size_t i = 0; i < SQL_TABLE_COUNT; i++) {
        struct sample sample = take_sample(model, sql_tables[i].name);
        fill(copy, &sql_tables[i], &sample, row_count(model, sql_tables[i].name));
        for (size_t value = 0; value < sample.values.count; value++)
            sqlite3_value_free(sample.values.items[value]);
        array_free(&sample.values);
    }
    require(copy, sqlite3_exec(copy, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
    return sqlite3_close(copy) != SQLITE_OK || sqlite3_close(model) != SQLITE_OK;
}
