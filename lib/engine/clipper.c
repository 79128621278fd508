/* A window needs a writer. The clipper gives it one whose blocks are diverted to the passes before they are
 * encoded. */
#include "engine/clipper.h"

#include "engine/window.h"

struct clipper {
    const struct excerpt *excerpt;
    const struct evt_trace *trace;
    struct output unused;
    struct evt_writer *writer;
    ARRAY(struct window *) windows; /* by location; NULL unless it is under way */

    clipped_block_taker *take;
    void *context;
    bool has_stopped; /* nothing more is handed on */
    struct fault *fault;
};

static void hand_on(void *context, const struct evt_block *block)
{
    struct clipper *clipper = context;
    clipper->has_stopped = clipper->has_stopped || !clipper->take(clipper->context, block, clipper->fault);
}

struct clipper *clipper_new(const struct excerpt *excerpt, struct evt_trace *trace, clipped_block_taker *take,
                            void *context)
{
    struct clipper *clipper = memory_zeroed(1, sizeof *clipper);
    *clipper = (struct clipper){.excerpt = excerpt, .trace = trace, .take = take, .context = context};
    output_to_memory(&clipper->unused);
    clipper->writer = evt_writer_new(&clipper->unused, trace, NULL);
    evt_writer_divert(clipper->writer, hand_on, clipper);
    return clipper;
}

static void drop_window(struct window **window)
{
    if (*window)
        window_close(*window);
    free(*window);
    *window = NULL;
}

bool clipper_take(struct clipper *clipper, const struct evt_block *block, struct fault *fault)
{
    if (!excerpt_keeps(clipper->excerpt, &clipper->trace->locations.items[block->location]))
        return true;
    clipper->fault = fault;
    struct window **window = array_at(&clipper->windows, block->location);
    if (!*window) {
        *window = memory_zeroed(1, sizeof **window);
        window_open(*window, clipper->excerpt->window, clipper->trace, clipper->writer, block->location);
    }
    window_take(*window, block, block);
    if (block->last)
        drop_window(window);
    return !clipper->has_stopped;
}

void clipper_free(struct clipper *clipper)
{
    if (!clipper)
        return;
    clipper->has_stopped = true;
    for (size_t i = 0; i < clipper->windows.count; i++)
        drop_window(&clipper->windows.items[i]);
    array_free(&clipper->windows);
    evt_writer_free(clipper->writer);
    output_discard(&clipper->unused);
    free(clipper);
}
