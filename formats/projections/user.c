#include "formats/projections/user.h"

enum { MAX_OPEN_BRACKETS = 4096 };

/* A statistic has this as its own time if the program gave none. */
static const double NO_USER_TIME = -1;

static void add_bracket(struct user_events *user, struct bracket bracket, int64_t *now)
{
    user->reversed += bracket.end < bracket.start;
    bracket.end = max_i64(bracket.start, bracket.end);
    *now = max_i64(*now, bracket.end);
    window_add_bracket(user->window, &bracket);
}

static void end_bracket(struct user_events *user, const struct open_bracket *open, int64_t end, int64_t *now)
{
    uint32_t region = listed_id(user->names, STS_EVENT, open->id);
    if (open->begun_by == LOG_BEGIN_USER_PAIR)
        window_add(user->window, *now, EVT_LEAVE, region);
    else
        add_bracket(user, (struct bracket){open->start, end, region}, now);
}

/* Ends the open brackets. Those whose enter has been written are left to the matcher, which closes them with
 * their parents. */
static void end_all(struct user_events *user, int64_t *now)
{
    while (user->open.count > 0) {
        const struct open_bracket *open = &user->open.items[--user->open.count];
        if (open->begun_by != LOG_BEGIN_USER_PAIR) {
            end_bracket(user, open, *now, now);
            user->unended++;
        }
    }
}

static void begin_bracket(struct user_events *user, struct open_bracket bracket, int64_t *now)
{
    if (user->open.count == MAX_OPEN_BRACKETS)
        end_all(user, now);
    if (bracket.begun_by == LOG_BEGIN_USER_PAIR)
        window_add(user->window, bracket.start, EVT_ENTER, listed_id(user->names, STS_EVENT, bracket.id));
    *array_push(&user->open) = bracket;
}

/* Ends the latest bracket that is like `key`, at the key's time. Returns false if there is none. */
static bool end_matching(struct user_events *user, const struct open_bracket *key, int64_t *now)
{
    for (size_t i = user->open.count; i-- > 0;) {
        struct open_bracket *open = &user->open.items[i];
        if (open->begun_by == key->begun_by && open->id == key->id && open->instance == key->instance) {
            end_bracket(user, open, key->start, now);
            memmove(open, open + 1, (--user->open.count - i) * sizeof *open);
            return true;
        }
    }
    return false;
}

/* Record 100 comes twice, with the start and then the end; 98 and 99 are logged as they happen. */
static void add_pair_half(struct user_events *user, const struct log_record *record, int64_t *now)
{
    int64_t id = log_field(record, FIELD_USER_ID);
    if (record->type == LOG_USER_PAIR) {
        struct open_bracket half = {LOG_USER_PAIR, id, log_field(record, FIELD_USER_EVENT), record->time};
        if (!end_matching(user, &half, now))
            begin_bracket(user, half, now);
        return;
    }
    struct open_bracket half = {LOG_BEGIN_USER_PAIR, id, log_field(record, FIELD_NESTED_ID), *now};
    if (record->type == LOG_BEGIN_USER_PAIR)
        begin_bracket(user, half, now);
    else
        user->unbegun += !end_matching(user, &half, now);
}

static const char *add_note(struct user_events *user, const struct log_record *record, int64_t *now)
{
    const char *text = log_note_text(record);
    if (!text)
        return "a note's text does not have its stated length";
    if (record->type == LOG_NOTE) {
        window_add(user->window, *now, EVT_INSTANT, activity_region(user->names, ACTIVITY_NOTE));
        window_add_note(user->window, text);
        return NULL;
    }
    int64_t end = log_field(record, FIELD_NOTE_END);
    if (!log_is_time(end))
        return "the note ends at an impossible time";
    uint32_t region = listed_id(user->names, STS_EVENT, log_field(record, FIELD_NOTE_ID));
    add_bracket(user, (struct bracket){record->time, end * NANOSECONDS_PER_TICK, region, .note = text}, now);
    return NULL;
}

static const char *add_statistic(struct user_events *user, const struct log_record *record, int64_t now)
{
    enum { USER_TIME, VALUE, PE, ID, FIELD_COUNT };
    double fields[FIELD_COUNT];
    const char *at = record->rest;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        char *after;
        fields[i] = strtod(at, &after);
        if (after == at)
            return "a statistic needs a time, a value, a PE and an id";
        at = after;
    }
    if (!(fields[ID] >= INT32_MIN && fields[ID] <= INT32_MAX))
        return "the statistic has an impossible id";
    uint32_t counter = listed_id(user->names, STS_STAT, (int64_t)fields[ID]);
    window_add(user->window, now, EVT_COUNTER, counter)->value = evt_real(fields[VALUE]);
    if (fields[USER_TIME] != NO_USER_TIME)
        window_add(user->window, now, EVT_ATTRIBUTE, attribute_name(user->names, ATTRIBUTE_USER_TIME))
            ->value = evt_real(fields[USER_TIME]);
    return NULL;
}

const char *user_events_add(struct user_events *user, const struct log_record *record, int64_t *now)
{
    switch (record->type) {
    case LOG_USER_EVENT:
        window_add(user->window, *now, EVT_INSTANT,
                   listed_id(user->names, STS_EVENT, log_field(record, FIELD_USER_ID)));
        return NULL;
    case LOG_USER_VALUE:
    case LOG_MEMORY_USAGE: {
        enum own_counter counter = record->type == LOG_USER_VALUE ? COUNTER_USER_VALUE : COUNTER_MEMORY;
        window_add(user->window, *now, EVT_COUNTER, own_counter_id(user->names, counter))->value =
            evt_integer(log_field(record, 0));
        return NULL;
    }
    case LOG_NOTE:
    case LOG_BRACKETED_NOTE:
        return add_note(user, record, now);
    case LOG_USER_STAT:
        return add_statistic(user, record, *now);
    default:
        add_pair_half(user, record, now);
        return NULL;
    }
}

void user_events_close(struct user_events *user, int64_t now)
{
    struct evt_trace *trace = user->names->import->trace;
    end_all(user, &now);
    array_free(&user->open);
    evt_note(trace, EVT_DROPPED, "ends of user events without a begin", user->unbegun);
    evt_note(trace, EVT_REPAIRED, "user events without an end", user->unended);
    evt_note(trace, EVT_REPAIRED, "user events that end before they begin", user->reversed);
}
