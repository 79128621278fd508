#include "evt/kinds.h"

#include "base/memory.h"

static const char *const reasons[] = {"unclosed", "crossed", "paused"};
static const char *const types[] = {"integer", "unsigned", "real", "text", "json"};
static const char *const number_types[] = {"integer", "unsigned", "real"};
static const char *const operations[EVT_OPERATION_COUNT] = {
    "other",    "barrier",   "broadcast",      "scatter", "gather",    "reduce", "allgather",
    "alltoall", "allreduce", "reduce_scatter", "scan",    "neighbour", "handle"};
static const char *const transfers[] = {"put", "get", "accumulate"};
static const char *const io_operations[] = {"read", "write", "open", "close", "seek", "flush", "other"};
static const char *const link_ends[] = {"from", "step", "to"};
static const char *const link_types[] = {"launch", "flow"};
static const char *const pendings[] = {"nothing", "send", "receive", "collective"};
static const char *const forms[] = {"path", "flat", "tail"};

/* clang-format off */
#define NUMBER(name) {#name, NULL, 0}
#define CHOICE(name, choices) {#name, choices, COUNT_OF(choices)}
#define FIELDS(...) sizeof((struct evt_field_info[]){__VA_ARGS__}) / sizeof(struct evt_field_info), {__VA_ARGS__}
#define NO_FIELDS 0, {{0}}
#define NEEDS(table) table, false
#define MAY_HAVE(table) table, true
#define NO_SUBJECT EVT_NO_TABLE, true
#define MESSAGE FIELDS(NUMBER(peer), NUMBER(tag), NUMBER(bytes), NUMBER(request), NUMBER(nonblocking), \
                       NUMBER(sequence))

const struct evt_kind_info evt_kinds[EVT_KIND_COUNT] = {
    [EVT_SKIPPED]    = {"skipped", NO_SUBJECT, NO_FIELDS},
    [EVT_ENTER]      = {"enter", NEEDS(EVT_REGIONS), NO_FIELDS},
    [EVT_LEAVE]      = {"leave", NEEDS(EVT_REGIONS), NO_FIELDS},
    [EVT_INSTANT]    = {"instant", NEEDS(EVT_REGIONS), NO_FIELDS},
    [EVT_RESUME]     = {"resume", NEEDS(EVT_REGIONS), FIELDS(NUMBER(elapsed))},
    [EVT_CUT]        = {"cut", NEEDS(EVT_REGIONS), FIELDS(CHOICE(reason, reasons), NUMBER(repairs), {"remaining", .is_optional = true})},
    [EVT_ATTRIBUTE]  = {"attribute", NEEDS(EVT_NAMES), FIELDS(CHOICE(type, types), NUMBER(value))},
    [EVT_COUNTER]    = {"counter", NEEDS(EVT_COUNTERS), FIELDS(CHOICE(type, number_types), NUMBER(value))},
    [EVT_SEND]       = {"send", NEEDS(EVT_COMMUNICATORS), MESSAGE},
    [EVT_SEND_DONE]  = {"send_done", NO_SUBJECT, FIELDS(NUMBER(request))},
    [EVT_POST]       = {"post", NO_SUBJECT, FIELDS(NUMBER(request))},
    [EVT_RECEIVE]    = {"receive", NEEDS(EVT_COMMUNICATORS), MESSAGE},
    [EVT_CANCEL]     = {"cancel", NO_SUBJECT, FIELDS(NUMBER(request))},
    [EVT_COLLECTIVE] = {"collective", NEEDS(EVT_COMMUNICATORS),
                        FIELDS(CHOICE(operation, operations), NUMBER(root), NUMBER(sent), NUMBER(received),
                               NUMBER(duration), NUMBER(request), NUMBER(nonblocking), NUMBER(sequence))},
    [EVT_COLLECTIVE_POST] = {"collective_post", NO_SUBJECT, FIELDS(NUMBER(request))},
    [EVT_TRANSFER]   = {"transfer", NEEDS(EVT_COMMUNICATORS),
                        FIELDS(CHOICE(operation, transfers), NUMBER(peer), NUMBER(bytes))},
    [EVT_IO]         = {"io", MAY_HAVE(EVT_NAMES),
                        FIELDS(CHOICE(operation, io_operations), NUMBER(bytes), NUMBER(offset), NUMBER(duration))},
    [EVT_LINK]       = {"link", MAY_HAVE(EVT_NAMES),
                        FIELDS(CHOICE(end, link_ends), CHOICE(type, link_types), NUMBER(id))},
    [EVT_ITERATION]  = {"iteration", NEEDS(EVT_NAMES), FIELDS(NUMBER(number), NUMBER(ends))},
    [EVT_FORK]       = {"fork", NO_SUBJECT, FIELDS(NUMBER(threads))},
    [EVT_JOIN]       = {"join", NO_SUBJECT, FIELDS(NUMBER(threads))},
    [EVT_LOCK]       = {"lock", NO_SUBJECT, FIELDS(NUMBER(id), NUMBER(releases), NUMBER(order))},
    [EVT_TASK_SWITCH] = {"task_switch", NO_SUBJECT, FIELDS(NUMBER(id))},
    [EVT_SAMPLE]     = {"sample", NEEDS(EVT_PATHS), FIELDS(NUMBER(period))},
    [EVT_GAP]        = {"gap", NO_SUBJECT, FIELDS(NUMBER(ends))},
    [EVT_ROW]        = {"row", NEEDS(EVT_PATHS),
                        FIELDS(CHOICE(form, forms), NUMBER(calls), NUMBER(child_calls), NUMBER(repaired_calls),
                               NUMBER(min_visit), NUMBER(max_visit), NUMBER(first_visit), NUMBER(merged_ranks))},
    [EVT_ROW_VALUE]  = {"row_value", MAY_HAVE(EVT_COUNTERS),
                        FIELDS(NUMBER(present), CHOICE(type, number_types), NUMBER(inclusive), NUMBER(exclusive),
                               NUMBER(rank_min), NUMBER(rank_max))},
    [EVT_TRAFFIC]    = {"traffic", NEEDS(EVT_COMMUNICATORS), FIELDS(NUMBER(peer), NUMBER(count), NUMBER(bytes))},
    [EVT_STATISTIC]  = {"statistic", NEEDS(EVT_COUNTERS),
                        FIELDS(NUMBER(count), NUMBER(min), NUMBER(max), NUMBER(mean), NUMBER(sum_of_squares))},
    [EVT_PENDING]    = {"pending", MAY_HAVE(EVT_COMMUNICATORS),
                        FIELDS(CHOICE(operation, pendings), NUMBER(peer), NUMBER(tag), NUMBER(nonblocking),
                               NUMBER(sequence), NUMBER(elapsed))},
};
/* clang-format on */

enum evt_value_type evt_field_type(enum evt_kind kind, const union evt_fields *fields, unsigned field)
{
    if (kind == EVT_ATTRIBUTE || kind == EVT_COUNTER)
        return (enum evt_value_type)fields->value.type;
    if (kind == EVT_ROW_VALUE && field >= offsetof(struct evt_row_value, inclusive) / sizeof(int64_t))
        return (enum evt_value_type)fields->row_value.type;
    return kind == EVT_STATISTIC && field > 0 ? EVT_REAL : EVT_INTEGER;
}
