/* What the views of evt-waits share. */
#ifndef EVT_ANALYSIS_WAITS_VIEWS_PARTS_H
#define EVT_ANALYSIS_WAITS_VIEWS_PARTS_H

#include "analysis/waits/views/waits_views.h"

view_step plan_states, list_states, list_paths;
view_step plan_causes, list_causes;
view_step plan_critical_path, list_critical_path;
view_step plan_what_if, list_what_if;
view_step plan_stuck, list_stuck;

/* Checks --by and --group, and plans the pass of a graph, which becomes the run's result. */
bool plan_graph(struct view_run *run, unsigned parts, struct fault *fault);

bool groups_by_site(const struct view_options *options);

/* With --group site, the site is the last column. */
void add_site_column(const struct view_options *options, struct table *table);
void add_site(const struct view_options *options, const struct activity_group *group, struct table *table);

/* "solve", or "solve at solver.c:12 -> solver.c:14", for a sentence. The caller frees it. */
char *group_in_words(const struct activity_group *group);

#endif
