/* Writes the fragments of one rank as a timeline of computation and MPI calls. */
#ifndef EVT_FORMATS_VAPRO_TRACK_H
#define EVT_FORMATS_VAPRO_TRACK_H

#include "formats/common/import/import.h"
#include "formats/vapro/graph.h"

bool vapro_write_rank(struct import *import, uint32_t rank, struct vapro_graph *graph, struct fault *fault);

#endif
