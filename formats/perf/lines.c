#include "formats/perf/lines.h"

#include "base/text/decimal.h"
#include "evt/record.h"

/* perf pads a period and an address to these widths. It never pads the id of a thread as much. */
enum { PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16, NANOSECOND_DIGITS = 9 };

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_hex_digit(char byte)
{
    return (unsigned)(byte - '0') < 10 || (unsigned)(byte - 'a') < 6;
}

static inline struct piece trimmed(struct piece text)
{
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static struct piece first_word(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    struct piece word = {start, start};
    while (word.end < end && !is_blank(*word.end))
        word.end++;
    return word;
}

static struct piece last_word(const char *start, const char *end)
{
    while (start < end && is_blank(end[-1]))
        end--;
    struct piece word = {end, end};
    while (word.start > start && !is_blank(word.start[-1]))
        word.start--;
    return word;
}

/* Headings */

static bool parse_count(struct piece word, int64_t *count)
{
    uint64_t value = 0;
    bool is_count = decimal_unsigned(word.start, word.end, &value) == word.end && value <= INT64_MAX;
    *count = is_count ? (int64_t)value : *count;
    return is_count;
}

/* A thread that has ended has the id -1. */
static bool parse_id(struct piece word, int64_t *id)
{
    if (piece_size(word) == 2 && memcmp(word.start, "-1", 2) == 0)
        return true;
    return parse_count(word, id);
}

static bool parse_ids(struct piece word, struct perf_heading *heading)
{
    const char *slash = memchr(word.start, '/', piece_size(word));
    int64_t pid = EVT_UNKNOWN, tid = EVT_UNKNOWN;
    if (!parse_id((struct piece){slash ? slash + 1 : word.start, word.end}, &tid) ||
        (slash && !parse_id((struct piece){word.start, slash}, &pid)))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool is_cpu(struct piece word)
{
    return piece_size(word) > 2 && *word.start == '[' && word.end[-1] == ']' &&
           (decimal_is_digit(word.start + 1, word.end) || word.start[1] == '-');
}

static bool ends_in_colon(struct piece word)
{
    return piece_size(word) > 1 && word.end[-1] == ':';
}

static bool parse_time(struct piece word, int64_t *time)
{
    int64_t value = 0;
    bool is_time = ends_in_colon(word) && decimal_is_digit(word.start, word.end) &&
                   memchr(word.start, '.', piece_size(word)) &&
                   decimal_scaled(word.start, word.end - 1, NANOSECOND_DIGITS, &value) == word.end - 1 &&
                   value < EVT_TIME_LIMIT / 2;
    *time = is_time ? value : *time;
    return is_time;
}

/* What precedes the time is read from the right, since a command may look like anything. The field `misc`,
 * such as "U", and the time of day may stand after the thread and the CPU. */
static void parse_origin(struct piece text, struct perf_heading *heading)
{
    enum { MOST_OTHER_WORDS = 3 };
    const char *end = text.end;
    for (int skipped = 0; skipped <= MOST_OTHER_WORDS; skipped++) {
        struct piece word = last_word(text.start, end);
        if (is_cpu(word)) {
            parse_id((struct piece){word.start + 1, word.end - 1}, &heading->cpu);
            text.end = word.start;
            word = last_word(text.start, word.start);
            skipped = MOST_OTHER_WORDS;
        }
        if (parse_ids(word, heading)) {
            text.end = word.start;
            break;
        }
        end = word.start;
    }
    heading->command = trimmed(text);
}

static void parse_after_time(struct piece text, struct perf_heading *heading)
{
    struct piece word = first_word(text.start, text.end);
    if (word.end - text.start < ADDRESS_WIDTH && parse_count(word, &heading->period)) {
        text.start = word.end;
        word = first_word(text.start, text.end);
    }
    if (ends_in_colon(word)) {
        heading->event = (struct piece){word.start, word.end - 1};
        text.start = word.end;
    }
    heading->rest = text;
}

/* Without a time between them, only its width tells a period from a thread's id. */
static void parse_before_event(struct piece text, struct perf_heading *heading)
{
    struct piece word = last_word(text.start, text.end);
    if (word.end - last_word(text.start, word.start).end >= PERIOD_WIDTH &&
        parse_count(word, &heading->period))
        text.end = word.start;
    parse_origin(text, heading);
}

bool perf_parse_heading(struct piece line, struct perf_heading *heading)
{
    *heading = perf_bare_heading((struct piece){line.end, line.end}, EVT_UNKNOWN);
    struct piece word = first_word(line.start, line.end), event = {0};
    for (bool follows_number = false; piece_size(word); word = first_word(word.end, line.end)) {
        if (parse_time(word, &heading->time)) {
            parse_origin((struct piece){line.start, word.start}, heading);
            parse_after_time((struct piece){word.end, line.end}, heading);
            return true;
        }
        if (!event.start && ends_in_colon(word) && (follows_number || word.end == trimmed(line).end))
            event = word;
        follows_number = decimal_is_digit(word.start, word.end) || is_cpu(word);
    }
    parse_before_event((struct piece){line.start, event.start ? event.start : line.end}, heading);
    if (!event.start)
        return false;
    heading->event = (struct piece){event.start, event.end - 1};
    heading->rest.start = event.end;
    return true;
}

/* Frames */

static inline struct piece without_offset(struct piece text)
{
    const char *digits = text.end;
    while (digits > text.start && is_hex_digit(digits[-1]))
        digits--;
    if (digits - text.start >= 3 && memcmp(digits - 3, "+0x", 3) == 0)
        text.end = digits - 3;
    return text;
}

/* Returns the parenthesis that opens the object at the end of a frame, or NULL. Objects hold parentheses too,
 * as in "(/tmp/a.out (deleted))", and so do symbols, but without a blank before them. */
static inline const char *find_object(struct piece text)
{
    if (!piece_size(text) || text.end[-1] != ')')
        return NULL;
    const char *open = text.end - 1;
    for (const char *inside = open; open && inside;) {
        open = memrchr(text.start, '(', (size_t)(open - text.start));
        inside = open ? memrchr(open, ')', (size_t)(inside - open)) : NULL;
    }
    return open && (open == text.start || open[-1] == ' ') ? open : NULL;
}

bool perf_parse_frame(struct piece line, struct perf_frame *frame)
{
    line = trimmed(line);
    const char *at = line.start;
    while (at < line.end && is_hex_digit(*at))
        at++;
    if (at == line.start || (at < line.end && *at != ' '))
        return false;
    struct piece text = trimmed((struct piece){at, line.end});
    const char *object = find_object(text);
    frame->object =
        object ? without_offset((struct piece){object + 1, text.end - 1}) : (struct piece){at, at};
    frame->symbol = without_offset(object ? trimmed((struct piece){text.start, object}) : text);
    return true;
}

/* With the field `addr`, or after a tracepoint's text, the frame starts at the last padded address. */
bool perf_parse_only_frame(const struct perf_heading *heading, struct perf_frame *frame)
{
    bool is_found = false;
    for (const char *at = heading->rest.start; at < heading->rest.end;) {
        struct piece word = first_word(at, heading->rest.end);
        if (word.end - at >= ADDRESS_WIDTH)
            is_found |= perf_parse_frame((struct piece){word.start, heading->rest.end}, frame);
        at = word.end;
    }
    return is_found;
}
