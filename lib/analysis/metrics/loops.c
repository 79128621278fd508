#include "analysis/metrics/loops.h"

#include "base/text/text.h"
#include "engine/bins.h"
#include "engine/known_names.h"

const char *const loop_kind_names[LOOP_KIND_COUNT] = {"loop", "region", "async"};

/* How far a marked loop has come on one location. */
struct progress {
    bool is_open;
    int64_t start, number;
    int64_t run_length;
};

/* The tags of calls. */
enum { IS_ITERATION = 1, IN_ITERATION = 2, IS_PIECE = 4 };

struct loops_part {
    struct keyed_rows rows;
    int64_t incomplete;
    struct chosen_regions wanted;
};

static struct loop_row *add_iteration(const struct visit *visit, enum loop_kind kind, uint32_t subject,
                                      struct evt_span span)
{
    const struct loops *loops = visit->result;
    const struct evt_trace *trace = visit->trace;
    struct loops_part *part = visit->part;
    struct place place = place_of(trace, loops->by, visit->block->location);
    uint32_t bin = loops->bins ? bins_find(&(struct bins){trace->span, loops->bins}, span.end) : 0;
    struct loop_row *row =
        keyed_row(&part->rows, (struct row_key){place.id, kind, subject, bin}, sizeof *row);
    if (!row->name)
        *row = (struct loop_row){
            place, kind == LOOP_MARKED ? trace->names.items[subject] : trace->rows.items[subject].name, kind,
            bin};
    tally_add(&row->lengths, span.end - span.start);
    return row;
}

/* If a source marks only the beginnings of iterations, each beginning ends the iteration before it. */
static void take_mark(const struct visit *visit, const struct evt_record *record, struct evt_iteration mark)
{
    struct loops_part *part = visit->part;
    struct progress *progress =
        keyed_row(visit->location, (struct row_key){record->subject}, sizeof *progress);
    bool starts_over = !mark.ends && mark.number <= progress->number;
    if (progress->is_open && !starts_over) {
        struct loop_row *row = add_iteration(visit, LOOP_MARKED, record->subject,
                                             (struct evt_span){progress->start, record->time});
        row->runs += progress->run_length++ == 0;
        row->longest_run = max_i64(row->longest_run, progress->run_length);
        progress->is_open = false;
    } else {
        part->incomplete += progress->is_open || mark.ends;
    }
    if (!mark.ends)
        *progress =
            (struct progress){true, record->time, mark.number, starts_over ? 0 : progress->run_length};
}

static bool is_async(const struct evt_region *region)
{
    return text_starts_with(region->name, "[async] ");
}

static void take_calls(const struct visit *visit, bool takes_regions)
{
    struct loops_part *part = visit->part;
    const struct evt_record *records = visit->block->records.items;
    const struct call *calls = visit->calls->calls;
    uint32_t *tags = visit->tags;
    const bool *is_wanted =
        choose_regions(&part->wanted, visit->trace, &((struct loops *)visit->result)->regions, is_async);
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        bool is_inside = takes_regions && tags[calls[i].parent];
        tags[i] = is_inside ? IN_ITERATION : is_wanted[calls[i].region] ? IS_ITERATION : 0;
        if (tags[i] == IS_ITERATION && records[calls[i].opener].kind == EVT_RESUME)
            tags[i] |= IS_PIECE;
    }
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        if (!(tags[i] & IS_ITERATION) || !call_has_ended(&calls[i]))
            continue;
        int64_t remaining = evt_remaining(visit->block, &records[calls[i].closer]);
        if (tags[i] & IS_PIECE || (records[calls[i].closer].kind != EVT_LEAVE && !remaining))
            part->incomplete++;
        else
            add_iteration(visit, takes_regions ? LOOP_REGION : LOOP_ASYNC,
                          visit->trace->row_of.items[calls[i].region],
                          (struct evt_span){calls[i].start, calls[i].end + remaining});
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    bool takes_regions = ((const struct loops *)visit->result)->regions.list.count;
    for (size_t i = 0; !takes_regions && i < visit->block->details.count; i++) {
        const struct evt_record *record = evt_owner(visit->block, i);
        if (record->kind == EVT_ITERATION && record->subject != EVT_NONE)
            take_mark(visit, record, visit->block->details.items[i].iteration);
    }
    take_calls(visit, takes_regions);
    return true;
}

static bool count_open_iterations(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct keyed_rows *marked = visit->location;
    for (size_t i = 0; i < marked->count; i++)
        ((struct loops_part *)visit->part)->incomplete += ((const struct progress *)marked->items)[i].is_open;
    return true;
}

static void add_row(void *sum, const void *part)
{
    struct loop_row *row = sum;
    const struct loop_row *other = part;
    tally_merge(&row->lengths, &other->lengths);
    row->runs += other->runs;
    row->longest_run = max_i64(row->longest_run, other->longest_run);
}

static bool add_part(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct loops *loops = result;
    const struct loops_part *other = part;
    keyed_rows_fold(&loops->rows, &other->rows, add_row);
    loops->incomplete += other->incomplete;
    return true;
}

static int compare_by_name(const void *left, const void *right)
{
    const struct loop_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->bin, b->bin);
}

static int compare_by_time(const void *left, const void *right)
{
    const struct loop_row *a = left, *b = right;
    bool are_peers = compare_places(&a->place, &b->place) == 0 && a->kind == b->kind;
    return are_peers && a->lengths.sum != b->lengths.sum ? COMPARE(b->lengths.sum, a->lengths.sum)
                                                         : compare_by_name(a, b);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct loops *loops = result;
    keyed_rows_sort(&loops->rows, loops->bins ? compare_by_name : compare_by_time);
    return check_region_patterns(trace, &loops->regions, fault);
}

static void free_part(void *state)
{
    struct loops_part *part = state;
    keyed_rows_free(&part->rows);
    array_free(&part->wanted);
}

/* A location's state is the progress of its marked loops. */
struct pass loops_pass(struct loops *loops)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = loops,
                         .part_size = sizeof(struct loops_part),
                         .location_size = sizeof(struct keyed_rows),
                         .take_block = take_block,
                         .end_location = count_open_iterations,
                         .combine = add_part,
                         .finish = finish,
                         .free_location = keyed_rows_free,
                         .free_part = free_part};
}

void loops_free(void *result)
{
    struct loops *loops = result;
    keyed_rows_free(&loops->rows);
    name_patterns_free(&loops->regions);
}
