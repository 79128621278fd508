#include "formats/perfetto/packer.h"

#include <pthread.h>

#include "base/files/deflate.h"
#include "engine/parallel.h"
#include "formats/perfetto/protobuf.h"
#include "formats/perfetto/schema.h"

/* Deflating a run takes about twice as long as making it. */
enum { MAX_JOBS = 4 };

struct job {
    struct deflater *deflater;
    struct bytes run, packet;
    pthread_t thread;
    bool has_thread;
};

struct packer {
    struct output *output;
    struct job jobs[MAX_JOBS]; /* a ring */
    size_t job_count, oldest;
};

struct packer *packer_new(struct output *output)
{
    struct packer *packer = memory_zeroed(1, sizeof *packer);
    packer->output = output;
    packer->job_count = min_size((size_t)parallel_cpus() + 1, MAX_JOBS);
    return packer;
}

static void *pack(void *context)
{
    struct job *job = context;
    struct bytes *to = &job->packet;
    size_t packet = protobuf_open(to, TRACE_PACKET);
    size_t content = protobuf_open(to, PACKET_COMPRESSED_PACKETS);
    deflate_zlib(job->deflater, job->run.items, job->run.count, to);
    protobuf_close(to, content);
    protobuf_close(to, packet);
    return NULL;
}

/* Writes the oldest job's packet, if it has one, and returns the job for another run. */
static struct job *retire_oldest(struct packer *packer)
{
    struct job *job = &packer->jobs[packer->oldest];
    packer->oldest = (packer->oldest + 1) % packer->job_count;
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    output_write(packer->output, job->packet.items, job->packet.count);
    job->packet.count = 0;
    return job;
}

/* The run is copied: filling memory that another core has just read, byte by byte, is far slower. */
void packer_take(struct packer *packer, struct bytes *run)
{
    struct job *job = retire_oldest(packer);
    job->run.count = 0;
    bytes_add(&job->run, run->items, run->count);
    run->count = 0;
    if (!job->deflater)
        job->deflater = deflater_new();
    job->has_thread = pthread_create(&job->thread, NULL, pack, job) == 0;
    if (!job->has_thread)
        pack(job);
}

void packer_close(struct packer *packer)
{
    for (size_t i = 0; i < packer->job_count; i++) {
        struct job *job = retire_oldest(packer);
        array_free(&job->run);
        array_free(&job->packet);
        deflater_free(job->deflater);
    }
    free(packer);
}
