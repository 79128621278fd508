/* The sections that follow the findings. */
#ifndef EVT_ANALYSIS_REPORT_SECTIONS_H
#define EVT_ANALYSIS_REPORT_SECTIONS_H

#include "analysis/report/results.h"
#include "render/html/html.h"

struct section {
    const char *id, *title;
    struct command command;                                        /* that gives the same, or more */
    void (*write)(struct results *results, struct output *output); /* nothing, if there is no data */
};

/* In the page's order, ended by a zeroed one. */
extern const struct section page_sections[];

#endif
