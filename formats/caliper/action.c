#include "formats/caliper/action.h"

#include "base/text/text.h"
#include "engine/classify.h"
#include "formats/caliper/define.h"
#include "formats/common/import/unrecorded.h"

enum edge { BEGIN, END, SET };

/* "event.begin#region=main", taken apart. */
struct marker {
    enum edge edge;
    const char *attribute, *value;
    bool is_number;    /* its value is a number, and so is an operand */
    bool is_immediate; /* if it is immediate, a number has no text here */
};

enum cali_form cali_form_of(const struct cali_snapshot *snapshot)
{
    if (cali_find_role(snapshot, CALI_GPU_START) && cali_find_role(snapshot, CALI_GPU_END))
        return CALI_GPU_WORK;
    return cali_find_role(snapshot, CALI_TIME) ? CALI_EVENT : CALI_ROW;
}

bool cali_is_operand(const struct cali_attribute *attribute, enum cali_form form)
{
    if (!cali_is_number(attribute))
        return false;
    return form == CALI_ROW ? attribute->profile_role != CALI_CONTEXT : attribute->role >= CALI_MARKER;
}

static const struct cali_entry *innermost_entry(const struct cali_snapshot *snapshot)
{
    for (size_t i = snapshot->first_immediate; i-- > 0;)
        if (snapshot->entries.items[i].attribute->flags & CALI_NESTED)
            return &snapshot->entries.items[i];
    return NULL;
}

/* Frees `name`, which the caller has allocated. */
static uint32_t define_named(struct cali_translator *translator, char *name, const char *group,
                             enum evt_class category)
{
    uint32_t region = import_region(translator->import,
                                    &(struct evt_region){.name = name, .group = group, .category = category});
    free(name);
    return region;
}

static void translate_region(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                             const struct marker *marker, struct cali_action *action)
{
    static const enum cali_verb verbs[] = {[BEGIN] = CALI_ENTER, [END] = CALI_LEAVE, [SET] = CALI_REPLACE};
    action->verb = verbs[marker->edge];
    if (marker->is_number && marker->is_immediate)
        return;
    action->subject =
        define_named(translator, memory_printf("%s", marker->value), marker->attribute, EVT_CLASS_USER);
    action->ends_matched_receive = marker->edge == END && is_matched_receive(marker->value);
    const struct cali_entry *replaced = cali_find(snapshot, marker->attribute);
    if (marker->edge == SET && replaced && replaced->node != MAP_ABSENT)
        action->region = cali_define_region(translator, replaced);
    if (marker->edge == BEGIN && translator->has_activities)
        action->path = evt_define_path(translator->import->trace, cali_define_path(translator, snapshot),
                                       action->subject);
}

static void describe_io(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                        const char *kind, struct cali_action *action)
{
    const char *mount = cali_text(snapshot, "io.mount.point");
    if (mount && *mount && !text_equals(mount, "unknown"))
        action->subject = evt_define_name(translator->import->trace, mount);
    action->operation = text_equals(kind, "read")    ? EVT_READ
                        : text_equals(kind, "write") ? EVT_WRITE
                                                     : EVT_IO_OTHER;
}

static void translate_openmp(struct cali_translator *translator, const struct marker *marker,
                             struct cali_action *action)
{
    bool waits = text_equals(marker->attribute, "omp.sync");
    action->verb = marker->edge == END ? CALI_LEAVE : CALI_ENTER;
    action->subject = define_named(translator, memory_printf("OpenMP %s", marker->value), marker->attribute,
                                   waits ? EVT_CLASS_OPENMP_WAIT : EVT_CLASS_OPENMP_WORK);
}

/* Translates a user's attribute that is not nested. A number becomes a gauge, and a text becomes an
 * instant. */
static void translate_state(struct cali_translator *translator, const struct marker *marker,
                            struct cali_action *action)
{
    if (!marker->is_number) {
        char *name =
            memory_printf("%s%s=%s", marker->edge == END ? "end of " : "", marker->attribute, marker->value);
        action->verb = CALI_INSTANT;
        action->subject = define_named(translator, name, marker->attribute, EVT_CLASS_USER);
    } else if (marker->edge != END) {
        action->verb = CALI_SET_GAUGE;
        action->subject =
            evt_define_counter(translator->import->trace, &(struct evt_counter){.name = marker->attribute});
    }
}

static struct marker read_marker(const struct cali_entry *entry)
{
    const char *name = entry->attribute->name;
    return (struct marker){.edge = text_starts_with(name, "event.begin#") ? BEGIN
                                   : text_starts_with(name, "event.end#") ? END
                                                                          : SET,
                           .attribute = strchr(name, '#') + 1,
                           .value = entry->text,
                           .is_number = cali_is_number(entry->attribute),
                           .is_immediate = entry->node == MAP_ABSENT};
}

