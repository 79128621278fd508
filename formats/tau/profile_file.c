#include "formats/tau/profile_file.h"

#include <inttypes.h>
#include <math.h>

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/tau/names.h"

#define FIRST_WORD "templated_functions"

struct parser {
    struct tau_profile_file *file;
    struct input *input;
    struct fault *fault;
    char *line;
    bool is_ended;
};

#define fail_here(parser, ...)                                                                               \
    fail_at_line((parser)->fault, (parser)->input->name, (parser)->input->line, __VA_ARGS__)

bool tau_metric_is_time(const char *metric)
{
    return strcasestr(metric, "TIME") != NULL;
}

bool tau_starts_profile(const char *head)
{
    head = input_text_start(head);
    size_t digits = strspn(head, "0123456789");
    return digits && text_starts_with(head + digits + strspn(head + digits, " \t"), FIRST_WORD);
}

static char *keep(struct parser *parser, const char *text)
{
    return arena_copy(&parser->file->arena, text, strlen(text));
}

/* Moves to the next line that is not blank. */
static enum step next_line(struct parser *parser)
{
    enum step step;
    size_t length;
    do {
        step = input_line(parser->input, &parser->line, &length, &parser->is_ended, parser->fault);
    } while (step == STEP_ITEM && !*(parser->line = tau_trim(parser->line)));
    return step;
}

static bool need_line(struct parser *parser, const char *what)
{
    enum step step = next_line(parser);
    return step == STEP_ITEM ||
           (step == STEP_END && fail_here(parser, "the file is cut: %s must follow", what));
}

/* Reads "COUNT WORD", and gives what follows the word; NULL if the line is something else. */
static const char *counted_word(const char *line, const char *word, uint64_t *count)
{
    const char *after = decimal_unsigned(line, line + strlen(line), count);
    if (after)
        after += strspn(after, " \t");
    return after && text_starts_with(after, word) ? after + strlen(word) : NULL;
}

/* Resolves the character reference at `from`. Returns the position after it, or NULL if there is none. */
static const char *xml_reference(const char *from, char *character)
{
    static const char *const names[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_starts_with(from, names[i])) {
            *character = "&<>\"'"[i];
            return from + strlen(names[i]);
        }
    }
    if (!text_starts_with(from, "&#"))
        return NULL;
    char *after;
    long code = from[2] == 'x' ? strtol(from + 3, &after, 16) : strtol(from + 2, &after, 10);
    *character = (char)code;
    return *after == ';' && code > 0 && code < 0x80 ? after + 1 : NULL;
}

