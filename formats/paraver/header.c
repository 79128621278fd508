#include "formats/paraver/header.h"

#include <ctype.h>

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/paraver/extrae.h"

enum { MOST_THREADS = 1 << 22 };

/* The rest of a line. `at` is NULL once something was not as expected. */
struct rest {
    const char *at, *end;
};

static bool skip(struct rest *rest, const char *text)
{
    bool is_there = rest->at && text_starts_with(rest->at, text);
    if (is_there)
        rest->at += strlen(text);
    return is_there;
}

static uint64_t number_after(struct rest *rest, const char *separator)
{
    uint64_t number = 0;
    rest->at = skip(rest, separator) ? decimal_unsigned(rest->at, rest->end, &number) : NULL;
    return number;
}

/* Reads TASKS(THREADS:NODE,...), which may be followed by the number of its communicators. Returns false if
 * it has too many threads. */
static bool take_application(struct prv_header *header, struct rest *rest)
{
    uint64_t count = number_after(rest, skip(rest, ",") ? "" : ":");
    *array_push(&header->applications) =
        (struct prv_application){(uint32_t)header->tasks.count, (uint32_t)count};
    for (uint64_t i = 0; rest->at && i < count; i++) {
        uint64_t threads = number_after(rest, i ? "," : "(");
        uint32_t node = (uint32_t)number_after(rest, ":"), rank = (uint32_t)header->tasks.count;
        if (threads > MOST_THREADS - header->rank_of.count)
            return false;
        *array_push(&header->tasks) =
            (struct prv_task){(uint32_t)header->applications.count - 1, (uint32_t)header->rank_of.count,
                              (uint32_t)threads, node};
        while (threads--)
            *array_push(&header->rank_of) = rank;
    }
    if (!skip(rest, ")"))
        rest->at = NULL;
    struct rest after = *rest;
    number_after(&after, ",");
    if (after.at && *after.at != '(')
        *rest = after;
    return header->tasks.count <= MOST_THREADS;
}

static const char *take_first_line(struct prv_header *header, const char *line, size_t length)
{
    struct rest rest = {text_starts_with(line, PRV_MAGIC) ? strchr(line, ')') : NULL, line + length};
    uint64_t end_time = number_after(&rest, "):");
    header->unit = skip(&rest, "_ns") ? 1 : skip(&rest, "_ms") ? 1000000 : 1000;
    skip(&rest, "_us");
    if (!rest.at || end_time >= (uint64_t)(EVT_TIME_LIMIT / header->unit))
        return "expected Paraver's header, which begins as #Paraver (DATE):END_TIME";
    header->end_time = (int64_t)end_time * header->unit;
    number_after(&rest, ":");
    if (skip(&rest, "(") && (rest.at = strchr(rest.at, ')')))
        rest.at++;
    for (uint64_t left = number_after(&rest, ":"); rest.at && left; left--)
        if (!take_application(header, &rest))
            return "the header has more than 4,194,304 threads";
    return rest.at ? NULL : "the header's list of nodes, applications and tasks is cut or damaged";
}

/* Reads c:APPLICATION:ID:SIZE:TASK... Some communicators have members that do not exist, and then their
 * members are unknown. */
static const char *take_communicator(struct prv_header *header, struct evt_trace *trace, struct rest rest)
{
    uint64_t number = number_after(&rest, ":") - 1, id = number_after(&rest, ":"),
             size = number_after(&rest, ":");
    if (!rest.at || number >= header->applications.count)
        return "expected a communicator, as c:APPLICATION:ID:SIZE:TASK...";
    struct prv_application application = header->applications.items[number];
    ARRAY(uint32_t) members = {0};
    for (uint64_t task;
         members.count < size && (task = number_after(&rest, ":") - 1) < application.task_count;)
        *array_push(&members) = application.first_rank + (uint32_t)task;
    bool is_world = id == 1 && size == application.task_count;
    char *name = is_world ? memory_printf("MPI_COMM_WORLD") : memory_printf("communicator %u", (unsigned)id);
    uint64_t key = map_pair((uint32_t)number, (uint32_t)id);
    struct evt_communicator communicator = {name, (int64_t)key, members.items,
                                            members.count == size ? (uint32_t)size : 0};
    map_put(&header->communicators, key, evt_define_communicator(trace, &communicator));
    free(name);
    array_free(&members);
    return NULL;
}

/* The lines of intercommunicators, which begin with an i, are passed over. */
bool prv_header_read(struct prv_header *header, struct evt_trace *trace, struct input *input,
                     struct fault *fault)
{
    char *line;
    size_t length;
    while (input_need(input, 1, fault) == STEP_ITEM &&
           !(header->unit && isdigit((unsigned char)*input->at))) {
        if (input_line(input, &line, &length, NULL, fault) != STEP_ITEM)
            return false;
        const char *flaw = NULL;
        if (!line[strspn(line, " \t")])
            continue;
        if (strchr(line, '\r'))
            flaw = LONE_CARRIAGE_RETURN;
        else if (!header->unit)
            flaw = take_first_line(header, line, length);
        else if (*line == 'c' || *line == 'C')
            flaw = take_communicator(header, trace, (struct rest){line + 1, line + length});
        else if (!strchr("#iI", *line))
            flaw = "expected a communicator, a comment or a record";
        if (flaw)
            return fail_at_line(fault, input->name, input->line, "%s", flaw);
        header->is_excerpt |= strstr(line, ":CUTTER:") != NULL;
        header->is_own |= text_starts_with(line, PARAVER_MARK);
    }
    return input->at < input->end ||
           fail_at_line(fault, input->name, input->line, "the file ends before its first record");
}

void prv_header_free(struct prv_header *header)
{
    array_free(&header->applications);
    array_free(&header->tasks);
    array_free(&header->rank_of);
    map_free(&header->communicators);
}