static void translate_marker(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                             const struct marker *marker, struct cali_action *action)
{
    const char *name = marker->attribute;
    bool ends = marker->edge == END;
    if (text_starts_with(name, "iteration#") && marker->is_number) {
        action->verb = ends ? CALI_END_ITERATION : CALI_BEGIN_ITERATION;
        action->subject = evt_define_name(translator->import->trace, name + strlen("iteration#"));
    } else if (cali_is_nested(translator->document, name)) {
        translate_region(translator, snapshot, marker, action);
    } else if (text_equals(name, "io.region")) {
        action->verb = ends ? CALI_END_IO : CALI_BEGIN_IO;
        describe_io(translator, snapshot, marker->value, action);
    } else if (text_equals(name, "omp.parallel")) {
        action->verb = ends ? CALI_JOIN : CALI_FORK;
    } else if (text_equals(name, "omp.work") || text_equals(name, "omp.sync")) {
        translate_openmp(translator, marker, action);
    } else {
        translate_state(translator, marker, action);
    }
}

/* Caliper's own six types are coarser than the name of the call. */
static enum evt_operation operation_of(const char *call, const char *type)
{
    static const enum evt_operation by_type[] = {EVT_BARRIER, EVT_ALLTOALL,          EVT_BROADCAST,
                                                 EVT_GATHER,  EVT_HANDLE_MANAGEMENT, EVT_HANDLE_MANAGEMENT};
    enum evt_operation operation;
    if (call && classify_collective(call, &operation, NULL))
        return operation;
    size_t index = (size_t)(*type - '1');
    return index < COUNT_OF(by_type) ? by_type[index] : EVT_OPERATION_OTHER;
}

static void translate_mpi(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                          enum cali_verb verb, struct cali_action *action)
{
    const struct cali_entry *call = cali_find(snapshot, "mpi.function");
    action->verb = verb;
    if (call && call == innermost_entry(snapshot))
        action->region = cali_define_region(translator, call);
    if (verb == CALI_COLLECTIVE)
        action->operation = operation_of(call ? call->text : NULL, cali_text(snapshot, "mpi.coll.type"));
    cali_define_communicator(translator, snapshot, action);
}

static void translate_event(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                            struct cali_action *action)
{
    const struct cali_entry *marked = cali_find_role(snapshot, CALI_MARKER);
    const char *async = cali_text(snapshot, "async.end");
    if (marked) {
        struct marker marker = read_marker(marked);
        translate_marker(translator, snapshot, &marker, action);
    } else if (cali_find(snapshot, "cali.sampler.pc")) {
        action->verb = CALI_SAMPLE;
        action->subject = cali_define_sampled_path(translator, snapshot);
    } else if (cali_find_role(snapshot, CALI_DESTINATION)) {
        translate_mpi(translator, snapshot, CALI_SEND, action);
    } else if (cali_find_role(snapshot, CALI_SOURCE)) {
        translate_mpi(translator, snapshot, CALI_RECEIVE, action);
    } else if (cali_find(snapshot, "mpi.coll.type")) {
        translate_mpi(translator, snapshot, CALI_COLLECTIVE, action);
    } else if (cali_find(snapshot, "io.bytes.read") || cali_find(snapshot, "io.bytes.written")) {
        action->verb = CALI_MOVE_IO;
        describe_io(translator, snapshot, cali_find(snapshot, "io.bytes.read") ? "read" : "write", action);
    } else if (async) {
        action->verb = CALI_END_ASYNC;
        action->subject =
            define_named(translator, memory_printf("[async] %s", async), "async", EVT_CLASS_USER);
    } else if (cali_find(snapshot, "async.begin")) {
        action->verb = CALI_BEGIN_ASYNC;
    }
}

static void translate_row(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                          struct cali_action *action)
{
    const char *channel = cali_text(snapshot, "spot.channel");
    if (translator->has_events || (channel && !text_equals(channel, "regionprofile"))) {
        action->verb = CALI_OTHER_CHANNEL;
        return;
    }
    action->verb = CALI_ADD_TOTALS;
    action->path = cali_define_sampled_path(translator, snapshot);
    cali_define_activity(translator, snapshot, action);
}

