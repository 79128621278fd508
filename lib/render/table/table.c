#include "render/table/table.h"

#include <math.h>
#include <strings.h>

#include "base/order.h"
#include "base/text/text.h"

struct deferred_rows {
    size_t count;
    row_maker *make;
    void *context;
    struct order sorted; /* empty until the table is sorted */
    struct table latest; /* holds one row */
    size_t latest_row;
};

struct kept {
    void *memory;
    void (*release)(void *);
};

void table_add_column(struct table *table, const char *name, enum column_type type, unsigned flags)
{
    const char *copy = arena_copy(&table->column_names, name, strlen(name));
    *array_push(&table->columns) = (struct column){.name = copy, .type = type, .flags = flags};
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i].name, columns[i].type, columns[i].flags);
}

void table_add_measure_column(struct table *table, const char *name, enum column_type type, unsigned flags)
{
    char *with_unit = memory_printf("%s%s", name, type == COLUMN_TIME ? "_ns" : "");
    table_add_column(table, with_unit, type, flags);
    free(with_unit);
}

static void add_cell(struct table *table, struct cell cell)
{
    array_reserve(&table->cells, table->cells.count + 1);
    table->cells.items[table->cells.count++] = cell;
}

void table_absent(struct table *table)
{
    add_cell(table, (struct cell){.type = CELL_ABSENT});
}

void table_integer(struct table *table, int64_t value)
{
    add_cell(table, (struct cell){.type = CELL_INTEGER, .integer = value});
}

void table_real(struct table *table, double value)
{
    add_cell(table, (struct cell){.type = isfinite(value) ? CELL_REAL : CELL_ABSENT, .real = value});
}

void table_text(struct table *table, const char *text)
{
    if (text)
        add_cell(table,
                 (struct cell){.type = CELL_TEXT, .text = arena_copy(&table->contents, text, strlen(text))});
    else
        table_absent(table);
}

void table_name(struct table *table, const char *name)
{
    add_cell(table, (struct cell){.type = CELL_TEXT, .text = name});
}

void table_list(struct table *table, const uint32_t *values, size_t count)
{
    const void *copy = arena_copy(&table->contents, values, count * sizeof *values);
    add_cell(table, (struct cell){.type = CELL_LIST, .count = (uint32_t)count, .list = copy});
}

void table_integer_if(struct table *table, bool present, int64_t value)
{
    add_cell(table, (struct cell){.type = present ? CELL_INTEGER : CELL_ABSENT, .integer = value});
}

void table_number(struct table *table, struct evt_value value)
{
    if (value.type == EVT_INTEGER || (value.type == EVT_UNSIGNED && value.bits >= 0))
        table_integer(table, value.bits);
    else
        table_real(table, evt_number(value));
}

void table_finding(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *array_push(&table->findings) = memory_vprintf(format, arguments);
    va_end(arguments);
}

void table_remark(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *array_push(&table->remarks) = memory_vprintf(format, arguments);
    va_end(arguments);
}

void table_caution(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    table_finding(table, "Note: %s.", text);
    *array_push(&table->remarks) = text;
}

void table_defer_rows(struct table *table, size_t count, row_maker *make, void *context)
{
    table->deferred = memory_zeroed(1, sizeof *table->deferred);
    *table->deferred = (struct deferred_rows){count, make, context, .latest_row = SIZE_MAX};
}

void *table_keep(struct table *table, size_t size, void (*release)(void *))
{
    void *memory = memory_zeroed(1, size);
    *array_push(&table->kept) = (struct kept){memory, release};
    return memory;
}

