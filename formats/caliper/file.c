#include "formats/caliper/file.h"

#include "base/text/text.h"

enum { WINDOW_SIZE = 256 << 10 };

const char *cali_global(const struct cali_file *file, const char *name)
{
    for (size_t i = 0; i < file->globals.count; i++)
        if (text_equals(file->globals.items[i].key, name))
            return file->globals.items[i].value;
    return NULL;
}

const char *cali_host(const struct cali_file *file)
{
    const char *host = cali_global(file, "hostname");
    return host ? host : cali_global(file, "env.hostname");
}

void cali_file_free(struct cali_file *file)
{
    array_free(&file->pieces);
    array_free(&file->untimed);
    array_free(&file->threads);
    interner_free(&file->devices);
    array_free(&file->globals);
    arena_free(&file->arena);
}

#define load_array(array, file, extent, fault)                                                               \
    (array_extend(array, (file)->extent.size / sizeof *(array)->items),                                      \
     spill_read((file)->spill, (file)->extent, (array)->items, fault))

bool cali_records_open(struct cali_records *records, const struct cali_file *file, struct fault *fault)
{
    *records = (struct cali_records){.file = file};
    struct cali_actions *actions = &records->actions;
    if (!load_array(&actions->list, file, action_list, fault) ||
        !load_array(&actions->operands, file, operands, fault) ||
        !load_array(&actions->members, file, members, fault))
        return false;
    for (size_t i = 0; i < actions->list.count; i++)
        records->longest_record = max_size(
            records->longest_record, (2 + (size_t)actions->list.items[i].varying_count) * VARINT_MAX_SIZE);
    array_reserve(&records->window, WINDOW_SIZE + records->longest_record);
    return true;
}

void cali_records_close(struct cali_records *records)
{
    cali_actions_free(&records->actions);
    array_free(&records->window);
}

void cali_records_start(struct cali_records *records, struct spill_extent extent)
{
    records->unread = extent;
    records->cursor = cursor_over(records->window.items, 0);
    records->time = 0;
}

static bool refill(struct cali_records *records)
{
    uint8_t *window = records->window.items;
    size_t kept = cursor_left(&records->cursor);
    memmove(window, records->cursor.at, kept);
    struct spill_extent next = {records->unread.offset,
                                min_size(records->unread.size, records->window.capacity - kept)};
    records->unread.offset += next.size;
    records->unread.size -= next.size;
    records->cursor = cursor_over(window, kept + next.size);
    return spill_read(records->file->spill, next, window + kept, &records->fault);
}

const struct cali_action *cali_records_next(struct cali_records *records)
{
    if (UNLIKELY(cursor_left(&records->cursor) < records->longest_record) && records->unread.size &&
        !refill(records))
        return NULL;
    struct cursor cursor = records->cursor;
    if (!cursor_left(&cursor))
        return NULL;
    const struct cali_action *action = &records->actions.list.items[cursor_varint(&cursor)];
    records->time += (int64_t)cursor_varint(&cursor);
    for (uint32_t i = 0; i < action->varying_count; i++)
        records->actions.operands.items[action->first_operand + i].value.bits =
            unzigzag(cursor_varint(&cursor));
    records->cursor = cursor;
    return action;
}
