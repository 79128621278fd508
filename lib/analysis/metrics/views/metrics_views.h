/* The views of evt-metrics. */
#ifndef EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H
#define EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H

#include "analysis/profile/flat.h"
#include "analysis/view.h"

extern const struct view metrics_views[];

view_filler flat_view, imbalance_view, idle_view, gpu_view, openmp_view;
view_step time_plan, time_tabulate, loops_plan, loops_tabulate, io_plan, io_tabulate, memory_plan,
    memory_tabulate;
view_painter imbalance_draw, time_draw, time_sketch;

/* Says why a view that needs a timeline is empty: the stream is a profile, or else this reason. */
void metrics_explain_lack(const struct feed *feed, const char *reason, struct table *table);

/* For the views that stand on the flat profile. */
bool flat_options_of(const struct view_options *view, struct flat_options *options, struct fault *fault);
void flat_add_measure_column(const struct flat_profile *flat, const char *name, unsigned flags,
                             struct table *table);

/* An empty profile that is freed with the table. */
struct flat_profile *flat_kept_by(struct table *table);

/* The tables of the flat and imbalance views, from a profile that was made with these options. They borrow
 * it. */
void flat_tabulate(const struct flat_profile *flat, const struct flat_options *options, struct table *table);
void imbalance_tabulate(const struct flat_profile *flat, const struct flat_options *options,
                        struct table *table);

#endif
