#include "formats/sqlite/records.h"

#include "base/text/text.h"

struct message_end {
    int64_t time, bytes, call;
    uint32_t location;
};

void sql_records_open(struct sql_records *records, struct sql_database *database,
                      const struct evt_trace *trace)
{
    *records = (struct sql_records){database, trace, pairing_new(sizeof(struct message_end))};
}

void sql_records_close(struct sql_records *records)
{
    pairing_free(records->pairing);
}

static uint32_t rank_of(const struct sql_records *records, const struct sql_record *item)
{
    return records->trace->locations.items[item->block->location].rank;
}

static struct sql_rows *row_at_location(struct sql_records *records, enum sql_table table,
                                        const struct sql_record *item)
{
    struct sql_rows *rows = sql_row(records->database, table);
    sql_integer(rows, item->block->location);
    return rows;
}

/* The kind's first field must be its operation. */
static void add_operation(struct sql_rows *rows, enum evt_kind kind, int64_t operation)
{
    sql_text(rows, evt_kinds[kind].fields[0].choices[operation]);
}

static void add_span(struct sql_rows *rows, int64_t end, int64_t duration)
{
    sql_integer_if(rows, duration >= 0, end - duration);
    sql_integer(rows, end);
}

static void add_collective(struct sql_records *records, const struct sql_record *item,
                           const struct evt_collective *collective)
{
    struct sql_rows *rows = row_at_location(records, SQL_COLLECTIVES, item);
    sql_reference(rows, item->call);
    sql_integer(rows, item->record->subject);
    sql_reference(rows, max_i64(collective->sequence, 0));
    sql_integer(rows, collective->nonblocking);
    add_operation(rows, EVT_COLLECTIVE, collective->operation);
    sql_known(rows, collective->root);
    sql_known(rows, collective->sent);
    sql_known(rows, collective->received);
    add_span(rows, item->record->time, collective->duration);
}

static void add_io(struct sql_records *records, const struct sql_record *item, const struct evt_io *io)
{
    uint32_t file = item->record->subject;
    struct sql_rows *rows = row_at_location(records, SQL_IO, item);
    sql_reference(rows, item->call);
    add_operation(rows, EVT_IO, io->operation);
    sql_label(rows, file == EVT_NONE ? "" : records->trace->names.items[file]);
    sql_known(rows, io->bytes);
    sql_known(rows, io->offset);
    add_span(rows, item->record->time, io->duration);
}

static void add_counter_value(struct sql_records *records, const struct sql_record *item,
                              struct evt_value value)
{
    struct sql_rows *rows = row_at_location(records, SQL_COUNTER_VALUES, item);
    sql_integer(rows, item->record->subject);
    sql_integer(rows, item->record->time);
    sql_number(rows, value);
}

static void add_statistic(struct sql_records *records, const struct sql_record *item,
                          const struct evt_statistic *statistic)
{
    const int64_t reals[] = {statistic->min, statistic->max, statistic->mean, statistic->sum_of_squares};
    struct sql_rows *rows = row_at_location(records, SQL_STATISTICS, item);
    sql_integer(rows, item->record->subject);
    sql_known(rows, statistic->count);
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        sql_number(rows, (struct evt_value){EVT_REAL, reals[i]});
}

static void add_traffic(struct sql_records *records, const struct sql_record *item,
                        const struct evt_traffic *traffic)
{
    struct sql_rows *rows = sql_row(records->database, SQL_TRAFFIC);
    sql_integer(rows, item->record->subject);
    sql_integer(rows, rank_of(records, item));
    sql_known(rows, traffic->peer);
    sql_known(rows, traffic->count);
    sql_known(rows, traffic->bytes);
}

static void add_message_end(struct sql_records *records, const struct sql_record *item,
                            const struct evt_message *message)
{
    struct message_end *end = pairing_add(records->pairing, rank_of(records, item), item->record, message);
    *end = (struct message_end){item->record->time, message->bytes, item->call, item->block->location};
}

static void write_key(struct output *json, char before, const char *key)
{
    output_char(json, before);
    text_write_json(json, key);
    output_char(json, ':');
}

static void write_fields(struct output *json, const struct evt_record *record, const union evt_fields *fields)
{
    const struct evt_kind_info *kind = &evt_kinds[record->kind];
    for (size_t i = 0; i < kind->field_count; i++) {
        write_key(json, i == 0 ? '{' : ',', kind->fields[i].name);
        if (kind->fields[i].choices)
            text_write_json(json, kind->fields[i].choices[fields->all[i]]);
        else
            text_write_integer(json, fields->all[i]);
    }
    if (kind->table == EVT_PATHS) {
        write_key(json, ',', "stack_id");
        text_write_integer(json, record->subject);
    }
    output_char(json, '}');
}

