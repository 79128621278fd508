/* Gathers the findings from all of a report's results, and writes them for people. */
#ifndef EVT_ANALYSIS_REPORT_FINDINGS_H
#define EVT_ANALYSIS_REPORT_FINDINGS_H

#include "analysis/report/results.h"

/* Fills results->findings, once all the other results are there. */
bool findings_gather(struct results *results, struct fault *fault);

/* `stream` is the name of the stream in the commands. The text form fits on one screen. */
void findings_write_html(const struct findings *findings, const char *stream, struct output *output);
void findings_write_text(const struct results *results, const char *title, const char *stream,
                         struct output *output);

#endif
