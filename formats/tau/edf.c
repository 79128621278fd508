#include "formats/tau/edf.h"

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/common/import/unrecorded.h"
#include "formats/tau/names.h"

enum { FLUSH_ID = 60001, SEND_ID = 60007, RECEIVE_ID = 60008 };

bool tau_starts_edf(const char *head)
{
    head += input_mark_size(head);
    size_t digits = strspn(head, "0123456789");
    return digits && text_starts_with(head + digits, " dynamic_trace_events");
}

static enum tau_event_kind kind_of_user_event(const char *name, bool is_growing)
{
    if (strstr(name, " | "))
        return TAU_METADATA;
    if (text_starts_with(name, "TauTraceClockOffset"))
        return TAU_BOOKKEEPING;
    if (text_starts_with(name, "ONESIDED_MESSAGE_ID"))
        return TAU_TRANSFER_ID;
    if (text_equals(name, TAU_SENT_TO_ALL))
        return TAU_SENT_SIZE;
    if (text_starts_with(name, "Message size sent") || text_starts_with(name, "Message size received") ||
        (strstr(name, " : ") && strstr(name, TAU_PATH_SEPARATOR)))
        return TAU_REPEATED;
    return is_growing ? TAU_GROWING : TAU_SAMPLED;
}

static enum tau_event_kind kind_of(uint64_t id, const struct tau_event *event, const char *tag,
                                   const char *type)
{
    if (text_equals(event->detail, "TRACER"))
        return id == FLUSH_ID ? TAU_FLUSH : TAU_BOOKKEEPING;
    if (text_equals(type, "EntryExit"))
        return TAU_TIMER;
    if (text_equals(type, "TriggerValue"))
        return kind_of_user_event(event->name, text_equals(tag, "1"));
    if (id == SEND_ID || text_equals(event->name, "MESSAGE_SEND"))
        return TAU_SEND;
    return id == RECEIVE_ID || text_equals(event->name, "MESSAGE_RECV") ? TAU_RECEIVE : TAU_BOOKKEEPING;
}

/* Reads ID GROUP TAG "NAME" TYPE, where both the group and the name may hold blanks. */
static bool read_definition(struct tau_edf *edf, const char *text)
{
    char *line = arena_copy(&edf->arena, text, strlen(text));
    char *open = strchr(line, '"'), *close = strrchr(line, '"');
    if (open == close)
        return false;
    *open = *close = '\0';
    line = tau_trim(line);
    char *group = strchr(line, ' '), *tag = strrchr(line, ' ');
    const char *type = tau_trim(close + 1);
    uint64_t id = 0;
    if (group == tag || decimal_unsigned(line, group, &id) != group || !*type)
        return false;
    *tag++ = '\0';
    char *name = tau_trim(open + 1);
    struct tau_event event = {.name = name, .detail = tau_trim(group), .subject = EVT_NONE};
    event.kind = kind_of(id, &event, tag, type);
    event.is_matched_receive = is_matched_receive(name);
    event.completes_requests = mpi_has_role(name, ROLE_COMPLETES);
    if (event.kind == TAU_METADATA) {
        char *bar = strstr(name, " | ");
        *bar = '\0';
        event.detail = bar + strlen(" | ");
    }
    map_put(&edf->by_id, id, (uint32_t)edf->events.count);
    *array_push(&edf->events) = event;
    return true;
}

/* A value of metadata can hold line ends, so a line that defines nothing is not an error. An event that it
 * should have defined is reported where it is used. */
static bool read_definitions(struct tau_edf *edf, struct input *input, struct fault *fault)
{
    char *line;
    size_t length;
    bool is_ended;
    enum step step = input_line(input, &line, &length, &is_ended, fault);
    if (step == STEP_END || (step == STEP_ITEM && !tau_starts_edf(line)))
        return fail_at_line(fault, input->name, 1, "expected a count and 'dynamic_trace_events'");
    while (step == STEP_ITEM && (step = input_line(input, &line, &length, &is_ended, fault)) == STEP_ITEM)
        if (*line != '#' && !read_definition(edf, line) && !is_ended)
            return fail_at_line(fault, input->name, input->line, "the file is cut inside a definition");
    return step == STEP_END;
}

bool tau_edf_read(struct tau_edf *edf, struct import *import, const char *path, struct fault *fault)
{
    struct input *input = import_open(import, path, fault);
    bool ok = input && read_definitions(edf, input, fault);
    input_close(input);
    return ok;
}

void tau_edf_free(struct tau_edf *edf)
{
    array_free(&edf->events);
    map_free(&edf->by_id);
    arena_free(&edf->arena);
}
