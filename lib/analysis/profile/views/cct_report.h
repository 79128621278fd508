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

/* One for each form, by the name that -f gives it: table, folded, dot and svg. */
extern const struct view cct_views[];

/* A row for each node. Text shows an indented tree, or whole paths for a table that is going to be sorted.
 * The table borrows the tree. */
void cct_tabulate(const struct cct *cct, bool shows_paths, struct table *table);

/* Remarks on what the tree is made from, if that is not whole call paths. */
void cct_remark(const struct cct *cct, struct table *table);

/* "main;solve;dot 1250" for each node with a weight of its own, as flame graph tools read it. */
void cct_write_folded(const struct cct *cct, struct output *output);
void cct_write_dot(const struct cct *cct, struct output *output);

/* One <svg> element that zooms and searches. Any number of them can be part of one HTML page. */
void cct_write_flame(const struct cct *cct, struct output *output);

/* The same, without as many of the narrowest frames as it takes to stay within about that size. The palette
 * may be NULL. */
void cct_write_flame_within(const struct cct *cct, size_t bytes, const struct palette *palette,
                            struct output *output);

/* "1.25 ms", "1,024 calls". */
struct number_text cct_readable(const struct cct *cct, amount value);

#endif
