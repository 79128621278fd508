#include "formats/common/import/labels.h"

void labels_set(struct labels *labels, int64_t id, const char *text)
{
    if (text && *text)
        map_put(&labels->by_id, (uint64_t)id, interner_add(&labels->texts, text, strlen(text)));
}

const char *labels_get(const struct labels *labels, int64_t id)
{
    uint32_t index = map_get(&labels->by_id, (uint64_t)id);
    return index == MAP_ABSENT ? NULL : labels->texts.keys.items[index].bytes;
}

void labels_free(struct labels *labels)
{
    map_free(&labels->by_id);
    interner_free(&labels->texts);
}
