/* Interprets the names, units and numbers in CSV cells. */
#include <math.h>
#include <strings.h>

#include "base/text/decimal.h"
#include "formats/csv/rows.h"

enum { MAX_NUMBER_SIZE = 64 };

struct unit {
    const char *names; /* each between bars */
    int scale;
};

bool cell_is_named(const char *text, const char *name)
{
    for (; *text; text++) {
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) == *name)
            name++;
        else if (*text != ' ' && *text != '_')
            return !*name && (*text == '(' || *text == '[');
    }
    return !*name;
}

size_t rows_column(const struct rows *rows, const char *name)
{
    for (size_t column = 0; column < rows->cell_count; column++) {
        const char *text = rows_cell(rows, column).text;
        if (*text != '_' && cell_is_named(text, name))
            return column;
    }
    return NO_COLUMN;
}

bool cell_is_null_word(const char *text)
{
    static const char *const words[] = {"none", "nan", "na", "n/a", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

static bool find_measure(const struct rows *rows, const char *name, const struct unit *units,
                         const char *example, struct measure *measure, struct fault *fault)
{
    *measure = (struct measure){.column = rows_column(rows, name)};
    if (measure->column == NO_COLUMN)
        return true;
    const char *title = rows_cell(rows, measure->column).text;
    const char *unit = title + strcspn(title, "([");
    unit += strspn(unit, "([ ");
    char *wanted = memory_printf("|%.*s|", (int)strcspn(unit, ")] "), unit);
    while (units->names && !strcasestr(units->names, wanted))
        units++;
    free(wanted);
    measure->scale = units->scale;
    return units->names || fail_at_line(fault, rows->name, rows->line,
                                        "the column '%s' needs a unit after its name: %s", title, example);
}

bool rows_time_column(const struct rows *rows, const char *name, struct measure *measure, struct fault *fault)
{
    static const struct unit units[] = {
        {"|ns|nsec|", 0}, {"|us|usec|\u00b5s|\u03bcs|", 3}, {"|ms|msec|", 6}, {"|s|sec|", 9}, {0}};
    return find_measure(rows, name, units, "(ns), (us), (ms) or (s)", measure, fault);
}

bool rows_size_column(const struct rows *rows, const char *name, struct measure *measure, struct fault *fault)
{
    static const struct unit units[] = {{"||b|", 0}, {"|kb|", 3}, {"|mb|", 6}, {"|gb|", 9}, {0}};
    return find_measure(rows, name, units, "(B), (KB), (MB) or (GB)", measure, fault);
}

/* Where semicolons separate the cells, it is because the comma is the decimal mark. */
static struct cell with_decimal_point(const struct rows *rows, size_t column, char copy[MAX_NUMBER_SIZE])
{
    struct cell cell = rows_cell(rows, column);
    const char *comma = rows->separator == ';' ? memchr(cell.text, ',', cell.size) : NULL;
    if (!comma || cell.size >= MAX_NUMBER_SIZE)
        return cell;
    memcpy(copy, cell.text, cell.size + 1);
    copy[comma - cell.text] = '.';
    return (struct cell){copy, cell.size};
}

bool rows_try_decimal(const struct rows *rows, size_t column, int scale, int64_t *value)
{
    char copy[MAX_NUMBER_SIZE];
    struct cell cell = with_decimal_point(rows, column, copy);
    return decimal_scaled(cell.text, cell.text + cell.size, scale, value) == cell.text + cell.size;
}

bool cell_value(struct cell cell, struct evt_value *value)
{
    int64_t integer;
    uint64_t whole = 0;
    if (decimal_unsigned(cell.text, cell.text + cell.size, &whole) == cell.text + cell.size &&
        whole <= INT64_MAX) {
        *value = evt_integer((int64_t)whole);
        return true;
    }
    if (cell.size == 0 || strspn(cell.text, "0123456789+-.eE") < cell.size)
        return false;
    char *end;
    double real = strtod(cell.text, &end);
    if (end != cell.text + cell.size || !isfinite(real))
        return false;
    bool is_integer = real == trunc(real) && decimal_scaled(cell.text, end, 0, &integer) == end;
    *value = is_integer ? evt_integer(integer) : evt_real(real);
    return true;
}

bool rows_try_value(const struct rows *rows, size_t column, struct evt_value *value)
{
    char copy[MAX_NUMBER_SIZE];
    return cell_value(with_decimal_point(rows, column, copy), value);
}

bool rows_refuse(const struct rows *rows, size_t column, const char *expected, struct fault *fault)
{
    return fail_at_line(fault, rows->name, rows->line, "%s: expected %s, found '%.80s'",
                        column < rows->header.count ? rows->header.items[column] : "a column is missing",
                        expected, rows_cell(rows, column).text);
}
