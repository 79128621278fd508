#include "analysis/time/overview.h"

#include "base/order.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/open_calls.h"
#include "engine/place.h"

/* The fewer bands there are, the finer their bins can be. Memory grows with the number of locations times the
 * number of samples, so a trace with very many locations gets fewer samples and bins. */
enum {
    BANDS_PER_REALM = 64,
    MOST_CELLS = 1 << 17,
    MOST_BINS = 1 << 14,
    LEAST_BINS = 16,
    MOST_SAMPLES = 1 << 21,
    MOST_SAMPLES_PER_BIN = 16,
};

/* A sample is one of these, or FIRST_REGION plus a region. */
enum { NOT_RECORDED, OUTSIDE_ANY_CALL, FIRST_REGION };

struct sampler {
    struct overview_row row;
    uint32_t next; /* the first sample that has not been taken */
    bool has_worked, is_paused;
};

/* No bin is shorter than a nanosecond, unless the whole run is. */
static void choose_bins(struct overview *overview, const struct evt_trace *trace)
{
    size_t in_realm[REALM_COUNT] = {0};
    for (size_t i = 0; i < trace->locations.count; i++)
        in_realm[realm_of(&trace->locations.items[i])]++;
    size_t bands =
        min_size(in_realm[REALM_CPU], BANDS_PER_REALM) + min_size(in_realm[REALM_GPU], BANDS_PER_REALM);
    size_t samples =
        max_size(LEAST_BINS, MOST_SAMPLES / max_size(1, in_realm[REALM_CPU] + in_realm[REALM_GPU]));
    size_t bins = min_size(samples, min_size(MOST_BINS, MOST_CELLS / max_size(1, bands)));
    bins = (size_t)max_i64(1, min_i64((int64_t)bins, trace->span.end - trace->span.start));
    overview->bins = (struct bins){trace->span, (uint32_t)bins};
    overview->samples_per_bin = (uint32_t)min_size(samples / bins, MOST_SAMPLES_PER_BIN);
}

/* Takes the samples that lie before a time. The run is divided into equal parts with one sample each. A
 * sample's offset within its part advances by the golden ratio, so that no rhythm of the program can stay in
 * step with the samples. */
static void sample_until(const struct visit *visit, int64_t end, struct call_cursor *cursor,
                         bool takes_samples)
{
    const struct overview *overview = visit->result;
    const struct call *calls = visit->calls->calls;
    struct sampler *sampler = visit->location;
    struct evt_span span = overview->bins.span;
    uint32_t count = overview->bins.count * overview->samples_per_bin;
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    double step = (double)(span.end - span.start) / count;
    for (; sampler->next < count; sampler->next++) {
        double offset = (uint32_t)((sampler->next + rank) * 0x9e3779b9U) / 0x1p32;
        int64_t time = span.start + (int64_t)((sampler->next + offset) * step);
        if (time >= end)
            return;
        for (; cursor->next < visit->calls->count && calls[cursor->next].start <= time; cursor->next++)
            cursor->innermost = cursor->next;
        while (call_has_ended(&calls[cursor->innermost]) && calls[cursor->innermost].end <= time)
            cursor->innermost = calls[cursor->innermost].parent;
        if (takes_samples)
            sampler->row.samples[sampler->next] = FIRST_REGION + calls[cursor->innermost].region;
    }
}

_Static_assert((uint32_t)(FIRST_REGION + EVT_NONE) == OUTSIDE_ANY_CALL,
               "the region outside calls is EVT_NONE");

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct overview *overview = visit->result;
    struct sampler *sampler = visit->location;
    const struct evt_block *block = visit->block;
    if (!block->records.count || realm_of(&visit->trace->locations.items[block->location]) == REALM_ASIDE ||
        visit->trace->flags & EVT_PROFILE)
        return true;
    struct call_cursor cursor = call_cursor_start(visit->calls);
    if (!sampler->row.samples) {
        pthread_mutex_lock(&overview->lock);
        if (!overview->bins.count)
            choose_bins(overview, visit->trace);
        pthread_mutex_unlock(&overview->lock);
        sampler->row.location = block->location;
        sampler->row.samples =
            memory_zeroed((size_t)overview->bins.count * overview->samples_per_bin, sizeof(uint32_t));
        sample_until(visit, block->records.items[0].time, &cursor, false);
    }
    for (uint32_t i = visit->calls->first_new; i < visit->calls->count && !sampler->row.computes_outside;
         i++) {
        enum evt_class category = visit->trace->regions.items[visit->calls->calls[i].region].category;
        sampler->has_worked |= category != EVT_CLASS_SUMMARY;
        sampler->row.computes_outside = category == EVT_CLASS_MPI;
    }
    for (size_t i = 0; i < block->details.count; i++) {
        if (evt_owner(block, i)->kind != EVT_GAP)
            continue;
        sample_until(visit, evt_owner(block, i)->time, &cursor, !sampler->is_paused);
        sampler->is_paused = !block->details.items[i].gap.ends;
        sampler->row.has_gaps = true;
    }
    sample_until(visit, block->records.items[block->records.count - 1].time, &cursor, !sampler->is_paused);
    return true;
}

static bool keep_row(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct overview *overview = visit->result;
    struct sampler *sampler = visit->location;
    if (sampler->has_worked) {
        pthread_mutex_lock(&overview->lock);
        *array_push(&overview->rows) = sampler->row;
        pthread_mutex_unlock(&overview->lock);
        sampler->row.samples = NULL;
    }
    return true;
}

