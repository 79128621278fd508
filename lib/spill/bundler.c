/* Each series fills the open bundle that its hash picks. The bundle goes to the sorter when it is full, or
 * when another series or window needs it. At the end, the bundles of one window are unpacked together. */
#include "spill/bundler.h"

#include "base/bytes.h"
#include "base/number.h"
#include "spill/sorter.h"

enum { WORD = sizeof(int64_t), OPEN_BITS = 9, OPEN_BUNDLES = 1 << OPEN_BITS };

/* An item's place is its number less the first number of its window. In the sorter, a bundle's items are
 * followed by a byte for each with its place. */
struct bundle {
    struct serial_key key; /* with the first number of the window */
    char items[];
};

struct open_bundle {
    struct serial_key key;
    size_t count;
    uint8_t places[BUNDLER_WINDOW];
};

struct bundler {
    size_t item_size;
    struct sorter *sorter;
    struct open_bundle open[OPEN_BUNDLES];
    char *open_items; /* room for the items of all open bundles; NULL once items are taken out */

    const struct bundle *ahead; /* the first bundle of the next window, or NULL */
    size_t ahead_size;
    struct bytes items, places; /* the items of the window that was taken out last, and their places */
    ARRAY(struct numbered_item) order;
};

static int64_t window_of(int64_t number)
{
    return number & -(int64_t)BUNDLER_WINDOW;
}

static inline bool is_in_window(const struct serial_key *key, const struct serial_key *window)
{
    bool is_inside = window->number == window_of(key->number);
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS; i++)
        is_inside &= window->series[i] == key->series[i];
    return is_inside;
}

static char *open_item(const struct bundler *bundler, size_t slot, size_t index)
{
    return bundler->open_items + (slot * BUNDLER_WINDOW + index) * bundler->item_size;
}

struct bundler *bundler_new(size_t item_size, size_t memory)
{
    struct bundler *bundler = memory_zeroed(1, sizeof *bundler);
    bundler->item_size = (item_size + WORD - 1) / WORD * WORD;
    bundler->sorter = sorter_new(sizeof(struct serial_key) / WORD, memory);
    bundler->open_items = memory_zeroed((size_t)OPEN_BUNDLES * BUNDLER_WINDOW, bundler->item_size);
    return bundler;
}

static __attribute__((noinline)) void close_bundle(struct bundler *bundler, size_t slot)
{
    struct open_bundle *open = &bundler->open[slot];
    if (!open->count)
        return;
    size_t size = open->count * bundler->item_size;
    struct bundle *bundle = sorter_add(bundler->sorter, sizeof *bundle + size + open->count);
    bundle->key = open->key;
    memcpy(bundle->items, open_item(bundler, slot, 0), size);
    memcpy(bundle->items + size, open->places, open->count);
    open->count = 0;
}

static size_t slot_of(const struct serial_key *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS; i++)
        hash = (hash + (uint64_t)key->series[i]) * 0x9e3779b97f4a7c15U;
    return hash >> (64 - OPEN_BITS);
}

void *bundler_add(struct bundler *bundler, const struct serial_key *key)
{
    size_t slot = slot_of(key);
    struct open_bundle *open = &bundler->open[slot];
    if (UNLIKELY(!is_in_window(key, &open->key) || open->count == BUNDLER_WINDOW)) {
        close_bundle(bundler, slot);
        open->key = *key;
        open->key.number = window_of(key->number);
    }
    open->places[open->count] = (uint8_t)(key->number - open->key.number);
    return open_item(bundler, slot, open->count++);
}

static bool look_ahead(struct bundler *bundler, struct fault *fault)
{
    const void *item = NULL;
    enum step step = sorter_next(bundler->sorter, &item, &bundler->ahead_size, fault);
    bundler->ahead = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static bool end_additions(struct bundler *bundler, struct fault *fault)
{
    for (size_t slot = 0; slot < OPEN_BUNDLES; slot++)
        close_bundle(bundler, slot);
    free(bundler->open_items);
    bundler->open_items = NULL;
    return look_ahead(bundler, fault);
}

/* Fills `order` with a counting sort by place. */
static void order_items(struct bundler *bundler, int64_t first_number)
{
    const uint8_t *places = bundler->places.items, *items = bundler->items.items;
    size_t count = bundler->places.count, item_size = bundler->item_size, starts[BUNDLER_WINDOW + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[places[i] + 1]++;
    for (size_t place = 0; place < BUNDLER_WINDOW; place++)
        starts[place + 1] += starts[place];
    struct numbered_item *order = array_reserve(&bundler->order, count);
    for (size_t i = 0; i < count; i++)
        order[starts[places[i]]++] = (struct numbered_item){first_number + places[i], items + i * item_size};
}

enum step bundler_next(struct bundler *bundler, struct bundler_window *window, struct fault *fault)
{
    window->count = 0;
    if (bundler->open_items && !end_additions(bundler, fault))
        return STEP_FAILED;
    if (!bundler->ahead)
        return STEP_END;
    struct serial_key key = bundler->ahead->key;
    bundler->items.count = bundler->places.count = 0;
    while (bundler->ahead && is_in_window(&bundler->ahead->key, &key)) {
        size_t count = (bundler->ahead_size - sizeof(struct bundle)) / (bundler->item_size + 1);
        bytes_add(&bundler->items, bundler->ahead->items, count * bundler->item_size);
        bytes_add(&bundler->places, bundler->ahead->items + count * bundler->item_size, count);
        if (!look_ahead(bundler, fault))
            return STEP_FAILED;
    }
    order_items(bundler, key.number);
    memcpy(window->series, key.series, sizeof key.series);
    window->items = bundler->order.items;
    window->count = bundler->places.count;
    return STEP_ITEM;
}

void bundler_free(struct bundler *bundler)
{
    if (!bundler)
        return;
    sorter_free(bundler->sorter);
    free(bundler->open_items);
    array_free(&bundler->items);
    array_free(&bundler->places);
    array_free(&bundler->order);
    free(bundler);
}
