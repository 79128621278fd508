#include "formats/common/viewer/labels.h"

#include <inttypes.h>

char *label_process(const struct evt_location *location)
{
    char *rank = memory_printf("rank %" PRIu32, location->rank);
    bool says_more = *location->process && !strcasestr(location->process, rank);
    char *label = memory_printf("%s%s%s%s%s", rank, says_more ? ": " : "", says_more ? location->process : "",
                                *location->host ? " on " : "", location->host);
    free(rank);
    return label;
}

char *label_track(const struct evt_location *location)
{
    char *name = *location->name ? memory_printf("%s", location->name)
                                 : memory_printf("%s %" PRIu32, evt_location_kind_names[location->kind],
                                                 location->thread);
    if (!location->lane)
        return name;
    char *label = memory_printf("%s (lane %" PRIu32 ")", name, location->lane);
    free(name);
    return label;
}

char *label_counter(const struct evt_counter *counter)
{
    return memory_printf("%s%s%s", counter->name, *counter->scope ? " of " : "", counter->scope);
}

char *label_counter_owner(const struct evt_location *location)
{
    if (location->lane)
        return memory_printf("#%" PRIu32 ".%" PRIu32, location->thread, location->lane);
    return location->thread ? memory_printf("#%" PRIu32, location->thread) : NULL;
}

const char *label_category(const struct evt_region *region)
{
    if (*region->group || region->category == EVT_CLASS_USER)
        return region->group;
    return evt_class_names[region->category];
}

/* The fields after these serve only to match records. */
static size_t shown_fields(enum evt_kind kind)
{
    return kind == EVT_COLLECTIVE ? 4 : 3;
}

const char *label_field_name(enum evt_kind kind, unsigned key)
{
    if (key < EVT_MAX_FIELDS)
        return evt_kinds[kind].fields[key].name;
    if (key == LABEL_COUNT)
        return "first of";
    return evt_kinds[kind].table == EVT_COMMUNICATORS ? "communicator" : "file";
}

size_t label_activity(const struct evt_trace *trace, const struct evt_block *block,
                      const struct viewer_call *call, struct label_field fields[LABEL_MAX_FIELDS])
{
    const struct evt_record *record = call->activity;
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    size_t count = 0;
    for (unsigned i = 0; i < shown_fields(record->kind); i++) {
        const struct evt_field_info *field = &info->fields[i];
        int64_t value = evt_fields(block, record)->all[i];
        if (value != EVT_UNKNOWN)
            fields[count++] = (struct label_field){i, field->choices ? field->choices[value] : NULL, value};
    }
    if (info->table == EVT_COMMUNICATORS)
        fields[count++] = (struct label_field){
            LABEL_SUBJECT, trace->communicators.items[record->subject].name, record->subject};
    else if (record->subject != EVT_NONE)
        fields[count++] =
            (struct label_field){LABEL_SUBJECT, trace->names.items[record->subject], record->subject};
    if (call->activity_count > 1)
        fields[count++] = (struct label_field){.key = LABEL_COUNT, .number = call->activity_count};
    return count;
}
