/* What matters most in a trace, ranked by the time to gain. */
#ifndef EVT_ANALYSIS_REPORT_FINDINGS_H
#define EVT_ANALYSIS_REPORT_FINDINGS_H

#include "analysis/report/results.h"

void findings_write(const struct results *results, const char *stream, struct output *output);

#endif
