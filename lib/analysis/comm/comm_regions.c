#include "analysis/comm/comm_regions.h"

#include "analysis/comm/traffic.h"
#include "base/text/text.h"
#include "engine/open_calls.h"
#include "evt/requests.h"

/* Some recorders post receives and never complete them, so posts have to be given up at some point. */
enum { MOST_OPEN_POSTS = 1 << 20 };

/* The traffic of a call and of the calls inside it that have ended. */
struct call_traffic {
    uint64_t serial; /* the position, on its location, of the record that opened the call */
    int64_t counts[COMM_COUNT_COUNT];
    struct tally sizes, irecv_gaps;
};

struct regions_part {
    struct call_tree tree;
    struct bytes room;
    struct keyed_rows regions;
    ARRAY(int64_t) visits; /* the number of calls of each row */
    struct spread_sums spread;
};

struct regions_location {
    struct call_values calls;
    uint64_t records;               /* the number of records before this block */
    struct keyed_rows last_message; /* for each direction and peer, the position of the last message plus 1 */
    struct evt_requests posts;      /* the times at which the open receives were posted */
};

/* Counts the peer for every open call that began after the last message with it. A call passes its counts to
 * its caller, so it is enough to add one to the innermost call and to subtract one from the first caller that
 * has already met the peer. */
static void count_peer(const struct visit *visit, size_t detail, enum comm_count count)
{
    struct regions_location *location = visit->location;
    const struct block_calls *found = visit->calls;
    struct row_key key = {count, (uint32_t)visit->block->details.items[detail].message.peer};
    uint64_t *last = keyed_row(&location->last_message, key, sizeof *last);
    uint32_t call = found->inside[detail];
    ((struct call_traffic *)call_value(&location->calls, call))->counts[count]++;
    while (call >= found->first_new && location->records + found->calls[call].opener >= *last)
        call = found->calls[call].parent;
    struct call_traffic *caller = call_value(&location->calls, call);
    if (call < found->first_new)
        while (caller != call_value_at_depth(&location->calls, 0) && caller->serial >= *last)
            caller--;
    caller->counts[count]--;
    *last = location->records + visit->block->owners.items[detail] + 1;
}

static void take_message(const struct visit *visit, size_t detail, struct call_traffic *traffic)
{
    struct regions_location *location = visit->location;
    const struct evt_message *message = &visit->block->details.items[detail].message;
    bool sends = evt_owner(visit->block, detail)->kind == EVT_SEND;
    traffic->counts[sends ? COMM_SENDS : COMM_RECEIVES]++;
    if (message->bytes >= 0) {
        traffic->counts[sends ? COMM_SENT_BYTES : COMM_RECEIVED_BYTES] += message->bytes;
        tally_add(&traffic->sizes, message->bytes);
    }
    if (is_rank(message->peer))
        count_peer(visit, detail, sends ? COMM_RECEIVERS : COMM_SENDERS);
    const int64_t *posted =
        !sends && message->nonblocking ? evt_requests_end(&location->posts, message->request) : NULL;
    if (posted)
        tally_add(&traffic->irecv_gaps,
                  max_i64(0, visit->calls->calls[visit->calls->inside[detail]].start - *posted));
}

static void take_operation(const struct visit *visit, size_t detail)
{
    struct regions_location *location = visit->location;
    const struct evt_record *record = evt_owner(visit->block, detail);
    const union evt_fields *fields = &visit->block->details.items[detail];
    struct call_traffic *traffic = call_value(&location->calls, visit->calls->inside[detail]);
    if (record->kind == EVT_SEND || record->kind == EVT_RECEIVE) {
        take_message(visit, detail, traffic);
    } else if (record->kind == EVT_COLLECTIVE) {
        traffic->counts[COMM_COLLECTIVES] += fields->collective.operation != EVT_HANDLE_MANAGEMENT;
        if (collective_moves_data(&fields->collective) && fields->collective.sent >= 0)
            tally_add(&traffic->sizes, fields->collective.sent);
    } else if (record->kind == EVT_POST) {
        if (evt_requests_count(&location->posts) == MOST_OPEN_POSTS)
            evt_requests_free(&location->posts);
        *(int64_t *)evt_requests_begin(&location->posts, fields->request.id) = record->time;
    } else if (record->kind == EVT_CANCEL) {
        evt_requests_end(&location->posts, fields->request.id);
    }
}

static void add_visit(const struct visit *visit, uint32_t call, const struct call_traffic *traffic)
{
    struct regions_part *part = visit->part;
    uint32_t row = visit->trace->row_of.items[visit->calls->calls[call].region];
    struct comm_region *region = keyed_row(&part->regions, (struct row_key){row}, sizeof *region);
    region->row = row;
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
        tally_add(&region->per_visit[count], traffic->counts[count]);
    uint32_t node = call_path_of(&part->tree, visit, call);
    if (part->tree.nodes.items[node].recursive)
        return;
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
        region->totals[count] += traffic->counts[count];
    tally_merge(&region->sizes, &traffic->sizes);
    tally_merge(&region->irecv_gaps, &traffic->irecv_gaps);
    double *values = spread_values(&part->spread, row);
    for (size_t count = COMM_SENDS; count <= COMM_COLLECTIVES; count++)
        values[count] += (double)traffic->counts[count];
}

