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

bool viewer_survey(struct viewer *viewer, const struct pass *own_pass, struct fault *fault)
{
    viewer->trace = feed_trace(viewer->feed);
    if (viewer->trace->flags & EVT_PROFILE)
        return failf(fault,
                     "%s: this is a profile, which has no timeline to show; evt2tau and evt-cct take it",
                     evt_reader_name(feed_reader(viewer->feed)));
    viewer->arrows = arrows_new(feed_jobs(viewer->feed));
    const struct pass passes[] = {arrows_pass(viewer->arrows), block_store_pass(&viewer->blocks),
                                  own_pass ? *own_pass : (struct pass){0}};
    if (!driver_run(viewer->feed, passes, COUNT_OF(passes), fault))
        return false;
    viewer->zero = min_i64(viewer->trace->span.start, 0);
    number_tracks(viewer);
    return arrows_join(viewer->arrows, viewer->trace, &viewer->windows, fault);
}

void viewer_note_omissions(const struct viewer *viewer)
{
    arrows_note_omissions(viewer->arrows, viewer->trace);
}

void viewer_free(struct viewer *viewer)
{
    free(viewer->sorted_locations);
    free(viewer->tracks);
    block_store_free(&viewer->blocks);
    windows_free(&viewer->windows);
    arrows_free(viewer->arrows);
}
