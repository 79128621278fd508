/* The traffic between ranks, as data for share/report/matrix.js to draw. */
#ifndef EVT_ANALYSIS_REPORT_MATRIX_H
#define EVT_ANALYSIS_REPORT_MATRIX_H

#include "analysis/comm/traffic.h"
#include "base/files/output.h"

/* Sums over neighbouring ranks if single pairs would take more than so many bytes. */
void page_write_matrix(const struct traffic *traffic, size_t bytes, struct output *output);

#endif
