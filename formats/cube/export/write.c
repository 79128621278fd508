/* The values were collected location by location, and the file holds them row by row. So they are sorted into
 * bands of as many rows as fit in a fixed amount of memory, and each band is filled and written in turn. */
#include "formats/cube/export/write.h"

#include "optional_libraries.h"

#if HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/text/text.h"
#include "formats/cube/export/axes.h"
#include "formats/cube/layout.h"
#include "spill/sorter.h"

enum { BAND_MEMORY = 8 << 20, SORTER_MEMORY = 16 << 20, BUNDLE_VALUES = 128 };

/* Values of one band, whose rows and locations are by now positions in the file. */
struct bundle {
    int64_t band;
    size_t count;
    struct cube_value values[BUNDLE_VALUES];
};

struct export
{
    struct cube_collection collection;
    struct cube_axes axes;
    struct order rows; /* in the order of the file; a key is a metric's id and the position in its index */
    size_t band_rows;
    struct sorter *bundles;
    const struct bundle *next; /* the first that is not yet in a band, or NULL */
    double *band;
    struct archive *tar;
};

/* As in the profiles of Score-P, visits and times have a row for every call path. pycubexr relies on that. */
static void arrange_rows(struct export *export)
{
    const struct cube_collection *collection = &export->collection;
    const struct cube_axes *axes = &export->axes;
    uint32_t *inclusive = cube_inclusive_positions(axes->parents.items, axes->parents.count);
    for (uint32_t id = 0; id < axes->metrics.count; id++) {
        uint32_t metric = axes->metrics.items[id].index;
        const struct cube_metric_use *use = &collection->metrics.items[metric];
        for (uint32_t i = 0; i < axes->nodes.count; i++) {
            uint32_t node = axes->nodes.items[i];
            uint32_t row = node < use->rows.count ? use->rows.items[node] : 0;
            if (row || metric < METRIC_WAITS)
                order_add(&export->rows, map_pair(id, metric == METRIC_TIME ? inclusive[i] : i), row);
        }
    }
    order_sort(&export->rows);
    free(inclusive);
}

/* For each index below `count`, its position in the order. For the caller to free. */
static uint32_t *positions_in(const struct order *order, size_t count)
{
    uint32_t *positions = memory_zeroed(count, sizeof *positions);
    for (uint32_t i = 0; i < order->count; i++)
        positions[order->items[i].index] = i;
    return positions;
}

static void send_bundle(struct export *export, struct bundle *bundles, size_t band)
{
    bundles[band].band = (int64_t)band;
    *(struct bundle *)sorter_add(export->bundles, sizeof *bundles) = bundles[band];
    bundles[band].count = 0;
}

static bool sort_values(struct export *export, struct fault *fault)
{
    struct cube_collection *collection = &export->collection;
    uint32_t *rows = positions_in(&export->rows, collection->rows.count + 1);
    uint32_t *columns = positions_in(&export->axes.locations, collection->trace->locations.count);
    size_t band_count = export->rows.count / export->band_rows + 1;
    struct bundle *bundles = memory_zeroed(band_count, sizeof *bundles);
    for (uint64_t i = 0; i < collection->value_count; i++) {
        const struct cube_value *value = paged_get(&collection->values, i);
        size_t band = rows[value->row] / export->band_rows;
        bundles[band].values[bundles[band].count++] =
            (struct cube_value){rows[value->row], columns[value->location], value->number};
        if (bundles[band].count == BUNDLE_VALUES)
            send_bundle(export, bundles, band);
    }
    for (size_t band = 0; band < band_count; band++)
        send_bundle(export, bundles, band);
    free(bundles);
    free(columns);
    free(rows);
    bool done = paged_ok(&collection->values, fault);
    paged_free(&collection->values);
    return done;
}

