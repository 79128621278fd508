/* The calling-context tree of meta.db, reduced to its stack frames: loops and lines are not frames. */
#ifndef EVT_FORMATS_HPCTOOLKIT_FRAMES_H
#define EVT_FORMATS_HPCTOOLKIT_FRAMES_H

#include "formats/hpctoolkit/database.h"

/* The frame above all entry points, which context 0, "not running", stands for. */
enum { NO_FRAME = 0 };

struct stack_frame {
    uint32_t parent, depth;
    _Atomic uint32_t region; /* EVT_NONE until a sample needs it */
};

/* It is empty when zeroed. Texts belong to the database. */
struct frame_tree {
    ARRAY(struct stack_frame) frames;
    ARRAY(struct frame_source) sources; /* by frame */
    struct map by_context;              /* to the innermost frame */
};

bool frame_tree_read(struct frame_tree *tree, struct database *meta, struct fault *fault);
void frame_tree_free(struct frame_tree *tree);

uint32_t frame_define_region(const struct frame_tree *tree, struct import *import, uint32_t frame);

/* Any thread may call this, because defining a region twice gives the same id. */
static inline uint32_t frame_region(const struct frame_tree *tree, struct import *import, uint32_t frame)
{
    uint32_t region = tree->frames.items[frame].region;
    return LIKELY(region != EVT_NONE) ? region : frame_define_region(tree, import, frame);
}

#endif
