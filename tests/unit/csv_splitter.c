/* Random tables read back cell for cell, however they are quoted; random text is split or refused safely. */
#include <stdio.h>

#include "formats/csv/splitter.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

enum { ROWS = 4000, MOST_CELLS = 6, LONGEST_CELL = 24 };

static const char separators[] = ",;\t|";

struct random_row {
    size_t count;
    uint64_t line;
    char cells[MOST_CELLS][LONGEST_CELL + 1];
};

static void random_text(uint64_t *random, char *text)
{
    static const char awkward[] = ",;\t|\" \n\xac\xff";
    size_t size = random_below(random, LONGEST_CELL + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(random_below(random, 8) ? 'a' + (int)random_below(random, 26)
                                                 : awkward[random_below(random, sizeof awkward - 1)]);
    text[size] = '\0';
}

/* Returns how many line ends the cell holds. */
static unsigned write_cell(FILE *file, uint64_t *random, const char *text, char separator)
{
    const char special[] = {separator, '"', ' ', '\t', '\n', '\0'};
    const char *quote = strpbrk(text, special) || random_below(random, 4) == 0 ? "\"" : "";
    unsigned line_ends = 0;
    fprintf(file, "%*s%s", (int)random_below(random, 3), "", quote);
    for (; *text; text++) {
        fprintf(file, *text == '"' ? "\"%c" : "%c", *text);
        line_ends += *text == '\n';
    }
    fprintf(file, "%s%*s", quote, (int)random_below(random, 3), "");
    return line_ends;
}

static void write_table(FILE *file, uint64_t *random, struct random_row *rows, char separator)
{
    uint64_t line = 1;
    for (struct random_row *row = rows; row < rows + ROWS; row++) {
        *row = (struct random_row){.count = 1 + random_below(random, MOST_CELLS), .line = line++};
        for (size_t i = 0; i < row->count; i++) {
            random_text(random, row->cells[i]);
            line += write_cell(file, random, row->cells[i], separator);
            fprintf(file, "%.*s", i + 1 < row->count, &separator);
        }
        fputs(random_below(random, 2) ? "\n" : "\r\n", file);
    }
}

static const char *cell_of(const struct row_batch *batch, const struct split_row *row, size_t column)
{
    const uint32_t *start = batch->starts.items + row->first_cell + column;
    const char *text = (const char *)batch->text.items + *start;
    assert_int_equal(strlen(text) + 1, start[1] - start[0]);
    return text;
}

static void check_row(const struct row_batch *batch, const struct split_row *row,
                      const struct random_row *wanted)
{
    assert_null(row->error);
    assert_int_equal(row->line, wanted->line);
    assert_int_equal(row->cell_count, wanted->count);
    for (size_t i = 0; i < wanted->count; i++)
        assert_string_equal(cell_of(batch, row, i), wanted->cells[i]);
}

static void check_table(struct input *input, const struct random_row *rows, char separator)
{
    struct fault fault = {0};
    struct row_batch batch = {0};
    size_t count = 0;
    for (enum step step = STEP_ITEM; step == STEP_ITEM;) {
        step = row_batch_fill(&batch, separator, input, &fault);
        assert_true(count + batch.rows.count <= ROWS);
        for (size_t i = 0; i < batch.rows.count; i++)
            check_row(&batch, &batch.rows.items[i], &rows[count++]);
    }
    assert_int_equal(count, ROWS);
    row_batch_free(&batch);
    input_close(input);
}

static void any_table_reads_back(void **state)
{
    (void)state;
    static struct random_row rows[ROWS];
    uint64_t random = 1;
    for (const char *separator = separators; *separator; separator++) {
        char *text;
        size_t size;
        FILE *file = open_memstream(&text, &size);
        assert_non_null(file);
        write_table(file, &random, rows, *separator);
        assert_int_equal(fclose(file), 0);
        check_table(scratch_input(text, size), rows, *separator);
        free(text);
    }
}

static bool split(struct row_batch *batch, const char *text, char separator)
{
    size_t length = strlen(text);
    char *line = memcpy(memory_zeroed(length + 1 + INPUT_PADDING, 1), text, length + 1);
    bool is_whole = row_batch_split_line(batch, separator, line, length);
    free(line);
    return is_whole;
}

static void any_line_yields_no_more_than_it_holds(void **state)
{
    (void)state;
    struct row_batch batch = {0};
    uint64_t random = 2;
    for (int trial = 0; trial < 100000; trial++) {
        char text[LONGEST_CELL + 1] = "";
        for (size_t i = random_below(&random, LONGEST_CELL + 1); i-- > 0;)
            text[i] = "\"\", \ta"[random_below(&random, 6)];
        bool is_whole = split(&batch, text, separators[random_below(&random, 4)]);
        assert_true(is_whole || strchr(text, '"'));
        assert_true(batch.text.count <= strlen(text) + 1);
        for (size_t i = 0; i < batch.rows.items->cell_count; i++)
            cell_of(&batch, batch.rows.items, i);
    }
    row_batch_free(&batch);
}

static void quotes_that_are_not_doubled_stay(void **state)
{
    (void)state;
    struct row_batch batch = {0};
    assert_true(split(&batch, "\"a, \"b\"\",5\" disk,\"\"\"c\"\"\",\"\"d\"\"", ','));
    check_row(&batch, batch.rows.items,
              &(struct random_row){4, 0, {"a, \"b\"", "5\" disk", "\"c\"", "\"d\""}});
    assert_false(split(&batch, "\"a\"b,c", ','));
    assert_false(split(&batch, "a,\"b", ','));
    row_batch_free(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_table_reads_back),
        cmocka_unit_test(any_line_yields_no_more_than_it_holds),
        cmocka_unit_test(quotes_that_are_not_doubled_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
