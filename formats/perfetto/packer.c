#include "formats/perfetto/packer.h"

#include <pthread.h>

#include "base/deflate.h"
#include "formats/perfetto/protobuf.h"
#include "formats/perfetto/schema.h"

struct packer {
    struct output *output;
    struct deflater *deflater;
    struct bytes run, packet;
    pthread_t thread;
    bool is_busy;
    struct fault fault; /* the output's, as of the last wait */
};

struct packer *packer_new(struct output *output)
{
    struct packer *packer = memory_zeroed(1, sizeof *packer);
    packer->output = output;
    packer->deflater = deflater_new();
    return packer;
}

static void *pack(void *context)
{
    struct packer *packer = context;
    struct bytes *to = &packer->packet;
    to->count = 0;
    size_t packet = protobuf_open(to, TRACE_PACKET);
    size_t content = protobuf_open(to, PACKET_COMPRESSED_PACKETS);
    deflate_zlib(packer->deflater, packer->run.items, packer->run.count, to);
    protobuf_close(to, content);
    protobuf_close(to, packet);
    output_write(packer->output, to->items, to->count);
    return NULL;
}

static void await(struct packer *packer)
{
    if (packer->is_busy)
        pthread_join(packer->thread, NULL);
    packer->is_busy = false;
    output_ok(packer->output, &packer->fault);
}

void packer_take(struct packer *packer, struct bytes *run)
{
    await(packer);
    struct bytes spare = packer->run;
    packer->run = *run;
    *run = spare;
    run->count = 0;
    packer->is_busy = pthread_create(&packer->thread, NULL, pack, packer) == 0;
    if (!packer->is_busy)
        pack(packer);
}

bool packer_ok(const struct packer *packer, struct fault *fault)
{
    return fault_forward(fault, &packer->fault);
}

void packer_close(struct packer *packer)
{
    await(packer);
    array_free(&packer->run);
    array_free(&packer->packet);
    free(packer->deflater);
    free(packer);
}
