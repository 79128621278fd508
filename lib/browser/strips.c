#include "browser/strips.h"

#include <math.h>

#include "analysis/profile/waiting.h"
#include "analysis/time/time_profile.h"
#include "browser/scope.h"
#include "engine/call_site.h"

static const double nearly_all = 0.9;

/* This sums the cells of one place and bin, which come with the largest first. */
struct bin_sum {
    int64_t all[SHARE_KINDS], largest[SHARE_KINDS];
    uint32_t names[SHARE_KINDS];
};

enum share_kind share_kind_of(const struct evt_trace *trace, uint32_t row)
{
    const struct evt_row_name *name = &trace->rows.items[row];
    return activity_of(name->name, name->category) == ACTIVITY_WORK ? SHARE_WORK : SHARE_WAITING;
}

/* Leaves out idle time, summaries and asynchronous intervals, which take none of the location's time. */
static void add_cell(struct bin_sum *sum, const struct time_cell *cell, const struct evt_trace *trace)
{
    double share = fmax(cell->cpu_share, cell->gpu_share);
    if (isnan(share) || cell->row == IDLE_ROW)
        return;
    int64_t time =
        llround(fmin(share * (double)(cell->span.end - cell->span.start), (double)cell->exclusive));
    enum share_kind kind = cell->row == OUTSIDE_ROW ? SHARE_WORK : share_kind_of(trace, cell->row);
    sum->all[kind] += time;
    if (time > sum->largest[kind]) {
        sum->largest[kind] = time;
        sum->names[kind] = cell->row == OUTSIDE_ROW ? NAME_OUTSIDE : cell->row;
    }
}

static void add_bin(struct strip *strip, uint32_t bin, const struct bin_sum *sum)
{
    double width = (double)bins_width(&strip->bins, bin);
    struct slice slice = {0};
    for (enum share_kind kind = 0; kind < SHARE_KINDS; kind++) {
        strip->sums[kind] += sum->all[kind];
        slice.names[kind] = sum->largest[kind] > sum->all[kind] / 2 ? sum->names[kind] : NAME_MIXED;
        slice.shares[kind] = (float)fmin(1, (double)sum->all[kind] / width);
        slice.has_one_name |= (double)sum->largest[kind] >= nearly_all * width;
    }
    if (strip->slices)
        strip->slices[bin] = slice;
}

static void fill_strips(struct strips_job *job, struct time_profile *profile, const struct evt_trace *trace)
{
    struct map numbers = {0};
    job->strips = memory_zeroed(job->locations.count, sizeof *job->strips);
    for (uint32_t i = 0; i < job->locations.count; i++) {
        map_put(&numbers, job->locations.items[i], i);
        job->strips[i].bins = profile->bins;
        if (job->wants_slices)
            job->strips[i].slices = memory_zeroed(job->bins.count, sizeof(struct slice));
    }
    for (size_t next = 0; next < profile->cell_count;) {
        struct time_cell first = time_profile_cell(profile, next);
        struct bin_sum sum = {0};
        for (; next < profile->cell_count; next++) {
            struct time_cell cell = time_profile_cell(profile, next);
            if (cell.place.id != first.place.id || cell.bin != first.bin)
                break;
            add_cell(&sum, &cell, trace);
        }
        add_bin(&job->strips[map_get(&numbers, first.place.id)], first.bin, &sum);
    }
    map_free(&numbers);
}

bool strips_read(void *context, struct feed *feed, struct fault *fault)
{
    struct strips_job *job = context;
    struct time_profile profile = {{job->bins.span, job->wants_slices ? job->bins.count : 1}, BY_THREAD};
    struct scope scope = {SCOPE_LOCATIONS, job->locations.items, job->locations.count};
    struct excerpt excerpt = scope_clipped(&scope, job->bins.span, feed_trace(feed));
    struct pass pass = time_profile_pass(&profile);
    bool done = driver_run_excerpt(feed, &excerpt, &pass, 1, fault);
    if (done)
        fill_strips(job, &profile, feed_trace(feed));
    time_profile_free(&profile);
    return done;
}

void strips_job_free(struct strips_job *job)
{
    for (size_t i = 0; job->strips && i < job->locations.count; i++)
        free(job->strips[i].slices);
    free(job->strips);
    array_free(&job->locations);
    *job = (struct strips_job){0};
}
