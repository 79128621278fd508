#include "engine/call_site.h"

#include "base/text/text.h"

bool trace_uses_mpi(const struct evt_trace *trace)
{
    for (size_t row = 0; row < trace->rows.count; row++)
        if (trace->rows.items[row].category == EVT_CLASS_MPI)
            return true;
    return false;
}

/* Returns what follows the last separator between `start` and `end`, or the whole text if there is none. */
static const char *after_last(const char *start, const char *end, const char *separator)
{
    size_t size = strlen(separator);
    for (const char *found; (found = memmem(start, (size_t)(end - start), separator, size));)
        start = found + size;
    return start;
}

/* A frame reads "solve at solver.c:12", or "/path/of/solver+0x1a2b" until evt-merge has looked it up. */
char *call_site_name(const struct evt_region *region)
{
    if (!*region->site)
        return NULL;
    const char *end = strchrnul(region->site, '\n');
    bool is_between = strcmp(region->name, OUTSIDE_CALLS) == 0; /* as a profile stream stores it */
    const char *place =
        is_between ? region->site : after_last(after_last(region->site, end, " at "), end, "/");
    return memory_printf("%.*s", (int)(end - place), place);
}

char *call_site_between(const struct evt_trace *trace, uint32_t before, uint32_t after)
{
    const struct evt_region *first = before == EVT_NONE ? NULL : &trace->regions.items[before];
    const struct evt_region *second = after == EVT_NONE ? NULL : &trace->regions.items[after];
    char *from = first ? call_site_name(first) : NULL;
    char *to = second ? call_site_name(second) : NULL;
    const char *first_name = first ? first->name : "(start)";
    const char *second_name = second ? second->name : "(end)";
    char *name =
        from || to ? memory_printf("%s -> %s", from ? from : first_name, to ? to : second_name) : NULL;
    free(from);
    free(to);
    return name;
}

const char *call_site_caller(const char *frame)
{
    const char *end = strchr(frame, '\n');
    return end && end[1] ? end + 1 : NULL;
}

size_t call_site_function(const char *frame)
{
    const char *end = strchrnul(frame, '\n');
    const char *place = after_last(frame, end, " at ");
    return (size_t)(place == frame ? end - frame : place - strlen(" at ") - frame);
}

static bool frame_is_of(const char *frame, const char *function)
{
    return call_site_function(frame) == strlen(function) && text_starts_with(frame, function);
}

void call_site_frames(const struct evt_region *region, const char *parent_name, struct call_frames *frames)
{
    const char *frame = call_site_caller(region->site);
    if (frame && !text_equals(region->name, OUTSIDE_CALLS))
        frame = region->site;
    while (frame && !frame_is_of(frame, parent_name) && !text_starts_with(frame, "__libc_start")) {
        *array_push(frames) = frame;
        frame = frame_is_of(frame, "main") ? NULL : call_site_caller(frame);
    }
}
