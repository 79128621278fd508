/* Cube stores a call path's values on all locations together, and a stream stores a location's values on all
 * call paths. So the table is turned over in bands of as many locations as fit in a fixed amount of memory.
 */
#include "formats/cube/rows.h"

#include <math.h>

#include "base/files/file.h"
#include "base/order.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/parallel.h"
#include "formats/cube/layout.h"

enum { USUAL_BAND_MEMORY = 16 << 20, MOST_BAND_MEMORY = 64 << 20, GOOD_BAND_WIDTH = 256 };
enum { READ_SIZE = 64 << 10, LONGEST_SKIP = 2 << 10 };

/* What a metric is used for. The uses up to USE_COUNTER can be added up, and a call path gets a row if it has
 * a value for one of them. */
enum use { USE_VISITS, USE_TIME, USE_COUNTER, USE_MIN_TIME, USE_MAX_TIME, USE_EXTREME };

/* One metric on one call path. Each location has a value for every cell. */
struct cell {
    uint32_t path;
    uint32_t above; /* the cell that includes this one, or EVT_NONE */
    uint32_t counter;
    uint8_t use; /* enum use */
    bool is_inclusive, is_never_negative;
};

/* Each thread keeps these from one location to the next, because fresh memory costs more than clearing them.
 */
struct workspace {
    ARRAY(double) own;
    ARRAY(int64_t) child_calls;
};

struct turning {
    const struct cube_profile *profile;
    const struct cube_anchor *anchor;
    ARRAY(struct cell) cells; /* metric by metric */
    struct order by_path;     /* of the cells */
    bool has_visits;
    /* By call path: the id in the stream plus 1, or 0. The first array is for the host and the second for
     * GPUs. */
    uint32_t *paths[2];
    ARRAY(uint32_t) chain; /* call paths that are about to be defined */

    size_t first, count; /* the locations of the band */
    double *values;      /* location by location */
    struct bytes stored;
    struct workspace *workspaces; /* by thread */
};

static enum use use_of(const struct cube_metric *metric)
{
    const char *name = metric->item->fields[CUBE_NAME];
    if (metric->type->is_extreme)
        return text_equals(name, "min_time")   ? USE_MIN_TIME
               : text_equals(name, "max_time") ? USE_MAX_TIME
                                               : USE_EXTREME;
    return text_equals(name, "visits") ? USE_VISITS : text_equals(name, "time") ? USE_TIME : USE_COUNTER;
}

static uint32_t define_counter(struct evt_trace *trace, const struct cube_item *item, enum use use)
{
    const char *unit = item->fields[CUBE_UNIT];
    return evt_define_counter(trace, &(struct evt_counter){.name = item->fields[CUBE_NAME],
                                                           .unit = text_equals(unit, "occ") ? NULL : unit,
                                                           .mode = use == USE_EXTREME ? EVT_GAUGE : EVT_TOTAL,
                                                           .at_calls = use == USE_COUNTER});
}

static void add_cells(struct turning *turning, const struct cube_metric *metric)
{
    enum use use = use_of(metric);
    struct cell cell = {.above = EVT_NONE,
                        .counter = EVT_NONE,
                        .use = (uint8_t)use,
                        .is_inclusive = metric->is_inclusive && use <= USE_COUNTER,
                        .is_never_negative = use < USE_COUNTER || metric->type->kind == CUBE_UNSIGNED};
    if (metric->paths.count && (use == USE_COUNTER || use == USE_EXTREME))
        cell.counter = define_counter(turning->profile->import->trace, metric->item, use);
    turning->has_visits |= use == USE_VISITS && metric->paths.count;
    struct map by_path = {0};
    for (size_t row = 0; cell.is_inclusive && row < metric->paths.count; row++)
        map_put(&by_path, metric->paths.items[row], (uint32_t)(turning->cells.count + row));
    for (size_t row = 0; row < metric->paths.count; row++) {
        cell.path = metric->paths.items[row];
        cell.above = map_get(&by_path, turning->anchor->parents.items[cell.path]);
        order_add(&turning->by_path, cell.path, (uint32_t)turning->cells.count);
        *array_push(&turning->cells) = cell;
    }
    map_free(&by_path);
}

/* Definitions */

static const struct cube_item *region_of(const struct cube_anchor *anchor, uint32_t path)
{
    return &anchor->of[CUBE_REGION].items[anchor->regions.items[path]];
}

static bool has_children(const struct cube_anchor *anchor, uint32_t path)
{
    return path + 1 < anchor->parents.count && anchor->parents.items[path + 1] == path;
}

static bool is_added_root(const struct turning *turning, uint32_t path)
{
    return path == 0 && turning->profile->is_our_own;
}

