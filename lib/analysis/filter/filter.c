/* Runs a filter: a survey of the stream if one is needed, then each block through selection and window. */
#include "analysis/filter/filter.h"

#include "analysis/filter/durations.h"
#include "analysis/filter/landmarks.h"
#include "analysis/filter/selection.h"
#include "analysis/filter/window.h"
#include "base/text/text.h"

struct filtering {
    struct filter *filter;
    struct evt_trace *trace;
    struct evt_writer *writer;
    struct durations durations;
    struct landmark_search opening, closing;
    struct selection selection;
    ARRAY(struct window) windows; /* by location */
    bool has_kept_any;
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
    return filter->min_duration || has_landmarks(filter);
}

static bool has_time_window(const struct filter *filter)
{
    return filter->window.start > -EVT_TIME_LIMIT || filter->window.end < EVT_TIME_LIMIT;
}

unsigned filter_needs(const struct filter *filter)
{
    return FEED_IDENTITIES | (needs_survey(filter) ? FEED_REWIND : 0);
}

bool filter_keeps_location(void *filter, const struct evt_location *location)
{
    const struct filter *chosen = filter;
    return number_set_holds(&chosen->ranks, location->rank) &&
           number_set_holds(&chosen->threads, location->thread);
}

static bool survey(struct filtering *filtering, struct feed *feed, struct fault *fault)
{
    struct call_walker walker = {0};
    for (const struct evt_block *block; feed_next(feed, &block);) {
        durations_learn(&filtering->durations, block);
        if (!has_landmarks(filtering->filter))
            continue;
        const struct block_calls *found = calls_of(&walker, block);
        landmark_search_calls(&filtering->opening, filtering->trace, block->location, found);
        landmark_search_calls(&filtering->closing, filtering->trace, block->location, found);
    }
    call_walker_free(&walker);
    durations_rewind(&filtering->durations);
    return feed_ok(feed, fault) && landmark_search_check(&filtering->opening, fault) &&
           landmark_search_check(&filtering->closing, fault) && feed_rewind(feed, FEED_IDENTITIES, fault);
}

static void open_window(struct filtering *filtering, struct window *window, uint32_t id)
{
    const struct evt_location *location = &filtering->trace->locations.items[id];
    struct evt_span span =
        filter_keeps_location(filtering->filter, location) ? filtering->filter->window : (struct evt_span){0};
    landmark_search_narrow(&filtering->opening, location->rank, &span);
    landmark_search_narrow(&filtering->closing, location->rank, &span);
    window_open(window, span, filtering->trace, filtering->writer, id);
}

static void take_block(struct filtering *filtering, const struct evt_block *block)
{
    struct window *window = array_at(&filtering->windows, block->location);
    if (window->phase == WINDOW_UNOPENED)
        open_window(filtering, window, block->location);
    if (window->phase == WINDOW_PASSED)
        return;
    if (selection_is_needed(filtering->filter))
        block =
            selection_apply(&filtering->selection, block, durations_find_short(&filtering->durations, block));
    filtering->has_kept_any |= window_take(window, block);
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
    selection_judge_regions(&filtering->selection);
    warn_of_patterns(&filter->regions, warnings);
    warn_of_patterns(&filter->branches, warnings);
    warn_of_patterns(&filter->excluded, warnings);
    warn_of_numbers(filtering->trace, &filter->ranks, true, warnings);
    warn_of_numbers(filtering->trace, &filter->threads, false, warnings);
    for (unsigned category = 0; category < EVT_CLASS_COUNT; category++)
        if (((filter->classes | filter->excluded_classes) & ~filtering->selection.classes_seen) >> category &
            1)
            *array_push(&warnings->sentences) =
                memory_printf("no region is of class %s", evt_class_names[category]);

    struct evt_span span = filtering->trace->span;
    if (!filtering->has_kept_any && has_time_window(filter))
        *array_push(&warnings->sentences) =
            memory_printf("the selection matches nothing; the trace runs from %s to %s",
                          text_duration((double)span.start).text, text_duration((double)span.end).text);
    else if (!filtering->has_kept_any)
        *array_push(&warnings->sentences) = memory_printf("the selection matches nothing");
    else if (selection_is_needed(filter) && !filtering->selection.has_kept_calls)
        *array_push(&warnings->sentences) = memory_printf("the selection matches no calls");
}

static void free_filtering(struct filtering *filtering)
{
    for (size_t i = 0; i < filtering->windows.count; i++)
        window_close(&filtering->windows.items[i]);
    array_free(&filtering->windows);
    durations_free(&filtering->durations);
    landmark_search_free(&filtering->opening);
    landmark_search_free(&filtering->closing);
    selection_free(&filtering->selection);
}

bool filter_run(struct filter *filter, struct feed *feed, struct evt_writer *writer,
                struct filter_warnings *warnings, struct fault *fault)
{
    struct evt_trace *trace = feed_trace(feed);
    if (trace->flags & EVT_PROFILE && (has_time_window(filter) || needs_survey(filter)))
        return failf(fault, "%s is a profile: a window or a minimum duration needs a timeline",
                     evt_reader_name(feed_reader(feed)));
    struct filtering filtering = {
        .filter = filter,
        .trace = trace,
        .writer = writer,
        .durations.limit = filter->min_duration,
        .opening = {&filter->opening, .wants_last = false},
        .closing = {&filter->closing, .wants_last = true},
        .selection = {filter, trace},
    };
    bool done = !needs_survey(filter) || survey(&filtering, feed, fault);
    for (const struct evt_block *block; done && evt_writer_ok(writer, fault) && feed_next(feed, &block);)
        take_block(&filtering, block);
    done = done && feed_ok(feed, fault) && evt_writer_ok(writer, fault);
    if (done)
        warn(&filtering, warnings);
    free_filtering(&filtering);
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