/* A record becomes an event if its kind has no table of its own. Returns the id of the event. */
static int64_t add_event(struct sql_records *records, const struct sql_record *item)
{
    const struct evt_record *record = item->record;
    struct sql_rows *rows = sql_row(records->database, SQL_EVENTS);
    sql_integer(rows, ++records->events);
    sql_integer(rows, item->block->location);
    sql_reference(rows, item->call);
    sql_integer(rows, record->time);
    sql_text(rows, evt_kinds[record->kind].name);
    sql_label(rows, evt_subject_name(records->trace, record));
    if (evt_has_fields(record->kind)) {
        size_t begin = sql_text_begin(rows);
        write_fields(&rows->text, record, evt_fields(item->block, record));
        sql_text_end(rows, begin);
    } else {
        sql_null(rows);
    }
    return records->events;
}

/* Returns the id of the event, if it becomes one. */
static int64_t add_with_fields(struct sql_records *records, const struct sql_record *item)
{
    const union evt_fields *fields = evt_fields(item->block, item->record);
    switch (item->record->kind) {
    case EVT_SEND:
    case EVT_RECEIVE:
        add_message_end(records, item, &fields->message);
        break;
    case EVT_COLLECTIVE:
        add_collective(records, item, &fields->collective);
        break;
    case EVT_IO:
        add_io(records, item, &fields->io);
        break;
    case EVT_COUNTER:
        add_counter_value(records, item, fields->value);
        break;
    case EVT_STATISTIC:
        add_statistic(records, item, &fields->statistic);
        break;
    case EVT_TRAFFIC:
        add_traffic(records, item, &fields->traffic);
        break;
    case EVT_RESUME:
    case EVT_CUT:
    case EVT_ROW:
    case EVT_ROW_VALUE:
        break; /* These are part of the calls and the profile. */
    default:
        return add_event(records, item);
    }
    return SQL_NO_ID;
}

static void add_attribute(struct sql_records *records, const struct sql_record *owner, int64_t event,
                          const struct evt_record *attribute)
{
    struct evt_value value = evt_fields(owner->block, attribute)->value;
    struct sql_rows *rows = row_at_location(records, SQL_ATTRIBUTES, owner);
    sql_reference(rows, owner->call);
    sql_reference(rows, event);
    sql_integer(rows, attribute->time);
    sql_text(rows, evt_kinds[owner->record->kind].name);
    sql_text(rows, records->trace->names.items[attribute->subject]);
    if (evt_is_number(value))
        sql_number(rows, value);
    else
        sql_text(rows, evt_text(owner->block, value));
}

void sql_add_record(struct sql_records *records, const struct sql_record *item)
{
    int64_t event = SQL_NO_ID;
    if (evt_has_fields(item->record->kind))
        event = add_with_fields(records, item);
    else if (item->record->kind == EVT_INSTANT)
        event = add_event(records, item);
    const struct evt_record *all = item->block->records.items;
    size_t index = (size_t)(item->record - all), end = evt_attributes_end(item->block, index);
    while (++index < end)
        add_attribute(records, item, event, &all[index]);
}

static void add_end(struct sql_rows *rows, const struct message_end *end)
{
    sql_integer_if(rows, end != NULL, end ? end->location : 0);
    sql_reference(rows, end ? end->call : SQL_NO_ID);
    sql_integer_if(rows, end != NULL, end ? end->time : 0);
}

static void add_message(struct sql_database *database, const struct message_pair *pair)
{
    const struct message_end *send = pair->send, *receive = pair->receive;
    const char *state = send && receive ? "matched" : "unmatched";
    struct sql_rows *rows = sql_row(database, SQL_MESSAGES);
    sql_null(rows); /* SQLite numbers it */
    sql_integer(rows, pair->communicator);
    sql_id(rows, pair->sender);
    sql_id(rows, pair->receiver);
    sql_known(rows, pair->tag);
    sql_known(rows, (send ? send : receive)->bytes);
    sql_text(rows, pair->sequence ? state : "ambiguous");
    add_end(rows, send);
    add_end(rows, receive);
}

bool sql_add_messages(struct sql_records *records, struct fault *fault)
{
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(records->pairing, &pair, fault)) == STEP_ITEM)
        add_message(records->database, &pair);
    return step == STEP_END;
}
