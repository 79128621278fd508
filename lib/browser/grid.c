#include "browser/grid.h"

#include "base/order.h"

static const struct evt_location *location_of(const struct grid *grid, size_t row)
{
    return &grid->trace->locations.items[grid->rows.items[row].location];
}

void grid_open(struct grid *grid, const struct evt_trace *trace)
{
    *grid = (struct grid){.trace = trace, .bins = {trace->span, 1}};
    for (uint32_t id = 0; id < trace->locations.count; id++)
        if (trace->locations.items[id].kind != EVT_METRIC_SOURCE && !trace->locations.items[id].lane)
            array_push(&grid->rows)->location = id;
    free(evt_ranks(trace, &grid->ranks));
    grid_sort(grid, false);
}

void grid_free(struct grid *grid)
{
    grid_forget_slices(grid, 0, 0);
    array_free(&grid->rows);
}

void grid_set_window(struct grid *grid, int64_t start, int64_t length)
{
    struct evt_span run = grid->trace->span;
    length = max_i64(min_i64(length, run.end - run.start), grid->bins.count);
    start = max_i64(min_i64(start, run.end - length), run.start);
    grid->bins.span = (struct evt_span){start, start + length};
}

bool grid_shows_whole_run(const struct grid *grid)
{
    return bins_cover(&grid->bins, grid->trace->span.start, grid->trace->span.end);
}

const struct strip *grid_strip(const struct grid *grid, const struct row *row, bool needs_slices)
{
    const struct strip *strip = grid_shows_whole_run(grid) ? &row->whole : &row->zoomed;
    if (needs_slices)
        return strip->slices && bins_equal(&strip->bins, &grid->bins) ? strip : NULL;
    return spans_equal(strip->bins.span, grid->bins.span) ? strip : NULL;
}

const struct slice *grid_slice(const struct grid *grid, const struct row *row, uint32_t column)
{
    int64_t time = bins_middle(&grid->bins, column);
    const struct strip *strips[] = {grid_strip(grid, row, true), &row->zoomed, &row->whole};
    for (size_t i = 0; i < COUNT_OF(strips); i++)
        if (strips[i] && strips[i]->slices && bins_cover(&strips[i]->bins, time, time))
            return &strips[i]->slices[bins_find(&strips[i]->bins, time)];
    return NULL;
}

size_t grid_count_known(const struct grid *grid)
{
    size_t known = 0;
    for (size_t i = 0; i < grid->rows.count; i++)
        known += grid_strip(grid, &grid->rows.items[i], false) != NULL;
    return known;
}

bool grid_plan(const struct grid *grid, size_t first, size_t end, size_t most, bool wants_slices,
               struct strips_job *job)
{
    job->bins = grid->bins;
    job->wants_slices = wants_slices;
    for (size_t i = first; i < min_size(end, grid->rows.count) && job->locations.count < most; i++)
        if (!grid_strip(grid, &grid->rows.items[i], wants_slices))
            *array_push(&job->locations) = grid->rows.items[i].location;
    return job->locations.count;
}

void grid_take(struct grid *grid, struct strips_job *job)
{
    struct map numbers = {0};
    for (uint32_t i = 0; i < job->locations.count; i++)
        map_put(&numbers, job->locations.items[i], i);
    for (struct row *row = grid->rows.items; row < grid->rows.items + grid->rows.count; row++) {
        uint32_t number = map_get(&numbers, row->location);
        if (number == MAP_ABSENT)
            continue;
        struct strip *strip = grid_shows_whole_run(grid) ? &row->whole : &row->zoomed;
        free(strip->slices);
        *strip = job->strips[number];
        job->strips[number].slices = NULL;
    }
    map_free(&numbers);
}

void grid_forget_slices(struct grid *grid, size_t first, size_t end)
{
    for (size_t i = 0; i < grid->rows.count; i++) {
        struct row *row = &grid->rows.items[i];
        if (i >= first && i < end)
            continue;
        free(row->whole.slices);
        free(row->zoomed.slices);
        row->whole.slices = row->zoomed.slices = NULL;
    }
}

static uint64_t place_key(const struct grid *grid, size_t row)
{
    return map_pair(location_of(grid, row)->rank, location_of(grid, row)->thread);
}

static uint64_t work_key(const struct grid *grid, size_t row)
{
    const struct strip *strip = grid_strip(grid, &grid->rows.items[row], false);
    uint64_t is_stream = location_of(grid, row)->kind == EVT_GPU_STREAM;
    return is_stream << 63 | order_falling(max_i64(strip->sums[SHARE_WORK], 0));
}

static void sort_by(struct grid *grid, uint64_t (*key)(const struct grid *, size_t))
{
    struct order order = {0};
    for (uint32_t i = 0; i < grid->rows.count; i++)
        order_add(&order, key(grid, i), i);
    order_sort(&order);
    order_apply(&order, grid->rows.items, sizeof *grid->rows.items);
    array_free(&order);
}

void grid_sort(struct grid *grid, bool by_work)
{
    sort_by(grid, place_key);
    if (by_work)
        sort_by(grid, work_key);
    grid->is_sorted_by_work = by_work;
}

size_t grid_find_location(const struct grid *grid, uint32_t location)
{
    for (size_t i = 0; i < grid->rows.count; i++)
        if (grid->rows.items[i].location == grid->trace->locations.items[location].base)
            return i;
    return SIZE_MAX;
}

size_t grid_find_rank(const struct grid *grid, uint32_t rank)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < grid->rows.count; i++)
        if (location_of(grid, i)->rank == rank &&
            (found == SIZE_MAX || place_key(grid, i) < place_key(grid, found)))
            found = i;
    return found;
}
