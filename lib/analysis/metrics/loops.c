#include "analysis/metrics/loops.h"

#include "base/text/text.h"
#include "engine/bins.h"
#include "engine/offer.h"
#include "evt/calls.h"

const char *const loop_kind_names[LOOP_KIND_COUNT] = {"loop", "region", "async"};

/* A marked loop on one location. */
struct progress {
    bool is_open;
    int64_t start, number;
    int64_t run_length;
};

/* The tags of calls. */
enum { IS_ITERATION = 1, IN_ITERATION = 2, IS_PIECE = 4 };

struct looping {
    const struct evt_trace *trace;
    const struct loop_options *options;
    struct bins bins;
    struct loops *loops;
    struct call_walker walker;
    ARRAY(uint8_t) is_wanted; /* by region */
    ARRAY(struct progress) progress;
    struct map progress_numbers, series_numbers, row_numbers;
};

static struct loop_row *row_for(struct looping *looping, uint32_t location, enum loop_kind kind,
                                uint32_t subject, int64_t end)
{
    const struct evt_trace *trace = looping->trace;
    struct place place = place_of(trace, looping->options->by, location);
    uint32_t bin = looping->bins.count ? bins_find(&looping->bins, end) : 0;
    uint32_t series =
        map_number(&looping->series_numbers, map_pair(place.id * LOOP_KIND_COUNT + kind, subject));
    uint32_t number = map_number(&looping->row_numbers, map_pair(series, bin));
    if (number == looping->loops->rows.count) {
        const char *name =
            kind == LOOP_MARKED ? trace->names.items[subject] : trace->rows.items[subject].name;
        *array_push(&looping->loops->rows) = (struct loop_row){place, name, kind, bin, .shortest = INT64_MAX};
    }
    return &looping->loops->rows.items[number];
}

static void add_iteration(struct loop_row *row, int64_t length)
{
    row->iterations++;
    row->time += length;
    row->shortest = min_i64(row->shortest, length);
    row->longest = max_i64(row->longest, length);
}

static void end_iteration(struct looping *looping, uint32_t location, const struct evt_record *record,
                          struct progress *progress)
{
    struct loop_row *row = row_for(looping, location, LOOP_MARKED, record->subject, record->time);
    add_iteration(row, record->time - progress->start);
    row->runs += progress->run_length++ == 0;
    row->longest_run = max_i64(row->longest_run, progress->run_length);
    progress->is_open = false;
}

/* Where a source marks only beginnings, each ends the iteration before it. */
static void take_mark(struct looping *looping, uint32_t location, const struct evt_record *record,
                      struct evt_iteration mark)
{
    uint32_t number = map_number(&looping->progress_numbers, map_pair(location, record->subject));
    struct progress *progress = array_at(&looping->progress, number);
    bool starts_over = !mark.ends && mark.number <= progress->number;
    if (progress->is_open && !starts_over)
        end_iteration(looping, location, record, progress);
    else
        looping->loops->incomplete += progress->is_open || mark.ends;
    if (!mark.ends)
        *progress =
            (struct progress){true, record->time, mark.number, starts_over ? 0 : progress->run_length};
}

static void take_marks(struct looping *looping, const struct evt_block *block)
{
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind == EVT_ITERATION && record->subject != EVT_NONE)
            take_mark(looping, block->location, record, block->details.items[i].iteration);
    }
}

static void classify_new_regions(struct looping *looping)
{
    const struct loop_options *options = looping->options;
    while (looping->is_wanted.count < looping->trace->regions.count) {
        const char *name = looping->trace->regions.items[looping->is_wanted.count].name;
        bool is_wanted = !options->region_count && text_starts_with(name, "[async] ");
        for (size_t i = 0; i < options->region_count; i++)
            is_wanted |= text_equals(name, options->regions[i]);
        *array_push(&looping->is_wanted) = is_wanted;
    }
}

static bool is_whole_call(const struct evt_block *block, const struct call *call)
{
    return !(call->tag & IS_PIECE) && block->records.items[call->closer].kind == EVT_LEAVE;
}

static void take_calls(struct looping *looping, const struct evt_block *block)
{
    classify_new_regions(looping);
    const struct block_calls *found = calls_of(&looping->walker, block);
    bool takes_regions = looping->options->region_count;
    for (uint32_t i = found->first_new; i < found->count; i++) {
        struct call *call = &found->calls[i];
        bool is_inside = takes_regions && found->calls[call->parent].tag;
        call->tag = is_inside ? IN_ITERATION : looping->is_wanted.items[call->region] ? IS_ITERATION : 0;
        if (call->tag == IS_ITERATION && block->records.items[call->opener].kind == EVT_RESUME)
            call->tag |= IS_PIECE;
    }
    for (uint32_t i = 1; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        if (!(call->tag & IS_ITERATION) || !call_has_ended(call))
            continue;
        if (is_whole_call(block, call))
            add_iteration(row_for(looping, block->location, takes_regions ? LOOP_REGION : LOOP_ASYNC,
                                  looping->trace->row_of.items[call->region], call->end),
                          call->end - call->start);
        else
            looping->loops->incomplete++;
    }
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
    return are_peers && a->time != b->time ? COMPARE(b->time, a->time) : compare_by_name(a, b);
}

bool loops_of(struct feed *feed, const struct loop_options *options, struct loops *loops, struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    struct looping looping = {trace, options, {trace->span, options->bins}, loops};
    const struct evt_block *block;
    while (feed_next(feed, &block)) {
        if (!options->region_count)
            take_marks(&looping, block);
        take_calls(&looping, block);
    }
    for (size_t i = 0; i < looping.progress.count; i++)
        loops->incomplete += looping.progress.items[i].is_open;
    array_sort(&loops->rows, options->bins ? compare_by_name : compare_by_time);

    call_walker_free(&looping.walker);
    array_free(&looping.is_wanted);
    array_free(&looping.progress);
    map_free(&looping.progress_numbers);
    map_free(&looping.series_numbers);
    map_free(&looping.row_numbers);
    return feed_ok(feed, fault) && offer_regions(trace, options->regions, options->region_count, fault);
}
