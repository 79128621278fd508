#include "analysis/pattern/pattern.h"

#include <math.h>

#include "base/hash.h"
#include "base/order.h"

enum { REMEMBERED_BEATS = 1024, MAX_STRIDE = 256, MIN_STRIDES = 3, RARE_ONE_IN = 20 };

/* Each round of a call site is normally a phase already. A phase is longer only if a few different rounds
 * take turns. */
enum { MAX_STRIDE_OF_SITES = 4 };

/* This is Iglewicz and Hoaglin's limit of 3.5 standard deviations, expressed in median absolute
 * deviations. */
static const double odd_deviations = 3.5 * 1.4826;

/* A cut is a moment on the thread. It holds running totals, so the difference of two cuts describes what lies
 * between them. */
struct cut {
    int64_t time, calls;
    uint64_t signature;
};

/* A beat is the start of a call that is no deeper than the marker. */
struct beat {
    struct cut cut;
    uint32_t symbol;
};

struct beats {
    struct beat recent[REMEMBERED_BEATS];
    uint64_t count;
};

struct region_traits {
    uint64_t key; /* what one call adds to a signature */
    uint32_t symbol;
    bool marks;
};

struct symbol_state {
    uint64_t first_segment; /* how many markers had passed at its first beat that followed a marker */
    /* The same for its last beat, and the number of segments in which it had a beat. */
    uint64_t last_segment, segments;
    int64_t last_call; /* the position of its last beat among the thread's calls */
};

struct cutter {
    struct marker marker;
    bool is_named;
    uint64_t markers_each, markers;
    ARRAY(struct region_traits) regions;
    ARRAY(struct symbol_state) symbols; /* up to the highest that had a beat */
    struct cut now;
    int64_t last_marker;          /* the position of the last marker among the thread's calls */
    uint32_t depth, marker_depth; /* marker_depth is 0 outside a marker */
    struct beats beats, beats_at_first_marker;
    uint64_t lead; /* the number of beats in a phase that come before its marker */
    ARRAY(struct cut) cuts;
    struct cut end; /* the end of the last beat that still belongs to the phase */
    bool has_strayed;
};

static const struct beat *beat_before(const struct beats *beats, uint64_t distance)
{
    return &beats->recent[(beats->count - 1 - distance) % REMEMBERED_BEATS];
}

/* Finds how many beats before its marker a phase begins. It goes back for as long as the beats before the
 * first two markers are the same. */
static void find_lead(struct cutter *cutter)
{
    const struct beats *first = &cutter->beats_at_first_marker;
    uint64_t limit = min_size(min_size(first->count, cutter->beats.count - first->count), REMEMBERED_BEATS);
    while (cutter->lead + 1 < limit && beat_before(first, cutter->lead + 1)->symbol ==
                                           beat_before(&cutter->beats, cutter->lead + 1)->symbol)
        cutter->lead++;
    cutter->cuts.items[0] = beat_before(first, cutter->lead)->cut;
}

static void pass_marker(struct cutter *cutter)
{
    if (cutter->markers == 0)
        cutter->beats_at_first_marker = cutter->beats;
    if (cutter->markers == 1 && !cutter->is_named)
        find_lead(cutter);
    if (cutter->markers++ % cutter->markers_each == 0) {
        struct cut cut = beat_before(&cutter->beats, cutter->lead)->cut;
        const struct cut *last = cutter->cuts.count ? &cutter->cuts.items[cutter->cuts.count - 1] : NULL;
        cut = !last || cut.calls > last->calls ? cut : cutter->now;
        *array_push(&cutter->cuts) = cut;
    }
    cutter->marker_depth = cutter->depth;
    cutter->has_strayed = false;
}

static void enter(struct cutter *cutter, const struct region_traits *region)
{
    bool is_marker =
        region->marks && (cutter->is_named ? !cutter->marker_depth : cutter->depth == cutter->marker.depth);
    bool is_inner = is_marker && cutter->markers &&
                    (uint64_t)(cutter->now.calls - cutter->last_marker) <= cutter->marker.inner_distance;
    if (is_marker || cutter->depth <= cutter->marker.depth) {
        struct symbol_state *state = array_at(&cutter->symbols, region->symbol);
        cutter->beats.recent[cutter->beats.count++ % REMEMBERED_BEATS] =
            (struct beat){cutter->now, region->symbol};
        if (!state->first_segment)
            state->first_segment = cutter->markers;
        state->segments += state->last_segment != cutter->markers;
        state->last_segment = cutter->markers;
        state->last_call = cutter->now.calls;
        /* The last phase ends before the first call that no earlier phase made. */
        cutter->has_strayed |= state->first_segment == cutter->markers;
    }
    if (is_marker)
        cutter->last_marker = cutter->now.calls;
    if (is_marker && !is_inner)
        pass_marker(cutter);
    cutter->now.calls++;
    cutter->now.signature += region->key;
}

