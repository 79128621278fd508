/* Reads one file of a TAU profile, which holds one thread's values of one metric:
 *
 *     2 templated_functions_MULTI_TIME
 *     # Name Calls Subrs Excl Incl ProfileCalls # <metadata>...</metadata>
 *     "main" 1 2 1000.125 3000.5 0 GROUP="TAU_DEFAULT"
 *     "main => f" 2 0 2000.375 2000.375 0 GROUP="TAU_CALLPATH|TAU_DEFAULT"
 *     0 aggregates
 *     1 userevents
 *     # eventname numevents max min mean sumsqr
 *     "Message size sent to node 1" 2 30 10 20 1000
 */
#ifndef EVT_FORMATS_TAU_PROFILE_FILE_H
#define EVT_FORMATS_TAU_PROFILE_FILE_H

#include "evt/trace.h"
#include "formats/common/input/input.h"

struct tau_row {
    char *name;
    const char *group;
    bool is_uncounted; /* its calls are made up */
    int64_t calls, child_calls;
    double exclusive, inclusive;
    int64_t exclusive_ns, inclusive_ns; /* the same, exactly, if the metric is in microseconds */
};

struct tau_user_event {
    const char *name;
    struct evt_statistic values;
};

/* It is empty when zeroed. All text lies in the arena. */
struct tau_profile_file {
    const char *metric;
    ARRAY(struct evt_metadata) metadata;
    ARRAY(struct tau_row) rows;
    ARRAY(struct tau_user_event) events;
    struct arena arena;
};

/* Returns whether a file that starts with this text is a TAU profile. */
bool tau_starts_profile(const char *head);

/* After a failure the file holds what came before the damage. */
bool tau_profile_file_read(struct tau_profile_file *file, struct input *input, struct fault *fault);

/* Returns NULL if the key is absent. */
const char *tau_profile_file_value(const struct tau_profile_file *file, const char *key);
void tau_profile_file_free(struct tau_profile_file *file);

/* TAU's tools take any metric with TIME in its name for microseconds. */
bool tau_metric_is_time(const char *metric);

#endif
