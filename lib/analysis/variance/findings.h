/* Turns the slow cells of the heat maps into findings. */
#ifndef EVT_ANALYSIS_VARIANCE_FINDINGS_H
#define EVT_ANALYSIS_VARIANCE_FINDINGS_H

#include "analysis/variance/store.h"

/* The result must already have its maps and edges. `rows` maps a rank to its row. */
void findings_search(struct store *store, const struct map *rows, struct variance_result *result);

#endif
