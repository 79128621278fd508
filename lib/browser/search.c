#include "browser/search.h"

#include "analysis/profile/longest_calls.h"
#include "browser/partner.h"

struct call_search {
    const bool *is_wanted; /* by region */
    int64_t direction;     /* 1 or -1 */
    int64_t from;
    struct evt_span window; /* blocks reach beyond it, but not those of all locations equally far */
    struct spot best;
};

/* Among calls that start at the same time, the innermost call of the first location wins. */
static void offer(const struct call_search *search, struct spot *best, struct spot spot,
                  const struct evt_trace *trace)
{
    const struct evt_location *locations = trace->locations.items;
    if (best->location == EVT_NONE || (spot.time - best->time) * search->direction < 0 ||
        (spot.time == best->time &&
         evt_compare_locations(&locations[spot.location], &locations[best->location]) <= 0))
        *best = spot;
}

struct search_part {
    bool has_begun;
    struct spot best;
};

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct call_search *search = visit->result;
    struct search_part *part = visit->part;
    if (!part->has_begun)
        *part = (struct search_part){true, {EVT_NONE}};
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count; i++) {
        const struct call *call = &visit->calls->calls[i];
        if (search->is_wanted[call->region] && (call->start - search->from) * search->direction > 0 &&
            call->start >= search->window.start && call->start <= search->window.end)
            offer(search, &part->best, (struct spot){visit->block->location, call->region, call->start},
                  visit->trace);
    }
    return true;
}

static bool combine(void *result, void *state, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct call_search *search = result;
    const struct search_part *part = state;
    if (part->has_begun && part->best.location != EVT_NONE)
        offer(search, &search->best, part->best, trace);
    return true;
}

/* Does nothing once a call has been found. */
static bool look(struct call_search *search, struct feed *feed, struct scope scope, int64_t direction,
                 struct fault *fault)
{
    struct pass pass = {.needs = PASS_CALLS,
                        .result = search,
                        .part_size = sizeof(struct search_part),
                        .take_block = take_block,
                        .combine = combine};
    search->direction = direction;
    for (unsigned attempt = 0; attempt < SEARCH_ATTEMPTS && search->best.location == EVT_NONE; attempt++) {
        search->window = search_window(feed_trace(feed), search->from, attempt);
        *(direction > 0 ? &search->window.start : &search->window.end) = search->from;
        struct excerpt excerpt = scope_excerpt(&scope, search->window);
        if (!driver_run_excerpt(feed, &excerpt, &pass, 1, fault))
            return false;
    }
    return true;
}

/* Marks the regions that the text matches, and returns false if there are none. */
static bool choose_regions(const char *text, const struct evt_trace *trace, bool *is_wanted)
{
    struct name_patterns patterns = {0};
    bool is_pattern = text && name_patterns_add(&patterns, text, &(struct fault){0}), has_any = false;
    for (size_t i = 0; i < trace->regions.count; i++)
        has_any |= is_wanted[i] =
            !text || (is_pattern && name_patterns_match(&patterns, trace->regions.items[i].name));
    name_patterns_free(&patterns);
    if (has_any || !text)
        return true;
    for (size_t i = 0; i < trace->regions.count; i++)
        has_any |= is_wanted[i] = strcasestr(trace->regions.items[i].name, text) != NULL;
    return has_any;
}

static bool find_neighbour(struct search *search, struct feed *feed, struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    bool *is_wanted = memory_zeroed(trace->regions.count, sizeof *is_wanted), done = true;
    struct call_search calls = {is_wanted, .from = search->from.time, .best = {EVT_NONE}};
    const struct scope scopes[] = {{SCOPE_LOCATIONS, &search->from.location, 1}, {SCOPE_ALL}};
    size_t scope_count = !choose_regions(search->pattern, trace, is_wanted) ? 0 : search->pattern ? 2 : 1;
    for (size_t i = 0; done && i < scope_count; i++) {
        calls.from = search->from.time - (search->kind == SEARCH_ANY);
        done = search->kind == SEARCH_PREVIOUS || look(&calls, feed, scopes[i], 1, fault);
        calls.from = search->from.time;
        done = done && (search->kind == SEARCH_NEXT || look(&calls, feed, scopes[i], -1, fault));
    }
    free(is_wanted);
    search->found = calls.best;
    const char *side = search->kind == SEARCH_NEXT       ? "later "
                       : search->kind == SEARCH_PREVIOUS ? "earlier "
                                                         : "";
    if (search->found.location == EVT_NONE)
        search->remark = search->pattern ? memory_printf("No %scall matches '%s'.", scope_count ? side : "",
                                                         search->pattern)
                                         : memory_printf("This row has no %scall.", side);
    return done;
}

static bool find_longest(struct search *search, struct feed *feed, struct fault *fault)
{
    struct longest_calls longest = {.limit = 1};
    struct scope scope = {search->rank == EVT_NONE ? SCOPE_ALL : SCOPE_RANKS, &search->rank, 1};
    struct excerpt excerpt = scope_clipped(&scope, search->window, feed_trace(feed));
    struct pass pass = longest_calls_pass(&longest);
    bool done = name_patterns_add(&longest.regions, search->pattern, fault) &&
                driver_run_excerpt(feed, &excerpt, &pass, 1, fault);
    const struct listed_call *call = longest.calls.items;
    if (done && longest.calls.count)
        search->found =
            (struct spot){call->location, call->region, max_i64(call->start, search->window.start)};
    else
        search->remark = memory_printf("No single call of that region lies here.");
    longest_calls_free(&longest);
    return done;
}

bool search_read(void *job, struct feed *feed, struct fault *fault)
{
    struct search *search = job;
    search->found.location = EVT_NONE;
    if (search->kind == SEARCH_PARTNER)
        return partner_find(&search->event, feed, &search->found, &search->remark, fault);
    return search->kind == SEARCH_LONGEST ? find_longest(search, feed, fault)
                                          : find_neighbour(search, feed, fault);
}

void search_free(struct search *search)
{
    free(search->pattern);
    free(search->remark);
    *search = (struct search){0};
}
