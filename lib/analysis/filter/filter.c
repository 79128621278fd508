/* Runs a filter. It first surveys the stream if that is needed, and then passes each block through the
 * selection and the window. */
#include "analysis/filter/filter.h"

#include <inttypes.h>

#include "analysis/filter/durations.h"
#include "analysis/filter/landmarks.h"
#include "analysis/filter/launched.h"
#include "analysis/filter/selection.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/window.h"

struct filtering {
    struct filter *filter;
    struct evt_trace *trace;
    struct evt_writer *writer;
    struct durations durations;
    struct landmark_search opening, closing;
    struct run_steps steps;
    struct pattern pattern;
    struct launched_work launched;
    bool follows_launches;
    bool has_kept_any, has_kept_calls;
};

struct filter_thread {
    struct selection selection;
    ARRAY(uint8_t) marks; /* an enum call_mark for each record */
    bool has_kept_any;
};

struct filtered_location {
    struct window window;
    struct selecting selecting;
    uint32_t undecided_calls;
    uint64_t stream_calls;
};

struct filter filter_keeping_all(void)
{
    return (struct filter){.window = {-EVT_TIME_LIMIT, EVT_TIME_LIMIT}};
}

static bool has_landmarks(const struct filter *filter)
{
    return filter->opening.regions.list.count || filter->closing.regions.list.count;
}

static bool needs_survey(const struct filter *filter)
{
    return filter->min_duration || has_landmarks(filter) || filter->steps.is_given;
}

static bool has_time_window(const struct filter *filter)
{
    return filter->window.start > -EVT_TIME_LIMIT || filter->window.end < EVT_TIME_LIMIT;
}

unsigned filter_needs(const struct filter *filter)
{
    return FEED_IDENTITIES | (needs_survey(filter) || filter->branches.list.count ? FEED_REWIND : 0);
}

static bool keeps_location(void *filter, const struct evt_location *location)
{
    const struct filter *chosen = filter;
    return number_set_holds(&chosen->ranks, location->rank) &&
           number_set_holds(&chosen->threads, location->thread);
}

struct evt_writer_options filter_writer_options(struct filter *filter)
{
    return (struct evt_writer_options){
        .has_own_paths = selection_is_needed(filter), .keeps = keeps_location, .context = filter};
}

/* A rank without a landmark uses that of another rank, so the search for landmarks reads all ranks. */
static bool survey(struct filtering *filtering, struct feed *feed, const struct excerpt *excerpt,
                   struct fault *fault)
{
    const struct filter *filter = filtering->filter;
    struct pass passes[5];
    size_t count = 0;
    if (filter->opening.regions.list.count)
        passes[count++] = landmark_search_pass(&filtering->opening);
    if (filter->closing.regions.list.count)
        passes[count++] = landmark_search_pass(&filtering->closing);
    if (filter->min_duration)
        passes[count++] = durations_pass(&filtering->durations);
    if (filter->steps.is_given)
        passes[count++] = run_steps_pass(&filtering->steps);
    if (filtering->follows_launches)
        passes[count++] = launched_work_pass(&filtering->launched);
    bool needs_all = has_landmarks(filter) || filter->steps.is_given || filtering->follows_launches;
    return !count || driver_run_excerpt(feed, needs_all ? NULL : excerpt, passes, count, fault);
}

/* Only a trace with GPU streams needs the survey of launches. */
static bool look_for_streams(struct filtering *filtering, struct feed *feed, struct fault *fault)
{
    const struct filter *filter = filtering->filter;
    if (filtering->trace->flags & EVT_PROFILE || !(filter->steps.is_given || filter->branches.list.count))
        return true;
    if (!driver_read_definitions(feed, fault))
        return false;
    for (size_t i = 0; i < filtering->trace->locations.count; i++)
        filtering->follows_launches |= filtering->trace->locations.items[i].kind == EVT_GPU_STREAM;
    return true;
}

/* A trace that marks no steps may still repeat a phase. */
static bool settle_steps(struct filtering *filtering, struct feed *feed, struct fault *fault)
{
    struct run_steps *steps = &filtering->steps;
    if (!filtering->filter->steps.is_given)
        return true;
    if (!steps->list.count) {
        const struct pass passes[] = {run_steps_pass(steps), launched_work_pass(&filtering->launched)};
        if (!run_steps_look_for_pattern(steps, feed, &filtering->pattern, fault) ||
            (steps->pattern && !driver_run(feed, passes, 1 + filtering->follows_launches, fault)))
            return false;
    }
    if (!steps->list.count)
        return failf(
            fault,
            "--step: the trace has no steps, marked loops or repeating phase; use --since and --through");
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t i = 0; i < steps->list.count; i++) {
        int64_t number = steps->list.items[i].number;
        if (number >= filtering->filter->steps.first && number <= filtering->filter->steps.last)
            return true;
        lowest = min_i64(lowest, number);
        highest = max_i64(highest, number);
    }
    return failf(fault, "--step: the trace has no such step; its steps go from %" PRId64 " to %" PRId64,
                 lowest, highest);
}

