/* The rows that come from a stream's records: calls, messages, counter values, events and attributes. */
#ifndef EVT_FORMATS_SQLITE_RECORDS_H
#define EVT_FORMATS_SQLITE_RECORDS_H

#include "engine/pairing.h"
#include "evt/block.h"
#include "evt/trace.h"
#include "formats/sqlite/database.h"

/* Ids count from 1, so that 0 can stand for NULL. */
enum { SQL_NO_ID = 0 };

struct sql_records {
    struct sql_database *database;
    const struct evt_trace *trace;
    struct pairing *pairing;
    int64_t events;
};

/* A record, and the call that it opens, closes or lies in. */
struct sql_record {
    const struct evt_block *block;
    const struct evt_record *record;
    int64_t call;
};

void sql_records_open(struct sql_records *records, struct sql_database *database,
                      const struct evt_trace *trace);

/* Writes a record's attributes, and the record itself unless it opens or closes a call. */
void sql_add_record(struct sql_records *records, const struct sql_record *item);

/* Writes the messages, once all their ends are known. */
bool sql_add_messages(struct sql_records *records, struct fault *fault);
void sql_records_close(struct sql_records *records);

static inline void sql_reference(struct sql_rows *rows, int64_t id)
{
    sql_integer_if(rows, id != SQL_NO_ID, id);
}

#endif