/* Returns the text of the next element with this opening tag, decoded in place; NULL if there is no more. */
static const char *xml_text(char **xml, const char *tag)
{
    char *start = strstr(*xml, tag);
    if (!start)
        return NULL;
    char *to = start;
    const char *from = start + strlen(tag);
    while (*from && !text_starts_with(from, "</")) {
        const char *data = text_starts_with(from, "<![CDATA[") ? from + strlen("<![CDATA[") : NULL;
        const char *after = data ? strstr(data, "]]>") : NULL;
        if (after) {
            memmove(to, data, (size_t)(after - data));
            to += after - data;
            from = after + strlen("]]>");
        } else if (*from == '&' && (after = xml_reference(from, to))) {
            to++;
            from = after;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    *xml = start + (from - start);
    return start;
}

static void read_metadata(struct tau_profile_file *file, char *xml)
{
    const char *key, *value;
    while ((key = xml_text(&xml, "<name>")) && (value = xml_text(&xml, "<value>")))
        *array_push(&file->metadata) = (struct evt_metadata){.key = key, .value = value};
}

static bool read_heading(struct parser *parser, uint64_t *row_count)
{
    if (!need_line(parser, "the number of rows"))
        return false;
    const char *kind = counted_word(parser->line, FIRST_WORD, row_count);
    if (!kind)
        return fail_here(parser, "this is not a TAU profile: expected a count and '" FIRST_WORD "'");
    if (strchr(kind, '\r'))
        return fail_here(parser, "lines end in CR alone; convert them to LF");
    if (text_starts_with(kind, "_MULTI_"))
        parser->file->metric = keep(parser, kind + strlen("_MULTI_"));
    else
        parser->file->metric = *kind ? "HW_COUNTER" : "TIME";

    if (!need_line(parser, "the names of the columns"))
        return false;
    if (*parser->line != '#')
        return fail_here(parser, "expected '# Name Calls Subrs Excl Incl ProfileCalls'");
    read_metadata(parser->file, keep(parser, parser->line));
    return true;
}

static bool take_real(const char **text, double *value)
{
    char *after;
    *value = strtod(*text, &after);
    bool is_number = after != *text && (!*after || *after == ' ' || *after == '\t');
    *text = after;
    return is_number;
}

/* The number does not pass through a double, which would lose the nanoseconds of a long run. */
static bool take_scaled(const char **text, int scale, int64_t *value)
{
    *text += strspn(*text, " \t");
    *text = decimal_scaled(*text, *text + strlen(*text), scale, value);
    return *text && (**text == ' ' || **text == '\t');
}

static bool read_row_values(const char *text, bool is_time, struct tau_row *row)
{
    if (!take_scaled(&text, 0, &row->calls) || !take_scaled(&text, 0, &row->child_calls))
        return false;
    const char *times = text;
    return row->calls >= 0 && row->child_calls >= 0 && take_real(&text, &row->exclusive) &&
           take_real(&text, &row->inclusive) && isfinite(row->exclusive) && isfinite(row->inclusive) &&
           (!is_time ||
            (take_scaled(&times, 3, &row->exclusive_ns) && take_scaled(&times, 3, &row->inclusive_ns)));
}

/* Names have no escapes, so a name ends at the last quote that is left. Gives the text after it, or NULL. */
static const char *cut_name(char *line)
{
    char *quote = strrchr(line, '"');
    if (*line != '"' || quote == line)
        return NULL;
    *quote = '\0';
    return quote + 1;
}

/* Takes GROUP="..." off the end of a row. The oldest files have none. */
static const char *cut_group(char *line)
{
    static const size_t key_size = sizeof "GROUP=" - 1;
    if (!text_ends_with(line, "\""))
        return "";
    char *quote = memrchr(line, '"', strlen(line) - 1);
    if (!quote || quote < line + key_size || memcmp(quote - key_size, "GROUP=", key_size) != 0)
        return "";
    line[strlen(line) - 1] = '\0';
    *(quote - key_size) = '\0';
    return quote + 1;
}

static bool read_row(struct parser *parser, uint64_t row_count)
{
    struct tau_profile_file *file = parser->file;
    if (*parser->line != '"')
        return fail_here(parser, "the file promises %" PRIu64 " rows, but has %zu", row_count,
                         file->rows.count);
    if (!parser->is_ended)
        return fail_here(parser, "the file is cut inside a row");
    char *group = keep(parser, cut_group(parser->line));
    struct tau_row row = {.group = group, .is_uncounted = text_ends_with(group, TAU_UNCOUNTED_GROUP)};
    if (row.is_uncounted)
        group[strlen(group) - strlen(TAU_UNCOUNTED_GROUP)] = '\0';
    const char *values = cut_name(parser->line);
    if (!values || !read_row_values(values, tau_metric_is_time(file->metric), &row))
        return fail_here(parser, "expected a quoted name, then Calls, Subrs, Excl, Incl and ProfileCalls");
    row.name = keep(parser, parser->line + 1);
    *array_push(&file->rows) = row;
    return true;
}

/* Reads on past the number of rows that the heading promises, because perf2tau can state too few. */
static bool read_rows(struct parser *parser, uint64_t row_count)
{
    while (need_line(parser, parser->file->rows.count < row_count ? "more rows" : "'0 aggregates'")) {
        uint64_t aggregates;
        if (parser->file->rows.count >= row_count && *parser->line != '"')
            return (counted_word(parser->line, "aggregates", &aggregates) && aggregates == 0) ||
                   fail_here(parser, "expected '0 aggregates'");
        if (!read_row(parser, row_count))
            return false;
    }
    return false;
}

static bool read_user_event(struct parser *parser)
{
    const char *text = cut_name(parser->line);
    struct evt_statistic values;
    double max, min, mean, squares;
    if (!text || !take_scaled(&text, 0, &values.count) || !take_real(&text, &max) ||
        !take_real(&text, &min) || !take_real(&text, &mean) || !take_real(&text, &squares))
        return fail_here(parser, "expected a quoted name, then numevents, max, min, mean and sumsqr");
    values.max = bits_of_real(max);
    values.min = bits_of_real(min);
    values.mean = bits_of_real(mean);
    values.sum_of_squares = bits_of_real(squares);
    *array_push(&parser->file->events) =
        (struct tau_user_event){.name = keep(parser, tau_trim(parser->line + 1)), .values = values};
    return true;
}

static bool read_user_events(struct parser *parser)
{
    enum step step = next_line(parser);
    uint64_t count;
    if (step != STEP_ITEM)
        return step == STEP_END;
    if (!counted_word(parser->line, "userevents", &count))
        return fail_here(parser, "expected a count and 'userevents'");
    while ((step = next_line(parser)) == STEP_ITEM)
        if (*parser->line != '#' && !read_user_event(parser))
            return false;
    return step == STEP_END && (parser->file->events.count >= count ||
                                fail_here(parser, "the file is cut: more user events must follow"));
}

bool tau_profile_file_read(struct tau_profile_file *file, struct input *input, struct fault *fault)
{
    struct parser parser = {.file = file, .input = input, .fault = fault};
    uint64_t row_count;
    return read_heading(&parser, &row_count) && read_rows(&parser, row_count) && read_user_events(&parser);
}

const char *tau_profile_file_value(const struct tau_profile_file *file, const char *key)
{
    for (size_t i = 0; i < file->metadata.count; i++)
        if (text_equals(file->metadata.items[i].key, key))
            return file->metadata.items[i].value;
    return NULL;
}

void tau_profile_file_free(struct tau_profile_file *file)
{
    array_free(&file->metadata);
    array_free(&file->rows);
    array_free(&file->events);
    arena_free(&file->arena);
}
