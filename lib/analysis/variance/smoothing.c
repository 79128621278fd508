#include "analysis/variance/smoothing.h"

static void give_until(struct smoother *smoother, uint64_t end, bool smooths, smoothing_sink *sink,
                       void *context)
{
    for (; smoother->given < end; smoother->given++) {
        struct fragment *fragment = &smoother->window[smoother->given % SMOOTHING_WINDOW];
        fragment->measure = smooths ? smoother->sum / SMOOTHING_WINDOW : fragment->duration;
        sink(context, fragment);
    }
}

/* A fragment is passed on when it is in the middle of the window. Fragments near an end of the series use the
 * nearest full window. */
void smoother_add(struct smoother *smoother, const struct fragment *fragment, smoothing_sink *sink,
                  void *context)
{
    if (smoother->added >= SMOOTHING_WINDOW)
        give_until(smoother, smoother->added - SMOOTHING_WINDOW / 2 + 1, true, sink, context);
    struct fragment *oldest = &smoother->window[smoother->added++ % SMOOTHING_WINDOW];
    smoother->sum += fragment->duration - oldest->duration;
    *oldest = *fragment;
}

void smoother_finish(struct smoother *smoother, smoothing_sink *sink, void *context)
{
    give_until(smoother, smoother->added, smoother->added > SMOOTHING_WINDOW, sink, context);
}
