/* Deflates runs of packets into `compressed_packets` on several threads, and writes them in order. */
#ifndef EVT_FORMATS_PERFETTO_PACKER_H
#define EVT_FORMATS_PERFETTO_PACKER_H

#include "base/files/output.h"

/* Perfetto asks for packets under 512 KiB. */
enum { PACKER_RUN_SIZE = 480 << 10 };

struct packer;

struct packer *packer_new(struct output *output);

/* Takes the run's bytes and leaves it empty. */
void packer_take(struct packer *packer, struct bytes *run);

/* Writes the last runs, and frees the packer. */
void packer_close(struct packer *packer);

#endif
