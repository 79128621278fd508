#include "formats/common/viewer/labels.h"

#include <inttypes.h>

#include "base/text/text.h"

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

static bool is_bookkeeping(const char *field)
{
    return text_equals(field, "request") || text_equals(field, "nonblocking") ||
           text_equals(field, "sequence") || text_equals(field, "duration");
}

size_t label_activity(const struct evt_trace *trace, const struct evt_block *block,
                      const struct viewer_call *call, struct label_field fields[LABEL_MAX_FIELDS])
{
    const struct evt_record *record = call->activity;
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    size_t count = 0;
    for (size_t i = 0; i < info->field_count; i++) {
        const struct evt_field_info *field = &info->fields[i];
        int64_t value = evt_fields(block, record)->all[i];
        if (value != EVT_UNKNOWN && !is_bookkeeping(field->name))
            fields[count++] =
                (struct label_field){field->name, field->choices ? field->choices[value] : NULL, value};
    }
    if (info->table == EVT_COMMUNICATORS)
        fields[count++] =
            (struct label_field){"communicator", trace->communicators.items[record->subject].name};
    else if (record->subject != EVT_NONE)
        fields[count++] = (struct label_field){"file", trace->names.items[record->subject]};
    if (call->activity_count > 1)
        fields[count++] = (struct label_field){.name = "first of", .number = call->activity_count};
    return count;
}
