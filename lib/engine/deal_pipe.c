/* Definitions arrive between the blocks. A thread holds the read lock on the trace's tables except while it
 * fetches its next block, and the dealer takes the write lock to enter them. */
#include "engine/dealer.h"
#include "engine/parallel.h"

/* Waking a thread takes longer than decoding a small block, so it sleeps until a batch is queued. */
enum { BATCH_SIZE = 256 << 10, QUEUE_LIMIT = 1 << 20 };

struct pipe_thread {
    struct pipe_dealer *dealer;
    unsigned number;
    struct background background;
    size_t open_locations; /* only the dealer uses this */

    /* The dealer's lock guards the queue, in which each struct packed_block is followed by its payload. */
    struct bytes queued;
    pthread_cond_t has_batch;

    struct bytes taken;
    size_t position;
    struct unpacker unpacker;
    struct fault fault;
};

struct pipe_dealer {
    const struct dealing *dealing;
    struct pipe_thread *threads;
    unsigned started, most;
    struct map thread_of_group;
    ARRAY(struct pipe_thread *) thread_of_location;
    pthread_rwlock_t tables;

    pthread_mutex_t lock;
    pthread_cond_t has_room;
    bool has_ended, has_failed;
};

static void end_dealing(struct pipe_dealer *dealer, bool has_failed)
{
    pthread_mutex_lock(&dealer->lock);
    dealer->has_ended = true;
    dealer->has_failed |= has_failed;
    for (unsigned i = 0; i < dealer->dealing->jobs; i++)
        pthread_cond_signal(&dealer->threads[i].has_batch);
    pthread_cond_signal(&dealer->has_room);
    pthread_mutex_unlock(&dealer->lock);
}

/* Exchanges the thread's used queue for its filled one. */
static enum step take_batch(struct pipe_thread *thread)
{
    struct pipe_dealer *dealer = thread->dealer;
    struct bytes used = thread->taken;
    used.count = thread->position = 0;
    pthread_mutex_lock(&dealer->lock);
    while (thread->queued.count < BATCH_SIZE && !dealer->has_ended)
        pthread_cond_wait(&thread->has_batch, &dealer->lock);
    thread->taken = thread->queued;
    thread->queued = used;
    enum step step = dealer->has_failed ? STEP_FAILED : thread->taken.count ? STEP_ITEM : STEP_END;
    pthread_cond_signal(&dealer->has_room);
    pthread_mutex_unlock(&dealer->lock);
    return step;
}

static enum step next_block(void *context, struct evt_block **block, struct fault *fault)
{
    struct pipe_thread *thread = context;
    struct pipe_dealer *dealer = thread->dealer;
    pthread_rwlock_unlock(&dealer->tables);
    enum step step = thread->position < thread->taken.count ? STEP_ITEM : take_batch(thread);
    if (step == STEP_ITEM) {
        struct packed_block packed;
        memcpy(&packed, thread->taken.items + thread->position, sizeof packed);
        packed.payload = thread->taken.items + thread->position + sizeof packed;
        thread->position += sizeof packed + packed.header.stored_size;
        *block = &thread->unpacker.block;
        if (!reader_unpack(dealer->dealing->reader, &thread->unpacker, &packed, fault))
            step = STEP_FAILED;
    }
    pthread_rwlock_rdlock(&dealer->tables);
    return step;
}

static void run_thread(void *context)
{
    struct pipe_thread *thread = context;
    struct pipe_dealer *dealer = thread->dealer;
    pthread_rwlock_rdlock(&dealer->tables);
    bool done = dealing_work(dealer->dealing, thread->number, next_block, thread, &thread->fault);
    pthread_rwlock_unlock(&dealer->tables);
    if (!done)
        end_dealing(dealer, true);
}

static bool start_thread(struct pipe_dealer *dealer)
{
    struct pipe_thread *thread = &dealer->threads[dealer->started];
    if (dealer->started < dealer->most && parallel_start(&thread->background, run_thread, thread)) {
        dealer->started++;
        return true;
    }
    dealer->most = dealer->started;
    return false;
}

