#include "engine/driver.h"

#include <limits.h>

#include "engine/clipper.h"
#include "engine/dealer.h"

/* What a thread keeps for one pass and one location. */
struct location_slot {
    void *state;
    ARRAY(uint32_t) open_tags; /* by depth */
};

struct worker {
    const struct run *run;                     /* NULL if the thread was not used */
    void **parts;                              /* by pass */
    ARRAY(struct location_slot *) by_location; /* each by pass; NULL unless the location is under way */
    struct call_walker walker;
    ARRAY(uint32_t) tags;
};

struct run {
    const struct dealing *dealing;
    const struct evt_trace *trace;
    const struct pass *passes;
    size_t pass_count;
    unsigned needs;
    pthread_mutex_t *turns; /* by pass */
    struct worker *workers;
};

static struct location_slot *new_slots(const struct run *run)
{
    struct location_slot *slots = memory_zeroed(run->pass_count, sizeof *slots);
    for (size_t i = 0; i < run->pass_count; i++)
        slots[i].state = memory_zeroed(1, run->passes[i].location_size);
    return slots;
}

static void free_slots(const struct run *run, struct location_slot **slots)
{
    for (size_t i = 0; *slots && i < run->pass_count; i++) {
        if (run->passes[i].free_location)
            run->passes[i].free_location((*slots)[i].state);
        free((*slots)[i].state);
        array_free(&(*slots)[i].open_tags);
    }
    free(*slots);
    *slots = NULL;
}

static uint32_t *restore_tags(struct worker *worker, struct location_slot *slot,
                              const struct block_calls *calls)
{
    uint32_t *tags = array_reserve(&worker->tags, calls->count);
    array_extend(&slot->open_tags, calls->base_depth + max_size(calls->first_new, calls->open_count));
    return memcpy(tags, slot->open_tags.items + calls->base_depth, calls->first_new * sizeof *tags);
}

static void save_tags(struct location_slot *slot, const struct block_calls *calls, const uint32_t *tags)
{
    for (uint32_t i = 1; i < calls->open_count; i++)
        slot->open_tags.items[calls->base_depth + i] = tags[calls->open[i]];
}

static bool visit_pass(const struct pass *pass, const struct visit *visit, bool is_first, struct fault *fault)
{
    return (!is_first || !pass->begin_location || pass->begin_location(visit, fault)) &&
           (!pass->take_block || pass->take_block(visit, fault)) &&
           (!visit->block->last || !pass->end_location || pass->end_location(visit, fault));
}

static bool show_block(void *context, const struct evt_block *block, struct fault *fault)
{
    struct worker *worker = context;
    const struct run *run = worker->run;
    struct location_slot **slots = array_at(&worker->by_location, block->location);
    bool is_first = !*slots;
    if (is_first)
        *slots = new_slots(run);
    const struct block_calls *calls = run->needs & PASS_CALLS ? calls_of(&worker->walker, block) : NULL;

    bool done = true;
    for (size_t i = 0; done && i < run->pass_count; i++) {
        const struct pass *pass = &run->passes[i];
        struct location_slot *slot = &(*slots)[i];
        bool has_tags = calls && pass->needs & PASS_CALLS;
        struct visit visit = {.trace = run->trace,
                              .block = block,
                              .calls = calls,
                              .tags = has_tags ? restore_tags(worker, slot, calls) : NULL,
                              .result = pass->result,
                              .part = worker->parts[i],
                              .location = slot->state};
        if (pass->needs & PASS_ONE_AT_A_TIME)
            pthread_mutex_lock(&run->turns[i]);
        done = visit_pass(pass, &visit, is_first, fault);
        if (pass->needs & PASS_ONE_AT_A_TIME)
            pthread_mutex_unlock(&run->turns[i]);
        if (has_tags)
            save_tags(slot, calls, visit.tags);
    }
    if (block->last)
        free_slots(run, slots);
    return done;
}

