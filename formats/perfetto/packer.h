/* Deflates runs of packets into `compressed_packets` on the threads that made them, and writes them track by
 * track, so that the file is the same for any number of threads. */
#ifndef EVT_FORMATS_PERFETTO_PACKER_H
#define EVT_FORMATS_PERFETTO_PACKER_H

#include "base/files/output.h"

/* Perfetto asks for packets under 512 KiB. A run of this size also stays in the cache. */
enum { PACKER_RUN_SIZE = 256 << 10 };

struct packer;

/* One thread's. Ready when zeroed. */
struct packer_tools {
    struct deflater *deflater;
    struct bytes packet;
};

/* Turns are numbered from 0, and go to the output in that order. */
struct packer *packer_new(struct output *output, size_t turns);

/* These three are for any thread. The first takes the run's bytes and leaves it empty. */
void packer_take(struct packer *packer, struct packer_tools *tools, size_t turn, struct bytes *run);
void packer_end_turn(struct packer *packer, size_t turn);
bool packer_ok(struct packer *packer, struct fault *fault);

void packer_tools_free(struct packer_tools *tools);
void packer_free(struct packer *packer);

#endif
