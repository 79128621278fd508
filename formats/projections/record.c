#include "formats/projections/record.h"

#include "base/number.h"
#include "base/text/decimal.h"

enum { MAX_FIELDS = 1 << 20 };

struct layout {
    uint8_t time_field;
    uint8_t least_fields; /* 0 for a type that has no layout */
    bool has_text;        /* text follows after exactly `least_fields` numbers */
};

static const struct layout layouts[LOG_TYPE_COUNT] = {
    [LOG_CREATION] = {2, 5},
    [LOG_BEGIN_PROCESSING] = {2, 5},
    [LOG_END_PROCESSING] = {2, 5},
    [LOG_ENQUEUE] = {1, 4},
    [LOG_DEQUEUE] = {1, 4},
    [LOG_BEGIN_COMPUTATION] = {0, 1},
    [LOG_END_COMPUTATION] = {0, 1},
    [LOG_BEGIN_INTERRUPT] = {0, 1},
    [LOG_END_INTERRUPT] = {0, 1},
    [LOG_MESSAGE_RECV] = {2, 5},
    [LOG_BEGIN_TRACE] = {0, 1},
    [LOG_END_TRACE] = {0, 1},
    [LOG_USER_EVENT] = {1, 2},
    [LOG_BEGIN_IDLE] = {0, 1},
    [LOG_END_IDLE] = {0, 1},
    [LOG_BEGIN_PACK] = {0, 1},
    [LOG_END_PACK] = {0, 1},
    [LOG_BEGIN_UNPACK] = {0, 1},
    [LOG_END_UNPACK] = {0, 1},
    [LOG_BROADCAST] = {2, 5},
    [LOG_MULTICAST] = {2, 5},
    [LOG_BEGIN_FUNCTION] = {0, 2, true},
    [LOG_END_FUNCTION] = {0, 2},
    [LOG_USER_VALUE] = {1, 2},
    [LOG_MEMORY_USAGE] = {1, 2},
    [LOG_NOTE] = {0, 1, true},
    [LOG_BRACKETED_NOTE] = {0, 3, true},
    [LOG_END_PHASE] = {1, 2},
    [LOG_USER_STAT] = {0, 1, true},
    [LOG_BEGIN_USER_PAIR] = {1, 2},
    [LOG_END_USER_PAIR] = {1, 2},
    [LOG_USER_PAIR] = {1, 3},
};

static inline const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* Returns where the next field starts, or NULL if this one is not a whole number. */
static inline const char *parse_field(const char *at, const char *end, int64_t *value)
{
    at = decimal_signed(at, end, value);
    const char *next = at ? skip_blanks(at) : NULL;
    return next && (next > at || !*at) ? next : NULL;
}

const char *log_parse(struct log_record *record, const char *line, size_t length)
{
    int64_t type;
    const char *at = parse_field(skip_blanks(line), line + length, &type);
    if (!at)
        return "a record must begin with its type";
    record->type =
        type > 0 && type < LOG_TYPE_COUNT && layouts[type].least_fields ? (enum log_type)type : LOG_UNKNOWN;
    if (record->type == LOG_UNKNOWN)
        return NULL;

    struct layout layout = layouts[type];
    size_t count = 0, most = layout.has_text ? layout.least_fields : MAX_FIELDS;
    int64_t *fields = array_reserve(&record->fields, min_size(most, length / 2 + 1));
    while (at && *at && count < most)
        at = parse_field(at, line + length, &fields[count++]);
    record->fields.count = count;
    record->rest = at;
    if (!at)
        return "a field is not a whole number";
    if (count < layout.least_fields)
        return "the record has too few fields";
    record->time = fields[layout.time_field] * NANOSECONDS_PER_TICK;
    return log_is_time(fields[layout.time_field]) ? NULL : "the record has an impossible time";
}

/* From Charm++ 7 on nothing separates the length from the text, which may itself begin with digits. */
const char *log_note_text(const struct log_record *record)
{
    size_t length = 0, left = strlen(record->rest);
    for (const char *at = record->rest; decimal_is_digit(at, at + left) && length <= left;) {
        length = length * 10 + (size_t)(*at++ - '0');
        left--;
        if (length == left)
            return at;
        if (length + 1 == left && *at == ' ')
            return at + 1;
    }
    return NULL;
}
