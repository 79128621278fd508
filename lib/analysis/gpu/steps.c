#include "analysis/gpu/steps.h"

#include "base/order.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/known_names.h"

/* A step is slow if it exceeds the median both by this fraction of it and by this many median deviations. */
#define SLOW_MARGIN 0.2
enum { SLOW_DEVIATIONS = 3 };

#define NO_END INT64_MAX

enum verdict { NOT_ASKED, IS_OTHER, IS_WANTED };

struct part {
    ARRAY(struct training_step) found;
    struct chosen_regions regions;
    ARRAY(uint8_t) attributes; /* an enum verdict for each attribute name */
};

struct open_iteration {
    uint32_t loop, step;
};

struct open_steps {
    ARRAY(struct open_iteration) list;
    uint32_t cut_step, cut_region; /* set if the latest step's call was cut and may resume */
};

static bool is_chosen_region(const struct visit *visit, uint32_t id)
{
    struct run_steps *steps = visit->result;
    const struct evt_trace *trace = visit->trace;
    if (steps->pattern)
        return call_symbol(trace, id) == call_symbol(trace, steps->pattern->search.best.region);
    return choose_regions(&((struct part *)visit->part)->regions, trace, &steps->names, NULL)[id];
}

/* JAX calls this attribute "step_num". */
static bool is_step_attribute(const struct visit *visit, uint32_t id)
{
    const char *name = visit->trace->names.items[id];
    uint8_t *verdict = array_at(&((struct part *)visit->part)->attributes, id);
    if (*verdict == NOT_ASKED)
        *verdict = text_equals(name, "step") || text_equals(name, "step_num") ? IS_WANTED : IS_OTHER;
    return *verdict == IS_WANTED;
}

/* Returns EVT_UNKNOWN if the call has no step number. */
static int64_t step_number(const struct visit *visit, const struct call *call)
{
    const struct evt_block *block = visit->block;
    for (const struct evt_record *record = &block->records.items[call->opener];
         evt_has_attributes(block, record);) {
        if (!is_step_attribute(visit, (++record)->subject))
            continue;
        struct evt_value value = evt_fields(block, record)->value;
        if (!evt_is_number(value)) {
            const char *text = evt_text(block, value), *end = text + strlen(text);
            return decimal_scaled(text, end, 0, &value.bits) == end ? value.bits : EVT_UNKNOWN;
        }
        return value.type == EVT_REAL ? EVT_UNKNOWN : value.bits;
    }
    return EVT_UNKNOWN;
}

/* Returns the step's index in this thread's part, plus 1. */
static uint32_t begin_step(const struct visit *visit, enum step_source source, int64_t number, int64_t start)
{
    struct part *part = visit->part;
    uint32_t location = visit->block->location;
    *array_push(&part->found) = (struct training_step){
        visit->trace->locations.items[location].rank, location, number, start, NO_END, source};
    return (uint32_t)part->found.count;
}

/* A call that overlaps another without nesting is stored in pieces. Its later pieces lengthen the location's
 * latest step. */
static uint32_t resumed_step(const struct visit *visit, const struct call *call)
{
    const struct open_steps *open = visit->location;
    bool is_resumed = visit->block->records.items[call->opener].kind == EVT_RESUME;
    return is_resumed && open->cut_step && open->cut_region == call->region ? open->cut_step : 0;
}

static void take_calls(const struct visit *visit, bool takes_chosen)
{
    struct part *part = visit->part;
    struct open_steps *open = visit->location;
    const struct block_calls *found = visit->calls;
    for (uint32_t i = 1; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        if (i >= found->first_new && !(visit->tags[i] = resumed_step(visit, call))) {
            int64_t number = step_number(visit, call);
            if (takes_chosen ? is_chosen_region(visit, call->region) : number >= 0)
                visit->tags[i] = begin_step(visit, STEPS_OF_CALLS, number, call->start);
        }
        if (LIKELY(!visit->tags[i]) || !call_has_ended(call))
            continue;
        const struct evt_record *closer = &visit->block->records.items[call->closer];
        part->found.items[visit->tags[i] - 1].end = call->end + evt_remaining(visit->block, closer);
        open->cut_step = closer->kind == EVT_CUT ? visit->tags[i] : 0;
        open->cut_region = call->region;
    }
}