/* Returns the thread with the least to do, or starts a new one if even that thread is busy. */
static uint32_t choose_thread(struct pipe_dealer *dealer)
{
    uint32_t best = 0;
    size_t least_load = SIZE_MAX, most = dealing_most_threads(dealer->dealing);
    pthread_mutex_lock(&dealer->lock);
    for (uint32_t i = 0; i < min_size(dealer->started, most); i++) {
        size_t load = dealer->threads[i].open_locations * QUEUE_LIMIT + dealer->threads[i].queued.count;
        if (load < least_load) {
            least_load = load;
            best = i;
        }
    }
    pthread_mutex_unlock(&dealer->lock);
    return least_load >= BATCH_SIZE && dealer->started < most && start_thread(dealer) ? dealer->started - 1
                                                                                      : best;
}

static struct pipe_thread *thread_for(struct pipe_dealer *dealer, const struct packed_block *packed)
{
    struct pipe_thread **thread = array_at(&dealer->thread_of_location, packed->location);
    if (!*thread) {
        uint64_t group = dealing_group(dealer->dealing, packed->location);
        if (map_get(&dealer->thread_of_group, group) == MAP_ABSENT)
            map_put(&dealer->thread_of_group, group, choose_thread(dealer));
        *thread = &dealer->threads[map_get(&dealer->thread_of_group, group)];
        (*thread)->open_locations++;
    }
    if (packed->header.flags & FRAME_LAST)
        (*thread)->open_locations--;
    return *thread;
}

/* Returns false if a thread has failed. */
static bool queue_block(struct pipe_dealer *dealer, const struct packed_block *packed)
{
    struct pipe_thread *thread = thread_for(dealer, packed);
    pthread_mutex_lock(&dealer->lock);
    while (thread->queued.count >= QUEUE_LIMIT && !dealer->has_failed)
        pthread_cond_wait(&dealer->has_room, &dealer->lock);
    bytes_add(&thread->queued, packed, sizeof *packed);
    bytes_add(&thread->queued, packed->payload, packed->header.stored_size);
    memset(bytes_room(&thread->queued, CODEC_PADDING), 0, CODEC_PADDING);
    bool has_batch = thread->queued.count >= BATCH_SIZE, goes_on = !dealer->has_failed;
    pthread_mutex_unlock(&dealer->lock);
    if (has_batch)
        pthread_cond_signal(&thread->has_batch);
    return goes_on;
}

static bool deal_blocks(struct pipe_dealer *dealer, struct fault *fault)
{
    struct evt_reader *reader = dealer->dealing->reader;
    struct packed_block packed;
    struct fault own = {0};
    enum step step;
    while ((step = reader_next_packed(reader, &packed, &dealer->tables, &own)) == STEP_ITEM &&
           queue_block(dealer, &packed))
        continue;
    end_dealing(dealer, step != STEP_END);

    struct unpacked_totals totals = {0};
    bool done = step == STEP_END;
    for (struct pipe_thread *thread = dealer->threads; thread < dealer->threads + dealer->started; thread++) {
        parallel_wait(&thread->background);
        unpacked_totals_add(&totals, &thread->unpacker.totals);
        done &= fault_forward(fault, &thread->fault);
    }
    return fault_forward(fault, &own) && done && reader_end(reader, &totals, fault);
}

bool deal_pipe(const struct dealing *dealing, struct fault *fault)
{
    struct pipe_dealer dealer = {
        .dealing = dealing,
        .threads = memory_zeroed(dealing->jobs, sizeof *dealer.threads),
        .most = dealing->jobs,
        .tables = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
    };
    for (unsigned i = 0; i < dealing->jobs; i++)
        dealer.threads[i] =
            (struct pipe_thread){.dealer = &dealer, .number = i, .has_batch = PTHREAD_COND_INITIALIZER};

    /* Sketching a block takes less time than queueing it, so that needs cores to spare. */
    unsigned fewest_jobs = dealing->decoding == DECODE_SKETCH ? 3 : 2;
    bool done = dealing->jobs >= fewest_jobs && start_thread(&dealer) ? deal_blocks(&dealer, fault)
                                                                      : deal_alone(dealing, fault);

    for (unsigned i = 0; i < dealer.started; i++) {
        array_free(&dealer.threads[i].queued);
        array_free(&dealer.threads[i].taken);
        unpacker_free(&dealer.threads[i].unpacker);
    }
    free(dealer.threads);
    map_free(&dealer.thread_of_group);
    array_free(&dealer.thread_of_location);
    return done;
}
