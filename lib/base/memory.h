/* Allocates memory, also as growing arrays and in arenas.
 *
 * Running out of memory is the one failure that is not returned: it goes to a handler, so that no caller
 * checks for NULL. Release all memory with free(). */
#ifndef EVT_BASE_MEMORY_H
#define EVT_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/fault.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef void memory_handler(void);

/* Sets the handler, which must not return, and gives the earlier one. Without a handler the process aborts.
 */
memory_handler *memory_on_exhaustion(memory_handler *handler);

/* Returns a pointer that another library allocated. If it is NULL, the handler is called instead. */
void *memory_checked(void *pointer) __attribute__((returns_nonnull));

/* Calls the handler if errno says that memory ran out. Use it after a library call whose failure may pass for
 * an answer, such as "no match". */
void memory_check_errno(void);

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *memory_vprintf(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Asks the system to back untouched memory with huge pages, which saves most page faults. */
void memory_prefer_huge_pages(void *start, size_t size);

/* Returns how much memory something that can spill should take. That is `wanted`, or less under a tight
 * `ulimit -v`. */
size_t memory_budget(size_t wanted);

/* Declares a growing array, which is empty when zeroed. Growth moves the items, and the macros evaluate their
 * arguments more than once. */
#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

static inline void *array_reserved(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    return items && needed <= *capacity ? items : array_grown(items, capacity, needed, item_size);
}

static inline void *array_extended(void *items, size_t *count, size_t *capacity, size_t needed,
                                   size_t item_size)
{
    if (items && needed <= *count)
        return items;
    char *bytes = array_reserved(items, capacity, needed, item_size);
    memset(bytes + *count * item_size, 0, (needed - *count) * item_size);
    *count = needed;
    return bytes;
}

/* Makes room for `needed` items in all; the count stays. */
#define array_reserve(array, needed)                                                                         \
    ((array)->items = array_reserved((array)->items, &(array)->capacity, needed, sizeof *(array)->items))

/* Appends zeroed items until there are at least `needed`. */
#define array_extend(array, needed)                                                                          \
    ((array)->items = array_extended((array)->items, &(array)->count, &(array)->capacity, needed,            \
                                     sizeof *(array)->items))

/* Appends a zeroed item and gives its address. */
#define array_push(array) (array_extend(array, (array)->count + 1), &(array)->items[(array)->count - 1])

/* Gives the address of an item, and first appends zeroed items up to it if need be. This suits state that is
 * kept by id. */
#define array_at(array, index) (array_extend(array, (size_t)(index) + 1), &(array)->items[index])

/* Gives an array that was copied by assignment its own items. */
#define array_unshare(array)                                                                                 \
    ((array)->capacity = (array)->count,                                                                     \
     (array)->items = (array)->count ? memcpy(memory_zeroed((array)->count, sizeof *(array)->items),         \
                                              (array)->items, (array)->count * sizeof *(array)->items)       \
                                     : NULL)

#define array_sort(array, compare)                                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) : (void)0)

#define array_free(array)                                                                                    \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* An arena holds many small allocations that never move and are freed together. It is empty when zeroed. */
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
};

/* The memory is aligned to 8 bytes, and is not zeroed. */
void *arena_take(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* Copies the bytes, and adds a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));

/* Forgets all that was taken, and keeps some of the memory for use again. */
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

#endif