size_t table_row_count(const struct table *table)
{
    if (table->deferred)
        return table->deferred->count;
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

const struct cell *table_row(const struct table *table, size_t row)
{
    struct deferred_rows *rows = table->deferred;
    if (!rows)
        return &table->cells.items[row * table->columns.count];
    row = rows->sorted.count ? rows->sorted.items[row].index : row;
    if (row != rows->latest_row) {
        rows->latest_row = row;
        rows->latest.unread = table->unread;
        rows->latest.cells.count = 0;
        arena_clear(&rows->latest.contents);
        rows->make(rows->context, row, &rows->latest);
    }
    return rows->latest.cells.items;
}

double cell_number(const struct cell *cell)
{
    return cell->type == CELL_INTEGER ? (double)cell->integer : cell->type == CELL_REAL ? cell->real : 0;
}

char *column_title(const struct column *column)
{
    size_t length = strlen(column->name) - (text_ends_with(column->name, "_ns") ? strlen("_ns") : 0);
    char *title = memory_printf("%.*s", (int)length, column->name);
    /* A name with capitals comes from the trace, as PAPI_TOT_INS does, so it is left as it is. */
    if (!strpbrk(title, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        for (char *underscore = title; (underscore = strchr(underscore, '_'));)
            *underscore = ' ';
    return title;
}

static bool has_title(const struct column *column, const char *name)
{
    char *title = column_title(column);
    char *wanted = column_title(&(struct column){.name = name});
    bool same = strcasecmp(title, wanted) == 0;
    free(title);
    free(wanted);
    return same;
}

size_t table_find_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (text_equals(table->columns.items[i].name, name))
            return i;
    for (size_t i = 0; i < table->columns.count; i++)
        if (has_title(&table->columns.items[i], name))
            return i;
    return SIZE_MAX;
}

/* The cells of the column to sort by. */
struct sort_keys {
    struct table column;
    int direction;
};

static int compare_cells(const struct cell *a, const struct cell *b)
{
    if (a->type == CELL_TEXT || b->type == CELL_TEXT)
        return a->type == b->type ? strcmp(a->text, b->text) : COMPARE(a->type, b->type);
    if (a->type == CELL_LIST && b->type == CELL_LIST)
        return a->count && b->count ? COMPARE(a->list[0], b->list[0]) : COMPARE(a->count, b->count);
    if (a->type == CELL_INTEGER && b->type == CELL_INTEGER)
        return COMPARE(a->integer, b->integer);
    return COMPARE(cell_number(a), cell_number(b));
}

/* Absent cells come last in either direction. */
static int compare_rows(const void *context, uint32_t a, uint32_t b)
{
    const struct sort_keys *keys = context;
    const struct cell *cell_a = &keys->column.cells.items[a], *cell_b = &keys->column.cells.items[b];
    int result = COMPARE(cell_a->type == CELL_ABSENT, cell_b->type == CELL_ABSENT);
    if (result == 0 && cell_a->type != CELL_ABSENT)
        result = keys->direction * compare_cells(cell_a, cell_b);
    return result ? result : COMPARE(a, b);
}

static void copy_cell(struct table *table, const struct cell *cell)
{
    if (cell->type == CELL_TEXT)
        table_text(table, cell->text);
    else if (cell->type == CELL_LIST)
        table_list(table, cell->list, cell->count);
    else
        add_cell(table, *cell);
}

static void free_cells(struct table *table)
{
    array_free(&table->cells);
    arena_free(&table->contents);
}

static void reorder(struct table *table, size_t column, int direction)
{
    struct sort_keys keys = {.direction = direction};
    struct order order = {0};
    struct deferred_rows *deferred = table->deferred;
    if (deferred)
        array_free(&deferred->sorted);
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        copy_cell(&keys.column, table_cell(table, row, column));
        order_add(&order, 0, row);
    }
    order_break_ties(&order, compare_rows, &keys);
    free_cells(&keys.column);
    if (deferred) {
        deferred->sorted = order;
    } else {
        order_apply(&order, table->cells.items, table->columns.count * sizeof(struct cell));
        array_free(&order);
    }
}

static bool refuse_column(const struct table *table, const char *name, struct fault *fault)
{
    struct output choices;
    output_to_memory(&choices);
    for (size_t i = 0; i < table->columns.count; i++)
        if (!(table->columns.items[i].flags & COLUMN_TEXT_ONLY))
            output_printf(&choices, " %s", table->columns.items[i].name);
    output_char(&choices, '\0');
    fault_set(fault, FAULT_USAGE, "--sort: there is no column '%s'; the columns are:%s", name,
              (const char *)choices.buffer.items);
    output_discard(&choices);
    return false;
}

bool table_sort(struct table *table, const char *column, struct fault *fault)
{
    int direction = column[0] == '+' ? 1 : column[0] == '-' ? -1 : 0;
    const char *name = direction ? column + 1 : column;
    size_t index = table_find_column(table, name);
    if (index == SIZE_MAX)
        return refuse_column(table, name, fault);
    enum column_type type = table->columns.items[index].type;
    if (direction == 0)
        direction =
            type == COLUMN_TEXT || type == COLUMN_ID || type == COLUMN_MOMENT || type == COLUMN_LIST ? 1 : -1;
    reorder(table, index, direction);
    return true;
}

void table_keep_rows(struct table *table, size_t count)
{
    count = min_size(table_row_count(table), count);
    if (table->deferred)
        table->deferred->count = count;
    else
        table->cells.count = count * table->columns.count;
    if (count == 0)
        arena_free(&table->contents);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->findings.count; i++)
        free(table->findings.items[i]);
    for (size_t i = 0; i < table->remarks.count; i++)
        free(table->remarks.items[i]);
    array_free(&table->findings);
    array_free(&table->remarks);
    array_free(&table->columns);
    arena_free(&table->column_names);
    free_cells(table);
    if (table->deferred) {
        array_free(&table->deferred->sorted);
        free_cells(&table->deferred->latest);
    }
    free(table->deferred);
    table->deferred = NULL;
    for (size_t i = table->kept.count; i-- > 0;) {
        if (table->kept.items[i].release)
            table->kept.items[i].release(table->kept.items[i].memory);
        free(table->kept.items[i].memory);
    }
    array_free(&table->kept);
}