static void take_iteration(const struct visit *visit, const struct evt_record *record)
{
    struct run_steps *steps = visit->result;
    struct open_steps *open = visit->location;
    const struct evt_iteration *iteration = &evt_fields(visit->block, record)->iteration;
    if (steps->names.list.count &&
        !name_patterns_match(&steps->names, visit->trace->names.items[record->subject]))
        return;
    size_t loop = 0;
    while (loop < open->list.count && open->list.items[loop].loop != record->subject)
        loop++;
    struct open_iteration *latest = array_at(&open->list, loop);
    if (iteration->ends && latest->step)
        ((struct part *)visit->part)->found.items[latest->step - 1].end = record->time;
    *latest = (struct open_iteration){
        record->subject,
        iteration->ends ? 0 : begin_step(visit, STEPS_OF_LOOPS, iteration->number, record->time)};
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct run_steps *steps = visit->result;
    const struct evt_location *locations = visit->trace->locations.items;
    const struct evt_location *location = &locations[visit->block->location];
    if (location->kind != EVT_THREAD ||
        (steps->pattern &&
         (location->lane || location->thread != locations[steps->pattern->search.best.location].thread)))
        return true;
    take_calls(visit, steps->names.list.count || steps->pattern);
    for (size_t i = 0; !steps->pattern && i < visit->block->details.count; i++)
        if (evt_owner(visit->block, i)->kind == EVT_ITERATION)
            take_iteration(visit, evt_owner(visit->block, i));
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    const struct part *own = part;
    for (size_t i = 0; i < own->found.count; i++)
        if (own->found.items[i].end != NO_END)
            *array_push(&((struct run_steps *)result)->list) = own->found.items[i];
    return true;
}

static int compare_steps(const void *left, const void *right)
{
    const struct training_step *a = left, *b = right;
    int order = COMPARE(a->rank, b->rank);
    order = order ? order : COMPARE(a->source, b->source);
    order = order ? order : COMPARE(a->start, b->start);
    order = order ? order : COMPARE(b->end, a->end);
    return order ? order : COMPARE(a->number, b->number);
}

/* If a rank has both numbered calls and marked iterations, only the calls are kept as steps. */
static void keep_outermost(struct run_steps *steps)
{
    size_t kept = 0;
    int64_t serial = 0;
    for (size_t i = 0; i < steps->list.count; i++) {
        struct training_step step = steps->list.items[i];
        const struct training_step *last = kept ? &steps->list.items[kept - 1] : NULL;
        bool is_first = !last || last->rank != step.rank;
        if (!is_first && (step.source != last->source || step.start < last->end))
            continue;
        serial = is_first ? 0 : serial + 1;
        step.number = step.number < 0 ? serial : step.number;
        steps->list.items[kept++] = step;
    }
    steps->list.count = kept;
}

static size_t count_of_rank(const struct run_steps *steps, size_t first)
{
    size_t end = first;
    while (end < steps->list.count && steps->list.items[end].rank == steps->list.items[first].rank)
        end++;
    return end - first;
}

/* Cuts another rank at the same calls of the marker at which the pattern's own rank is cut. */
static void cut_like(const struct pattern *pattern, const struct training_step *model, size_t count,
                     const struct training_step *markers, struct run_steps *cut)
{
    size_t first = 0;
    for (size_t i = 0; i < pattern->occurrences.count; i++) {
        const struct occurrence *occurrence = &pattern->occurrences.items[i];
        while (first + 1 < count && model[first].start < occurrence->start)
            first++;
        size_t next = first;
        while (next < count && model[next].start < occurrence->end)
            next++;
        struct training_step step = markers[first];
        step.number = (int64_t)i;
        step.start += occurrence->start - model[first].start;
        step.end = next < count ? markers[next].start + occurrence->end - model[next].start
                                : markers[count - 1].end + occurrence->end - model[count - 1].end;
        if (!(occurrence->oddities & ODD_INCOMPLETE) && step.end >= step.start)
            *array_push(&cut->list) = step;
    }
}