static struct selection new_selection(const struct filtering *filtering)
{
    return (struct selection){filtering->filter, filtering->trace, filtering->writer};
}

static bool open_window(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct filtering *filtering = visit->result;
    struct filter_thread *thread = visit->part;
    struct filtered_location *state = visit->location;
    if (!thread->selection.filter)
        thread->selection = new_selection(filtering);
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    struct evt_span span =
        keeps_location(filtering->filter, location) ? filtering->filter->window : (struct evt_span){0};
    landmark_search_narrow(&filtering->opening, location->rank, &span);
    landmark_search_narrow(&filtering->closing, location->rank, &span);
    if (filtering->filter->steps.is_given && location->kind == EVT_GPU_STREAM) {
        state->selecting.has_marked_calls = true;
    } else if (filtering->filter->steps.is_given) {
        struct evt_span steps = chosen_steps_span(filtering->filter, &filtering->steps, location->rank);
        span = (struct evt_span){max_i64(span.start, steps.start), min_i64(span.end, steps.end)};
    }
    window_open(&state->window, span, visit->trace, filtering->writer, visit->block->location);
    return true;
}

static const struct evt_block *select_calls(const struct visit *visit)
{
    const struct filtering *filtering = visit->result;
    struct filter_thread *thread = visit->part;
    struct filtered_location *state = visit->location;
    bool follows_launches = filtering->follows_launches &&
                            visit->trace->locations.items[visit->block->location].kind == EVT_GPU_STREAM;
    if (!selection_is_needed(filtering->filter) && !follows_launches)
        return visit->block;
    thread->marks.count = 0;
    array_extend(&thread->marks, visit->block->records.count);
    if (filtering->durations.limit)
        durations_mark_short(&filtering->durations, visit, &state->undecided_calls, thread->marks.items);
    if (follows_launches)
        launched_work_mark(&filtering->launched, visit, &state->stream_calls, thread->marks.items);
    return selection_apply(&thread->selection, &state->selecting, visit->block, thread->marks.items);
}

static bool filter_block(const struct visit *visit, struct fault *fault)
{
    const struct filtering *filtering = visit->result;
    struct filter_thread *thread = visit->part;
    struct window *window = &((struct filtered_location *)visit->location)->window;
    if (window->phase == WINDOW_PASSED)
        return true;
    thread->has_kept_any |= window_take(window, visit->block, select_calls(visit));
    return evt_writer_ok(filtering->writer, fault);
}

static bool add_outcome(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct filtering *filtering = result;
    const struct filter_thread *thread = part;
    filtering->has_kept_any |= thread->has_kept_any;
    filtering->has_kept_calls |= thread->selection.has_kept_calls;
    return true;
}

static void free_location(void *location)
{
    struct filtered_location *state = location;
    window_close(&state->window);
    array_free(&state->selecting.standings);
}

static void free_thread(void *part)
{
    struct filter_thread *thread = part;
    selection_free(&thread->selection);
    array_free(&thread->marks);
}

static void warn_of_patterns(const struct name_patterns *patterns, struct filter_warnings *warnings)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        const char *text = patterns->list.items[i].text;
        bool is_like_glob = strchr(text, '*') && !strstr(text, ".*");
        if (!patterns->list.items[i].has_matched)
            *array_push(&warnings->sentences) =
                memory_printf("no region matches '%s'; %s", text,
                              is_like_glob ? "a pattern is a regular expression, so write .* for any text"
                                           : "a pattern must match a whole name, as evt-metrics lists them");
    }
}

static void warn_of_numbers(const struct evt_trace *trace, const struct number_set *set, bool are_ranks,
                            struct filter_warnings *warnings)
{
    for (size_t i = 0; i < set->ranges.count; i++) {
        struct number_range range = set->ranges.items[i];
        bool is_found = false;
        for (size_t id = 0; id < trace->locations.count && !is_found; id++)
            is_found = range_holds(range, are_ranks ? trace->locations.items[id].rank
                                                    : trace->locations.items[id].thread);
        if (!is_found)
            *array_push(&warnings->sentences) =
                memory_printf("the trace has no %s %u%s; evt-info --view locations lists them",
                              are_ranks ? "rank" : "thread", range.first,
                              range.last > range.first ? ", nor any other of that range" : "");
    }
}