/* Goes through the calls backwards, so that each call is handled after the calls inside it. */
static void take_calls(const struct visit *visit)
{
    struct regions_part *part = visit->part;
    struct regions_location *location = visit->location;
    int64_t *visits = array_extend(&part->visits, visit->trace->rows.count);
    for (uint32_t i = visit->calls->count - 1; i > 0; i--) {
        const struct call *call = &visit->calls->calls[i];
        struct call_traffic *traffic = call_value(&location->calls, i);
        if (call->opener != CALL_ELSEWHERE) {
            visits[visit->trace->row_of.items[call->region]] +=
                visit->block->records.items[call->opener].kind == EVT_ENTER;
            traffic->serial = location->records + call->opener;
        }
        if (!call_has_ended(call) || !(traffic->counts[COMM_SENDS] | traffic->counts[COMM_RECEIVES] |
                                       traffic->counts[COMM_COLLECTIVES]))
            continue;
        add_visit(visit, i, traffic);
        struct call_traffic *caller = call_value(&location->calls, call->parent);
        for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
            caller->counts[count] += traffic->counts[count];
        tally_merge(&caller->sizes, &traffic->sizes);
        tally_merge(&caller->irecv_gaps, &traffic->irecv_gaps);
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct regions_part *part = visit->part;
    struct regions_location *location = visit->location;
    location->posts.item_size = sizeof(int64_t);
    call_paths_prepare(&part->tree, visit);
    call_values_prepare(&location->calls, visit->calls, sizeof(struct call_traffic), &part->room);
    for (size_t i = 0; i < visit->block->details.count; i++)
        take_operation(visit, i);
    take_calls(visit);
    call_values_keep(&location->calls);
    location->records += visit->block->records.count;
    spread_flush(&((struct comm_regions *)visit->result)->spreader, &part->spread, visit->trace,
                 visit->block->location);
    return true;
}

static void add_region(void *sum, const void *part)
{
    struct comm_region *region = sum;
    const struct comm_region *other = part;
    for (size_t count = 0; count < COMM_COUNT_COUNT; count++) {
        region->totals[count] += other->totals[count];
        tally_merge(&region->per_visit[count], &other->per_visit[count]);
    }
    tally_merge(&region->sizes, &other->sizes);
    tally_merge(&region->irecv_gaps, &other->irecv_gaps);
}

static bool add_part(void *result, void *state, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct comm_regions *regions = result;
    const struct regions_part *part = state;
    keyed_rows_fold(&regions->regions, &part->regions, add_region);
    array_extend(&regions->visits, trace->rows.count);
    for (size_t row = 0; row < part->visits.count; row++)
        regions->visits.items[row] += part->visits.items[row];
    return true;
}

static int by_falling_traffic(const void *left, const void *right)
{
    const struct comm_region *a = left;
    const struct comm_region *b = right;
    int order = COMPARE(b->is_marked, a->is_marked);
    order = order ? order : COMPARE(b->sizes.sum, a->sizes.sum);
    order = order ? order : COMPARE(b->totals[COMM_SENDS], a->totals[COMM_SENDS]);
    return order ? order : strcmp(a->name, b->name);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct comm_regions *regions = result;
    if (!spreader_finish(&regions->spreader, trace, fault))
        return false;
    bool *is_marked = memory_zeroed(trace->rows.count, sizeof *is_marked);
    for (size_t i = 0; i < trace->regions.count; i++)
        is_marked[trace->row_of.items[i]] |= text_equals(trace->regions.items[i].group, "comm.region");
    for (size_t i = 0; i < regions->regions.count; i++) {
        struct comm_region *region = (struct comm_region *)regions->regions.items + i;
        region->name = trace->rows.items[region->row].name;
        region->is_marked = is_marked[region->row];
        region->visits = regions->visits.items[region->row];
        region->range = spread_of(&regions->spreader, region->row);
        struct tally silent = {.count = max_i64(0, region->visits - region->per_visit[0].count)};
        for (size_t count = 0; count < COMM_COUNT_COUNT; count++)
            tally_merge(&region->per_visit[count], &silent);
    }
    free(is_marked);
    keyed_rows_sort(&regions->regions, by_falling_traffic);
    return true;
}

static void free_location(void *state)
{
    struct regions_location *location = state;
    array_free(&location->calls.by_depth);
    keyed_rows_free(&location->last_message);
    evt_requests_free(&location->posts);
}

static void free_part(void *state)
{
    struct regions_part *part = state;
    call_tree_free(&part->tree);
    array_free(&part->room);
    keyed_rows_free(&part->regions);
    array_free(&part->visits);
    spread_sums_free(&part->spread);
}

struct pass comm_regions_pass(struct comm_regions *regions)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = regions,
                         .part_size = sizeof(struct regions_part),
                         .location_size = sizeof(struct regions_location),
                         .take_block = take_block,
                         .combine = add_part,
                         .finish = finish,
                         .free_location = free_location,
                         .free_part = free_part};
}

void comm_regions_free(void *result)
{
    struct comm_regions *regions = result;
    keyed_rows_free(&regions->regions);
    spreader_free(&regions->spreader);
    array_free(&regions->visits);
}