static uint32_t define_region(const struct turning *turning, uint32_t path, enum evt_location_kind place)
{
    struct import *import = turning->profile->import;
    const char *const *fields = region_of(turning->anchor, path)->fields;
    struct scorep_kind kind = cube_kind_named(fields[CUBE_ROLE], fields[CUBE_PARADIGM]);
    uint32_t line = cube_number(fields[CUBE_LINE]);
    struct evt_region region = {
        .name = fields[CUBE_NAME],
        .category = scorep_class(kind, place, turning->profile->is_our_own ? fields[CUBE_DESCRIPTION] : ""),
        .file = fields[CUBE_FILE],
        .line = line == EVT_NONE ? 0 : line};
    bool only_groups = kind.role == OTF2_REGION_ROLE_ARTIFICIAL && has_children(turning->anchor, path);
    if (only_groups && place == EVT_GPU_STREAM)
        region.category = EVT_CLASS_SUMMARY;
    uint32_t id = import_region(import, &region);
    if (only_groups && path == 0 && place != EVT_GPU_STREAM &&
        kind.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM)
        evt_add_metadata(import->trace, EVT_NONE, KEY_PROGRAM_REGION, import->trace->regions.items[id].name);
    return id;
}

/* A region's class depends on whether it ran on a GPU, so a path is defined when a location turns out to use
 * it.
 */
static void define_path(struct turning *turning, uint32_t path, enum evt_location_kind place)
{
    uint32_t *paths = turning->paths[place == EVT_GPU_STREAM];
    for (; path != EVT_NONE && !paths[path] && !is_added_root(turning, path);
         path = turning->anchor->parents.items[path])
        *array_push(&turning->chain) = path;
    for (uint32_t id = path == EVT_NONE ? EVT_NONE : paths[path] - 1; turning->chain.count;) {
        path = turning->chain.items[--turning->chain.count];
        id = evt_define_path(turning->profile->import->trace, id, define_region(turning, path, place));
        paths[path] = id + 1;
    }
}

/* Reading a band */

/* The rows of a narrow band lie far apart, and are read one by one. Otherwise many are read at once. */
static bool read_metric(struct turning *turning, const struct cube_metric *metric, double *values,
                        struct fault *fault)
{
    size_t size = metric->type->size, row_size = turning->anchor->of[CUBE_LOCATION].count * size;
    size_t slice_size = turning->count * size;
    size_t step = row_size - slice_size > LONGEST_SKIP ? 1 : READ_SIZE / row_size + 1;
    for (size_t first = 0; first < metric->paths.count; first += step) {
        size_t rows = min_size(step, metric->paths.count - first),
               length = (rows - 1) * row_size + slice_size;
        uint8_t *bytes = array_reserve(&turning->stored, length);
        if (!file_read_at(metric->descriptor, bytes, length,
                          metric->offset + first * row_size + turning->first * size))
            return fail_errno(fault, turning->profile->source.archive.name);
        for (size_t row = 0; row < rows; row++)
            cube_decode(metric, bytes + row * row_size, turning->count, values + first + row,
                        turning->cells.count);
    }
    return true;
}

/* Checks one location's values of a metric, and defines the call paths that have one. */
static bool check_metric(struct turning *turning, const struct cube_metric *metric, const struct cell *cells,
                         double *values, const struct evt_location *location, struct fault *fault)
{
    const uint32_t *paths = turning->paths[location->kind == EVT_GPU_STREAM];
    double limit = cells->use == USE_TIME     ? (double)EVT_TIME_LIMIT / CUBE_NANOSECONDS
                   : cells->use == USE_VISITS ? (double)EVT_TIME_LIMIT
                                              : INFINITY;
    uint64_t unusable = 0;
    for (size_t row = 0; cells->use <= USE_COUNTER && row < metric->paths.count; row++) {
        if (UNLIKELY(!(fabs(values[row]) < limit))) {
            if (cells->use != USE_COUNTER)
                return fail_at_byte(fault, turning->profile->source.archive.name, metric->stored_at,
                                    "the metric %s has the impossible value %g, in row %zu",
                                    metric->item->fields[CUBE_NAME], values[row], row + 1);
            unusable++;
            values[row] = 0;
        }
        if (UNLIKELY(!paths[cells[row].path]) && values[row] != 0)
            define_path(turning, cells[row].path, location->kind);
    }
    if (unusable)
        import_note(turning->profile->import, location->rank, EVT_DROPPED, "values that are not finite",
                    unusable);
    return true;
}

static bool read_band(struct turning *turning, struct fault *fault)
{
    const struct cube_profile *profile = turning->profile;
    size_t cell = 0;
    for (const struct cube_metric *metric = profile->metrics.items; cell < turning->cells.count;
         cell += metric++->paths.count) {
        if (!read_metric(turning, metric, turning->values + cell, fault))
            return false;
        for (size_t i = 0; metric->paths.count && i < turning->count; i++) {
            struct evt_location location =
                profile->import->trace->locations.items[profile->locations[turning->first + i]];
            if (!check_metric(turning, metric, &turning->cells.items[cell],
                              turning->values + i * turning->cells.count + cell, &location, fault))
                return false;
        }
    }
    return true;
}

