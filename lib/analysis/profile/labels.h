/* Numbers the names of a table's rows alike on all threads, so that their sums can simply be added up.
 *
 * Most labels are names of the trace's regions. The others are made from a name and perhaps a call site.
 * Labels are numbered from 0 in the order of their first use, so arrays by label are dense, and a pass over a
 * tree's nodes goes through them from front to back. Adding a label takes a lock, so a thread should remember
 * the numbers that it has been given. */
#ifndef EVT_ANALYSIS_PROFILE_LABELS_H
#define EVT_ANALYSIS_PROFILE_LABELS_H

#include "evt/trace.h"

struct row_label {
    const char *name;
    const char *site;        /* or NULL */
    enum evt_class category; /* the highest that it was given */
};

/* Empty when zeroed. The numbers depend on the order of blocks, so sort by name for output. */
struct row_labels {
    pthread_mutex_t lock;
    ARRAY(struct label_source) sources; /* by number */
    ARRAY(uint32_t) of_rows, of_made;   /* the number plus one, or 0 for a row that has none */
    struct interner keys;
    ARRAY(struct row_label) made;
};

uint32_t row_labels_add(struct row_labels *labels, const struct row_label *label);

/* The label of a region's name, or of its name and its call site. */
uint32_t row_labels_add_region(struct row_labels *labels, const struct evt_region *region, bool with_site);

/* Call this only after all threads have ended. The text lives as long as the labels and the trace. */
struct row_label row_label_at(const struct row_labels *labels, const struct evt_trace *trace,
                              uint32_t number);

/* Returns the name, followed by the site unless that is NULL. The caller frees it. */
char *name_with_site(const char *name, const char *site);

/* Compares by name and then by site. A name without a site comes first. */
int compare_names_and_sites(const char *a_name, const char *a_site, const char *b_name, const char *b_site);
void row_labels_free(struct row_labels *labels);

#endif
