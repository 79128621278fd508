#include "analysis/filter/launched.h"

#include "analysis/filter/selection.h"
#include "engine/known_names.h"

enum launch_fate { LAUNCH_UNKNOWN, LAUNCH_GOES, LAUNCH_STAYS };

enum { KEY_WORDS = 3 };

/* A launch sorts before its work. */
struct link_end {
    int64_t rank_and_subject, id, end;
    int64_t time;
    uint32_t location;
    uint32_t tag; /* for a launch, whether it lies in a chosen branch; for work, its serial number from 1 */
};

struct surveyor {
    struct chosen_regions branches;
    ARRAY(struct link_end) ends;
};

static bool is_chosen(const struct filter *filter, const struct training_step *step)
{
    return step && step->number >= filter->steps.first && step->number <= filter->steps.last;
}

struct evt_span chosen_steps_span(const struct filter *filter, const struct run_steps *steps, uint32_t rank)
{
    struct evt_span span = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT};
    const struct training_step *step = run_steps_of_rank(steps, rank);
    for (; step && step < steps->list.items + steps->list.count && step->rank == rank; step++)
        if (is_chosen(filter, step))
            span = (struct evt_span){min_i64(span.start, step->start), max_i64(span.end, step->end)};
    return span;
}

static void tag_calls(const struct visit *visit, bool is_stream)
{
    struct filter *filter = ((struct launched_work *)visit->result)->filter;
    struct surveyor *surveyor = visit->part;
    const bool *is_branch = choose_regions(&surveyor->branches, visit->trace, &filter->branches, NULL);
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        visit->tags[i] =
            is_stream ? ++*(uint32_t *)visit->location : visit->tags[call->parent] || is_branch[call->region];
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct launched_work *work = visit->result;
    struct surveyor *surveyor = visit->part;
    const struct evt_block *block = visit->block;
    const struct evt_location *location = &visit->trace->locations.items[block->location];
    bool is_stream = location->kind == EVT_GPU_STREAM;
    tag_calls(visit, is_stream);
    surveyor->ends.count = 0;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        const struct evt_link *link = &block->details.items[i].link;
        if (record->kind == EVT_LINK && link->type == EVT_LAUNCH &&
            link->end == (is_stream ? EVT_LINK_TO : EVT_LINK_FROM))
            *array_push(&surveyor->ends) =
                (struct link_end){(int64_t)map_pair(location->rank, record->subject),
                                  link->id,
                                  link->end,
                                  record->time,
                                  block->location,
                                  visit->tags[visit->calls->inside[i]]};
    }
    pthread_mutex_lock(&work->lock);
    for (size_t i = 0; i < surveyor->ends.count; i++)
        *(struct link_end *)sorter_add(work->links, sizeof(struct link_end)) = surveyor->ends.items[i];
    bool is_sound = sorter_ok(work->links, fault);
    pthread_mutex_unlock(&work->lock);
    return is_sound;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct launched_work *work = result;
    const struct filter *filter = work->filter;
    struct link_end end = {0};
    enum launch_fate fate = LAUNCH_UNKNOWN;
    const void *item;
    enum step step;
    array_extend(&work->of_location, trace->locations.count);
    while ((step = sorter_next(work->links, &item, NULL, fault)) == STEP_ITEM) {
        fate = memcmp(item, &end, offsetof(struct link_end, end)) == 0 ? fate : LAUNCH_UNKNOWN;
        end = *(const struct link_end *)item;
        if (end.end == EVT_LINK_TO) {
            *array_at(&work->of_location.items[end.location], end.tag) = (uint8_t)fate;
            continue;
        }
        uint32_t rank = trace->locations.items[end.location].rank;
        bool stays =
            (end.tag || !filter->branches.list.count) &&
            (!filter->steps.is_given || is_chosen(filter, run_steps_at(work->steps, rank, end.time)));
        fate = stays || fate == LAUNCH_STAYS ? LAUNCH_STAYS : LAUNCH_GOES;
    }
    return step == STEP_END;
}

static void free_surveyor(void *part)
{
    struct surveyor *surveyor = part;
    array_free(&surveyor->branches);
    array_free(&surveyor->ends);
}

struct pass launched_work_pass(struct launched_work *work)
{
    launched_work_free(work);
    work->links = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    work->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = work,
                         .part_size = sizeof(struct surveyor),
                         .location_size = sizeof(uint32_t),
                         .take_block = take_block,
                         .finish = finish,
                         .free_part = free_surveyor};
}

/* Work whose launch is not in the trace belongs to the step in which it starts. An annotation on a stream
 * may span the work of several steps, and belongs to none. */
void launched_work_mark(const struct launched_work *work, const struct visit *visit, uint64_t *serial,
                        uint8_t *marks)
{
    const struct filter *filter = work->filter;
    const struct bytes *fates = &work->of_location.items[visit->block->location];
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        enum launch_fate fate = ++*serial < fates->count ? fates->items[*serial] : LAUNCH_UNKNOWN;
        bool is_annotation = visit->trace->regions.items[call->region].category == EVT_CLASS_SUMMARY;
        if (fate == LAUNCH_STAYS)
            marks[call->opener] |= CALL_STARTS_BRANCH;
        else if (filter->steps.is_given && (fate == LAUNCH_GOES || is_annotation ||
                                            !is_chosen(filter, run_steps_at(work->steps, rank, call->start))))
            marks[call->opener] |= CALL_GOES;
    }
}

void launched_work_free(struct launched_work *work)
{
    for (size_t i = 0; i < work->of_location.count; i++)
        array_free(&work->of_location.items[i]);
    array_free(&work->of_location);
    sorter_free(work->links);
    work->links = NULL;
}
