/* A comparison of runs as tables and pictures. The tables borrow it. */
#ifndef EVT_ANALYSIS_PROFILE_VIEWS_DIFF_REPORT_H
#define EVT_ANALYSIS_PROFILE_VIEWS_DIFF_REPORT_H

#include "analysis/profile/comparison.h"
#include "render/table/table.h"

/* Two runs: differences and ratios, the largest difference first. */
void diff_tabulate_pair(const struct comparison *comparison, struct table *table);
void diff_draw_pair(const struct comparison *comparison, struct output *output);

/* Any number: a row for each run of each entry, with its speed-up and efficiency against the first run. Under
 * weak scaling the work grows with the ranks, so an unchanged time is perfect. */
void diff_tabulate_runs(const struct comparison *comparison, bool is_weak, struct table *table);
void diff_draw_runs(const struct comparison *comparison, struct output *output);

/* Adds a remark for everything that has grown past the limit, and says whether anything has. */
bool diff_remark_growth(const struct comparison *comparison, const struct growth_limit *limit,
                        struct table *table);

#endif
