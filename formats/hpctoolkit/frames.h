/* The calling-context tree of meta.db, reduced to its stack frames: loops and lines are not frames. */
#ifndef EVT_FORMATS_HPCTOOLKIT_FRAMES_H
#define EVT_FORMATS_HPCTOOLKIT_FRAMES_H

#include "formats/hpctoolkit/database.h"

/* The frame above all entry points, which context 0, "not running", stands for. */
enum { NO_FRAME = 0 };

struct stack_frame {
    uint32_t parent, depth;
    _Atomic uint32_t regions[2]; /* on a thread and on a GPU stream; EVT_NONE until a sample needs it */
};

/* Empty when zeroed. Texts belong to the database. */
struct frame_tree {
    ARRAY(struct stack_frame) frames;
    ARRAY(struct frame_source) sources; /* by frame */
    struct map by_context;              /* to the innermost frame */
};

bool frame_tree_read(struct frame_tree *tree, struct database *meta, struct fault *fault);
void frame_tree_free(struct frame_tree *tree);

/* A GPU stream shows the host's call path at the launch. There its functions only summarise the GPU's work.
 */
uint32_t frame_define_region(const struct frame_tree *tree, struct import *import, uint32_t frame,
                             bool on_gpu);

/* For threads too: defining a region twice gives the same id. */
static inline uint32_t frame_region(const struct frame_tree *tree, struct import *import, uint32_t frame,
                                    bool on_gpu)
{
    uint32_t region = tree->frames.items[frame].regions[on_gpu];
    return LIKELY(region != EVT_NONE) ? region : frame_define_region(tree, import, frame, on_gpu);
}

#endif
