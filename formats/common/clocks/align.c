#include "formats/common/clocks/align.h"

#include <inttypes.h>
#include <math.h>

#include "base/text/text.h"
#include "engine/parallel.h"
#include "evt/parked.h"
#include "formats/common/clocks/fit.h"
#include "formats/common/import/import_state.h"
#include "spill/hoard.h"

/* Blocks go to the scratch file and come back in batches that fit in the cache. */
enum { BATCH_SIZE = 256 << 10 };

/* A store holds the blocks of some locations. There is one for each job, so that threads seldom wait for each
 * other. */
struct store {
    pthread_mutex_t lock;
    struct encoder encoder;
    struct bytes batch; /* the latest blocks */
    struct hoard hoard; /* the earlier ones */
    ARRAY(struct spill_extent) hoarded_batches;
    struct sync_finder finder;
    struct fault fault;
    uint32_t open_locations; /* under the alignment's lock */
};

struct held_location {
    struct store *store; /* NULL until its first block */
    uint32_t rank;
    bool is_kept; /* by this shard */
    struct clock_correction correction;
};

struct alignment {
    struct import *import;
    struct clock_source source;
    struct store *stores;

    pthread_mutex_t lock;
    ARRAY(struct held_location) locations;
    struct sorter *syncs;
};

static struct store *idlest_store(const struct alignment *alignment)
{
    struct store *idlest = alignment->stores;
    for (unsigned i = 1; i < alignment->import->options.jobs; i++)
        if (alignment->stores[i].open_locations < idlest->open_locations)
            idlest = &alignment->stores[i];
    return idlest;
}

static struct held_location find_store(struct alignment *alignment, const struct evt_block *block)
{
    pthread_mutex_lock(&alignment->lock);
    struct held_location *location = array_at(&alignment->locations, block->location);
    if (!location->store) {
        location->rank = evt_copy_location(alignment->import->trace, block->location).rank;
        location->is_kept = import_writes_rank(alignment->import, location->rank);
        location->store = idlest_store(alignment);
        location->store->open_locations++;
    }
    location->store->open_locations -= block->last;
    struct held_location found = *location;
    pthread_mutex_unlock(&alignment->lock);
    return found;
}

static void park_block(struct store *store, const struct evt_block *block, uint32_t rank)
{
    if (!evt_park_block(&store->encoder, block, &store->batch))
        fault_set(&store->fault, FAULT_INPUT, "rank %" PRIu32 ": time runs backwards, or is out of range",
                  rank);
    if (store->batch.count < BATCH_SIZE)
        return;
    hoard_add(&store->hoard, &store->batch, array_push(&store->hoarded_batches), &store->fault);
    store->batch.count = 0;
}

static void hold_block(void *context, const struct evt_block *block)
{
    struct alignment *alignment = context;
    struct held_location location = find_store(alignment, block);
    struct store *store = location.store;
    pthread_mutex_lock(&store->lock);
    if (location.is_kept && store->fault.kind == FAULT_NONE)
        park_block(store, block, location.rank);
    sync_finder_take(&store->finder, alignment->import->trace, block);
    pthread_mutex_lock(&alignment->lock);
    sync_finder_hand_over(&store->finder, alignment->syncs);
    pthread_mutex_unlock(&alignment->lock);
    pthread_mutex_unlock(&store->lock);
}

void align_clocks(struct import *import, const struct clock_source *source)
{
    if (import->options.raw_clock) {
        if (source->agreement != CLOCKS_CLOSE)
            evt_set_flags(import->trace, EVT_UNALIGNED);
        if (source->epoch)
            import_set_epoch(import, source->epoch);
        return;
    }
    struct alignment *alignment = import->state->alignment = memory_zeroed(1, sizeof *alignment);
    *alignment = (struct alignment){.import = import,
                                    .source = *source,
                                    .stores = memory_zeroed(import->options.jobs, sizeof *alignment->stores),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .syncs = syncs_new_sorter()};
    for (unsigned i = 0; i < import->options.jobs; i++)
        alignment->stores[i] = (struct store){PTHREAD_MUTEX_INITIALIZER};
    import->state->reads_all_ranks = true;
    evt_writer_divert(import->writer, hold_block, alignment);
}

/* Numbers the ranks that have a thread with records, and returns them in ascending order. The caller frees
 * the array. */
static uint32_t *number_clocks(const struct alignment *alignment, struct map *clock_of_rank)
{
    const struct evt_trace *trace = alignment->import->trace;
    uint32_t *sorted = evt_sorted_locations(trace),
             *ranks = memory_zeroed(trace->locations.count, sizeof *ranks);
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[sorted[i]];
        if (location->kind == EVT_THREAD && sorted[i] < alignment->locations.count &&
            alignment->locations.items[sorted[i]].store)
            ranks[map_number(clock_of_rank, location->rank)] = location->rank;
    }
    free(sorted);
    return ranks;
}

static void store_number(struct evt_trace *trace, uint32_t rank, const char *key, int64_t number)
{
    char digits[NUMBER_TEXT_SIZE];
    *text_put_integer(digits, number) = '\0';
    evt_add_metadata(trace, rank, key, digits);
}

static void describe_correction(const struct alignment *alignment, uint32_t rank,
                                struct clock_correction correction)
{
    struct evt_trace *trace = alignment->import->trace;
    bool is_untouched =
        alignment->source.agreement == CLOCKS_CLOSE && !correction.offset && correction.drift == 0;
    if (is_untouched || !import_writes_rank(alignment->import, rank))
        return;
    store_number(trace, rank, EVT_KEY_OFFSET, correction.offset);
    if (correction.drift != 0)
        store_number(trace, rank, "clock.drift_ppb", llround(correction.drift * 1e9));
    evt_note(trace, EVT_GUESSED, "rank clock offsets, from the calls that synchronise the ranks", 1);
}