/* Writing a location */

struct writing {
    const struct turning *turning;
    const uint32_t *paths;
    double *values;       /* as they are stored, by cell */
    double *own;          /* without those of the children, by cell */
    int64_t *child_calls; /* by call path */
    uint64_t negatives;
    struct evt_track track;
};

/* Rounding leaves tiny negative numbers, which are not worth a note. */
static double not_negative(struct writing *writing, double value)
{
    writing->negatives += value < -1 / CUBE_NANOSECONDS;
    return value < 0 ? 0 : value;
}

/* The number must not be negative. */
static int64_t rounded(double number)
{
    return number < (double)EVT_TIME_LIMIT ? (int64_t)(number + 0.5) : EVT_TIME_LIMIT;
}

static void find_own_values(struct writing *writing)
{
    const struct turning *turning = writing->turning;
    const struct cell *cells = turning->cells.items;
    for (size_t i = 0; i < turning->cells.count; i++) {
        if (cells[i].is_never_negative)
            writing->values[i] = not_negative(writing, writing->values[i]);
        writing->own[i] += writing->values[i];
        if (cells[i].above != EVT_NONE)
            writing->own[cells[i].above] -= writing->values[i];
    }
    for (size_t i = 0; i < turning->cells.count; i++) {
        uint32_t parent = turning->anchor->parents.items[cells[i].path];
        if (cells[i].is_never_negative)
            writing->own[i] = not_negative(writing, writing->own[i]);
        if (cells[i].use == USE_VISITS && parent != EVT_NONE)
            writing->child_calls[parent] += rounded(writing->own[i]);
    }
}

static bool is_whole(double number)
{
    return fabs(number) < (double)EVT_TIME_LIMIT && number == (double)(int64_t)number;
}

static struct evt_row_value value_of(const struct writing *writing, uint32_t index)
{
    const struct cell *cell = &writing->turning->cells.items[index];
    int64_t present = EVT_HAS_EXCLUSIVE | (cell->is_inclusive ? EVT_HAS_INCLUSIVE : 0);
    double inclusive = cell->is_inclusive ? writing->values[index] : 0, own = writing->own[index];
    if (cell->use == USE_TIME)
        return (struct evt_row_value){present, EVT_INTEGER, rounded(inclusive * CUBE_NANOSECONDS),
                                      rounded(own * CUBE_NANOSECONDS)};
    if (is_whole(inclusive) && is_whole(own))
        return (struct evt_row_value){present, EVT_INTEGER, (int64_t)inclusive, (int64_t)own};
    return (struct evt_row_value){present, EVT_REAL, bits_of_real(inclusive), bits_of_real(own)};
}

/* Takes the cells of one call path. Values of zero are left out, and so is a path whose values are all
 * zero. */
static void write_path(struct writing *writing, const struct ordered *cells, size_t count)
{
    const struct turning *turning = writing->turning;
    uint32_t path = (uint32_t)cells->key;
    double by_use[USE_EXTREME + 1] = {[USE_MIN_TIME] = -1, [USE_MAX_TIME] = -1};
    bool is_used = false;
    for (size_t i = 0; i < count; i++) {
        enum use use = turning->cells.items[cells[i].index].use;
        by_use[use] = writing->own[cells[i].index];
        is_used |= use <= USE_COUNTER && writing->values[cells[i].index] != 0;
    }
    if (!is_used || is_added_root(turning, path))
        return;
    bool has_range = by_use[USE_VISITS] > 0 && by_use[USE_MAX_TIME] > 0 && by_use[USE_MIN_TIME] >= 0 &&
                     by_use[USE_MAX_TIME] >= by_use[USE_MIN_TIME];
    evt_add(&writing->track, 0, EVT_ROW, writing->paths[path] - 1)->row = (struct evt_row){
        .form = EVT_ROW_PATH,
        .calls = turning->has_visits ? rounded(by_use[USE_VISITS]) : EVT_UNKNOWN,
        .child_calls = turning->has_visits ? writing->child_calls[path] : EVT_UNKNOWN,
        .repaired_calls = EVT_UNKNOWN,
        .min_visit = has_range ? rounded(by_use[USE_MIN_TIME] * CUBE_NANOSECONDS) : EVT_UNKNOWN,
        .max_visit = has_range ? rounded(by_use[USE_MAX_TIME] * CUBE_NANOSECONDS) : EVT_UNKNOWN,
        .first_visit = path};
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &turning->cells.items[cells[i].index];
        if (cell->use == USE_TIME || (cell->use == USE_COUNTER && writing->values[cells[i].index] != 0))
            evt_add(&writing->track, 0, EVT_ROW_VALUE, cell->counter)->row_value =
                value_of(writing, cells[i].index);
    }
}

