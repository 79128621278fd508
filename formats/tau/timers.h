/* TAU calls the rows of its files timers. There is one for each region and one for each call path, and they
 * are named so that TAU's tools can read them. */
#ifndef EVT_FORMATS_TAU_TIMERS_H
#define EVT_FORMATS_TAU_TIMERS_H

#include "analysis/profile/profile.h"
#include "base/files/output.h"

struct tau_timer {
    uint32_t row; /* of its last region; EVT_NONE for the time outside calls */
    bool is_path;
};

/* The timers to which a node of the tree adds. */
struct tau_node_timers {
    uint32_t levels; /* the names in its path; 0 until the node is asked for */
    uint32_t flat, path;
    bool path_is_recursive; /* An ancestor has the same path, once both are shortened. */
};

/* Ready when zeroed but for the first three members, and for `text`, which must go to memory. */
struct tau_timer_table {
    const struct evt_trace *trace;
    const struct call_tree *tree;
    uint64_t depth; /* the most names in a path */

    struct interner names; /* numbers the timers */
    ARRAY(struct tau_timer) timers;
    ARRAY(struct tau_node_timers) nodes;
    ARRAY(uint32_t) flat_timers; /* by row of regions: 1 + its timer, or 0 */
    struct output text;
    uint64_t changed_names, cut_paths;
};

/* Ask for a node's parent first. `path` is EVT_NONE where the path is one name. */
struct tau_node_timers tau_timers_of(struct tau_timer_table *table, uint32_t node);
uint32_t tau_outside_timer(struct tau_timer_table *table);
void tau_timer_table_free(struct tau_timer_table *table);

/* The group of each row of regions. Free the array, not the texts. */
const char **tau_groups(const struct evt_trace *trace);

/* Writes a name that can stand between the quotes of a row. Returns false if it had to be changed. */
bool tau_write_name(struct output *output, const char *name, bool may_be_path);

#endif
