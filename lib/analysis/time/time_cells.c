/* Joins the times that the threads have handed over into the cells of a time profile, and reads those. */
#include <math.h>

#include "analysis/time/time_bins.h"
#include "base/order.h"
#include "engine/call_site.h"

enum { CELLS_MEMORY = 16 << 20 };

struct realm_times {
    int64_t in[REALM_COUNT];
};

/* What is needed while the cells are made. */
struct cell_maker {
    struct time_profile *profile;
    struct bin bin;
    struct row_joiner joiner;
    uint32_t *name_positions; /* by row */
    struct order order;
    bool has_all_calls;
    const struct waiting_times *next; /* NULL at the end of the sorter */
    size_t next_size;
};

void bin_join_rows(struct bin *bin, struct row_joiner *joiner, const struct evt_trace *trace)
{
    uint32_t *indices = array_extend(&joiner->indices, trace->rows.count * REALM_COUNT);
    struct spent *spent = bin->spent.items;
    uint32_t joined = 0;
    for (size_t i = 0; i < bin->spent.count; i++) {
        uint32_t *index = &indices[spent[i].realm * trace->rows.count + spent[i].row];
        if (*index < joined && spent[*index].row == spent[i].row && spent[*index].realm == spent[i].realm) {
            spent[*index].time += spent[i].time;
        } else {
            *index = joined;
            spent[joined++] = spent[i];
        }
    }
    bin->spent.count = bin->joined = joined;
}

static struct realm_times times_of(const struct time_profile *profile, const struct spent *spent)
{
    if (spent->realm >= REALM_COUNT)
        return profile->splits.items[spent->realm - REALM_COUNT];
    struct realm_times times = {0};
    times.in[spent->realm] = spent->time;
    return times;
}

/* Leaves one entry for each row. The entries of one row must be neighbours. */
static void join_realms(struct time_profile *profile, struct bin *bin)
{
    size_t count = 0;
    for (size_t i = 0; i < bin->spent.count; i++) {
        struct spent part = bin->spent.items[i];
        if (!count || bin->spent.items[count - 1].row != part.row) {
            bin->spent.items[count++] = part;
            continue;
        }
        struct spent *sum = &bin->spent.items[count - 1];
        struct realm_times times = times_of(profile, sum);
        times.in[part.realm] += part.time;
        *sum = (struct spent){part.row, REALM_COUNT + (uint32_t)profile->splits.count, sum->time + part.time};
        *array_push(&profile->splits) = times;
    }
    bin->spent.count = count;
}

/* Orders a bin's entries by falling time and then by name, with idle time last. */
static void sort_bin(struct cell_maker *maker, int64_t idle)
{
    struct bin *bin = &maker->bin;
    for (uint32_t i = 0; i < bin->spent.count; i++)
        order_add(&maker->order, maker->name_positions[bin->spent.items[i].row], i);
    order_sort(&maker->order);
    order_apply(&maker->order, bin->spent.items, sizeof *bin->spent.items);
    join_realms(maker->profile, bin);
    if (bin->computing && maker->has_all_calls)
        *array_push(&bin->spent) = (struct spent){OUTSIDE_ROW, REALM_CPU, bin->computing};
    for (uint32_t i = 0; i < bin->spent.count; i++)
        order_add(&maker->order, order_falling(bin->spent.items[i].time), i);
    order_sort(&maker->order);
    if (idle) {
        order_add(&maker->order, 0, (uint32_t)bin->spent.count);
        *array_push(&bin->spent) = (struct spent){IDLE_ROW, REALM_CPU, idle};
    }
}

static bool take_next(struct cell_maker *maker, struct fault *fault)
{
    const void *next = NULL;
    struct sorter *waiting = maker->profile->waiting;
    enum step step = waiting ? sorter_next(waiting, &next, &maker->next_size, fault) : STEP_END;
    maker->next = step == STEP_ITEM ? next : NULL;
    return step != STEP_FAILED;
}

/* Adds up the sorter's items for one bin. */
static bool gather_bin(struct cell_maker *maker, uint32_t place_id, uint32_t number, struct fault *fault)
{
    struct bin *bin = &maker->bin;
    *bin = (struct bin){.spent = bin->spent};
    bin->spent.count = 0;
    while (maker->next && maker->next->place_id == place_id && maker->next->bin == number) {
        size_t count = (maker->next_size - sizeof *maker->next) / sizeof(struct spent);
        if (bin->spent.count > 2 * bin->joined + maker->profile->trace->rows.count)
            bin_join_rows(bin, &maker->joiner, maker->profile->trace);
        struct spent *spent = array_reserve(&bin->spent, bin->spent.count + count);
        memcpy(spent + bin->spent.count, maker->next->spent, count * sizeof *spent);
        bin->spent.count += count;
        bin->computing += maker->next->computing;
        bin->not_idle += maker->next->not_idle;
        if (!take_next(maker, fault))
            return false;
    }
    bin_join_rows(bin, &maker->joiner, maker->profile->trace);
    return true;
}