/* An extreme, such as the peak of the heap, cannot be charged to calls. It becomes a summary of its values on
 * the call paths that have one. */
static void write_extremes(struct writing *writing)
{
    const struct turning *turning = writing->turning;
    const struct cube_metric *metric = turning->profile->metrics.items;
    for (size_t cell = 0; cell < turning->cells.count; cell += metric++->paths.count) {
        if (turning->cells.items[cell].use != USE_EXTREME)
            continue;
        double count = 0, least = INFINITY, most = -INFINITY, sum = 0, squares = 0;
        for (size_t row = 0; row < metric->paths.count; row++) {
            double value = writing->values[cell + row];
            if (value == 0 || !isfinite(value * value)) /* Cube's marks for a path that was not visited */
                continue;
            count++;
            least = fmin(least, value);
            most = fmax(most, value);
            sum += value;
            squares += value * value;
        }
        if (count > 0)
            evt_add(&writing->track, 0, EVT_STATISTIC, turning->cells.items[cell].counter)->statistic =
                (struct evt_statistic){(int64_t)count, bits_of_real(least), bits_of_real(most),
                                       bits_of_real(sum / count), bits_of_real(squares)};
    }
}

static bool write_location(void *context, size_t task, unsigned worker, struct fault *fault)
{
    const struct turning *turning = context;
    struct import *import = turning->profile->import;
    uint32_t id = turning->profile->locations[turning->first + task];
    if (!import_takes_location(import, id))
        return true;
    struct workspace *workspace = &turning->workspaces[worker];
    workspace->own.count = workspace->child_calls.count = 0;
    struct writing writing = {
        .turning = turning,
        .paths = turning->paths[evt_copy_location(import->trace, id).kind == EVT_GPU_STREAM],
        .values = turning->values + task * turning->cells.count,
        .own = array_extend(&workspace->own, turning->cells.count),
        .child_calls = array_extend(&workspace->child_calls, turning->anchor->parents.count)};
    find_own_values(&writing);
    evt_track_open(&writing.track, import->writer, id);
    const struct ordered *cells = turning->by_path.items;
    for (size_t first = 0, end = 0; first < turning->cells.count; first = end) {
        while (end < turning->cells.count && cells[end].key == cells[first].key)
            end++;
        write_path(&writing, cells + first, end - first);
    }
    write_extremes(&writing);
    evt_track_close(&writing.track);
    evt_note(import->trace, EVT_REPAIRED, "times and counts below zero, taken as zero", writing.negatives);
    return evt_writer_ok(import->writer, fault);
}

/* Each band reads every row of the file once. A profile with very many call paths therefore gets more memory,
 * so that it does not need very many narrow bands. */
static size_t band_width(size_t cell_count)
{
    size_t location_size = (cell_count + 1) * sizeof(double);
    size_t memory = max_size(USUAL_BAND_MEMORY, min_size(GOOD_BAND_WIDTH * location_size, MOST_BAND_MEMORY));
    return memory_budget(memory) / location_size + 1;
}

bool cube_write_rows(const struct cube_profile *profile, struct fault *fault)
{
    const struct cube_anchor *anchor = &profile->source.anchor;
    struct turning turning = {.profile = profile, .anchor = anchor};
    for (size_t i = 0; i < profile->metrics.count; i++)
        add_cells(&turning, &profile->metrics.items[i]);
    order_sort(&turning.by_path);
    for (size_t i = 0; i < COUNT_OF(turning.paths); i++)
        turning.paths[i] = memory_zeroed(anchor->parents.count, sizeof(uint32_t));

    size_t locations = anchor->of[CUBE_LOCATION].count;
    size_t width = min_size(band_width(turning.cells.count), locations);
    turning.values = memory_zeroed(width * turning.cells.count, sizeof(double));
    unsigned jobs = profile->import->options.jobs;
    turning.workspaces = memory_zeroed(jobs, sizeof *turning.workspaces);
    bool done = true;
    for (; done && turning.first < locations; turning.first += width) {
        turning.count = min_size(width, locations - turning.first);
        done =
            read_band(&turning, fault) && parallel_run(turning.count, jobs, write_location, &turning, fault);
    }
    for (size_t i = 0; i < COUNT_OF(turning.paths); i++)
        free(turning.paths[i]);
    for (unsigned i = 0; i < jobs; i++) {
        array_free(&turning.workspaces[i].own);
        array_free(&turning.workspaces[i].child_calls);
    }
    free(turning.workspaces);
    free(turning.values);
    array_free(&turning.cells);
    array_free(&turning.by_path);
    array_free(&turning.chain);
    array_free(&turning.stored);
    return done;
}
