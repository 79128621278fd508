#include "analysis/profile/percentiles.h"

enum { FINE_BITS = 7, BUCKET_BITS = 13, LABEL_BITS = 26, MOST_HELD = 1 << 17, WAITING_MEMORY = 8 << 20 };

const int percentile_levels[PERCENTILE_COUNT] = {50, 90, 99};

struct bucket {
    int64_t key; /* the place, the label and the bucket's number, from the high bits down */
    int64_t count, shortest, longest;
};

/* The position of the length's highest bit, followed by the next FINE_BITS bits. */
static uint64_t bucket_of(uint64_t length)
{
    unsigned dropped = 63 - FINE_BITS - (unsigned)__builtin_clzll(length | 1U << FINE_BITS);
    return ((uint64_t)dropped << FINE_BITS) + (length >> dropped);
}

static void add_bucket(struct bucket *sum, const struct bucket *part)
{
    sum->shortest = sum->count ? min_i64(sum->shortest, part->shortest) : part->shortest;
    sum->longest = max_i64(sum->longest, part->longest);
    sum->count += part->count;
    sum->key = part->key;
}

void lengths_add(struct all_lengths *all, struct length_counts *counts, uint32_t place, uint32_t label,
                 int64_t length)
{
    length = max_i64(length, 0);
    uint64_t key = ((uint64_t)place << LABEL_BITS | label) << BUCKET_BITS | bucket_of((uint64_t)length);
    uint32_t number = map_number(&counts->numbers, key);
    add_bucket(array_at(&counts->buckets, number), &(struct bucket){(int64_t)key, 1, length, length});
    if (counts->buckets.count == MOST_HELD)
        lengths_flush(all, counts);
}

void lengths_flush(struct all_lengths *all, struct length_counts *counts)
{
    pthread_mutex_lock(&all->lock);
    if (!all->sorter && counts->buckets.count)
        all->sorter = sorter_new(1, WAITING_MEMORY);
    for (size_t i = 0; i < counts->buckets.count; i++)
        *(struct bucket *)sorter_add(all->sorter, sizeof(struct bucket)) = counts->buckets.items[i];
    pthread_mutex_unlock(&all->lock);
    length_counts_free(counts);
}

void length_counts_free(struct length_counts *counts)
{
    map_free(&counts->numbers);
    array_free(&counts->buckets);
}

static const struct bucket *peek(struct all_lengths *all)
{
    const void *next;
    if (!all->next && all->sorter) {
        if (sorter_next(all->sorter, &next, NULL, &all->fault) == STEP_ITEM)
            all->next = next;
        else
            all_lengths_free(all);
    }
    return all->next;
}

/* The length at a position from 0. Within a bucket, lengths are taken to be evenly spaced. */
static int64_t length_at(const struct bucket *bucket, int64_t position)
{
    for (; position >= bucket->count; bucket++)
        position -= bucket->count;
    if (!position)
        return bucket->shortest;
    return bucket->shortest +
           (int64_t)((int128)(bucket->longest - bucket->shortest) * position / (bucket->count - 1));
}

bool lengths_next(struct all_lengths *all, uint32_t place, uint32_t *label, struct percentiles *percentiles)
{
    while (peek(all) && all->next->key >> (LABEL_BITS + BUCKET_BITS) < place)
        all->next = NULL;
    if (!all->next || all->next->key >> (LABEL_BITS + BUCKET_BITS) != place)
        return false;
    int64_t row = all->next->key >> BUCKET_BITS;
    ARRAY(struct bucket) buckets = {0};
    int64_t count = 0;
    for (int64_t key = EVT_UNKNOWN; peek(all) && all->next->key >> BUCKET_BITS == row; all->next = NULL) {
        array_extend(&buckets, buckets.count + (all->next->key != key));
        key = all->next->key;
        add_bucket(&buckets.items[buckets.count - 1], all->next);
        count += all->next->count;
    }
    *label = (uint32_t)(row & ((1 << LABEL_BITS) - 1));
    percentiles->are_known = true;
    for (size_t i = 0; buckets.items && i < PERCENTILE_COUNT; i++)
        percentiles->lengths[i] = length_at(buckets.items, (count * percentile_levels[i] - 1) / 100);
    array_free(&buckets);
    return true;
}

void all_lengths_free(struct all_lengths *all)
{
    sorter_free(all->sorter);
    all->sorter = NULL;
}