static enum realm realm_of_row(const struct evt_trace *trace, const struct overview_row *row)
{
    return realm_of(&trace->locations.items[row->location]);
}

static void sort_rows(struct overview *overview, const struct evt_trace *trace)
{
    uint32_t *positions = evt_location_positions(trace);
    struct order order = {0};
    for (uint32_t i = 0; i < overview->rows.count; i++) {
        const struct overview_row *row = &overview->rows.items[i];
        order_add(&order, map_pair(realm_of_row(trace, row), positions[row->location]), i);
    }
    order_sort(&order);
    order_apply(&order, overview->rows.items, sizeof *overview->rows.items);
    array_free(&order);
    free(positions);
}

static bool group_rows(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct overview *overview = result;
    const struct overview_row *rows = overview->rows.items;
    sort_rows(overview, trace);
    bool has_all_calls = !evt_find_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS);
    for (size_t i = 0; i < overview->rows.count; i++)
        overview->rows.items[i].computes_outside &= has_all_calls;
    for (uint32_t first = 0, end = 0; first < overview->rows.count; first = end) {
        while (end < overview->rows.count &&
               realm_of_row(trace, &rows[end]) == realm_of_row(trace, &rows[first]))
            end++;
        uint32_t size = (end - first + BANDS_PER_REALM - 1) / BANDS_PER_REALM;
        for (uint32_t row = first; row < end; row += size)
            *array_push(&overview->bands) = (struct overview_band){row, (uint32_t)min_size(size, end - row)};
    }
    return true;
}

static void free_sampler(void *sampler)
{
    free(((struct sampler *)sampler)->row.samples);
}

struct pass overview_pass(struct overview *overview)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = overview,
                         .location_size = sizeof(struct sampler),
                         .take_block = take_block,
                         .end_location = keep_row,
                         .finish = group_rows,
                         .free_location = free_sampler};
}

/* Shares out one cell's slices among the shades that occur in it. What a shade loses to rounding stays in
 * `credit` for the band's next cell, so that the shares are right over any stretch of bins. */
static void slice_cell(const uint32_t hits[SHADE_COUNT], double all, double credit[SHADE_COUNT],
                       uint8_t *slices)
{
    uint8_t present[SHADE_COUNT], counts[SHADE_COUNT] = {0};
    size_t count = 0;
    for (uint8_t shade = 0; shade < (uint8_t)SHADE_COUNT; shade++) {
        if (hits[shade]) {
            credit[shade] += OVERVIEW_SLICES * hits[shade] / all;
            present[count++] = shade;
        }
    }
    for (size_t slice = 0; slice < OVERVIEW_SLICES; slice++) {
        uint8_t owed = count ? present[0] : SHADE_NOTHING;
        for (size_t i = 1; i < count; i++)
            owed = credit[present[i]] > credit[owed] ? present[i] : owed;
        credit[owed]--;
        counts[owed]++;
    }
    for (uint8_t shade = 0; shade < (uint8_t)SHADE_COUNT; shade++)
        for (; counts[shade]; counts[shade]--)
            *slices++ = shade;
}

/* `shades` has the shade for each value that a sample can have. */
static void add_band(struct overview *overview, struct overview_band band, const uint8_t *shades)
{
    uint32_t per_bin = overview->samples_per_bin;
    double credit[SHADE_COUNT] = {0};
    for (size_t bin = 0; bin < overview->bins.count; bin++) {
        uint32_t hits[SHADE_COUNT] = {0};
        for (uint32_t member = 0; member < band.size; member++) {
            const struct overview_row *row = &overview->rows.items[band.first + member];
            for (const uint32_t *sample = &row->samples[bin * per_bin];
                 sample < &row->samples[(bin + 1) * per_bin]; sample++)
                hits[shades[*sample == OUTSIDE_ANY_CALL && !row->computes_outside ? NOT_RECORDED
                                                                                  : *sample]]++;
        }
        size_t start = overview->slices.count;
        array_extend(&overview->slices, start + OVERVIEW_SLICES);
        slice_cell(hits, (double)band.size * per_bin, credit, &overview->slices.items[start]);
    }
}

static uint8_t shade_of(const struct evt_region *region, const char *const *names, size_t count)
{
    if (region->category == EVT_CLASS_SUMMARY)
        return SHADE_NOTHING;
    for (size_t shade = 0; shade < count; shade++)
        if (text_equals(region->name, names[shade]))
            return (uint8_t)shade;
    return region->category == EVT_CLASS_MPI ? SHADE_OTHER_MPI : SHADE_OTHER;
}

void overview_shade(struct overview *overview, const struct evt_trace *trace, const char *const *names,
                    size_t count)
{
    uint8_t *shades = memory_zeroed(FIRST_REGION + trace->regions.count, sizeof *shades);
    shades[NOT_RECORDED] = SHADE_NOTHING;
    shades[OUTSIDE_ANY_CALL] = shade_of(&(struct evt_region){OUTSIDE_CALLS}, names, count);
    for (size_t i = 0; i < trace->regions.count; i++)
        shades[FIRST_REGION + i] = shade_of(&trace->regions.items[i], names, count);
    for (size_t band = 0; band < overview->bands.count; band++)
        add_band(overview, overview->bands.items[band], shades);
    free(shades);
}

void overview_free(struct overview *overview)
{
    for (size_t i = 0; i < overview->rows.count; i++)
        free(overview->rows.items[i].samples);
    array_free(&overview->rows);
    array_free(&overview->bands);
    array_free(&overview->slices);
}
