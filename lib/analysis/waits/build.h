/* What the steps that build a wait graph share. */
#ifndef EVT_ANALYSIS_WAITS_BUILD_H
#define EVT_ANALYSIS_WAITS_BUILD_H

#include "analysis/waits/graph.h"
#include "engine/pairing.h"
#include "spill/bundler.h"
#include "spill/sorter.h"

/* The operations in which one side of a message or collective began and was completed. */
struct involvement {
    uint32_t began, completed; /* 0 if unknown */
};

/* Groups of collectives that have no communicator. */
enum { GROUP_BY_ORDER = -1, GROUP_FINALIZE = -2 };

struct instance {
    int64_t group; /* twice the communicator, plus 1 if nonblocking; or one of the above */
    int64_t sequence;
};

/* One rank's part in an instance of a collective. */
struct member {
    struct involvement in;
    uint32_t rank, root; /* the root may be EVT_NONE */
    uint8_t operation;   /* enum evt_operation */
    bool sends, receives;
};

/* One thread's stay in an OpenMP barrier. */
struct barrier_stay {
    int64_t place; /* the rank and the barrier's row */
    int64_t start, end, thread;
    uint32_t operation;
};

enum { STAY_KEY_WORDS = 4 };

struct loose_ends {
    struct pairing *messages; /* of struct involvement */
    struct bundler *members;  /* a group is a series */
    struct sorter *stays;
};

bool collect_operations(struct wait_graph *graph, struct feed *feed, struct loose_ends *ends,
                        struct fault *fault);
bool join_messages(struct wait_graph *graph, struct pairing *messages, struct fault *fault);
bool join_collectives(struct wait_graph *graph, struct bundler *members, struct fault *fault);
bool join_barriers(struct wait_graph *graph, struct sorter *stays, struct fault *fault);

/* Appends an operation to a location. */
uint32_t graph_add_operation(struct wait_graph *graph, const struct operation *operation);

/* `waiter` could not end before `cause` began. It keeps the longest wait that it is offered. */
void graph_offer_wait(struct wait_graph *graph, uint32_t waiter, enum wait_pattern pattern, uint32_t cause);

/* Counts an operation's time as explained. */
void graph_cover(struct wait_graph *graph, uint32_t id, unsigned more_flags);

/* A list of dependencies with `source` put in front. 0 without GRAPH_DEPENDENCIES. */
uint32_t graph_extend_list(struct wait_graph *graph, uint32_t list, uint32_t source);

/* Makes an operation depend on one other, or on all of a list. */
void graph_depend(struct wait_graph *graph, uint32_t id, uint32_t source);
void graph_depend_on_list(struct wait_graph *graph, uint32_t id, uint32_t list);

#endif