static void leave(struct cutter *cutter, uint32_t symbol)
{
    bool ends_marker = cutter->depth == cutter->marker_depth;
    uint64_t first_segment = symbol < cutter->symbols.count ? cutter->symbols.items[symbol].first_segment : 0;
    if (ends_marker || (cutter->depth <= cutter->marker.depth && first_segment && !cutter->has_strayed))
        cutter->end = cutter->now;
    if (ends_marker)
        cutter->marker_depth = 0;
}

static void take_record(struct cutter *cutter, const struct evt_record *record)
{
    cutter->now.time = record->time;
    cutter->depth += evt_opens(record->kind);
    if (record->kind == EVT_ENTER)
        enter(cutter, &cutter->regions.items[record->subject]);
    if (evt_closes(record->kind)) {
        leave(cutter, cutter->regions.items[record->subject].symbol);
        cutter->depth--;
    }
}

/* Most calls lie too deep to be beats, and only add to the running totals. This takes their records without a
 * branch on enter or leave, and returns the first record that needs more. */
static const struct evt_record *skim(struct cutter *cutter, const struct evt_record *record,
                                     const struct evt_record *end)
{
    const struct region_traits *regions = cutter->regions.items;
    uint32_t depth = cutter->depth,
             deepest_beat = (uint32_t)max_size(cutter->marker.depth, cutter->marker_depth);
    bool may_mark = cutter->is_named && !cutter->marker_depth;
    struct cut now = cutter->now;
    for (; record < end; record++) {
        uint32_t opens = evt_opens(record->kind), enters = record->kind == EVT_ENTER;
        const struct region_traits *region = &regions[record->subject & -enters];
        if (UNLIKELY((depth + opens <= deepest_beat) | (may_mark & enters & region->marks)))
            break;
        depth += opens - evt_closes(record->kind);
        now.calls += enters;
        now.signature += region->key & -(uint64_t)enters;
    }
    cutter->depth = depth;
    cutter->now = now;
    return record;
}

static bool cut_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct cutter *cutter = visit->result;
    const struct evt_block *block = visit->block;
    if (block->location != cutter->marker.location || !block->records.count)
        return true;
    const struct evt_record *record = block->records.items, *end = record + block->records.count;
    while ((record = skim(cutter, record, end)) < end)
        take_record(cutter, record++);
    return true;
}

static bool goes_by_site(const struct cutter *cutter, const struct evt_trace *trace)
{
    return !cutter->marker.is_once_a_phase && symbol_has_site(call_symbol(trace, cutter->marker.region));
}

/* Returns whether the stretch after the last cut lacks a call site that most other stretches have. Such a
 * stretch only completes the phase before it. This happens when the program's setup has already passed the
 * marker once. */
static bool ends_in_remnant(const struct cutter *cutter)
{
    int64_t start = cutter->cuts.items[cutter->cuts.count - 1].calls;
    for (size_t i = 0; i < cutter->symbols.count; i++)
        if (2 * cutter->symbols.items[i].segments > cutter->markers &&
            cutter->symbols.items[i].last_call < start)
            return true;
    return false;
}

static bool is_of_rank(void *rank, const struct evt_location *location)
{
    return location->rank == *(const uint32_t *)rank;
}

static bool cut_thread(struct feed *feed, struct cutter *cutter, struct name_patterns *start,
                       struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    for (uint32_t i = 0; i < trace->regions.count; i++) {
        const struct evt_region *region = &trace->regions.items[i];
        uint32_t symbol = call_symbol(trace, i);
        *array_push(&cutter->regions) = (struct region_traits){
            .symbol = symbol,
            .key = hash_bytes(region->name, strlen(region->name)) *
                   (2 * hash_bytes(region->site, strlen(region->site)) + 1),
            .marks = cutter->is_named ? name_patterns_match(start, region->name)
                                      : symbol == call_symbol(trace, cutter->marker.region)};
    }
    uint32_t rank = trace->locations.items[cutter->marker.location].rank;
    struct excerpt excerpt = {
        {-EVT_TIME_LIMIT, EVT_TIME_LIMIT}, is_of_rank, &rank, .skips_other_ranks = true};
    if (!driver_run_excerpt(feed, &excerpt, &(struct pass){.result = cutter, .take_block = cut_block}, 1,
                            fault))
        return false;
    if (!cutter->markers || !goes_by_site(cutter, trace) || !ends_in_remnant(cutter))
        *array_push(&cutter->cuts) = cutter->end;
    else
        cutter->markers = (cutter->cuts.count - 1) * cutter->markers_each;
    return true;
}

static double mismatch_at(const struct cut *cuts, size_t segments, size_t stride)
{
    size_t differing = 0;
    for (size_t i = 0; i + stride < segments; i++)
        differing += cuts[i + 1].signature - cuts[i].signature !=
                     cuts[i + stride + 1].signature - cuts[i + stride].signature;
    return (double)differing / (double)(segments - stride);
}

