#include "browser/words.h"

#include <inttypes.h>

#include "engine/call_site.h"

static const struct unit {
    int64_t length;
    int digits;
    const char *suffix;
} units[] = {{1000000000, 9, " s"}, {1000000, 6, " ms"}, {1000, 3, " us"}, {1, 0, " ns"}};

struct number_text words_for_moment(int64_t time, int64_t scale, int64_t resolution)
{
    const struct unit *unit = units;
    while (unit->length > 1 && unit->length > llabs(scale))
        unit++;
    int decimals = unit->digits;
    int64_t last_digit = 1;
    for (; decimals > 0 && last_digit * 10 <= resolution; decimals--)
        last_digit *= 10;
    return text_decimal(time < 0, (uint64_t)(llabs(time) / last_digit), decimals, unit->suffix);
}

struct number_text words_for_exact_moment(int64_t time)
{
    int64_t resolution = 1;
    while (resolution < units[0].length && time % (resolution * 10) == 0)
        resolution *= 10;
    return words_for_moment(time, time, resolution);
}

char *words_for_place(const struct evt_location *location, bool names_thread)
{
    if (!names_thread)
        return memory_printf("rank %u", location->rank);
    if (!*location->name)
        return memory_printf("rank %u, thread %u", location->rank, location->thread);
    return memory_printf("rank %u, thread %u (%s)", location->rank, location->thread, location->name);
}

const char *call_name(const struct evt_trace *trace, const struct inspected_call *call)
{
    return call->region == EVT_NONE ? OUTSIDE_CALLS : trace->regions.items[call->region].name;
}

char *words_for_call(const struct evt_trace *trace, const struct inspected_call *call)
{
    struct output words;
    output_to_memory(&words);
    output_text(&words, call->has_end ? text_duration((double)call->length).text : "...");
    if (call->caveat)
        output_printf(&words, " %s", call->caveat);
    output_printf(&words, ", from %s", words_for_exact_moment(call->span.start).text);
    char *site = call->region == EVT_NONE ? call_site_between(trace, call->before, call->after)
                                          : call_site_name(&trace->regions.items[call->region]);
    if (site)
        output_printf(&words, ", at %s", site);
    free(site);
    return output_as_text(&words);
}

static void write_message(struct output *words, bool sends, const struct evt_message *message)
{
    output_printf(words, "%s %s %s ", sends ? "sends" : "receives",
                  message->bytes < 0 ? "a message" : text_bytes((double)message->bytes).text,
                  sends ? "to" : "from");
    if (message->peer < 0)
        output_text(words, "an unknown rank");
    else
        output_printf(words, "rank %" PRId64, message->peer);
    if (message->tag != EVT_UNKNOWN)
        output_printf(words, ", tag %" PRId64, message->tag);
}

static void write_collective(struct output *words, const struct evt_collective *collective)
{
    output_printf(words, "collective %s", evt_kinds[EVT_COLLECTIVE].fields[0].choices[collective->operation]);
    if (collective->root >= 0)
        output_printf(words, ", root %" PRId64, collective->root);
    if (collective->sent > 0)
        output_printf(words, ", sends %s", text_bytes((double)collective->sent).text);
    if (collective->received > 0)
        output_printf(words, ", receives %s", text_bytes((double)collective->received).text);
}

/* Writes the record's kind and fields with the names that evt-dump gives them. */
static void write_fields(struct output *words, const struct event *event, const char *subject)
{
    const struct evt_kind_info *kind = &evt_kinds[event->record.kind];
    output_printf(words, "%s%s%s", kind->name, *subject ? " " : "", subject);
    for (unsigned i = 0; i < kind->field_count; i++) {
        int64_t field = event->fields.all[i];
        if (kind->fields[i].choices)
            output_printf(words, " %s=%s", kind->fields[i].name, kind->fields[i].choices[field]);
        else if (field != EVT_UNKNOWN)
            output_printf(words, " %s=%" PRId64, kind->fields[i].name, field);
    }
}

char *words_for_event(const struct evt_trace *trace, const struct event *event)
{
    struct output words;
    output_to_memory(&words);
    enum evt_kind kind = event->record.kind;
    const char *subject = evt_subject_name(trace, &event->record);
    bool is_message = kind == EVT_SEND || kind == EVT_RECEIVE;
    if (is_message)
        write_message(&words, kind == EVT_SEND, &event->fields.message);
    else if (kind == EVT_COLLECTIVE)
        write_collective(&words, &event->fields.collective);
    else if (kind == EVT_POST)
        output_text(&words, "posts a receive");
    else if (kind == EVT_SEND_DONE)
        output_text(&words, "completes a send");
    else if (kind == EVT_LINK && event->fields.link.type == EVT_LAUNCH)
        output_text(&words, event->fields.link.end == EVT_LINK_FROM ? "launches GPU work"
                                                                    : "was launched by a host call");
    else
        write_fields(&words, event, subject);
    if ((is_message || kind == EVT_COLLECTIVE) && *subject)
        output_printf(&words, ", on %s", subject);
    return output_as_text(&words);
}
