/* The forms of an arranged calling-context tree. */
#ifndef EVT_ANALYSIS_PROFILE_VIEWS_CCT_REPORT_H
#define EVT_ANALYSIS_PROFILE_VIEWS_CCT_REPORT_H

#include "analysis/profile/cct.h"
#include "analysis/view.h"
#include "base/text/text.h"

/* The `particular` options of the views below. */
struct cct_settings {
    struct cct_shape shape;
    bool shows_paths;
};

/* There is one view for each form, under the name that -f gives it: table, folded, dot and svg. */
extern const struct view cct_views[];

/* Adds a row for each node. Text shows an indented tree, or with `shows_paths` whole paths, which suit a
 * table that will be sorted. The table borrows the tree. */
void cct_tabulate(const struct cct *cct, bool shows_paths, struct table *table);

/* Adds a remark if the tree is empty, or if it was not made from whole call paths. */
void cct_remark(const struct cct *cct, struct table *table);

/* Writes a line such as "main;solve;dot 1250" for each node that has a weight of its own. Flame graph tools
 * read this form. */
void cct_write_folded(const struct cct *cct, struct output *output);
void cct_write_dot(const struct cct *cct, struct output *output);

/* Writes one <svg> element in which the user can zoom and search. An HTML page can hold any number of
 * them. */
void cct_write_flame(const struct cct *cct, struct output *output);

/* The same, but it leaves out the narrowest frames until the picture fits into about that many bytes. The
 * palette may be NULL. */
void cct_write_flame_within(const struct cct *cct, size_t bytes, const struct palette *palette,
                            struct output *output);

/* A value of the tree's measure as people read it, such as "1.25 ms" or "1,024". */
struct number_text cct_readable(const struct cct *cct, amount value);

#endif