static void warn(struct filtering *filtering, struct filter_warnings *warnings)
{
    const struct filter *filter = filtering->filter;
    struct selection all = new_selection(filtering);
    selection_judge_regions(&all);
    warn_of_patterns(&filter->regions, warnings);
    warn_of_patterns(&filter->branches, warnings);
    warn_of_patterns(&filter->excluded, warnings);
    warn_of_numbers(filtering->trace, &filter->ranks, true, warnings);
    warn_of_numbers(filtering->trace, &filter->threads, false, warnings);
    for (unsigned category = 0; category < EVT_CLASS_COUNT; category++)
        if (((filter->classes | filter->excluded_classes) & ~all.classes_seen) >> category & 1)
            *array_push(&warnings->sentences) =
                memory_printf("no region is of class %s", evt_class_names[category]);
    selection_free(&all);

    struct evt_span span = filtering->trace->span;
    if (!filtering->has_kept_any && has_time_window(filter))
        *array_push(&warnings->sentences) =
            memory_printf("the selection matches nothing; the trace runs from %s to %s",
                          text_duration((double)span.start).text, text_duration((double)span.end).text);
    else if (!filtering->has_kept_any)
        *array_push(&warnings->sentences) = memory_printf("the selection matches nothing");
    else if (selection_is_needed(filter) && !filtering->has_kept_calls)
        *array_push(&warnings->sentences) = memory_printf("the selection matches no calls");
}

/* A cut can leave nothing of a rank's communication. The ranks that remain must not pass for all of them. */
static void keep_world_size(const struct filter *filter, struct evt_trace *trace)
{
    bool can_lose_ranks = filter->ranks.ranges.count || filter->threads.ranges.count ||
                          has_time_window(filter) || filter->steps.is_given;
    if (!can_lose_ranks || !(evt_has_class(trace, EVT_CLASS_MPI) || trace->communicators.count))
        return;
    char *size = memory_printf("%" PRIu64, evt_world_size(trace));
    evt_add_metadata(trace, EVT_NONE, EVT_KEY_WORLD_SIZE, size);
    free(size);
}

bool filter_run(struct filter *filter, struct feed *feed, struct evt_writer *writer,
                struct filter_warnings *warnings, struct fault *fault)
{
    struct evt_trace *trace = feed_trace(feed);
    if (trace->flags & EVT_PROFILE && (has_time_window(filter) || needs_survey(filter)))
        return failf(fault, "%s is a profile: a window or a minimum duration needs a timeline",
                     evt_reader_name(feed_reader(feed)));
    if (filter->regions.list.count || filter->branches.list.count || filter->classes)
        evt_add_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS, "1");
    struct filtering filtering = {
        .filter = filter,
        .trace = trace,
        .writer = writer,
        .durations.limit = filter->min_duration,
        .launched = {filter, &filtering.steps},
        .opening = {&filter->opening, .wants_last = false},
        .closing = {&filter->closing, .wants_last = true},
    };
    if (!look_for_streams(&filtering, feed, fault))
        return false;
    bool counts_calls = filter->min_duration || filtering.follows_launches;
    const struct pass pass = {.needs = PASS_IDENTITIES | (counts_calls ? PASS_CALLS : 0),
                              .result = &filtering,
                              .part_size = sizeof(struct filter_thread),
                              .location_size = sizeof(struct filtered_location),
                              .begin_location = open_window,
                              .take_block = filter_block,
                              .combine = add_outcome,
                              .free_location = free_location,
                              .free_part = free_thread};
    /* A call is judged by its whole length, which may reach outside the window, and is recognised by its
     * position among the calls. So the reader must not skip anything outside the window then. */
    struct excerpt excerpt = {counts_calls ? filter_keeping_all().window : filter->window, keeps_location,
                              filter};
    bool done = survey(&filtering, feed, &excerpt, fault) && settle_steps(&filtering, feed, fault) &&
                driver_run_excerpt(feed, &excerpt, &pass, 1, fault) && evt_writer_ok(writer, fault);
    if (done) {
        keep_world_size(filter, trace);
        warn(&filtering, warnings);
    }
    map_free(&filtering.durations.long_calls);
    run_steps_free(&filtering.steps);
    pattern_free(&filtering.pattern);
    launched_work_free(&filtering.launched);
    landmark_search_free(&filtering.opening);
    landmark_search_free(&filtering.closing);
    return done;
}

void filter_free(struct filter *filter)
{
    name_patterns_free(&filter->opening.regions);
    name_patterns_free(&filter->closing.regions);
    name_patterns_free(&filter->regions);
    name_patterns_free(&filter->branches);
    name_patterns_free(&filter->excluded);
    array_free(&filter->ranks.ranges);
    array_free(&filter->threads.ranges);
}
