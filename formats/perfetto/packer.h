/* Deflates runs of packets into `compressed_packets` and writes them, while the next run is being made. */
#ifndef EVT_FORMATS_PERFETTO_PACKER_H
#define EVT_FORMATS_PERFETTO_PACKER_H

#include "base/output.h"

/* Perfetto asks for packets under 512 KiB. */
enum { PACKER_RUN_SIZE = 480 << 10 };

struct packer;

/* The output is the packer's alone until it is closed. */
struct packer *packer_new(struct output *output);

/* Takes the run's bytes and leaves it empty. */
void packer_take(struct packer *packer, struct bytes *run);

/* For stopping early: false once the output has failed. */
bool packer_ok(const struct packer *packer, struct fault *fault);

/* Waits for the last run, and frees the packer. */
void packer_close(struct packer *packer);

#endif
