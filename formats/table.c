/* Every format that trace2evt reads, in the order in which they are probed. */
#include "formats/format.h"

extern const struct format format_otf2 __attribute__((weak));
extern const struct format format_hpctoolkit __attribute__((weak));
extern const struct format format_nsight __attribute__((weak));
extern const struct format format_nsight_csv __attribute__((weak));
extern const struct format format_projections __attribute__((weak));
extern const struct format format_caliper __attribute__((weak));
extern const struct format format_tau_trace __attribute__((weak));
extern const struct format format_tau_profile __attribute__((weak));
extern const struct format format_vapro __attribute__((weak));
extern const struct format format_chrome __attribute__((weak));
extern const struct format format_mpitrace __attribute__((weak));
extern const struct format format_csv __attribute__((weak));
extern const struct format format_evt_csv;

const struct format *const formats[] = {
    &format_otf2,     &format_hpctoolkit, &format_nsight,      &format_nsight_csv, &format_projections,
    &format_caliper,  &format_tau_trace,  &format_tau_profile, &format_vapro,      &format_chrome,
    &format_mpitrace, &format_csv,        &format_evt_csv,
};

const size_t format_count = COUNT_OF(formats);