/* Returns how many segments make a phase. That is the smallest stride at which their calls agree about as
 * well as at any other. */
static size_t find_stride(const struct cut *cuts, size_t segments, size_t most)
{
    static const double worst_agreement = 0.3;
    static const double noise = 0.02;
    size_t longest = min_size(most, segments / MIN_STRIDES);
    double mismatches[MAX_STRIDE + 1];
    double least = 1;
    for (size_t stride = 1; stride <= longest; stride++) {
        mismatches[stride] = mismatch_at(cuts, segments, stride);
        least = fmin(least, mismatches[stride]);
    }
    for (size_t stride = 1; stride <= longest && least <= worst_agreement; stride++)
        if (mismatches[stride] <= 2 * least + noise)
            return stride;
    return 1;
}

static void list_occurrences(const struct cutter *cutter, const struct evt_trace *trace,
                             struct pattern *pattern)
{
    const struct cut *cuts = cutter->cuts.items;
    size_t segments = cutter->cuts.count - 1;
    size_t stride =
        cutter->marker.is_once_a_phase
            ? 1
            : find_stride(cuts, segments, goes_by_site(cutter, trace) ? MAX_STRIDE_OF_SITES : MAX_STRIDE);
    pattern->markers_each = cutter->markers_each * stride;
    for (size_t i = 0; i < segments; i += stride) {
        const struct cut *end = &cuts[min_size(i + stride, segments)];
        *array_push(&pattern->occurrences) = (struct occurrence){
            .start = cuts[i].time,
            .end = end->time,
            .calls = end->calls - cuts[i].calls,
            .signature = end->signature - cuts[i].signature,
        };
    }
    if (segments && cutter->markers % pattern->markers_each)
        pattern->occurrences.items[pattern->occurrences.count - 1].oddities = ODD_INCOMPLETE;
}

static void judge_lengths(struct pattern *pattern, size_t count, double tolerance)
{
    struct occurrence *occurrences = pattern->occurrences.items;
    double *values = memory_zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(occurrences[i].end - occurrences[i].start);
    pattern->median = sort_for_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - pattern->median);
    double limit = fmax(odd_deviations * sort_for_median(values, count), tolerance * pattern->median);
    for (size_t i = 0; i < count; i++) {
        double excess = (double)(occurrences[i].end - occurrences[i].start) - pattern->median;
        /* The last occurrence does not include a pause before a next one, so it is often short. */
        bool is_last = i + 1 == pattern->occurrences.count;
        occurrences[i].oddities |= excess > limit ? ODD_SLOW : -excess > limit && !is_last ? ODD_FAST : 0;
    }
    free(values);
}

static void judge_calls(struct occurrence *occurrences, size_t count)
{
    struct map tallies = {0};
    size_t commonest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t tally = map_get(&tallies, occurrences[i].signature);
        tally = tally == MAP_ABSENT ? 1 : tally + 1;
        map_put(&tallies, occurrences[i].signature, tally);
        commonest = max_size(commonest, tally);
    }
    for (size_t i = 0; i < count && commonest > 1 && 2 * commonest > count; i++) {
        size_t tally = map_get(&tallies, occurrences[i].signature);
        if (tally == 1 || tally * RARE_ONE_IN < count)
            occurrences[i].oddities |= ODD_CALLS;
    }
    map_free(&tallies);
}

static void judge(struct pattern *pattern, double tolerance)
{
    size_t count = pattern->occurrences.count;
    if (count && pattern->occurrences.items[count - 1].oddities & ODD_INCOMPLETE)
        count--;
    if (!count)
        return;
    judge_lengths(pattern, count, tolerance);
    judge_calls(pattern->occurrences.items, count);
}

bool pattern_find(struct pattern *pattern, struct feed *feed, double tolerance, struct fault *fault)
{
    const struct marker *marker = &pattern->search.best;
    if (marker->region == EVT_NONE)
        return true;
    struct cutter *cutter = memory_zeroed(1, sizeof *cutter);
    cutter->marker = *marker;
    cutter->is_named = pattern->search.start.list.count;
    cutter->markers_each = (marker->calls + PATTERN_MAX_OCCURRENCES - 1) / PATTERN_MAX_OCCURRENCES;
    bool done = cut_thread(feed, cutter, &pattern->search.start, fault);
    if (done && cutter->markers) {
        list_occurrences(cutter, feed_trace(feed), pattern);
        judge(pattern, tolerance);
    }
    array_free(&cutter->regions);
    array_free(&cutter->symbols);
    array_free(&cutter->cuts);
    free(cutter);
    return done;
}

void pattern_free(void *result)
{
    struct pattern *pattern = result;
    name_patterns_free(&pattern->search.start);
    array_free(&pattern->occurrences);
}
