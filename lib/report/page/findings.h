/* What matters most in a trace, ranked by the time to gain. */
#ifndef EVT_REPORT_PAGE_FINDINGS_H
#define EVT_REPORT_PAGE_FINDINGS_H

#include "report/page/results.h"

void findings_write(const struct results *results, const char *stream, struct output *output);

#endif
