/* The sections that follow the findings. */
#ifndef EVT_REPORT_PAGE_SECTIONS_H
#define EVT_REPORT_PAGE_SECTIONS_H

#include "report/page/html.h"
#include "report/page/results.h"

struct section {
    const char *id, *title;
    struct command command;                                              /* that gives the same, or more */
    void (*write)(const struct results *results, struct output *output); /* nothing, if there is no data */
};

/* In the page's order, ended by a zeroed one. */
extern const struct section page_sections[];

#endif