static bool take_bundle(struct export *export, struct fault *fault)
{
    const void *item;
    enum step step = sorter_next(export->bundles, &item, NULL, fault);
    export->next = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static uint32_t metric_of_row(const struct export *export, size_t row)
{
    return export->axes.metrics.items[export->rows.items[row].key >> 32].index;
}

/* Several values meet in one cell where calls differ only in their sites or lanes. */
static double joined(uint32_t metric, double earlier, double number)
{
    if (earlier == 0 || (metric != METRIC_MIN_TIME && metric != METRIC_MAX_TIME))
        return earlier + number;
    return metric == METRIC_MIN_TIME ? fmin(earlier, number) : fmax(earlier, number);
}

static bool fill_band(struct export *export, size_t first_row, struct fault *fault)
{
    size_t width = export->axes.locations.count;
    memset(export->band, 0, export->band_rows * width * sizeof *export->band);
    while (export->next && (size_t) export->next->band == first_row / export->band_rows) {
        for (size_t i = 0; i < export->next->count; i++) {
            const struct cube_value *value = &export->next->values[i];
            double *cell = &export->band[(value->row - first_row) * width + value->location];
            *cell = joined(metric_of_row(export, value->row), *cell, value->number);
        }
        if (!take_bundle(export, fault))
            return false;
    }
    return true;
}

/* The archive. Its writes cannot fail, since the output keeps a failure for later. */

static la_ssize_t pass_on(struct archive *tar, void *output, const void *bytes, size_t size)
{
    (void)tar;
    output_write(output, bytes, size);
    return (la_ssize_t)size;
}

static void begin_member(struct export *export, const char *name, uint64_t size)
{
    struct archive_entry *entry = memory_checked(archive_entry_new());
    errno = 0;
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_uname(entry, CUBE_OWN_MARK);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (archive_write_header(export->tar, entry) != ARCHIVE_OK)
        memory_checked(NULL);
    memory_check_errno(); /* libarchive may have written the header without a part of it */
    archive_entry_free(entry);
}

/* pass_on takes everything, so libarchive can fail only for lack of memory. */
static void add_data(struct export *export, const void *bytes, size_t size)
{
    if (archive_write_data(export->tar, bytes, size) != (la_ssize_t)size)
        memory_checked(NULL);
}

static void write_member(struct export *export, const char *name, const struct bytes *content)
{
    begin_member(export, name, content->count);
    add_data(export, content->items, content->count);
}

static void add_word(struct bytes *bytes, uint32_t word)
{
    uint32_t stored = htole32(word);
    bytes_add(bytes, &stored, sizeof stored);
}

/* The number 1 shows the byte order. A version of two bytes follows, and then the format. */
static void write_index(struct export *export, size_t id, size_t first, size_t end)
{
    struct bytes index = {0};
    bytes_add(&index, CUBE_INDEX_MAGIC, strlen(CUBE_INDEX_MAGIC));
    add_word(&index, 1);
    bytes_add(&index, (uint8_t[]){0, 0, CUBE_SPARSE_INDEX}, 3);
    add_word(&index, (uint32_t)(end - first));
    for (size_t row = first; row < end; row++)
        add_word(&index, (uint32_t) export->rows.items[row].key);
    char name[NUMBER_TEXT_SIZE];
    snprintf(name, sizeof name, "%zu.index", id);
    write_member(export, name, &index);
    array_free(&index);
}

static bool write_data(struct export *export, size_t id, size_t first, size_t end, struct fault *fault)
{
    size_t width = export->axes.locations.count;
    uint32_t metric = export->axes.metrics.items[id].index;
    bool is_real = cube_metric_is_real(&export->collection, metric);
    double unit = is_real && metric < METRIC_COUNTERS ? CUBE_NANOSECONDS : 1;
    char name[NUMBER_TEXT_SIZE];
    snprintf(name, sizeof name, "%zu.data", id);
    begin_member(export, name, strlen(CUBE_DATA_MAGIC) + (end - first) * width * sizeof(double));
    add_data(export, CUBE_DATA_MAGIC, strlen(CUBE_DATA_MAGIC));
    for (size_t row = first; row < end; row++) {
        if (row % export->band_rows == 0 && !fill_band(export, row, fault))
            return false;
        double *cells = export->band + row % export->band_rows * width;
        for (double *cell = cells; cell < cells + width; cell++)
            store_le64(cell, is_real ? (uint64_t)bits_of_real(*cell / unit)
                                     : (uint64_t)fmin(*cell, (double)INT64_MAX));
        add_data(export, cells, width * sizeof *cells);
    }
    return true;
}

static bool write_members(struct export *export, const struct output *output, struct fault *fault)
{
    for (size_t id = 0, first = 0, end = 0; id < export->axes.metrics.count; id++, first = end) {
        while (end < export->rows.count && export->rows.items[end].key >> 32 == id)
            end++;
        if (!write_data(export, id, first, end, fault) || !output_ok(output, fault))
            return false;
        write_index(export, id, first, end);
    }
    struct output anchor;
    output_to_memory(&anchor);
    cube_write_anchor(&export->collection, &export->axes, &anchor);
    write_member(export, CUBE_ANCHOR, &anchor.buffer);
    output_discard(&anchor);
    return true;
}

static bool write_archive(struct export *export, struct output *output, struct fault *fault)
{
    export->tar = memory_checked(archive_write_new());
    if (archive_write_set_format_pax_restricted(export->tar) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(export->tar, 0) != ARCHIVE_OK ||
        archive_write_open(export->tar, output, NULL, pass_on, NULL) != ARCHIVE_OK)
        memory_checked(NULL);
    bool done = write_members(export, output, fault);
    archive_write_free(export->tar);
    return done;
}

static bool write_collection(struct export *export, struct output *output, struct fault *fault)
{
    cube_arrange(&export->collection, &export->axes);
    size_t width = export->axes.locations.count;
    if (!width)
        return failf(fault, "the stream has no threads, and a Cube profile needs at least one");
    arrange_rows(export);
    export->band_rows = min_size(BAND_MEMORY / sizeof(double) / width + 1, export->rows.count);
    export->bundles = sorter_new(1, SORTER_MEMORY);
    if (!sort_values(export, fault) || !take_bundle(export, fault))
        return false;
    export->band = memory_resize(NULL, export->band_rows * width, sizeof *export->band);
    return write_archive(export, output, fault);
}

bool cube_write(struct feed *feed, struct output *output, struct wait_quality *quality, struct fault *fault)
{
    struct export export = {0};
    bool done =
        cube_collect(&export.collection, feed, quality, fault) && write_collection(&export, output, fault);
    cube_collection_free(&export.collection);
    cube_axes_free(&export.axes);
    array_free(&export.rows);
    sorter_free(export.bundles);
    free(export.band);
    return done;
}

#else
bool cube_write(struct feed *feed, struct output *output, struct wait_quality *quality, struct fault *fault)
{
    (void)feed, (void)output, (void)quality;
    return failf(fault, "a Cube profile is a tar archive, and this evtools was built without libarchive");
}
#endif
