/* The call paths of one location, with what each has cost so far. Private to the profile.
 *
 * A path is known by a 64-bit hash of its regions, which follows from its parent's without a lookup. So the
 * search for one call's cell never waits for another's. Among a million paths, two share a hash once in 40
 * million runs. */
#ifndef EVT_ANALYSIS_PROFILE_PATH_CELLS_H
#define EVT_ANALYSIS_PROFILE_PATH_CELLS_H

#include "analysis/profile/profile.h"

/* Cells 0 to 2 are the roots, as in the shared tree. A cell may be older than its parent's. */
struct path_cell {
    uint64_t hash;
    int64_t calls, inclusive, min_visit, max_visit;
    bool needs_care; /* it is not yet described, or the call that is open here was resumed */
    uint32_t region; /* this and the first visit describe it; EVT_NONE until then */
    int64_t first_visit;
};

/* What few cells need. */
struct cell_extra {
    struct cost rows; /* from a profile stream */
    int64_t repaired;
    int64_t open_elapsed; /* the earlier pieces of the call that is open here */
    int64_t remaining;    /* of its cuts: inclusive time that the stream shows elsewhere */
    int64_t unrecorded;   /* of its own time, while the recording was paused */
    bool has_pieces;
};

struct cell_metric {
    ARRAY(struct metric_cost) cells;
    amount last;
    bool has_last;
};

/* Ready when zeroed and then planted. */
struct path_cells {
    ARRAY(uint32_t) slots; /* cells by hash; 0 is free */
    unsigned hash_shift;
    ARRAY(struct path_cell) cells;
    ARRAY(struct cell_extra) extras;
    ARRAY(struct cell_metric) metrics; /* numbered as in the shared tree */
    unsigned forms;                    /* a bit for each form of row seen; 0 for a timeline */
};

/* A root's hash is its enum evt_row_form. */
static inline uint64_t path_hash(uint64_t parent, uint32_t region)
{
    return ((parent << 27 | parent >> 37) ^ ((uint64_t)region + TREE_ROOTS)) * 0x9e3779b97f4a7c15U;
}

/* The inverse of that factor, modulo 2^64. */
#define PATH_HASH_INVERSE 0xf1de83e19937733dU

/* These two undo path_hash. */
static inline uint32_t path_region(uint64_t hash, uint64_t parent)
{
    return (uint32_t)((hash * PATH_HASH_INVERSE ^ (parent << 27 | parent >> 37)) - TREE_ROOTS);
}

static inline uint64_t path_parent_hash(uint64_t hash, uint32_t region)
{
    uint64_t rotated = hash * PATH_HASH_INVERSE ^ ((uint64_t)region + TREE_ROOTS);
    return rotated >> 27 | rotated << 37;
}

enum { PATH_CELLS_CACHED_SLOTS = 1 << 17 };

static inline const uint32_t *path_slot_guess(const struct path_cells *paths, uint64_t hash)
{
    return &paths->slots.items[hash >> paths->hash_shift];
}

/* The cell that is most likely the hash's. */
static inline struct path_cell *path_cell_guess(const struct path_cells *paths, uint64_t hash)
{
    return &paths->cells.items[*path_slot_guess(paths, hash)];
}

/* A hint that a cell will soon be needed. */
static ALWAYS_INLINE void path_cell_expect(const struct path_cells *paths, uint32_t cell)
{
    __builtin_prefetch(&paths->cells.items[cell]);
    __builtin_prefetch(&paths->cells.items[cell].first_visit);
}

/* Also empties cells that have been used, keeping room for as many. */
void path_cells_plant(struct path_cells *paths);

/* The index of the hash's cell, which is made if need be. That may move the cells. */
uint32_t path_cell_for(struct path_cells *paths, uint64_t hash);
struct path_cells path_cells_clone(const struct path_cells *paths);
void path_cells_free(struct path_cells *paths);

/* Memory for profile_build. Ready when zeroed. */
struct profile_builder {
    bool takes_any_order; /* as in a profiler */
    struct map nodes_by_hash;
    ARRAY(uint32_t) node_of_cell, place_of_node, chain;
    ARRAY(uint64_t) is_placed; /* a bit for each node; all are clear between two locations */
    ARRAY(uint32_t) nodes;     /* this and the following arrays are by place in the profile */
    ARRAY(uint32_t) first_cells;
    ARRAY(struct cost) costs;
    ARRAY(struct metric_cost) metrics;
    ARRAY(amount) below;   /* the children's inclusive values of one quantity, added up */
    ARRAY(bool) has_below; /* whether any child has that quantity */
};

/* Joins the cells of a location that has ended to the tree, and fills in the profile's paths and their costs.
 * The caller has set its `metric_count`. The paths live until the next call. */
void profile_build(struct profile_builder *builder, struct path_cells *paths, struct call_tree *tree,
                   const struct evt_trace *trace, struct location_profile *profile);
void profile_builder_free(struct profile_builder *builder);

#endif
