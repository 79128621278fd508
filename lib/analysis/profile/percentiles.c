#include "analysis/profile/percentiles.h"

#include "base/order.h"

enum { FINE_BITS = 7, OCTAVE_BITS = 6, LABEL_BITS = 32, BUCKETS = 1 << FINE_BITS, MOST_EXACT = 64 };
enum { MOST_SINGLES = 1 << 16, MOST_OCTAVES = 1 << 13, WAITING_MEMORY = 8 << 20 };

const int percentile_levels[PERCENTILE_COUNT] = {50, 90, 99};

struct single_length {
    int64_t row; /* the place and the label */
    int64_t length;
};

/* An octave holds the buckets for lengths that lie within one doubling. In the sorter, its negative `length`
 * tells it from a single length. */
struct octave {
    struct single_length head; /* its `length` is -1 minus the number of the octave */
    uint32_t counts[BUCKETS];
};

/* A bucket's number is the position of the length's highest bit, followed by the next FINE_BITS bits. */
static size_t bucket_of(int64_t length)
{
    unsigned dropped = 63 - FINE_BITS - (unsigned)__builtin_clzll((uint64_t)length | BUCKETS);
    return ((size_t)dropped << FINE_BITS) + (size_t)(length >> dropped);
}

static int64_t middle_of(size_t bucket)
{
    size_t dropped = max_size(bucket / BUCKETS, 1) - 1;
    return (int64_t)((bucket - dropped * BUCKETS) << dropped) + (INT64_C(1) << dropped) / 2;
}

/* Keeps a length as it is. Returns false instead once the thread has kept MOST_EXACT lengths of the row. */
static bool add_single(struct length_counts *counts, uint64_t row, int64_t length)
{
    uint32_t kept = map_get(&counts->singles_by_row, row);
    if (kept == MOST_EXACT)
        return false;
    map_put(&counts->singles_by_row, row, kept == MAP_ABSENT ? 1 : kept + 1);
    *array_push(&counts->singles) = (struct single_length){(int64_t)row, length};
    return true;
}

void lengths_add(struct all_lengths *all, struct length_counts *counts, uint32_t place, uint32_t label,
                 int64_t length)
{
    length = max_i64(length, 0);
    uint64_t row = map_pair(place, label);
    size_t bucket = bucket_of(length);
    uint64_t key = row << OCTAVE_BITS | bucket / BUCKETS;
    uint32_t number = map_get(&counts->octave_numbers, key);
    if (UNLIKELY(number == MAP_ABSENT)) {
        if (counts->singles.count >= MOST_SINGLES || counts->octaves.count >= MOST_OCTAVES)
            lengths_flush(all, counts);
        if (add_single(counts, row, length))
            return;
        number = map_number(&counts->octave_numbers, key);
        array_push(&counts->octaves)->head =
            (struct single_length){(int64_t)row, -1 - (int64_t)(bucket / BUCKETS)};
    }
    if (UNLIKELY(++counts->octaves.items[number].counts[bucket % BUCKETS] == UINT32_MAX))
        lengths_flush(all, counts);
}

void lengths_flush(struct all_lengths *all, struct length_counts *counts)
{
    pthread_mutex_lock(&all->lock);
    if (!all->sorter && counts->singles.count)
        all->sorter = sorter_new(1, WAITING_MEMORY);
    for (size_t i = 0; i < counts->singles.count; i++)
        *(struct single_length *)sorter_add(all->sorter, sizeof(struct single_length)) =
            counts->singles.items[i];
    for (size_t i = 0; i < counts->octaves.count; i++)
        *(struct octave *)sorter_add(all->sorter, sizeof(struct octave)) = counts->octaves.items[i];
    pthread_mutex_unlock(&all->lock);
    length_counts_free(counts);
}

void length_counts_free(struct length_counts *counts)
{
    map_free(&counts->singles_by_row);
    array_free(&counts->singles);
    map_free(&counts->octave_numbers);
    array_free(&counts->octaves);
}

static const struct single_length *peek(struct all_lengths *all)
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

/* All that the threads know of one row. */
struct row_lengths {
    int64_t count;
    size_t first_count;
    int64_t first[MOST_EXACT];
    ARRAY(int64_t) buckets; /* counts of the lengths that are not in `first` */
};

static void add_to_row(struct row_lengths *row, const struct single_length *item)
{
    if (item->length < 0) {
        const struct octave *octave = (const struct octave *)item;
        size_t first = (size_t)(-1 - item->length) * BUCKETS;
        array_extend(&row->buckets, first + BUCKETS);
        for (size_t i = 0; i < BUCKETS; i++) {
            row->buckets.items[first + i] += octave->counts[i];
            row->count += octave->counts[i];
        }
        return;
    }
    row->count++;
    if (row->first_count < MOST_EXACT)
        row->first[row->first_count++] = item->length;
    else
        ++*array_at(&row->buckets, bucket_of(item->length));
}

/* The length at a position in the sorted row, counted from 1. */
static int64_t length_at(const struct row_lengths *row, int64_t position)
{
    if (!row->buckets.items)
        return row->first[position - 1];
    size_t bucket = 0;
    while ((position -= row->buckets.items[bucket]) > 0)
        bucket++;
    return middle_of(bucket);
}

bool lengths_next(struct all_lengths *all, uint32_t place, uint32_t *label, struct percentiles *percentiles)
{
    while (peek(all) && all->next->row >> LABEL_BITS < place)
        all->next = NULL;
    if (!all->next || all->next->row >> LABEL_BITS != place)
        return false;
    *label = (uint32_t)all->next->row;
    struct row_lengths row = {0};
    for (int64_t key = all->next->row; peek(all) && all->next->row == key; all->next = NULL)
        add_to_row(&row, all->next);
    qsort(row.first, row.first_count, sizeof *row.first, compare_i64);
    for (size_t i = 0; row.buckets.items && i < row.first_count; i++)
        ++*array_at(&row.buckets, bucket_of(row.first[i]));
    percentiles->are_known = true;
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        percentiles->lengths[i] = length_at(&row, (row.count * percentile_levels[i] + 99) / 100);
    array_free(&row.buckets);
    return true;
}

void all_lengths_free(struct all_lengths *all)
{
    sorter_free(all->sorter);
    all->sorter = NULL;
}
