#include "tests/fuzz/bundle.h"

static const char opening[] = "\n==> ", closing[] = " <==\n";
enum { MARK_SIZE = sizeof opening - 1 };

static void take_heading(struct cursor *bundle, struct part *part)
{
    size_t size = min_size(cursor_left(bundle), sizeof part->name);
    const uint8_t *end = memmem(bundle->at, size, closing, MARK_SIZE);
    size_t indent = *bundle->at == '\n' ? MARK_SIZE : MARK_SIZE - 1;
    if (!end || end <= bundle->at + indent || memcmp(bundle->at, opening + MARK_SIZE - indent, indent) != 0)
        return;
    memset(part->name, 0, sizeof part->name);
    memcpy(part->name, bundle->at + indent, (size_t)(end - bundle->at) - indent);
    bundle->at = end + MARK_SIZE;
}

bool bundle_next(struct cursor *bundle, struct part *part)
{
    if (!cursor_left(bundle))
        return false;
    *part = (struct part){.name = "input"};
    const uint8_t *start = bundle->at;
    take_heading(bundle, part);
    const uint8_t *from = bundle->at + (bundle->at == start);
    const uint8_t *next = memmem(from, (size_t)(bundle->end - from), opening, MARK_SIZE);
    part->content = cursor_take(bundle, (size_t)((next ? next : bundle->end) - bundle->at));
    return true;
}

void bundle_add(struct bytes *bundle, const char *name, const void *content, size_t size)
{
    size_t skipped = bundle->count == 0;
    bytes_add(bundle, opening + skipped, MARK_SIZE - skipped);
    bytes_add(bundle, name, strlen(name));
    bytes_add(bundle, closing, MARK_SIZE);
    bytes_add(bundle, content, size);
}
