#include "formats/cube/metric.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/files/file.h"
#include "base/text/text.h"
#include "formats/cube/layout.h"

/* Despite their names, FLOAT and INTEGER take eight bytes. Of a TAU_ATOMIC, the sum is read. */
static const struct cube_data_type types[] = {
    {"DOUBLE", CUBE_REAL, 8, 0, 8},          {"FLOAT", CUBE_REAL, 8, 0, 8},
    {"MINDOUBLE", CUBE_REAL, 8, 0, 8, true}, {"MAXDOUBLE", CUBE_REAL, 8, 0, 8, true},
    {"TAU_ATOMIC", CUBE_REAL, 36, 20, 8},    {"INTEGER", CUBE_SIGNED, 8, 0, 8},
    {"INT64", CUBE_SIGNED, 8, 0, 8},         {"INT32", CUBE_SIGNED, 4, 0, 4},
    {"INT16", CUBE_SIGNED, 2, 0, 2},         {"INT8", CUBE_SIGNED, 1, 0, 1},
    {"UINT64", CUBE_UNSIGNED, 8, 0, 8},      {"UINT32", CUBE_UNSIGNED, 4, 0, 4},
    {"UINT16", CUBE_UNSIGNED, 2, 0, 2},      {"UINT8", CUBE_UNSIGNED, 1, 0, 1},
};

const struct cube_data_type *cube_data_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equals(types[i].name, name))
            return &types[i];
    return NULL;
}

static ALWAYS_INLINE uint64_t load(const uint8_t *bytes, size_t width, bool is_big_endian)
{
    if (width == sizeof(uint64_t))
        return is_big_endian ? __builtin_bswap64(load_le64(bytes)) : load_le64(bytes);
    uint64_t word = 0;
    for (size_t i = 0; i < width; i++)
        word = word << 8 | bytes[is_big_endian ? i : width - 1 - i];
    return word;
}

void cube_decode(const struct cube_metric *metric, const uint8_t *bytes, size_t count, double *values,
                 size_t stride)
{
    const struct cube_data_type type = *metric->type;
    uint64_t sign = type.kind == CUBE_SIGNED ? UINT64_C(1) << (8 * type.width - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = load(bytes + i * type.size + type.skipped, type.width, metric->is_big_endian);
        values[i * stride] =
            type.kind == CUBE_REAL ? real_of_bits((int64_t)word) : (double)(int64_t)((word ^ sign) - sign);
    }
}

/* A member that is being read from front to back. */
struct reading {
    const struct cube_archive *archive;
    char name[32];
    struct spill_extent left; /* both 0 if the archive lacks the member */
    uint64_t taken_at;
    struct bytes taken;
    struct fault *fault;
};

static void begin(struct reading *reading, const struct cube_metric *metric, const char *suffix)
{
    snprintf(reading->name, sizeof reading->name, "%" PRIu32 ".%s", metric->item->id, suffix);
    const struct spill_extent *member = cube_member(reading->archive, reading->name);
    reading->left = member ? *member : (struct spill_extent){0};
    reading->taken_at = reading->left.offset;
}

static bool refuse(const struct reading *reading, const char *problem)
{
    return fail_at_byte(reading->fault, reading->archive->name, reading->taken_at, "%s %s", reading->name,
                        problem);
}

/* Reads the next bytes into `taken`. */
static bool take(struct reading *reading, uint64_t size)
{
    reading->taken_at = reading->left.offset;
    if (!reading->left.offset)
        return failf(reading->fault, "%s: the member %s is missing", reading->archive->name, reading->name);
    if (size > reading->left.size)
        return refuse(reading, "is too short");
    reading->left = (struct spill_extent){reading->left.offset + size, reading->left.size - size};
    return file_read_at(reading->archive->descriptor, array_reserve(&reading->taken, size), size,
                        reading->taken_at) ||
           fail_errno(reading->fault, reading->archive->name);
}

static bool read_positions(struct cube_metric *metric, const struct cube_source *source,
                           struct reading *index, bool is_dense)
{
    enum { WIDTH = sizeof(uint32_t) };
    size_t path_count = source->anchor.parents.count, rows = path_count;
    if (!is_dense) {
        if (!take(index, WIDTH))
            return false;
        rows = load(index->taken.items, WIDTH, metric->is_big_endian);
        if (!take(index, rows * WIDTH))
            return false;
    }
    bool *is_listed = memory_zeroed(path_count, sizeof *is_listed);
    for (size_t row = 0; row < rows; row++) {
        size_t position =
            is_dense ? row : load(index->taken.items + row * WIDTH, WIDTH, metric->is_big_endian);
        if (position >= path_count || is_listed[position])
            break;
        is_listed[position] = true;
        *array_push(&metric->paths) =
            metric->is_inclusive ? source->inclusive_order[position] : (uint32_t)position;
    }
    free(is_listed);
    index->taken_at += metric->paths.count * WIDTH;
    return metric->paths.count == rows ||
           refuse(index, "lists a call path twice, or one that is not defined");
}

