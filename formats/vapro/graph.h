/* Parses one of Vapro's logs: a state transition graph as JSON, with the fragments of each edge.
 *
 *     {"edge":[{"ccnt":1,"info":[FROM,TO],"value":[[19976793,16,0,0,"T",0.0536,0.0207,0,...],...]},...]}
 *
 * A log is a single line that grows with the run, so it is taken apart as it is read. */
#ifndef EVT_FORMATS_VAPRO_GRAPH_H
#define EVT_FORMATS_VAPRO_GRAPH_H

#include "base/memory.h"
#include "formats/common/input/input.h"
#include "spill/sorter.h"

enum { VAPRO_COUNTERS = 14, VAPRO_INSTRUCTIONS = 0 };

struct vapro_edge {
    uint64_t from, to; /* vertices */
    bool is_call;      /* its fragments are MPI calls, not the computation between two */
    bool has_vertices;
};

struct vapro_fragment {
    int64_t end, duration;
    int64_t function, count, peer; /* of the call that it is, or that ends it */
    uint64_t edge;
    uint64_t counters[VAPRO_COUNTERS]; /* by how much each grew */
};

/* The edges and fragments of one rank. */
struct vapro_graph {
    ARRAY(struct vapro_edge) edges;
    struct sorter *fragments;
    bool counts[VAPRO_COUNTERS]; /* whether the counter ever grew */
};

/* Adds a log to the graph. After a failure the graph holds what came before it. */
bool vapro_parse(struct vapro_graph *graph, struct input *input, bool holds_calls, struct fault *fault);

/* Call this after all logs are parsed. It gives the fragments in the order of their ends. */
enum step vapro_next_fragment(struct vapro_graph *graph, struct vapro_fragment *fragment,
                              struct fault *fault);

#endif
