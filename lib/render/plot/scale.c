#include "render/plot/scale.h"

#include <math.h>
#include <stdio.h>

#include "render/table/table_write.h"

enum { WANTED_TICKS = 7, MAX_DECIMALS = 9 };

/* This slack keeps a value that is round except for its last bits from missing its tick. */
static const double slack = 1e-9;

struct units {
    double first, step;
    const char *suffixes[7];
};

static const struct units *units_of(enum column_type type)
{
    static const struct units time = {1, 1000, {" ns", " us", " ms", " s"}};
    static const struct units bytes = {1, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"}};
    static const struct units rate = {1, 1024, {" B/s", " KiB/s", " MiB/s", " GiB/s", " TiB/s"}};
    static const struct units fraction = {0.01, 1, {"%"}};
    static const struct units number = {1, 1000, {"", " k", " M", " G", " T", " P"}};
    switch (type) {
    case COLUMN_TIME:
    case COLUMN_MOMENT:
        return &time;
    case COLUMN_BYTES:
        return &bytes;
    case COLUMN_RATE:
        return &rate;
    case COLUMN_FRACTION:
        return &fraction;
    default:
        return &number;
    }
}

/* Returns the smallest of 1, 2 and 5 times a power of ten that is at least the value. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value)));
    double digit = value / power - slack;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

struct ticks ticks_within(double start, double end, enum column_type type)
{
    if (!(end > start))
        end = start + fmax(1, fabs(start) * slack);
    const struct units *units = units_of(type);
    struct ticks ticks = {.unit = units->first, .suffix = units->suffixes[0]};
    for (size_t i = 1; units->suffixes[i] && fmax(fabs(start), fabs(end)) >= ticks.unit * units->step; i++) {
        ticks.unit *= units->step;
        ticks.suffix = units->suffixes[i];
    }
    ticks.step = round_up((end - start) / ticks.unit / WANTED_TICKS) * ticks.unit;
    if (type != COLUMN_REAL && type != COLUMN_FRACTION)
        ticks.step = fmax(ticks.step, 1);
    ticks.decimals = (int)fmin(fmax(0, ceil(-log10(ticks.step / ticks.unit) - slack)), MAX_DECIMALS);
    ticks.first = ceil(start / ticks.step - slack) * ticks.step;
    ticks.count = (size_t)fmin(fmax(0, (end - ticks.first) / ticks.step + slack + 1), WANTED_TICKS + 1);
    return ticks;
}

struct ticks ticks_covering(double largest, enum column_type type)
{
    struct ticks ticks = ticks_within(0, largest, type);
    if (ticks.count < 2 || tick_value(&ticks, ticks.count - 1) < largest * (1 - slack))
        ticks.count++;
    return ticks;
}

struct number_text tick_label(const struct ticks *ticks, size_t index)
{
    struct number_text label = {"0"};
    double value = tick_value(ticks, index) / ticks->unit;
    if (value != 0)
        snprintf(label.text, sizeof label.text, "%.*f%s", ticks->decimals, value, ticks->suffix);
    return label;
}

struct number_text readable(double value, enum column_type type)
{
    struct cell cell = {.type = CELL_REAL, .real = value};
    if (type == COLUMN_MOMENT || (value == floor(value) && type != COLUMN_REAL))
        if (fabs(value) < (double)EVT_TIME_LIMIT)
            cell = (struct cell){.type = CELL_INTEGER, .integer = llround(value)};
    struct output output = {0};
    output_to_memory(&output);
    table_write_readable(&output, &cell, type);
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*s", (int)output.buffer.count, (char *)output.buffer.items);
    output_discard(&output);
    return number;
}

struct groups groups_along(const struct plot_axis *axis, size_t most)
{
    size_t width = max_size(1, (axis->count + most - 1) / most);
    return (struct groups){.axis = axis, .width = width, .count = (axis->count + width - 1) / width};
}

static char *slot_name(const struct plot_axis *axis, size_t slot)
{
    if (axis->labels)
        return memory_printf("%s", axis->labels[slot]);
    if (axis->ids)
        return memory_printf("%u", axis->ids[slot]);
    double start = axis->start + (axis->end - axis->start) * (double)slot / (double)axis->count;
    return memory_printf("%s", readable(start, axis->type).text);
}

char *group_start_name(const struct groups *groups, size_t group)
{
    return slot_name(groups->axis, group * groups->width);
}

char *group_name(const struct groups *groups, size_t group)
{
    size_t end = min_size((group + 1) * groups->width, groups->axis->count);
    size_t last = axis_is_range(groups->axis) ? end : end - 1;
    char *from = group_start_name(groups, group);
    if (last == group * groups->width)
        return from;
    char *to = slot_name(groups->axis, last);
    char *name = memory_printf("%s to %s", from, to);
    free(from);
    free(to);
    return name;
}

void merged_add(struct merged *merged, double value, enum plot_merge merge)
{
    if (!isfinite(value))
        return;
    if (merged->count++ == 0)
        merged->value = value;
    else if (merge == PLOT_MIN)
        merged->value = fmin(merged->value, value);
    else if (merge == PLOT_MAX)
        merged->value = fmax(merged->value, value);
    else
        merged->value += value;
}

double merged_value(const struct merged *merged, enum plot_merge merge)
{
    return merge == PLOT_MEAN && merged->count ? merged->value / (double)merged->count : merged->value;
}

const char *merge_name(enum plot_merge merge)
{
    static const char *const names[] = {"sum", "mean", "minimum", "maximum"};
    return names[merge];
}
