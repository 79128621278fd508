/* There is a matcher for each thread. A rank stays with the one that was least busy when it began, so the
 * threads of a reader seldom wait for each other. */
#include "formats/common/import/numbering.h"

#include "engine/parallel.h"
#include "evt/match/messages.h"
#include "formats/common/import/import_state.h"

struct shared_matcher {
    pthread_mutex_t lock;
    struct message_matcher *matcher;
    struct fault fault;
    size_t open_locations; /* under the numbering's lock */
};

struct numbering {
    struct import *import;
    struct shared_matcher *matchers;
    unsigned count;

    pthread_mutex_t lock;
    struct map matcher_of_rank, open_locations;
};

static uint32_t least_busy_matcher(const struct numbering *numbering)
{
    uint32_t least = 0;
    for (uint32_t i = 1; i < numbering->count; i++)
        if (numbering->matchers[i].open_locations < numbering->matchers[least].open_locations)
            least = i;
    return least;
}

static bool has_only_calls(const struct evt_block *block)
{
    for (size_t detail = 0; detail < block->details.count; detail++) {
        unsigned kind = evt_owner(block, detail)->kind;
        if (kind > EVT_COUNTER && kind != EVT_LINK)
            return false;
    }
    return true;
}

/* There can be very many lanes, and hardly any of them has messages. So a matcher sees a lane only from its
 * first block that has more than calls. */
static bool needs_matcher(struct numbering *numbering, const struct evt_block *block, bool is_lane)
{
    if (!is_lane || !has_only_calls(block))
        return true;
    pthread_mutex_lock(&numbering->lock);
    bool is_known = map_get(&numbering->open_locations, block->location) != MAP_ABSENT;
    pthread_mutex_unlock(&numbering->lock);
    return is_known;
}

static struct shared_matcher *matcher_for(struct numbering *numbering, const struct evt_block *block,
                                          uint32_t rank)
{
    pthread_mutex_lock(&numbering->lock);
    uint32_t number = map_get(&numbering->matcher_of_rank, rank);
    if (number == MAP_ABSENT)
        map_put(&numbering->matcher_of_rank, rank, number = least_busy_matcher(numbering));
    struct shared_matcher *shared = &numbering->matchers[number];
    shared->open_locations -= map_remove(&numbering->open_locations, block->location) != MAP_ABSENT;
    if (!block->last) {
        map_put(&numbering->open_locations, block->location, number);
        shared->open_locations++;
    }
    pthread_mutex_unlock(&numbering->lock);
    return shared;
}

static void number_block(void *context, struct evt_block *block)
{
    struct numbering *numbering = context;
    struct import *import = numbering->import;
    struct evt_location location = evt_copy_location(import->trace, block->location);
    if (!import_writes_rank(import, location.rank) || !needs_matcher(numbering, block, location.lane > 0)) {
        evt_write_block(import->writer, block);
        return;
    }
    struct shared_matcher *shared = matcher_for(numbering, block, location.rank);
    bool is_ready = false;
    pthread_mutex_lock(&shared->lock);
    if (shared->fault.kind == FAULT_NONE && message_matcher_take(shared->matcher, block, &shared->fault)) {
        for (const struct evt_block *ready; (ready = message_matcher_next(shared->matcher));) {
            is_ready = ready == block;
            if (!is_ready)
                evt_write_block(import->writer, ready);
        }
    }
    pthread_mutex_unlock(&shared->lock);
    if (is_ready) /* the block is the caller's own, so it needs no lock */
        evt_write_block(import->writer, block);
}

struct numbering *numbering_start(struct import *import)
{
    struct numbering *numbering = memory_zeroed(1, sizeof *numbering);
    numbering->import = import;
    numbering->count = import->options.jobs;
    numbering->matchers = memory_zeroed(numbering->count, sizeof *numbering->matchers);
    pthread_mutex_init(&numbering->lock, NULL);
    for (unsigned i = 0; i < numbering->count; i++) {
        pthread_mutex_init(&numbering->matchers[i].lock, NULL);
        numbering->matchers[i].matcher = message_matcher_new(import->trace);
    }
    evt_set_flags(import->trace, EVT_NUMBERED);
    evt_writer_intercept_tracks(import->writer, number_block, numbering);
    return numbering;
}

static bool write_deferred_blocks(void *context, size_t task, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct numbering *numbering = context;
    struct shared_matcher *shared = &numbering->matchers[task];
    if (!fault_forward(fault, &shared->fault))
        return false;
    struct evt_block *block;
    enum step step;
    while ((step = message_matcher_release(shared->matcher, &block, fault)) == STEP_ITEM)
        evt_write_block(numbering->import->writer, block);
    message_matcher_note(shared->matcher);
    return step == STEP_END;
}

bool numbering_finish(struct numbering *numbering, struct fault *fault)
{
    return parallel_run(numbering->count, numbering->count, write_deferred_blocks, numbering, fault);
}

void numbering_free(struct numbering *numbering)
{
    evt_writer_intercept_tracks(numbering->import->writer, NULL, NULL);
    for (unsigned i = 0; i < numbering->count; i++) {
        pthread_mutex_destroy(&numbering->matchers[i].lock);
        message_matcher_free(numbering->matchers[i].matcher);
    }
    pthread_mutex_destroy(&numbering->lock);
    map_free(&numbering->matcher_of_rank);
    map_free(&numbering->open_locations);
    free(numbering->matchers);
    free(numbering);
}
