/* Percentiles of the lengths of calls, in bounded memory and to within 0.5%.
 *
 * They are exact for up to 64 calls. Beyond that, lengths are counted in buckets, 128 for each doubling.
 * Counts add up in any order, so the result does not depend on which thread saw which call. */
#ifndef EVT_ANALYSIS_PROFILE_PERCENTILES_H
#define EVT_ANALYSIS_PROFILE_PERCENTILES_H

#include "engine/driver.h"
#include "spill/sorter.h"

enum { PERCENTILE_COUNT = 3 };

/* These are 50, 90 and 99. */
extern const int percentile_levels[PERCENTILE_COUNT];

/* For each level, the shortest length that so many percent of the calls do not exceed. */
struct percentiles {
    bool are_known;
    int64_t lengths[PERCENTILE_COUNT];
};

/* One thread's counts. Empty when zeroed. */
struct length_counts {
    struct map singles_by_row; /* how many lengths were kept as they are */
    ARRAY(struct single_length) singles;
    struct map octave_numbers;
    ARRAY(struct octave) octaves;
};

/* The counts of all threads. Empty when zeroed. */
struct all_lengths {
    pthread_mutex_t lock;
    struct sorter *sorter;
    const struct single_length *next;
    struct fault fault;
};

/* Counts a call under a place's id and a label. */
void lengths_add(struct all_lengths *all, struct length_counts *counts, uint32_t place, uint32_t label,
                 int64_t length);

/* Hands the thread's counts over and empties them. */
void lengths_flush(struct all_lengths *all, struct length_counts *counts);
void length_counts_free(struct length_counts *counts);

/* Gives the percentiles of a place's next label, or returns false if it has no more. All threads must have
 * flushed their counts, and places must be asked for by rising id. */
bool lengths_next(struct all_lengths *all, uint32_t place, uint32_t *label, struct percentiles *percentiles);
void all_lengths_free(struct all_lengths *all);

#endif
