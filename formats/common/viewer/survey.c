/* The first pass over the stream. */
#include "formats/common/viewer/viewer.h"

static void number_tracks(struct viewer *viewer)
{
    const struct evt_trace *trace = viewer->trace;
    size_t count = viewer->track_count = trace->locations.count;
    const uint32_t *sorted = viewer->sorted_locations = evt_sorted_locations(trace);
    viewer->tracks = memory_zeroed(count, sizeof *viewer->tracks);
    uint32_t last_pid = count ? trace->locations.items[sorted[count - 1]].rank + 1 : 0;
    for (uint32_t i = 0; i < count; i++)
        viewer->tracks[sorted[i]] =
            (struct viewer_track){.pid = trace->locations.items[sorted[i]].rank + 1, .tid = last_pid + 1 + i};
}

static bool read_all(struct viewer *viewer, struct fault *fault)
{
    struct call_walker walker = {0};
    const struct evt_block *block;
    while (feed_next(viewer->feed, &block)) {
        arrows_collect(viewer->arrows, viewer->trace, block, calls_of(&walker, block));
        if (viewer->window_weight)
            windows_weigh(&viewer->windows, viewer->trace, block, viewer->window_weight);
    }
    call_walker_free(&walker);
    return feed_ok(viewer->feed, fault);
}

bool viewer_survey(struct viewer *viewer, struct fault *fault)
{
    viewer->trace = feed_trace(viewer->feed);
    if (viewer->trace->flags & EVT_PROFILE)
        return failf(fault,
                     "%s: this is a profile, which has no timeline to show; evt2tau and evt-cct take it",
                     evt_reader_name(feed_reader(viewer->feed)));
    viewer->arrows = arrows_new();
    if (!read_all(viewer, fault))
        return false;
    viewer->zero = min_i64(viewer->trace->span.start, 0);
    number_tracks(viewer);
    return windows_plan(&viewer->windows, viewer->window_weight, fault) &&
           arrows_join(viewer->arrows, &viewer->windows, fault);
}

void viewer_note_omissions(const struct viewer *viewer)
{
    arrows_note_omissions(viewer->arrows, viewer->trace);
}

void viewer_free(struct viewer *viewer)
{
    free(viewer->sorted_locations);
    free(viewer->tracks);
    windows_free(&viewer->windows);
    arrows_free(viewer->arrows);
    *viewer = (struct viewer){.feed = viewer->feed, .window_weight = viewer->window_weight};
}
