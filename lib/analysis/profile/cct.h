/* The calling-context tree of a whole run: one node for each path of names, summed over all locations. */
#ifndef EVT_ANALYSIS_PROFILE_CCT_H
#define EVT_ANALYSIS_PROFILE_CCT_H

#include "analysis/profile/labels.h"
#include "analysis/profile/profiling.h"
#include "base/text/path_text.h"
#include "engine/spread.h"

/* The values of a node's range. */
enum { CCT_INCLUSIVE, CCT_EXCLUSIVE, CCT_CALLS };

struct cct_node {
    const char *name; /* borrowed from the trace or the tree's labels */
    /* For time outside calls, the two calls around it; "(async)" for an asynchronous interval; or else
     * NULL. */
    const char *site;
    enum evt_class category;
    uint32_t parent; /* a lower index, or EVT_NONE */
    uint32_t depth;  /* 0 for a root */
    bool recursive;
    struct cost cost;            /* only the calls and the lengths of visits are used */
    struct metric_cost measured; /* the values of the metric that the tree measures */
    struct spread_range range;
    unsigned ranged; /* a bit for each value of the range that is known */

    /* Pictures are drawn from these two. They are known even if the source has only inclusive or only
     * exclusive values. */
    amount weight; /* includes everything below the node, even if that was pruned */
    amount own;    /* the part of the weight that no remaining child has */
};

enum cct_unit { CCT_NANOSECONDS, CCT_COUNT, CCT_AMOUNT };

/* Empty when zeroed. */
struct cct {
    ARRAY(struct cct_node) nodes;
    const char *metric; /* borrowed; "time", "calls", "samples" or a counter's name */
    enum cct_unit unit;
    enum evt_row_form form; /* the least complete form of row that the tree was made from */
    bool is_sampled, is_inverted;
    amount total; /* the weight of all roots, without summary regions */
    size_t ranks;
    size_t pruned; /* how many branches were cut off */
    struct run_time run_time;
    struct row_labels labels;
    struct profiling profiling;
    struct cct_making *making;
};

/* The pass that fills an empty tree. A NULL metric means time. A metric that the trace lacks is a usage
 * error. */
struct pass cct_pass(const char *metric, struct cct *cct);

/* Lets a pass that profiles for another analysis fill the tree too, which saves profiling twice. It sets
 * `keeps_regions` for both. */
void cct_join(const char *metric, struct cct *cct, struct profiling *profiling);

/* Runs cct_pass alone, and also finds the run time. */
bool cct_read(struct feed *feed, const char *metric, struct cct *cct, struct fault *fault);

/* A bottom-up tree has at most this many levels. */
enum { CCT_MAX_CALLERS = 256 };

/* When this is zeroed, it asks for the whole tree from its roots, with the heaviest branches first. */
struct cct_shape {
    uint64_t depth;     /* how many levels to keep, or 0 for all */
    double min_percent; /* the share of the total that a branch needs in order to stay */
    bool bottom_up;     /* every region is a root, and its callers are below it */
    enum cct_order { CCT_BY_WEIGHT, CCT_BY_FIRST_VISIT, CCT_BY_NAME } order;
};

/* Prunes the tree, and puts each node directly before its descendants. */
void cct_arrange(struct cct *cct, const struct cct_shape *shape);

/* The names from a root to the node. The text lives in `path`. */
const char *cct_path(const struct cct *cct, uint32_t node, struct path_text *path);

struct evt_value cct_value(const struct cct *cct, amount value);
double cct_real(const struct cct *cct, amount value);

/* The value as a fraction of the total. It is NAN for a summary region, or if there is no total. */
double cct_share(const struct cct *cct, const struct cct_node *node, amount value);
void cct_free(struct cct *cct);

#endif