static void apply_fit(struct alignment *alignment, struct syncs *syncs, const uint32_t *ranks,
                      const struct map *clock_of_rank)
{
    struct import *import = alignment->import;
    struct clock_correction *corrections = memory_zeroed(syncs->clock_count + 1, sizeof *corrections);
    bool is_fitted = syncs->clock_count > 1 && fit_clocks(syncs, &alignment->source, corrections);
    if (!is_fitted && syncs->clock_count > 1 && alignment->source.agreement == CLOCKS_UNRELATED)
        evt_set_flags(import->trace, EVT_UNALIGNED);
    if (!is_fitted && syncs->clock_count > 1 && alignment->source.agreement == CLOCKS_ROUGH)
        import_note(import, EVT_NONE, EVT_GUESSED, "rank clock offsets, from start times alone",
                    syncs->clock_count);
    for (uint32_t clock = 0; is_fitted && clock < syncs->clock_count; clock++)
        describe_correction(alignment, ranks[clock], corrections[clock]);
    for (size_t id = 0; id < alignment->locations.count; id++) {
        uint32_t clock = map_get(clock_of_rank, alignment->locations.items[id].rank);
        alignment->locations.items[id].correction =
            corrections[clock == MAP_ABSENT ? syncs->clock_count : clock];
    }
    if (alignment->source.epoch)
        import_set_epoch(import, alignment->source.epoch - corrections[0].offset);
    free(corrections);
}

static bool choose_corrections(struct alignment *alignment, struct fault *fault)
{
    struct map clock_of_rank = {0};
    uint32_t *ranks = number_clocks(alignment, &clock_of_rank);
    struct syncs syncs;
    bool done = syncs_join(&syncs, alignment->syncs, &clock_of_rank, fault);
    sorter_free(alignment->syncs);
    alignment->syncs = NULL;
    if (done)
        apply_fit(alignment, &syncs, ranks, &clock_of_rank);
    done = done && paged_ok(&syncs.parts, fault);
    paged_free(&syncs.parts);
    map_free(&clock_of_rank);
    free(ranks);
    return done;
}

static void stretch_duration(struct clock_correction correction, int64_t end, int64_t *duration)
{
    if (*duration > 0 && *duration < EVT_TIME_LIMIT / 4)
        *duration = corrected_time(correction, end) - corrected_time(correction, end - *duration);
}

static void correct_drift(struct evt_block *block, struct clock_correction correction)
{
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        if (record->kind == EVT_COLLECTIVE)
            stretch_duration(correction, record->time, &block->details.items[detail].collective.duration);
        else if (record->kind == EVT_IO)
            stretch_duration(correction, record->time, &block->details.items[detail].io.duration);
    }
    for (size_t i = 0; i < block->records.count; i++)
        block->records.items[i].time = corrected_time(correction, block->records.items[i].time);
    block->encoded = (struct cursor){0};
}

static bool write_batch(const struct alignment *alignment, struct bytes *batch, struct fault *fault)
{
    struct evt_writer *writer = alignment->import->writer;
    struct decoder decoder = {0};
    struct evt_block block = {0};
    const char *problem = NULL;
    memset(bytes_room(batch, CODEC_PADDING), 0, CODEC_PADDING);
    for (struct cursor rest = cursor_over(batch->items, batch->count); cursor_left(&rest) && !problem;) {
        struct parked_block parked = evt_next_parked(&rest);
        struct clock_correction correction = alignment->locations.items[parked.location].correction;
        if (correction.drift == 0) {
            evt_write_parked(writer, &parked, correction.offset);
        } else if (!(problem = evt_decode_parked(&decoder, &parked, &block))) {
            correct_drift(&block, correction);
            evt_write_block(writer, &block);
        }
    }
    decoder_free(&decoder);
    evt_block_free(&block);
    return problem
               ? failf(fault, "a block that was held back for aligning the clocks is damaged: %s", problem)
               : evt_writer_ok(writer, fault);
}

static bool write_store(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct alignment *alignment = context;
    struct store *store = &alignment->stores[task];
    struct bytes batch = {0};
    bool done = fault_forward(fault, &store->fault);
    for (size_t i = 0; done && i < store->hoarded_batches.count; i++) {
        struct spill_extent extent = store->hoarded_batches.items[i];
        array_reserve(&batch, extent.size);
        batch.count = extent.size;
        done = hoard_read(&store->hoard, extent, batch.items, fault) && write_batch(alignment, &batch, fault);
    }
    array_free(&batch);
    return done && write_batch(alignment, &store->batch, fault);
}

bool align_write(struct import *import, struct fault *fault)
{
    struct alignment *alignment = import->state->alignment;
    if (!alignment)
        return true;
    evt_writer_divert(import->writer, NULL, NULL);
    import->state->reads_all_ranks = false;
    if (import->options.shard > 0) /* the first shard has made the same notes */
        evt_forget_notes(import->trace);
    return choose_corrections(alignment, fault) &&
           parallel_run(import->options.jobs, import->options.jobs, write_store, alignment, fault);
}

void align_free(struct import *import)
{
    struct alignment *alignment = import->state->alignment;
    if (!alignment)
        return;
    for (unsigned i = 0; i < import->options.jobs; i++) {
        struct store *store = &alignment->stores[i];
        encoder_free(&store->encoder);
        array_free(&store->batch);
        hoard_free(&store->hoard);
        array_free(&store->hoarded_batches);
        sync_finder_free(&store->finder);
    }
    free(alignment->stores);
    array_free(&alignment->locations);
    sorter_free(alignment->syncs);
    free(alignment);
}
