/* Each series fills the open bundle that its hash picks. The bundle goes to the sorter when it is full, or
 * when another series or window needs it. At the end, the bundles of one window are unpacked together. */
#include "spill/bundler.h"

#include "base/memory.h"
#include "spill/sorter.h"

enum { WORD = sizeof(int64_t), OPEN_BITS = 9, OPEN_BUNDLES = 1 << OPEN_BITS };

struct bundle {
    struct serial_key key; /* with the first number of the window */
    int64_t entries[];     /* each is a place in the window, and then the words of an item */
};

struct bundler {
    size_t entry_words;
    struct sorter *sorter;
    int64_t *open;                   /* room for OPEN_BUNDLES full ones; NULL once items are taken out */
    size_t open_words[OPEN_BUNDLES]; /* of their entries */

    const struct bundle *ahead; /* the first of the next window, or NULL */
    size_t ahead_size;
    struct serial_key key;  /* of the item last taken out */
    ARRAY(int64_t) entries; /* of its window */
    ARRAY(size_t) order;    /* where they start */
    size_t taken;
};

static int64_t window_of(int64_t number)
{
    return number & -(int64_t)BUNDLER_WINDOW;
}

static bool belongs_to(const struct bundle *bundle, const struct serial_key *key)
{
    bool belongs = bundle->key.number == window_of(key->number);
    for (size_t i = 0; i < BUNDLER_SERIES_WORDS; i++)
        belongs &= bundle->key.series[i] == key->series[i];
    return belongs;
}

static size_t full_words(const struct bundler *bundler)
{
    return sizeof(struct bundle) / WORD + BUNDLER_WINDOW * bundler->entry_words;
}

static struct bundle *open_bundle(const struct bundler *bundler, size_t slot)
{
    return (struct bundle *)(bundler->open + slot * full_words(bundler));
}

struct bundler *bundler_new(size_t item_size, size_t memory)
{
    struct bundler *bundler = memory_zeroed(1, sizeof *bundler);
    bundler->entry_words = 1 + (item_size + WORD - 1) / WORD;
    bundler->sorter = sorter_new(sizeof(struct serial_key) / WORD, memory);
    bundler->open = memory_zeroed(OPEN_BUNDLES * full_words(bundler), WORD);
    return bundler;
}

static void close_bundle(struct bundler *bundler, size_t slot)
{
    size_t size = sizeof(struct bundle) + bundler->open_words[slot] * WORD;
    if (bundler->open_words[slot])
        memcpy(sorter_add(bundler->sorter, size), open_bundle(bundler, slot), size);
    bundler->open_words[slot] = 0;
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
    struct bundle *bundle = open_bundle(bundler, slot);
    if (!belongs_to(bundle, key) || bundler->open_words[slot] == BUNDLER_WINDOW * bundler->entry_words) {
        close_bundle(bundler, slot);
        bundle->key = *key;
        bundle->key.number = window_of(key->number);
    }
    int64_t *entry = bundle->entries + bundler->open_words[slot];
    bundler->open_words[slot] += bundler->entry_words;
    entry[0] = key->number - bundle->key.number;
    return entry + 1;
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
    free(bundler->open);
    bundler->open = NULL;
    return look_ahead(bundler, fault);
}

/* A counting sort by place. */
static void order_entries(struct bundler *bundler)
{
    const int64_t *entries = bundler->entries.items;
    size_t starts[BUNDLER_WINDOW + 1] = {0};
    for (size_t i = 0; i < bundler->entries.count; i += bundler->entry_words)
        starts[entries[i] + 1]++;
    for (size_t place = 0; place < BUNDLER_WINDOW; place++)
        starts[place + 1] += starts[place];
    bundler->order.count = starts[BUNDLER_WINDOW];
    size_t *order = array_reserve(&bundler->order, bundler->order.count);
    for (size_t i = 0; i < bundler->entries.count; i += bundler->entry_words)
        order[starts[entries[i]]++] = i;
    bundler->taken = 0;
}

static enum step unpack_window(struct bundler *bundler, struct fault *fault)
{
    if (bundler->open && !end_additions(bundler, fault))
        return STEP_FAILED;
    if (!bundler->ahead)
        return STEP_END;
    bundler->key = bundler->ahead->key;
    bundler->entries.count = 0;
    while (bundler->ahead && belongs_to(bundler->ahead, &bundler->key)) {
        size_t words = (bundler->ahead_size - sizeof(struct bundle)) / WORD;
        array_reserve(&bundler->entries, bundler->entries.count + words);
        memcpy(bundler->entries.items + bundler->entries.count, bundler->ahead->entries, words * WORD);
        bundler->entries.count += words;
        if (!look_ahead(bundler, fault))
            return STEP_FAILED;
    }
    order_entries(bundler);
    return STEP_ITEM;
}

enum step bundler_next(struct bundler *bundler, const struct serial_key **key, const void **item,
                       struct fault *fault)
{
    if (bundler->taken == bundler->order.count) {
        enum step step = unpack_window(bundler, fault);
        if (step != STEP_ITEM)
            return step;
    }
    const int64_t *entry = bundler->entries.items + bundler->order.items[bundler->taken++];
    bundler->key.number = window_of(bundler->key.number) + entry[0];
    *key = &bundler->key;
    *item = entry + 1;
    return STEP_ITEM;
}

void bundler_free(struct bundler *bundler)
{
    if (!bundler)
        return;
    sorter_free(bundler->sorter);
    free(bundler->open);
    array_free(&bundler->entries);
    array_free(&bundler->order);
    free(bundler);
}
