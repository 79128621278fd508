/* Turns the slow cells of the heat maps into findings. */
#ifndef EVT_ANALYSIS_VARIANCE_FINDINGS_H
#define EVT_ANALYSIS_VARIANCE_FINDINGS_H

#include "analysis/variance/store.h"

/* Needs the result's maps and edges, and `rows`, which maps a rank to its row. */
void findings_search(struct store *store, const struct map *rows, struct variance_result *result);

#endif
