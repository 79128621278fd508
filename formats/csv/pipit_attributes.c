/* Reads pipit's Attributes column, in which OTF2's records of messages keep their fields. */
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/csv/dict.h"
#include "formats/csv/pipit.h"

static const struct message_record {
    const char *name;
    enum evt_kind kind;
    const char *peer; /* the key; NULL if the record has only a request */
    bool nonblocking;
} message_records[] = {
    {"MpiSend", EVT_SEND, "receiver", false},        {"MpiRecv", EVT_RECEIVE, "sender", false},
    {"MpiIsend", EVT_SEND, "receiver", true},        {"MpiIrecv", EVT_RECEIVE, "sender", true},
    {"MpiIrecvRequest", EVT_POST, NULL, true},       {"MpiIsendComplete", EVT_SEND_DONE, NULL, true},
    {"MpiRequestCancelled", EVT_CANCEL, NULL, true},
};

static bool has_key(const struct dict_entry *entry, const char *key)
{
    return key && strlen(key) == entry->key.size && memcmp(entry->key.text, key, entry->key.size) == 0;
}

static void take_integer(const struct dict_entry *entry, const char *key, int64_t *field)
{
    if (has_key(entry, key))
        decimal_scaled(entry->value.text, entry->value.text + entry->value.size, 0, field);
}

static uint32_t communicator_named(struct pipit *pipit, struct cell name)
{
    uint32_t index = interner_add(&pipit->communicator_names, name.text, name.size);
    if (index == pipit->communicators.count) {
        struct evt_communicator communicator = {.name = pipit->communicator_names.keys.items[index].bytes};
        *array_push(&pipit->communicators) = evt_define_communicator(pipit->import->trace, &communicator);
    }
    return pipit->communicators.items[index];
}

static bool add_record(struct pipit *pipit, const struct pipit_event *event,
                       const struct message_record *record)
{
    struct evt_message message = {.peer = EVT_UNKNOWN, .request = EVT_UNKNOWN};
    struct cell communicator = {"", 0};
    struct dict_entry entry;
    for (const char *at = event->attributes.text; dict_next(&at, &entry) == STEP_ITEM;) {
        take_integer(&entry, record->peer, &message.peer);
        take_integer(&entry, "msg_tag", &message.tag);
        take_integer(&entry, "msg_length", &message.bytes);
        take_integer(&entry, "request_id", &message.request);
        communicator = has_key(&entry, "communicator") ? entry.value : communicator;
    }
    if ((record->peer ? message.peer : message.request) == EVT_UNKNOWN)
        return false;
    if (!record->peer) {
        timeline_point(pipit->timeline, event->slot, event->time, record->kind, EVT_NONE)->request.id =
            message.request;
        return true;
    }
    message.nonblocking = record->nonblocking && message.request != EVT_UNKNOWN;
    message.request = message.nonblocking ? message.request : 0;
    uint32_t subject = communicator_named(pipit, communicator);
    timeline_point(pipit->timeline, event->slot, event->time, record->kind, subject)->message = message;
    struct message_end end = {location_slots_key(&pipit->slots, event->slot)->process, message.peer,
                              record->kind == EVT_SEND};
    pipit_members_add(array_at(&pipit->members, subject), end, message.tag, message.bytes);
    return true;
}

bool pipit_add_message(struct pipit *pipit, const struct pipit_event *event)
{
    for (size_t i = 0; i < COUNT_OF(message_records); i++)
        if (text_equals(event->name.text, message_records[i].name))
            return add_record(pipit, event, &message_records[i]);
    return false;
}

static int64_t world_rank(const void *context, uint32_t communicator, int64_t peer)
{
    const struct pipit *pipit = context;
    return pipit_members_world_rank(&pipit->members.items[communicator], peer);
}

/* If there is only one communicator, it is taken to be the world even where messages lack their other
 * ends. */
void pipit_resolve_peers(struct pipit *pipit)
{
    uint64_t unexplained = 0, renumbered = 0;
    for (size_t i = 0; i < pipit->members.count; i++) {
        unexplained += pipit_members_infer(&pipit->members.items[i]);
        renumbered += pipit->members.items[i].world_rank_of.count > 0;
    }
    import_note(pipit->import, EVT_NONE, EVT_GUESSED, "members of communicators, from their messages",
                renumbered);
    if (pipit->members.count > 1 || !pipit->keeps_ranks)
        import_note(pipit->import, EVT_NONE, EVT_GUESSED, "peers of messages that lack their other end",
                    unexplained);
    if (renumbered && pipit->keeps_ranks)
        timeline_translate_peers(pipit->timeline, world_rank, pipit);
}

static void add_attribute(struct pipit *pipit, const struct dict_entry *entry)
{
    char *key = memory_checked(strndup(entry->key.text, entry->key.size));
    uint32_t name = evt_define_name(pipit->import->trace, key);
    free(key);
    struct evt_value value;
    if (!entry->is_string && cell_value(entry->value, &value))
        timeline_number(pipit->timeline, name, value);
    else
        timeline_text(pipit->timeline, name, EVT_TEXT, entry->value.text, entry->value.size);
}

/* The key 'region' is left out, because it only repeats the name as an id of pipit's own. A cell that is not
 * a dict is kept as one text. */
void pipit_add_attributes(struct pipit *pipit, const struct pipit_event *event)
{
    if (cell_is_null(event->attributes))
        return;
    struct dict_entry entry;
    enum step step;
    for (const char *at = event->attributes.text; (step = dict_next(&at, &entry)) == STEP_ITEM;)
        if (!has_key(&entry, "region"))
            add_attribute(pipit, &entry);
    if (step == STEP_FAILED)
        timeline_text(pipit->timeline, evt_define_name(pipit->import->trace, "Attributes"), EVT_TEXT,
                      event->attributes.text, event->attributes.size);
}
