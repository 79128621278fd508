/* The views of evt-metrics that are made from the profile. */
#ifndef EVT_ANALYSIS_PROFILE_VIEWS_PROFILE_VIEWS_H
#define EVT_ANALYSIS_PROFILE_VIEWS_PROFILE_VIEWS_H

#include "analysis/profile/flat.h"
#include "analysis/view.h"

view_step flat_plan, flat_list, imbalance_plan, imbalance_list, calls_plan, calls_list;
view_painter imbalance_draw;

/* These fill the tables of the flat and the imbalance view from a profile that the caller has made, and which
 * the tables borrow. The imbalance table needs `adds_outside_sites` to say where the ranks compute. The flat
 * table skips the rows which that option adds. */
void flat_tabulate(const struct flat_profile *flat, struct table *table);
void imbalance_tabulate(const struct flat_profile *flat, struct table *table);

/* The flat and the imbalance view share these. */
bool flat_options_of(const struct view_run *run, struct flat_options *options, struct fault *fault);
bool flat_plan_with(struct view_run *run, const struct flat_options *options);
void flat_add_name_columns(const struct flat_profile *flat, struct table *table);
void flat_add_measure_column(const struct flat_profile *flat, const char *name, unsigned flags,
                             struct table *table);

#endif
