/* The views of evt-metrics. */
#ifndef EVT_REPORT_METRICS_VIEWS_H
#define EVT_REPORT_METRICS_VIEWS_H

#include "analysis/flat.h"
#include "report/view.h"

extern const struct view metrics_views[];

view_filler flat_view;

/* For the views that stand on the flat profile. */
bool flat_options_of(const struct view_options *view, struct flat_options *options, struct fault *fault);
void flat_add_measure_column(const struct flat_profile *flat, const char *name, unsigned flags,
                             struct table *table);

#endif
