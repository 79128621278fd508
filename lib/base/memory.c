#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/number.h"

enum { FIRST_CAPACITY = 8, FIRST_CHUNK_SIZE = 128, USUAL_CHUNK_SIZE = 32 << 10 };

struct arena_chunk {
    struct arena_chunk *older;
    char bytes[];
};

static memory_handler *exhaustion_handler;

memory_handler *memory_on_exhaustion(memory_handler *handler)
{
    memory_handler *earlier = exhaustion_handler;
    exhaustion_handler = handler;
    return earlier;
}

void *memory_checked(void *pointer)
{
    if (pointer)
        return pointer;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void memory_check_errno(void)
{
    if (errno == ENOMEM)
        memory_checked(NULL);
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return memory_checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *memory_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return memory_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

void memory_prefer_huge_pages(void *start, size_t size)
{
    size_t to_page = -(uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    if (to_page < size)
        madvise((char *)start + to_page, size - to_page, MADV_HUGEPAGE);
}

size_t memory_budget(size_t wanted)
{
    /* All budgets of a program, its libraries and its threads' stacks fit in this with room to spare. */
    static const double ample = 2e9;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || (double)limit.rlim_cur >= ample)
        return wanted;
    return (size_t)((double)wanted * ((double)limit.rlim_cur / ample));
}

void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    if (larger < needed)
        larger = needed;
    items = memory_resize(items, larger, item_size);
    *capacity = larger;
    return items;
}

static size_t newest_chunk_size(const struct arena *arena)
{
    return arena->chunks ? (size_t)(arena->next - arena->chunks->bytes) + arena->left : 0;
}

/* Chunks start small, because a program may have an arena for each of very many files. */
void *arena_take(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->next || size > arena->left) {
        size_t room = max_size(FIRST_CHUNK_SIZE, min_size(4 * newest_chunk_size(arena), USUAL_CHUNK_SIZE));
        room = max_size(room, size);
        struct arena_chunk *chunk = memory_resize(NULL, 1, sizeof *chunk + room);
        chunk->older = arena->chunks;
        *arena = (struct arena){.chunks = chunk, .next = chunk->bytes, .left = room};
    }
    void *taken = arena->next;
    arena->next += size;
    arena->left -= size;
    return taken;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_take(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void arena_clear(struct arena *arena)
{
    if (!arena->chunks)
        return;
    arena_free(&(struct arena){.chunks = arena->chunks->older});
    arena->chunks->older = NULL;
    arena->left = newest_chunk_size(arena);
    arena->next = arena->chunks->bytes;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (struct arena){0};
}