static bool work(void *context, unsigned number, struct matcher *blocks, struct fault *fault)
{
    const struct run *run = context;
    struct worker worker = {.run = run, .parts = memory_zeroed(run->pass_count, sizeof(void *))};
    for (size_t i = 0; i < run->pass_count; i++)
        worker.parts[i] = memory_zeroed(1, run->passes[i].part_size);

    const struct excerpt *excerpt = run->dealing->excerpt;
    struct clipper *clipper = excerpt && excerpt->is_clipped
                                  ? clipper_new(excerpt, run->dealing->matching.trace, show_block, &worker)
                                  : NULL;
    const struct evt_block *block;
    enum step step;
    while ((step = matcher_next(blocks, &block, fault)) == STEP_ITEM &&
           dealing_goes_on(run->dealing, fault) &&
           (clipper ? clipper_take(clipper, block, fault) : show_block(&worker, block, fault)))
        continue;
    clipper_free(clipper);

    for (size_t i = 0; i < worker.by_location.count; i++)
        free_slots(run, &worker.by_location.items[i]);
    array_free(&worker.by_location);
    call_walker_free(&worker.walker);
    array_free(&worker.tags);
    run->workers[number] = worker;
    return step == STEP_END;
}

/* Folds the threads' parts into a pass's result if all has gone well so far, and frees them in any case. */
static bool conclude(const struct run *run, size_t index, unsigned jobs, bool done, struct fault *fault)
{
    const struct pass *pass = &run->passes[index];
    for (const struct worker *worker = run->workers; worker < run->workers + jobs; worker++) {
        if (!worker->run)
            continue;
        void *part = worker->parts[index];
        done = done && (!pass->combine || pass->combine(pass->result, part, run->trace, fault));
        if (pass->free_part)
            pass->free_part(part);
        free(part);
    }
    return done && (!pass->finish || pass->finish(pass->result, run->trace, fault));
}

static enum decoding needed_decoding(const struct run *run)
{
    unsigned shared_needs = run->dealing->matching.numbers_messages ? 0 : UINT_MAX;
    for (size_t i = 0; i < run->pass_count; i++)
        shared_needs &= run->passes[i].needs;
    if (shared_needs & PASS_ONLY_FORWARDS && !run->dealing->excerpt)
        return DECODE_SKETCH;
    return shared_needs & PASS_NO_MESSAGES ? DECODE_WITHOUT_MESSAGES : DECODE_ALL;
}

bool driver_run_excerpt(struct feed *feed, const struct excerpt *excerpt, const struct pass *passes,
                        size_t count, struct fault *fault)
{
    struct run run = {.trace = feed_trace(feed), .passes = passes, .pass_count = count};
    run.turns = memory_zeroed(count, sizeof(pthread_mutex_t));
    for (size_t i = 0; i < count; i++) {
        run.needs |= passes[i].needs;
        pthread_mutex_init(&run.turns[i], NULL);
    }
    struct dealing dealing = {.reader = feed_reader(feed),
                              .excerpt = excerpt,
                              .watch = feed_watch(feed),
                              .jobs = feed_jobs(feed),
                              .keeps_ranks_whole = run.needs & PASS_WHOLE_RANKS,
                              .keeps_stored_order = run.needs & PASS_STORED_ORDER,
                              .wants_few_threads = run.needs & PASS_FEW_THREADS,
                              .work = work,
                              .context = &run};
    run.dealing = &dealing;
    run.workers = memory_zeroed(dealing.jobs, sizeof *run.workers);

    bool done = feed_begin_reading(feed, run.needs & PASS_IDENTITIES, &dealing.matching, fault);
    dealing.decoding = needed_decoding(&run);
    reader_set_decoding(dealing.reader, dealing.decoding);
    done = done && deal(&dealing, fault);
    reader_set_decoding(dealing.reader, DECODE_ALL);
    for (size_t i = 0; i < count; i++) {
        done = conclude(&run, i, dealing.jobs, done, fault);
        pthread_mutex_destroy(&run.turns[i]);
    }
    for (unsigned i = 0; i < dealing.jobs; i++)
        free(run.workers[i].parts);
    free(run.workers);
    free(run.turns);
    return done;
}

bool driver_run(struct feed *feed, const struct pass *passes, size_t count, struct fault *fault)
{
    return driver_run_excerpt(feed, NULL, passes, count, fault);
}

static void ignore_block(void *context, const struct listed_block *listed, const struct index_entry *entry)
{
    (void)context, (void)listed, (void)entry;
}

bool driver_read_definitions(struct feed *feed, struct fault *fault)
{
    struct evt_reader *reader = feed_reader(feed);
    enum step step = reader_walk_index(reader, ignore_block, NULL, fault);
    struct listed_block listed;
    if (step == STEP_END)
        while ((step = reader_next_listed(reader, &listed, fault)) == STEP_ITEM)
            continue;
    return step != STEP_FAILED && evt_reader_rewind(reader, fault);
}