/* Caliper often writes one quantity several times, as in nanoseconds and again in seconds. */
static bool is_outdone(const struct cali_snapshot *snapshot, const struct cali_entry *entry)
{
    const struct cali_attribute *own = entry->attribute;
    for (size_t i = 0; i < snapshot->entries.count; i++) {
        const struct cali_entry *rival = &snapshot->entries.items[i];
        const struct cali_attribute *other = rival->attribute;
        bool is_alike = other->profile_role == own->profile_role &&
                        (own->profile_role == CALI_CALLS || (own->is_host_time && other->is_host_time) ||
                         text_equals(other->quantity, own->quantity));
        if (is_alike && (other->merit > own->merit || (other->merit == own->merit && rival < entry)))
            return true;
    }
    return false;
}

static uint32_t define_counter(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                               const struct cali_attribute *attribute, enum cali_role role)
{
    struct evt_counter counter = {.name = attribute->quantity,
                                  .unit = attribute->unit,
                                  .mode = role == CALI_GAUGE ? EVT_GAUGE : EVT_INCREMENT,
                                  .at_calls = role != CALI_GAUGE};
    if (text_starts_with(attribute->name, "umpire.alloc."))
        counter.scope = cali_text(snapshot, "umpire.alloc.name");
    return evt_define_counter(translator->import->trace, &counter);
}

static struct cali_operand make_operand(struct cali_translator *translator,
                                        const struct cali_snapshot *snapshot, const struct cali_entry *entry,
                                        enum cali_form form)
{
    const struct cali_attribute *attribute = entry->attribute;
    struct cali_operand operand = {.role = form == CALI_ROW ? attribute->profile_role : attribute->role,
                                   .counter = EVT_NONE,
                                   .value.type = attribute->syntax == CALI_REAL ? EVT_REAL : EVT_INTEGER};
    bool is_sum = operand.role == CALI_EXCLUSIVE || operand.role == CALI_INCLUSIVE;
    if (form == CALI_ROW && (translator->has_events || is_outdone(snapshot, entry)))
        operand.role = CALI_CONTEXT;
    else if (operand.role == CALI_GAUGE || operand.role == CALI_INCREMENT ||
             (is_sum && !attribute->is_host_time))
        operand.counter = define_counter(translator, snapshot, attribute, operand.role);
    return operand;
}

/* A number in the tree is an operand that never varies. It labels a record, so it is never a counter. */
static void add_operands(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                         enum cali_form form, struct cali_action *action)
{
    struct cali_actions *actions = &translator->actions;
    action->first_operand = (uint32_t)actions->operands.count;
    for (size_t i = snapshot->first_immediate; i < snapshot->entries.count; i++) {
        if (!cali_is_operand(snapshot->entries.items[i].attribute, form))
            continue;
        struct cali_operand operand = make_operand(translator, snapshot, &snapshot->entries.items[i], form);
        *array_push(&actions->operands) = operand;
        action->varying_count++;
        action->has_counters |= operand.counter != EVT_NONE;
    }
    for (size_t i = 0; i < snapshot->first_immediate; i++) {
        const struct cali_entry *entry = &snapshot->entries.items[i];
        enum cali_role role = entry->attribute->role;
        if (!cali_is_operand(entry->attribute, form) || (form != CALI_ROW && role >= CALI_GAUGE))
            continue;
        struct cali_operand operand = make_operand(translator, snapshot, entry, form);
        if (cali_read_number(entry->attribute, entry->text, strchr(entry->text, '\0'), &operand.value.bits))
            *array_push(&actions->operands) = operand;
    }
    action->operand_count = (uint32_t)actions->operands.count - action->first_operand;
}

void cali_translate(struct cali_translator *translator, const struct cali_snapshot *snapshot)
{
    enum cali_form form = cali_form_of(snapshot);
    struct cali_action action = {.subject = EVT_NONE, .region = EVT_NONE, .path = EVT_NONE};
    if (form == CALI_EVENT) {
        translate_event(translator, snapshot, &action);
    } else if (form == CALI_ROW) {
        translate_row(translator, snapshot, &action);
    } else {
        cali_define_activity(translator, snapshot, &action);
        action.verb = action.subject == EVT_NONE ? CALI_OTHER_CHANNEL : CALI_ACTIVITY;
        action.path = cali_define_path(translator, snapshot);
    }
    add_operands(translator, snapshot, form, &action);
    *array_push(&translator->actions.list) = action;
}

void cali_actions_free(struct cali_actions *actions)
{
    array_free(&actions->list);
    array_free(&actions->operands);
    array_free(&actions->members);
}

void cali_translator_free(struct cali_translator *translator)
{
    cali_actions_free(&translator->actions);
    map_free(&translator->regions);
    map_free(&translator->communicators);
}
