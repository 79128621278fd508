#include "formats/caliper/shape.h"

#include "base/text/text.h"

#define DATA_KEY ",data="

enum { DATA_KEY_SIZE = sizeof DATA_KEY - 1 };

static bool places_record(const struct cali_attribute *attribute)
{
    return attribute->role != CALI_CONTEXT && attribute->role <= CALI_GPU_CLOCK;
}

static void describe_context(struct cali_shape *shape, const struct cali_snapshot *snapshot)
{
    const char *is_master = cali_text(snapshot, "pthread.is_master");
    shape->is_master = is_master && text_equals(is_master, "true");
    shape->is_marked = cali_find_role(snapshot, CALI_MARKER) != NULL;
    shape->is_message = cali_find(snapshot, "mpi.comm.size") != NULL;
    for (size_t i = 0; i < snapshot->first_immediate; i++) {
        const struct cali_entry *entry = &snapshot->entries.items[i];
        const struct cali_attribute *attribute = entry->attribute;
        if (places_record(attribute) && cali_read_number(attribute, entry->text, strchr(entry->text, '\0'),
                                                         &shape->coordinates[attribute->role]))
            shape->roles |= 1U << attribute->role;
    }
}

static void describe_columns(struct cali_shape *shape, const struct cali_snapshot *snapshot,
                             struct arena *arena)
{
    shape->column_count = snapshot->entries.count - snapshot->first_immediate;
    shape->columns = arena_take(arena, shape->column_count * sizeof *shape->columns);
    shape->operands = arena_take(arena, shape->column_count * sizeof *shape->operands);
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct cali_attribute *attribute =
            snapshot->entries.items[snapshot->first_immediate + i].attribute;
        shape->columns[i] = (struct cali_column){.attribute = attribute};
        shape->has_text |= attribute->syntax == CALI_TEXT;
        if (cali_is_operand(attribute, shape->form)) {
            shape->columns[i].target = &shape->operands[shape->operand_count++];
        } else if (places_record(attribute)) {
            shape->columns[i].target = &shape->coordinates[attribute->role];
            shape->roles |= 1U << attribute->role;
        }
    }
}

static struct cali_shape *add_shape(struct cali_shapes *shapes, const char *key, size_t size,
                                    struct fault *fault)
{
    struct cali_snapshot *snapshot = &shapes->snapshot;
    char *fields = memory_checked(strndup(key, size));
    bool ok = cali_snapshot_read(snapshot, shapes->document, fields, fault);
    free(fields);
    if (!ok)
        return NULL;
    struct cali_shape *shape = arena_take(&shapes->arena, sizeof *shape);
    *shape =
        (struct cali_shape){.number = interner_add(&shapes->keys, key, size), .form = cali_form_of(snapshot)};
    describe_context(shape, snapshot);
    describe_columns(shape, snapshot, &shapes->arena);
    *array_push(&shapes->list) = shape;
    return shape;
}

static struct cali_shape *shape_of(struct cali_shapes *shapes, const char *key, size_t size,
                                   struct fault *fault)
{
    uint32_t number = interner_find(&shapes->keys, key, size);
    return LIKELY(number != MAP_ABSENT) ? shapes->list.items[number] : add_shape(shapes, key, size, fault);
}

static struct cali_shape *shape_with_text(struct cali_shapes *shapes, const struct cali_shape *general,
                                          const char *fields, const char *values, struct fault *fault)
{
    struct bytes *key = &shapes->key;
    key->count = 0;
    bytes_add(key, fields, (size_t)(values - fields));
    for (size_t i = 0; i < general->column_count; i++) {
        const char *end = cali_skip_to(values, '=');
        if (general->columns[i].attribute->syntax == CALI_TEXT)
            bytes_add(key, values, (size_t)(end - values));
        bytes_add(key, "=", i + 1 < general->column_count);
        values = end + (*end == '=');
    }
    return shape_of(shapes, (const char *)key->items, key->count, fault);
}

static void reverse(char *start, char *end)
{
    for (; start < --end; start++) {
        char kept = *start;
        *start = *end;
        *end = kept;
    }
}

/* Returns where the data field starts, or `end`. Caliper writes it last; if another writer did not, it is
 * moved there. */
static char *find_data(char *fields, char *end)
{
    char *data = memrchr(fields, ',', (size_t)(end - fields));
    if (LIKELY(data && memcmp(data, DATA_KEY, DATA_KEY_SIZE) == 0 && data[-1] != '\\'))
        return data;
    for (data = cali_skip_to(fields, ','); *data && !text_starts_with(data, DATA_KEY);)
        data = cali_skip_to(data + 1, ',');
    if (!*data)
        return end;
    char *after = cali_skip_to(data + 1, ',');
    reverse(data, after);
    reverse(after, end);
    reverse(data, end);
    return data + (end - after);
}

static bool read_values(const struct cali_shapes *shapes, const struct cali_shape *shape, const char *at,
                        const char *end, struct fault *fault)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct cali_column *column = &shape->columns[i];
        if (UNLIKELY(at > end))
            return cali_fail(shapes->document, fault, "the record has fewer values than attributes");
        const char *after = column->target ? cali_read_number(column->attribute, at, end, column->target)
                                           : cali_skip_to(at, '=');
        if (UNLIKELY(!after || (*after != '=' && after != end)))
            return cali_fail(shapes->document, fault, "the value of %.80s is not a number that fits",
                             column->attribute->name);
        at = after + 1;
    }
    return at >= end + (shape->column_count > 0) ||
           cali_fail(shapes->document, fault, "the record has more values than attributes");
}

const struct cali_shape *cali_read_record(struct cali_shapes *shapes, char *fields, char *end,
                                          struct fault *fault)
{
    char *data = find_data(fields, end);
    const char *values = data == end ? end + 1 : data + DATA_KEY_SIZE;
    const struct cali_shape *shape = shape_of(shapes, fields, (size_t)(data - fields), fault);
    if (UNLIKELY(shape && shape->has_text && data != end))
        shape = shape_with_text(shapes, shape, fields, values, fault);
    return shape && read_values(shapes, shape, values, end, fault) ? shape : NULL;
}

void cali_shapes_free(struct cali_shapes *shapes)
{
    interner_free(&shapes->keys);
    array_free(&shapes->list);
    cali_snapshot_free(&shapes->snapshot);
    array_free(&shapes->key);
    arena_free(&shapes->arena);
}
