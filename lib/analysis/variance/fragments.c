#include "analysis/variance/fragments.h"

#include <math.h>
#include <strings.h>

#include "analysis/variance/clusters.h"
#include "base/text/text.h"

/* Two sizes count as the same if they are within 0.4% for a call, or within 12% for the computation next to
 * it. */
enum { CALL_SIZE_BITS = 8, NEIGHBOUR_SIZE_BITS = 3 };

enum { NAMED_CALLERS = 2 };

enum attribute_use { ATTRIBUTE_UNUSED, ATTRIBUTE_SIZE, ATTRIBUTE_PEER };

struct meter {
    uint32_t counter;
    bool is_workload;
    int64_t now, at_return, at_call;
};

static bool measures_workload(const struct cutter *cutter, const char *name)
{
    if (cutter->options->counter)
        return text_equals(name, cutter->options->counter);
    static const char *const starts[] = {"instructions", "PAPI_TOT_INS",        "perf::instructions",
                                         "INST_RETIRED", "INSTRUCTION_RETIRED", "RETIRED_INSTRUCTIONS"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static int64_t whole_number(struct evt_value value)
{
    if (value.type != EVT_REAL)
        return value.bits;
    return fabs(evt_number(value)) < (double)EVT_TIME_LIMIT ? llround(evt_number(value)) : 0;
}

static void take_counter(struct cutter *cutter, struct cut_thread *thread, uint32_t id,
                         struct evt_value value)
{
    const struct evt_counter *counter = &cutter->visit->trace->counters.items[id];
    if (!counter->at_calls || counter->mode == EVT_GAUGE)
        return;
    size_t index = 0;
    while (index < thread->meters.count && thread->meters.items[index].counter != id)
        index++;
    if (index == thread->meters.count) {
        int64_t first = counter->mode == EVT_TOTAL ? whole_number(value) : 0;
        *array_push(&thread->meters) =
            (struct meter){id, measures_workload(cutter, counter->name), first, first, first};
        cutter->has_workload_counter |= thread->meters.items[index].is_workload;
    }
    struct meter *meter = &thread->meters.items[index];
    meter->now = whole_number(value) + (counter->mode == EVT_TOTAL ? 0 : meter->now);
}

/* The workload counter means nothing inside MPI calls, because they spin while they wait. */
static void hand_over(struct cutter *cutter, const struct cut_thread *thread, struct cutting *cutting,
                      bool is_call)
{
    cutter->growths.count = 0;
    for (size_t i = 0; i < thread->meters.count; i++) {
        const struct meter *meter = &thread->meters.items[i];
        int64_t grown = max_i64(is_call ? meter->now - meter->at_call : meter->at_call - meter->at_return, 0);
        if (!meter->is_workload)
            *array_push(&cutter->growths) = (struct growth){grown, meter->counter};
        else if (cutting->key.kind == FRAGMENT_COMPUTATION)
            cutting->workload = grown;
    }
    cutting->key.is_counted = cutting->workload > 0;
    if (cutting->key.is_counted)
        cutting->key.first_detail = cutting->key.second_detail = 0;
    cutting->growths = cutter->growths.items;
    cutting->growth_count = cutter->growths.count;
    cutter->sink(cutter->visit, cutting);
}

static int64_t size_of(const struct vertex_call *call)
{
    return call->moved > 0 ? call->moved : call->stated_size;
}

static void cut_computation(struct cutter *cutter, const struct cut_thread *thread)
{
    const struct vertex_call *from = &thread->last;
    const struct vertex_call *to = &thread->open;
    if (!from->vertex || !(cutter->options->kinds & 1U << FRAGMENT_COMPUTATION))
        return;
    struct cutting cutting = {
        .key = {.kind = FRAGMENT_COMPUTATION,
                .from = from->vertex,
                .to = to->vertex,
                .first_detail = logarithmic_step(thread->last_size, NEIGHBOUR_SIZE_BITS),
                .second_detail = logarithmic_step(size_of(to), NEIGHBOUR_SIZE_BITS)},
        .span = {from->span.end, to->span.start},
        .is_filtered = from->vertex == to->vertex && to->roles & ROLE_POLLS,
    };
    hand_over(cutter, thread, &cutting, false);
}

static void cut_call(struct cutter *cutter, const struct cut_thread *thread)
{
    const struct vertex_call *call = &thread->open;
    enum fragment_kind kind = call->roles & ROLE_IO    ? FRAGMENT_IO
                              : call->roles & ROLE_MPI ? FRAGMENT_COMMUNICATION
                                                       : FRAGMENT_COMPUTATION;
    if (!(cutter->options->kinds & 1U << kind))
        return;
    struct cutting cutting = {
        .key = {.kind = kind,
                .from = call->vertex,
                .to = call->vertex,
                .first_detail = logarithmic_step(size_of(call), CALL_SIZE_BITS),
                .second_detail = (uint32_t)call->peer},
        .span = call->span,
        .is_filtered = call->roles & (ROLE_NO_TRANSFER | ROLE_OPENMP_BARRIER),
    };
    hand_over(cutter, thread, &cutting, true);
}

static void take_record(struct cutter *cutter, struct cut_thread *thread, const struct evt_record *record,
                        const union evt_fields *fields)
{
    struct vertex_call *call = &thread->open;
    switch (record->kind) {
    case EVT_COUNTER:
        take_counter(cutter, thread, record->subject, fields->value);
        break;
    case EVT_SEND:
    case EVT_RECEIVE:
        call->moved += max_i64(fields->message.bytes, 0);
        call->peer = max_i64(call->peer, fields->message.peer);
        break;
    case EVT_COLLECTIVE:
        call->moved += max_i64(fields->collective.sent, 0) + max_i64(fields->collective.received, 0);
        break;
    case EVT_TRANSFER:
        call->moved += max_i64(fields->transfer.bytes, 0);
        call->peer = max_i64(call->peer, fields->transfer.peer);
        break;
    case EVT_IO:
        call->moved += max_i64(fields->io.bytes, 0);
        break;
    case EVT_GAP:
        thread->last.vertex = 0;
        break;
    default:
        break;
    }
}

/* Takes the records with fields that come before the one at `index`. */
static void take_records_before(struct cutter *cutter, struct cut_thread *thread, size_t index)
{
    const struct evt_block *block = cutter->visit->block;
    size_t i = cutter->next_detail;
    for (; i < block->details.count && block->owners.items[i] < index; i++)
        take_record(cutter, thread, evt_owner(block, i), &block->details.items[i]);
    cutter->next_detail = i;
}

/* A region that has no call site is told apart by its caller. */
static uint32_t find_vertex(struct cutter *cutter, uint32_t index)
{
    const struct evt_trace *trace = cutter->visit->trace;
    const struct call *calls = cutter->visit->calls->calls;
    enum grain grain = cutter->options->grain;
    if (grain == GRAIN_PATH || grain == GRAIN_LEAF)
        return call_path_of(&cutter->tree, cutter->visit, index);
    uint32_t region = calls[index].region, caller = calls[calls[index].parent].region, parent = 0;
    if (grain == GRAIN_SITE && !*trace->regions.items[region].site && caller != EVT_NONE)
        parent = call_tree_child(&cutter->tree, trace, 0, caller);
    return call_tree_child(&cutter->tree, trace, parent, region);
}

static void begin_call(struct cutter *cutter, struct cut_thread *thread, uint32_t index)
{
    const struct evt_block *block = cutter->visit->block;
    const struct call *call = &cutter->visit->calls->calls[index];
    take_records_before(cutter, thread, call->opener);
    thread->open = (struct vertex_call){.vertex = find_vertex(cutter, index),
                                        .roles = cutter->roles.of.items[call->region],
                                        .span.start = call->start,
                                        .peer = EVT_UNKNOWN};
    for (const struct evt_record *record = &block->records.items[call->opener];
         evt_has_attributes(block, record++);) {
        struct evt_value value = evt_fields(block, record)->value;
        enum attribute_use use = cutter->attribute_uses.items[record->subject];
        if (use != ATTRIBUTE_UNUSED && evt_is_number(value))
            *(use == ATTRIBUTE_SIZE ? &thread->open.stated_size : &thread->open.peer) = whole_number(value);
    }
    for (size_t i = 0; i < thread->meters.count; i++)
        thread->meters.items[i].at_call = thread->meters.items[i].now;
}

static void end_call(struct cutter *cutter, struct cut_thread *thread, const struct call *call)
{
    take_records_before(cutter, thread, call->closer);
    thread->open.span.end = call->end;
    if (cutter->options->grain != GRAIN_LEAF)
        cut_computation(cutter, thread);
    if (cutter->visit->block->records.items[call->closer].kind == EVT_LEAVE)
        cut_call(cutter, thread);
    thread->last = thread->open;
    thread->open.vertex = 0;
    if (size_of(&thread->last) > 0)
        thread->last_size = size_of(&thread->last);
    for (size_t i = 0; i < thread->meters.count; i++)
        thread->meters.items[i].at_return = thread->meters.items[i].now;
}

static void update_tables(struct cutter *cutter, const struct evt_trace *trace)
{
    roles_update(&cutter->roles, trace);
    while (cutter->attribute_uses.count < trace->names.count) {
        const char *name = trace->names.items[cutter->attribute_uses.count];
        bool is_size = text_equals(name, "bytes") || text_equals(name, "count");
        *array_push(&cutter->attribute_uses) = is_size                     ? ATTRIBUTE_SIZE
                                               : text_equals(name, "peer") ? ATTRIBUTE_PEER
                                                                           : ATTRIBUTE_UNUSED;
    }
}

/* Calls inside an MPI or I/O call are part of it. Any other call stops being a vertex when a call begins
 * inside it. */
static void cut_calls(struct cutter *cutter, struct cut_thread *thread)
{
    const struct block_calls *found = cutter->visit->calls;
    unsigned vertex_roles = cutter->options->grain == GRAIN_LEAF ? ROLE_ANY : ROLE_MPI | ROLE_IO;
    uint32_t open = thread->open_depth > found->base_depth ? thread->open_depth - found->base_depth : 0;
    for (uint32_t i = found->first_new; i < found->count; i++) {
        if (!(cutter->roles.of.items[found->calls[i].region] & vertex_roles))
            continue;
        if (thread->open.vertex && found->calls[open].closer < found->calls[i].opener)
            end_call(cutter, thread, &found->calls[open]);
        if (!thread->open.vertex || !(thread->open.roles & (ROLE_MPI | ROLE_IO)))
            begin_call(cutter, thread, open = i);
    }
    if (thread->open.vertex && call_has_ended(&found->calls[open]))
        end_call(cutter, thread, &found->calls[open]);
    for (uint32_t level = 1; level < found->open_count; level++)
        if (found->open[level] == open)
            thread->open_depth = found->base_depth + level;
}

void cutter_cut(struct cutter *cutter, const struct variance_options *options, struct cut_thread *thread,
                const struct visit *visit, cutting_sink *sink)
{
    cutter->options = options;
    cutter->visit = visit;
    cutter->sink = sink;
    cutter->next_detail = 0;
    update_tables(cutter, visit->trace);
    call_paths_prepare(&cutter->tree, visit);
    cut_calls(cutter, thread);
    take_records_before(cutter, thread, visit->block->records.count);
}

char *cutter_vertex_name(const struct cutter *cutter, const struct evt_trace *trace, uint32_t vertex)
{
    const struct tree_node *node = &cutter->tree.nodes.items[vertex];
    const struct evt_region *region = &trace->regions.items[node->region];
    bool shows_site = cutter->tree.keeps_regions && !text_equals(region->site, region->name);
    int site = shows_site ? (int)strcspn(region->site, "\n") : 0;
    char *name = memory_printf(site ? "%s [%.*s]" : "%s%.*s", region->name, site, region->site);
    for (int callers = 0; node->parent && callers < NAMED_CALLERS; callers++) {
        node = &cutter->tree.nodes.items[node->parent];
        char *longer = memory_printf("%s > %s", trace->rows.items[node->row].name, name);
        free(name);
        name = longer;
    }
    return name;
}

void cutter_free(struct cutter *cutter)
{
    array_free(&cutter->attribute_uses);
    array_free(&cutter->growths);
    roles_free(&cutter->roles);
    call_tree_free(&cutter->tree);
}
