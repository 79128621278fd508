#include "analysis/variance/heat.h"

#include <math.h>

enum { MOST_USUAL_BINS = 125 };

int64_t heat_usual_width(struct evt_span period)
{
    static const int64_t steps[] = {1, 2, 5};
    for (int64_t decade = 1;; decade *= 10)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if ((period.end - period.start) / MOST_USUAL_BINS < decade * steps[i])
                return decade * steps[i];
}

int64_t heat_round_down(int64_t time, int64_t width)
{
    return time - time % width - (time % width < 0 ? width : 0);
}

size_t heat_count_bins(struct evt_span period, int64_t width)
{
    uint64_t length = (uint64_t)(period.end - heat_round_down(period.start, width));
    return length ? (size_t)((length - 1) / (uint64_t)width) + 1 : 1;
}

void heat_start(struct heat_map *map, size_t rows, struct evt_span period, int64_t width)
{
    *map = (struct heat_map){.period = period,
                             .origin = heat_round_down(period.start, width),
                             .width = width,
                             .rows = rows,
                             .bins = heat_count_bins(period, width)};
    map->cells = memory_zeroed(rows * map->bins, sizeof *map->cells);
}

struct evt_span heat_bin(const struct heat_map *map, size_t bin)
{
    int64_t start = map->origin + (int64_t)bin * map->width;
    return (struct evt_span){max_i64(start, map->period.start),
                             bin + 1 < map->bins ? start + map->width : map->period.end};
}

void heat_add(struct heat_map *map, size_t row, struct evt_span interval, double performance)
{
    if (overlap_of(interval, map->period) <= 0)
        return;
    size_t bin = (uint64_t)(max_i64(interval.start, map->period.start) - map->origin) / (uint64_t)map->width;
    for (int64_t overlap; bin < map->bins && (overlap = overlap_of(interval, heat_bin(map, bin))) > 0;
         bin++) {
        struct heat_cell *cell = &map->cells[row * map->bins + bin];
        cell->covered += overlap;
        cell->lost += loss_of(overlap, performance);
    }
}

double performance_of(int64_t covered, int64_t lost)
{
    return covered > 0 ? 1 - (double)lost / (double)covered : NAN;
}

void heat_free(struct heat_map *map)
{
    free(map->cells);
    *map = (struct heat_map){0};
}