static const struct timed_place *place_at(const struct time_profile *profile, size_t index)
{
    return (const struct timed_place *)profile->places.items + index;
}

static bool store_place(struct cell_maker *maker, uint32_t index, struct fault *fault)
{
    struct time_profile *profile = maker->profile;
    const struct timed_place *place = place_at(profile, index);
    for (uint32_t bin = 0; bin < profile->bins.count; bin++) {
        if (!gather_bin(maker, place->place.id, bin, fault))
            return false;
        sort_bin(maker, place->threads_without_mpi * bins_width(&profile->bins, bin) - maker->bin.not_idle);
        for (size_t i = 0; i < maker->order.count; i++)
            *(struct spent *)item_runs_add(&profile->cells, (uint64_t)index << 32 | bin) =
                maker->bin.spent.items[maker->order.items[i].index];
        maker->order.count = 0;
    }
    return true;
}

static int compare_timed_places(const void *a, const void *b)
{
    return compare_places(&((const struct timed_place *)a)->place, &((const struct timed_place *)b)->place);
}

bool time_make_cells(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct time_profile *profile = result;
    profile->trace = trace;
    item_runs_start(&profile->cells, sizeof(struct spent), CELLS_MEMORY);
    keyed_rows_sort(&profile->places, compare_timed_places);
    struct order by_id = {0};
    for (uint32_t i = 0; i < profile->places.count; i++)
        order_add(&by_id, place_at(profile, i)->place.id, i);
    order_sort(&by_id);

    struct cell_maker maker = {profile, .name_positions = evt_row_positions(trace),
                               .has_all_calls = !evt_find_metadata(trace, EVT_NONE, KEY_CHOSEN_CALLS)};
    bool done = take_next(&maker, fault);
    for (size_t i = 0; done && i < by_id.count; i++)
        done = store_place(&maker, by_id.items[i].index, fault);
    sorter_free(profile->waiting);
    profile->waiting = NULL;
    array_free(&by_id);
    array_free(&maker.bin.spent);
    array_free(&maker.joiner.indices);
    array_free(&maker.order);
    free(maker.name_positions);
    profile->cell_count = profile->cells.count;
    return done && item_runs_sort(&profile->cells, fault);
}

static double share_of(int64_t time, int64_t locations, struct evt_span span)
{
    return time ? (double)time / ((double)locations * (double)(span.end - span.start)) : NAN;
}

const char *time_profile_name(const struct time_profile *profile, uint32_t row)
{
    return row == IDLE_ROW      ? IDLE_TIME
           : row == OUTSIDE_ROW ? OUTSIDE_CALLS
                                : profile->trace->rows.items[row].name;
}

/* Very many names do not fit in the cache, and fetching several at once takes hardly longer than one. */
void time_profile_expect_names(struct time_profile *profile, size_t index)
{
    enum { NAMES_AT_ONCE = 32, CACHED_NAMES = 4096 };
    if (index % NAMES_AT_ONCE || profile->trace->rows.count <= CACHED_NAMES)
        return;
    uint32_t rows[NAMES_AT_ONCE];
    size_t count = min_size(NAMES_AT_ONCE, profile->cell_count - index);
    for (size_t i = 0; i < count; i++)
        rows[i] = ((const struct spent *)item_runs_at(&profile->cells, index + i, &(uint64_t){0}))->row;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(time_profile_name(profile, rows[i]));
}

struct time_cell time_profile_cell(struct time_profile *profile, size_t index)
{
    uint64_t key;
    const struct spent *spent = item_runs_at(&profile->cells, index, &key);
    const struct timed_place *place = place_at(profile, key >> 32);
    uint32_t bin = (uint32_t)key;
    if (!bin || bin != profile->latest_bin)
        profile->latest_span =
            (struct evt_span){bins_edge(&profile->bins, bin), bins_edge(&profile->bins, bin + 1)};
    profile->latest_bin = bin;
    struct realm_times times = times_of(profile, spent);
    return (struct time_cell){
        .place = place->place,
        .bin = bin,
        .span = profile->latest_span,
        .row = spent->row,
        .exclusive = spent->time,
        .cpu_share = share_of(times.in[REALM_CPU], place->locations[REALM_CPU], profile->latest_span),
        .gpu_share = share_of(times.in[REALM_GPU], place->locations[REALM_GPU], profile->latest_span),
    };
}

void time_profile_free(void *result)
{
    struct time_profile *profile = result;
    keyed_rows_free(&profile->places);
    sorter_free(profile->waiting);
    item_runs_free(&profile->cells);
    array_free(&profile->splits);
}