/* After the magic come the number 1, which shows the byte order, a version of two bytes, and the format. */
static bool read_index(struct cube_metric *metric, const struct cube_source *source, struct reading *index)
{
    enum { ONE_AT = sizeof CUBE_INDEX_MAGIC - 1, FORMAT_AT = ONE_AT + 6 };
    if (!take(index, FORMAT_AT + 1))
        return false;
    const uint8_t *header = index->taken.items;
    metric->is_big_endian = load_le32(header + ONE_AT) != 1;
    if (memcmp(header, CUBE_INDEX_MAGIC, ONE_AT) != 0 ||
        load(header + ONE_AT, sizeof(uint32_t), metric->is_big_endian) != 1 ||
        (header[FORMAT_AT] != CUBE_SPARSE_INDEX && header[FORMAT_AT] != CUBE_DENSE_INDEX))
        return refuse(index, "does not begin as an index does");
    return read_positions(metric, source, index, header[FORMAT_AT] == CUBE_DENSE_INDEX);
}

static bool inflate_row(struct reading *data, uint64_t packed_size, struct output *to, size_t row_size)
{
    if (!take(data, packed_size))
        return false;
    char *row = output_room(to, row_size);
    uLongf size = row_size;
    int status = uncompress((Bytef *)row, &size, data->taken.items, packed_size);
    if (status == Z_MEM_ERROR)
        memory_checked(NULL);
    if (status != Z_OK || size != row_size)
        return refuse(data, "has a damaged row");
    output_end_at(to, row + size);
    return true;
}

/* A table comes first, whose entries end with the size of a compressed row, or with 0 if they are not used.
 * The rows are inflated into the scratch file, so that they can be read in slices as plain ones are. */
static bool inflate_rows(struct cube_metric *metric, struct spill *inflated, struct reading *data,
                         size_t row_size)
{
    enum { WIDTH = sizeof(uint64_t), ENTRY_SIZE = 3 * WIDTH };
    if (!spill_open(inflated, data->fault) || !take(data, WIDTH))
        return false;
    size_t entries = min_size(load(data->taken.items, WIDTH, metric->is_big_endian), data->left.size + 1),
           rows = 0;
    if (!take(data, entries * ENTRY_SIZE))
        return false;
    struct bytes table = data->taken;
    data->taken = (struct bytes){0};
    metric->descriptor = inflated->descriptor;
    metric->offset = output_size(&inflated->output);
    bool done = true;
    for (size_t i = 0; done && i < entries && rows <= metric->paths.count; i++) {
        uint64_t packed_size = load(table.items + (i + 1) * ENTRY_SIZE - WIDTH, WIDTH, metric->is_big_endian);
        done = !packed_size || inflate_row(data, packed_size, &inflated->output, row_size);
        rows += packed_size != 0;
    }
    array_free(&table);
    return done &&
           (rows == metric->paths.count || refuse(data, "does not have the rows that its index lists")) &&
           spill_flush(inflated, data->fault);
}

static bool find_rows(struct cube_metric *metric, struct cube_source *source, struct reading *data)
{
    enum { MAGIC_SIZE = sizeof CUBE_DATA_MAGIC - 1 };
    size_t row_size = source->anchor.of[CUBE_LOCATION].count * metric->type->size;
    metric->stored_at = data->left.offset;
    if (!take(data, MAGIC_SIZE))
        return false;
    if (memcmp(data->taken.items, CUBE_PACKED_DATA_MAGIC, MAGIC_SIZE) == 0)
        return take(data, 1) && inflate_rows(metric, &source->inflated, data, row_size);
    if (memcmp(data->taken.items, CUBE_DATA_MAGIC, MAGIC_SIZE) != 0)
        return refuse(data, "does not begin as data does");
    metric->descriptor = source->archive.descriptor;
    metric->offset = data->left.offset;
    /* Old versions of Scalasca write one row more than they list. */
    return data->left.size >= metric->paths.count * row_size ||
           refuse(data, "does not have a value for each location in each row that its index lists");
}

/* A metric that is zero everywhere has no members, or an index of no rows. */
bool cube_metric_open(struct cube_metric *metric, struct cube_source *source, struct fault *fault)
{
    struct reading index = {.archive = &source->archive, .fault = fault}, data = index;
    begin(&index, metric, "index");
    begin(&data, metric, "data");
    bool done =
        (!index.left.size && !data.left.size) ||
        (read_index(metric, source, &index) && (!metric->paths.count || find_rows(metric, source, &data)));
    array_free(&index.taken);
    array_free(&data.taken);
    return done;
}
