#include "formats/perfetto/packer.h"

#include <pthread.h>

#include "base/files/deflate.h"
#include "formats/common/protobuf/protobuf.h"
#include "formats/perfetto/schema.h"
#include "spill/spill.h"

enum { MOST_BYTES_IN_MEMORY = 16 << 20 };

/* A packet that waits for its turn. */
struct waiting_packet {
    void *bytes; /* NULL if it is in the scratch file */
    struct spill_extent extent;
};

struct turn {
    ARRAY(struct waiting_packet) packets;
    bool has_ended;
};

struct packer {
    pthread_mutex_t lock;
    struct output *output;
    ARRAY(struct turn) turns;
    size_t current;
    size_t bytes_in_memory;
    struct spill spill;
    uint64_t spilled;
    struct fault fault;
};

struct packer *packer_new(struct output *output, size_t turns)
{
    struct packer *packer = memory_zeroed(1, sizeof *packer);
    pthread_mutex_init(&packer->lock, NULL);
    packer->output = output;
    array_extend(&packer->turns, turns);
    return packer;
}

static void hold_back(struct packer *packer, struct turn *turn, const struct bytes *packet)
{
    struct waiting_packet waiting = {.extent = {packer->spilled, packet->count}};
    if (packer->bytes_in_memory + packet->count <= MOST_BYTES_IN_MEMORY) {
        waiting.bytes = memcpy(memory_resize(NULL, packet->count, 1), packet->items, packet->count);
        packer->bytes_in_memory += packet->count;
    } else if (spill_open(&packer->spill, &packer->fault) &&
               spill_put(&packer->spill, waiting.extent, packet->items, &packer->fault)) {
        packer->spilled += packet->count;
    } else {
        return;
    }
    *array_push(&turn->packets) = waiting;
}

void packer_take(struct packer *packer, struct packer_tools *tools, size_t turn, struct bytes *run)
{
    if (run->count == 0)
        return;
    if (!tools->deflater)
        tools->deflater = deflater_new();
    struct bytes *to = &tools->packet;
    to->count = 0;
    size_t packet = protobuf_open(to, TRACE_PACKET);
    size_t content = protobuf_open(to, PACKET_COMPRESSED_PACKETS);
    deflate_zlib(tools->deflater, run->items, run->count, to);
    protobuf_close(to, content);
    protobuf_close(to, packet);
    run->count = 0;

    pthread_mutex_lock(&packer->lock);
    if (turn == packer->current)
        output_write(packer->output, to->items, to->count);
    else
        hold_back(packer, &packer->turns.items[turn], to);
    pthread_mutex_unlock(&packer->lock);
}

static void write_waiting(struct packer *packer, struct turn *turn)
{
    for (size_t i = 0; i < turn->packets.count; i++) {
        const struct waiting_packet *waiting = &turn->packets.items[i];
        if (waiting->bytes) {
            output_write(packer->output, waiting->bytes, waiting->extent.size);
            packer->bytes_in_memory -= waiting->extent.size;
            free(waiting->bytes);
            continue;
        }
        char *room = output_room(packer->output, waiting->extent.size);
        if (spill_read(&packer->spill, waiting->extent, room, &packer->fault))
            output_end_at(packer->output, room + waiting->extent.size);
    }
    array_free(&turn->packets);
}

void packer_end_turn(struct packer *packer, size_t turn)
{
    pthread_mutex_lock(&packer->lock);
    struct turn *turns = packer->turns.items;
    turns[turn].has_ended = true;
    while (packer->current + 1 < packer->turns.count && turns[packer->current].has_ended)
        write_waiting(packer, &turns[++packer->current]);
    pthread_mutex_unlock(&packer->lock);
}

bool packer_ok(struct packer *packer, struct fault *fault)
{
    pthread_mutex_lock(&packer->lock);
    bool ok = fault_forward(fault, &packer->fault) && output_ok(packer->output, fault);
    pthread_mutex_unlock(&packer->lock);
    return ok;
}

void packer_tools_free(struct packer_tools *tools)
{
    deflater_free(tools->deflater);
    array_free(&tools->packet);
}

void packer_free(struct packer *packer)
{
    for (struct turn *turn = packer->turns.items; turn < packer->turns.items + packer->turns.count; turn++) {
        for (size_t i = 0; i < turn->packets.count; i++)
            free(turn->packets.items[i].bytes);
        array_free(&turn->packets);
    }
    array_free(&packer->turns);
    spill_close(&packer->spill);
    free(packer);
}