static void cut_by_pattern(struct run_steps *steps)
{
    size_t model = 0;
    while (model < steps->list.count &&
           steps->list.items[model].location != steps->pattern->search.best.location)
        model++;
    size_t model_count = count_of_rank(steps, model);
    struct run_steps cut = {0};
    for (size_t first = 0, count; first < steps->list.count; first += count)
        if ((count = count_of_rank(steps, first)) == model_count)
            cut_like(steps->pattern, &steps->list.items[model], count, &steps->list.items[first], &cut);
    array_free(&steps->list);
    steps->list = cut.list;
}

/* Returns the median distance of the steps' lengths from `centre`. If two lie in the middle, it takes the
 * lower. */
static int64_t median_distance(const struct training_step *first, size_t count, int64_t centre)
{
    int64_t *distances = memory_zeroed(count, sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = llabs(first[i].end - first[i].start - centre);
    qsort(distances, count, sizeof *distances, compare_i64);
    int64_t median = distances[(count - 1) / 2];
    free(distances);
    return median;
}

int64_t run_steps_median(const struct training_step *first, size_t count)
{
    return median_distance(first, count, 0);
}

/* With only two steps there is no telling which is the usual one, so neither is marked. */
static void mark_slow_steps(struct training_step *first, size_t count)
{
    int64_t median = run_steps_median(first, count);
    double deviation = (double)median_distance(first, count, median);
    for (size_t i = 0; count > 2 && i < count; i++) {
        double excess = (double)(first[i].end - first[i].start - median);
        first[i].is_slow = excess > SLOW_MARGIN * (double)median && excess > SLOW_DEVIATIONS * deviation;
    }
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct run_steps *steps = result;
    array_sort(&steps->list, compare_steps);
    keep_outermost(steps);
    if (steps->pattern)
        cut_by_pattern(steps);
    for (size_t first = 0, count; first < steps->list.count; first += count)
        mark_slow_steps(&steps->list.items[first], count = count_of_rank(steps, first));
    return true;
}

static void free_location(void *location)
{
    array_free(&((struct open_steps *)location)->list);
}

static void free_part(void *part)
{
    struct part *own = part;
    array_free(&own->found);
    array_free(&own->regions);
    array_free(&own->attributes);
}

struct pass run_steps_pass(struct run_steps *steps)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = steps,
                         .part_size = sizeof(struct part),
                         .location_size = sizeof(struct open_steps),
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = free_location,
                         .free_part = free_part};
}

bool run_steps_look_for_pattern(struct run_steps *steps, struct feed *feed, struct pattern *pattern,
                                struct fault *fault)
{
    *pattern = (struct pattern){.search = {.rank = EVT_NONE, .thread = EVT_NONE}};
    struct pass pass = marker_pass(&pattern->search);
    if (!driver_run(feed, &pass, 1, fault) || !pattern_find(pattern, feed, SLOW_MARGIN, fault))
        return false;
    steps->pattern = pattern->occurrences.count > 1 ? pattern : NULL;
    return true;
}

/* Returns the index of the first step that belongs to a higher rank or starts later. */
static size_t first_after(const struct run_steps *steps, uint32_t rank, int64_t time)
{
    size_t after = 0;
    for (size_t end = steps->list.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        const struct training_step *step = &steps->list.items[middle];
        if (step->rank != rank ? step->rank < rank : step->start <= time)
            after = middle + 1;
        else
            end = middle;
    }
    return after;
}

const struct training_step *run_steps_of_rank(const struct run_steps *steps, uint32_t rank)
{
    size_t first = first_after(steps, rank, INT64_MIN);
    return first < steps->list.count && steps->list.items[first].rank == rank ? &steps->list.items[first]
                                                                              : NULL;
}

struct training_step *run_steps_at(const struct run_steps *steps, uint32_t rank, int64_t time)
{
    size_t after = first_after(steps, rank, time);
    struct training_step *step = after ? &steps->list.items[after - 1] : NULL;
    return step && step->rank == rank && time < step->end ? step : NULL;
}

void run_steps_free(struct run_steps *steps)
{
    name_patterns_free(&steps->names);
    array_free(&steps->list);
}
