/* Numbers the names of rows alike on all threads, so that their sums need no translation when they are
 * combined. Most labels are rows of the trace. The others are made from a name and perhaps a site, and as
 * that takes a lock, a thread should remember what it has asked for. */
#ifndef EVT_ANALYSIS_PROFILE_LABELS_H
#define EVT_ANALYSIS_PROFILE_LABELS_H

#include "evt/trace.h"

struct row_label {
    const char *name;
    const char *site;        /* or NULL */
    enum evt_class category; /* the highest that it was given */
};

/* Empty when zeroed. Numbers depend on the order of blocks: sort by name for output. */
struct row_labels {
    pthread_mutex_t lock;
    struct interner keys;
    ARRAY(struct row_label) made;
};

uint32_t row_labels_add(struct row_labels *labels, const struct row_label *label);

/* The label of a region's name, or of its name and its call site. */
uint32_t row_labels_add_region(struct row_labels *labels, const struct evt_region *region, bool with_site);

/* For when all threads have ended. The text lives as long as the labels and the trace. */
struct row_label row_label_at(const struct row_labels *labels, const struct evt_trace *trace,
                              uint32_t number);

/* The name, followed by the site unless that is NULL. For the caller to free. */
char *name_with_site(const char *name, const char *site);

/* By name, and then by site with none first. */
int compare_names_and_sites(const char *a_name, const char *a_site, const char *b_name, const char *b_site);
void row_labels_free(struct row_labels *labels);

#endif
