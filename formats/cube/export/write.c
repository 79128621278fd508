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

/* Some values of one band. Their rows and locations are already positions in the file. */
struct bundle {
    int64_t band;
    size_t count;
    struct cube_value values[BUNDLE_VALUES];
};

struct cube_file {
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
static void arrange_rows(struct cube_file *file)
{
    const struct cube_collection *collection = &file->collection;
    const struct cube_axes *axes = &file->axes;
    uint32_t *inclusive = cube_inclusive_positions(axes->parents.items, axes->parents.count);
    for (uint32_t id = 0; id < axes->metrics.count; id++) {
        uint32_t metric = axes->metrics.items[id].index;
        const struct cube_metric_use *use = &collection->metrics.items[metric];
        for (uint32_t i = 0; i < axes->nodes.count; i++) {
            uint32_t node = axes->nodes.items[i];
            uint32_t row = node < use->rows.count ? use->rows.items[node] : 0;
            if (row || metric < METRIC_WAITS)
                order_add(&file->rows, map_pair(id, metric == METRIC_TIME ? inclusive[i] : i), row);
        }
    }
    order_sort(&file->rows);
    free(inclusive);
}

/* Returns the position in the order of each index below `count`. The caller frees that. */
static uint32_t *positions_in(const struct order *order, size_t count)
{
    uint32_t *positions = memory_zeroed(count, sizeof *positions);
    for (uint32_t i = 0; i < order->count; i++)
        positions[order->items[i].index] = i;
    return positions;
}

static uint32_t metric_of_row(const struct cube_file *file, size_t row)
{
    return file->axes.metrics.items[file->rows.items[row].key >> 32].index;
}

/* Several values meet in one cell where calls differ only in their sites or lanes. */
static void add_to_band(struct cube_file *file, size_t first_row, struct cube_value value)
{
    double *cell = &file->band[(value.row - first_row) * file->axes.locations.count + value.location];
    uint32_t metric = *cell == 0 ? METRIC_TIME : metric_of_row(file, value.row);
    *cell = metric == METRIC_MIN_TIME   ? fmin(*cell, value.number)
            : metric == METRIC_MAX_TIME ? fmax(*cell, value.number)
                                        : *cell + value.number;
}

static void send_bundle(struct cube_file *file, struct bundle *bundles, size_t band)
{
    bundles[band].band = (int64_t)band;
    *(struct bundle *)sorter_add(file->bundles, sizeof *bundles) = bundles[band];
    bundles[band].count = 0;
}

/* The first band is filled at once. Often it is the only one. */
static bool sort_values(struct cube_file *file, struct fault *fault)
{
    struct cube_collection *collection = &file->collection;
    uint32_t *rows = positions_in(&file->rows, collection->rows.count + 1);
    uint32_t *columns = positions_in(&file->axes.locations, collection->trace->locations.count);
    size_t band_count = file->rows.count / file->band_rows + 1;
    struct bundle *bundles = memory_zeroed(band_count, sizeof *bundles);
    for (uint64_t i = 0; i < collection->value_count; i++) {
        const struct cube_value *collected = paged_get(&collection->values, i);
        struct cube_value value = {rows[collected->row], columns[collected->location], collected->number};
        size_t band = value.row / (uint32_t)file->band_rows;
        if (band == 0)
            add_to_band(file, 0, value);
        else
            bundles[band].values[bundles[band].count++] = value;
        if (bundles[band].count == BUNDLE_VALUES)
            send_bundle(file, bundles, band);
    }
    for (size_t band = 1; band < band_count; band++)
        send_bundle(file, bundles, band);
    free(bundles);
    free(columns);
    free(rows);
    bool done = paged_ok(&collection->values, fault);
    paged_free(&collection->values);
    return done;
}

static bool take_bundle(struct cube_file *file, struct fault *fault)
{
    const void *item;
    enum step step = sorter_next(file->bundles, &item, NULL, fault);
    file->next = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static bool fill_band(struct cube_file *file, size_t first_row, struct fault *fault)
{
    size_t width = file->axes.locations.count;
    memset(file->band, 0, file->band_rows * width * sizeof *file->band);
    while (file->next && (size_t)file->next->band == first_row / file->band_rows) {
        for (size_t i = 0; i < file->next->count; i++)
            add_to_band(file, first_row, file->next->values[i]);
        if (!take_bundle(file, fault))
            return false;
    }
    return true;
}

/* The writes to the archive cannot fail, since the output keeps a failure for later. */

static la_ssize_t pass_on(struct archive *tar, void *output, const void *bytes, size_t size)
{
    (void)tar;
    output_write(output, bytes, size);
    return (la_ssize_t)size;
}

static void begin_member(struct cube_file *file, const char *name, uint64_t size)
{
    struct archive_entry *entry = memory_checked(archive_entry_new());
    errno = 0;
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_uname(entry, CUBE_OWN_MARK);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (archive_write_header(file->tar, entry) != ARCHIVE_OK)
        memory_checked(NULL);
    memory_check_errno(); /* libarchive may have written the header without a part of it */
    archive_entry_free(entry);
}

/* pass_on takes everything, so libarchive can fail only for lack of memory. */
static void add_data(struct cube_file *file, const void *bytes, size_t size)
{
    if (archive_write_data(file->tar, bytes, size) != (la_ssize_t)size)
        memory_checked(NULL);
}

static void write_member(struct cube_file *file, const char *name, const struct bytes *content)
{
    begin_member(file, name, content->count);
    add_data(file, content->items, content->count);
}

static void add_word(struct bytes *bytes, uint32_t word)
{
    uint32_t stored = htole32(word);
    bytes_add(bytes, &stored, sizeof stored);
}

/* The number 1 shows the byte order. A version of two bytes follows, and then the format. */
static void write_index(struct cube_file *file, size_t id, size_t first, size_t end)
{
    struct bytes index = {0};
    bytes_add(&index, CUBE_INDEX_MAGIC, strlen(CUBE_INDEX_MAGIC));
    add_word(&index, 1);
    bytes_add(&index, (uint8_t[]){0, 0, CUBE_SPARSE_INDEX}, 3);
    add_word(&index, (uint32_t)(end - first));
    for (size_t row = first; row < end; row++)
        add_word(&index, (uint32_t)file->rows.items[row].key);
    char name[NUMBER_TEXT_SIZE];
    snprintf(name, sizeof name, "%zu.index", id);
    write_member(file, name, &index);
    array_free(&index);
}

/* Gives the cells the form in which they are stored. */
static void convert_cells(double *cells, size_t count, bool is_real, double unit)
{
    for (size_t i = 0; is_real && i < count; i++)
        store_le64(&cells[i], (uint64_t)bits_of_real(cells[i] / unit));
    for (size_t i = 0; !is_real && i < count; i++)
        store_le64(&cells[i], cells[i] < 0x1p63 ? (uint64_t)(int64_t)cells[i] : UINT64_C(1) << 63);
}

static bool write_data(struct cube_file *file, size_t id, size_t first, size_t end, struct fault *fault)
{
    size_t width = file->axes.locations.count;
    uint32_t metric = file->axes.metrics.items[id].index;
    bool is_real = cube_metric_is_real(&file->collection, metric);
    double unit = is_real && metric < METRIC_COUNTERS ? CUBE_NANOSECONDS : 1;
    char name[NUMBER_TEXT_SIZE];
    snprintf(name, sizeof name, "%zu.data", id);
    begin_member(file, name, strlen(CUBE_DATA_MAGIC) + (end - first) * width * sizeof(double));
    add_data(file, CUBE_DATA_MAGIC, strlen(CUBE_DATA_MAGIC));
    for (size_t row = first; row < end; row++) {
        if (row && row % file->band_rows == 0 && !fill_band(file, row, fault))
            return false;
        double *cells = file->band + row % file->band_rows * width;
        convert_cells(cells, width, is_real, unit);
        add_data(file, cells, width * sizeof *cells);
    }
    return true;
}

static bool write_members(struct cube_file *file, const struct output *output, struct fault *fault)
{
    for (size_t id = 0, first = 0, end = 0; id < file->axes.metrics.count; id++, first = end) {
        while (end < file->rows.count && file->rows.items[end].key >> 32 == id)
            end++;
        if (!write_data(file, id, first, end, fault) || !output_ok(output, fault))
            return false;
        write_index(file, id, first, end);
    }
    struct output anchor;
    output_to_memory(&anchor);
    cube_write_anchor(&file->collection, &file->axes, &anchor);
    write_member(file, CUBE_ANCHOR, &anchor.buffer);
    output_discard(&anchor);
    return true;
}

static bool write_archive(struct cube_file *file, struct output *output, struct fault *fault)
{
    file->tar = memory_checked(archive_write_new());
    if (archive_write_set_format_pax_restricted(file->tar) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(file->tar, 0) != ARCHIVE_OK ||
        archive_write_open(file->tar, output, NULL, pass_on, NULL) != ARCHIVE_OK)
        memory_checked(NULL);
    bool done = write_members(file, output, fault);
    archive_write_free(file->tar);
    return done;
}

static bool write_collection(struct cube_file *file, struct output *output, struct fault *fault)
{
    cube_arrange(&file->collection, &file->axes);
    size_t width = file->axes.locations.count;
    if (!width)
        return failf(fault, "the stream has no threads, and a Cube profile needs at least one");
    arrange_rows(file);
    file->band_rows = min_size(BAND_MEMORY / sizeof(double) / width + 1, file->rows.count);
    file->bundles = sorter_new(1, SORTER_MEMORY);
    file->band = memory_zeroed(file->band_rows * width, sizeof *file->band);
    return sort_values(file, fault) && take_bundle(file, fault) && write_archive(file, output, fault);
}

bool cube_write(struct feed *feed, struct output *output, struct wait_quality *quality, struct fault *fault)
{
    struct cube_file file = {0};
    bool done =
        cube_collect(&file.collection, feed, quality, fault) && write_collection(&file, output, fault);
    cube_collection_free(&file.collection);
    cube_axes_free(&file.axes);
    array_free(&file.rows);
    sorter_free(file.bundles);
    free(file.band);
    return done;
}

#else
bool cube_write(struct feed *feed, struct output *output, struct wait_quality *quality, struct fault *fault)
{
    (void)feed, (void)output, (void)quality;
    return failf(fault, "a Cube profile is a tar archive, and this evtools was built without libarchive");
}
#endif
