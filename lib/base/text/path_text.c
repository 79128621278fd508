#include "base/text/path_text.h"

bool path_text_add_caller(struct path_text *path, const char *name)
{
    path->is_cut = path->count == PATH_TEXT_LEVELS;
    if (!path->is_cut)
        path->names[path->count++] = name;
    return !path->is_cut;
}

static void append(struct path_text *path, const char *text)
{
    size_t size = strlen(text);
    array_reserve(&path->text, path->text.count + size + 1);
    memcpy(path->text.items + path->text.count, text, size + 1);
    path->text.count += size;
}

const char *path_text_take(struct path_text *path)
{
    path->text.count = 0;
    append(path, path->is_cut ? ".../" : "");
    while (path->count) {
        append(path, path->names[--path->count]);
        append(path, path->count ? "/" : "");
    }
    path->is_cut = false;
    return path->text.items;
}

void path_text_free(struct path_text *path)
{
    array_free(&path->text);
}
