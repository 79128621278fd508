/* The first chunk is inflated by the caller, so that probes and small files cost no thread. From the second
 * on a thread keeps a ring of chunks full. */
#include "base/gunzip.h"

#include <isa-l/igzip_lib.h>
#include <pthread.h>

#include "base/file.h"
#include "base/memory.h"

enum { RING_CHUNKS = 8 };

struct chunk {
    size_t size;
    bool is_last;
    uint8_t bytes[GUNZIP_CHUNK];
};

struct gunzip {
    int descriptor;
    const char *name;
    struct inflate_state state;
    uint64_t packed_size; /* read so far */
    uint8_t *packed;
    struct fault fault; /* belongs to the reader once it has seen the last chunk */

    struct chunk *ring;
    uint64_t made, taken;
    bool has_ended, has_thread, must_stop;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

bool gunzip_has_magic(const char *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* False at the end of the file. The thread can be cancelled here alone, where a silent pipe would hold it. */
static bool refill(struct gunzip *gunzip)
{
    if (gunzip->state.avail_in)
        return true;
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &before);
    ssize_t got = file_read(gunzip->descriptor, gunzip->packed, 1, GUNZIP_CHUNK);
    pthread_setcancelstate(before, NULL);
    if (got < 0)
        return fail_errno(&gunzip->fault, gunzip->name);
    gunzip->state.next_in = gunzip->packed;
    gunzip->state.avail_in = (uint32_t)got;
    gunzip->packed_size += (uint64_t)got;
    return got > 0;
}

/* A file may hold several members, and zeros after them. False if no member follows. */
static bool start_next_member(struct gunzip *gunzip)
{
    struct inflate_state *state = &gunzip->state;
    for (; refill(gunzip); state->next_in++, state->avail_in--) {
        if (*state->next_in != 0) {
            isal_inflate_reset(state);
            state->crc_flag = ISAL_GZIP;
            return true;
        }
    }
    return false;
}

/* False once nothing more can come. */
static bool inflate_some(struct gunzip *gunzip)
{
    struct inflate_state *state = &gunzip->state;
    if (state->block_state == ISAL_BLOCK_FINISH && !start_next_member(gunzip))
        return false;
    bool has_input = refill(gunzip);
    uint32_t room = state->avail_out;
    int result = isal_inflate(state);
    uint64_t offset = gunzip->packed_size - state->avail_in;
    if (result != ISAL_DECOMP_OK)
        return fail_at_byte(&gunzip->fault, gunzip->name, offset, "the gzip data is damaged%s",
                            result == ISAL_INCORRECT_CHECKSUM ? ": wrong checksum" : "");
    if (!has_input && state->avail_out == room && state->block_state != ISAL_BLOCK_FINISH)
        return fail_at_byte(&gunzip->fault, gunzip->name, offset, "the gzip data is cut short");
    return true;
}

static void make_chunk(struct gunzip *gunzip, struct chunk *chunk)
{
    gunzip->state.next_out = chunk->bytes;
    gunzip->state.avail_out = GUNZIP_CHUNK;
    chunk->is_last = false;
    while (gunzip->state.avail_out && !chunk->is_last)
        chunk->is_last = !inflate_some(gunzip);
    chunk->size = GUNZIP_CHUNK - gunzip->state.avail_out;
}

static void count_chunk(struct gunzip *gunzip, uint64_t *counter)
{
    pthread_mutex_lock(&gunzip->lock);
    ++*counter;
    pthread_cond_signal(&gunzip->changed);
    pthread_mutex_unlock(&gunzip->lock);
}

static bool await_room(struct gunzip *gunzip)
{
    pthread_mutex_lock(&gunzip->lock);
    while (gunzip->made - gunzip->taken == RING_CHUNKS && !gunzip->must_stop)
        pthread_cond_wait(&gunzip->changed, &gunzip->lock);
    bool goes_on = !gunzip->must_stop;
    pthread_mutex_unlock(&gunzip->lock);
    return goes_on;
}

static void *keep_ring_full(void *context)
{
    struct gunzip *gunzip = context;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    for (bool is_last = false; !is_last && await_room(gunzip);) {
        struct chunk *chunk = &gunzip->ring[gunzip->made % RING_CHUNKS];
        make_chunk(gunzip, chunk);
        is_last = chunk->is_last;
        count_chunk(gunzip, &gunzip->made);
    }
    return NULL;
}

static const struct chunk *await_chunk(struct gunzip *gunzip)
{
    struct chunk *chunk = &gunzip->ring[gunzip->taken % RING_CHUNKS];
    if (gunzip->taken == 1)
        gunzip->has_thread = pthread_create(&gunzip->thread, NULL, keep_ring_full, gunzip) == 0;
    if (!gunzip->has_thread) {
        make_chunk(gunzip, chunk);
        gunzip->made++;
    }
    pthread_mutex_lock(&gunzip->lock);
    while (gunzip->made == gunzip->taken)
        pthread_cond_wait(&gunzip->changed, &gunzip->lock);
    pthread_mutex_unlock(&gunzip->lock);
    return chunk;
}

struct gunzip *gunzip_new(int descriptor, const char *name, const char *head, size_t head_size)
{
    struct gunzip *gunzip = memory_zeroed(1, sizeof *gunzip);
    gunzip->descriptor = descriptor;
    gunzip->name = name;
    gunzip->ring = memory_resize(NULL, RING_CHUNKS, sizeof *gunzip->ring);
    gunzip->packed = memcpy(memory_resize(NULL, GUNZIP_CHUNK, 1), head, head_size);
    gunzip->packed_size = head_size;
    isal_inflate_init(&gunzip->state);
    gunzip->state.crc_flag = ISAL_GZIP;
    gunzip->state.next_in = gunzip->packed;
    gunzip->state.avail_in = (uint32_t)head_size;
    pthread_mutex_init(&gunzip->lock, NULL);
    pthread_cond_init(&gunzip->changed, NULL);
    return gunzip;
}

enum step gunzip_next(struct gunzip *gunzip, char *to, size_t *size, struct fault *fault)
{
    *size = 0;
    if (!gunzip->has_ended) {
        const struct chunk *chunk = await_chunk(gunzip);
        memcpy(to, chunk->bytes, chunk->size);
        *size = chunk->size;
        gunzip->has_ended = chunk->is_last;
        count_chunk(gunzip, &gunzip->taken);
    }
    if (*size)
        return STEP_ITEM;
    return fault_forward(fault, &gunzip->fault) ? STEP_END : STEP_FAILED;
}

void gunzip_free(struct gunzip *gunzip)
{
    if (!gunzip)
        return;
    if (gunzip->has_thread) {
        pthread_mutex_lock(&gunzip->lock);
        gunzip->must_stop = true;
        pthread_cond_signal(&gunzip->changed);
        pthread_mutex_unlock(&gunzip->lock);
        if (!gunzip->has_ended)
            pthread_cancel(gunzip->thread);
        pthread_join(gunzip->thread, NULL);
    }
    pthread_cond_destroy(&gunzip->changed);
    pthread_mutex_destroy(&gunzip->lock);
    free(gunzip->packed);
    free(gunzip->ring);
    free(gunzip);
}
