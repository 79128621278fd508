/* These parse the options that make up a filter. All but those for the window and the steps add to what their
 * target holds. */
#ifndef EVT_CLI_FILTER_OPTIONS_H
#define EVT_CLI_FILTER_OPTIONS_H

#include "analysis/filter/filter.h"
#include "cli/option.h"

cli_parser cli_window;     /* struct evt_span, from "2s:3s", "2s:" or ":3s" */
cli_parser cli_steps;      /* struct step_range, from "5", "5:8", "5:" or ":8" */
cli_parser cli_numbers;    /* struct number_set, from "0-3,7,64-" */
cli_parser cli_pattern;    /* struct name_patterns */
cli_parser cli_classes;    /* unsigned, a bit for each class in "mpi,io" */
cli_parser cli_call_start; /* struct landmark */
cli_parser cli_call_end;   /* struct landmark */
cli_parser cli_length;     /* int64_t nanoseconds, not negative */

#endif
