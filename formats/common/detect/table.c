/* Every format that trace2evt reads, in the order in which they are probed. */
#include "formats/common/detect/format.h"

extern const struct format format_otf2;
extern const struct format format_hpctoolkit;
extern const struct format format_nsight;
extern const struct format format_nsight_csv;
extern const struct format format_projections;
extern const struct format format_caliper;
extern const struct format format_tau_trace;
extern const struct format format_tau_profile;
extern const struct format format_vapro;
extern const struct format format_perfetto;
extern const struct format format_pprof;
extern const struct format format_chrome;
extern const struct format format_mpitrace;
extern const struct format format_csv;
extern const struct format format_evt_csv;
extern const struct format format_cube;
extern const struct format format_paraver;
extern const struct format format_rocpd;
extern const struct format format_rpd;
extern const struct format format_rocprof_csv;
extern const struct format format_perf;
extern const struct format format_folded;

const struct format *const formats[] = {
    &format_otf2,    &format_hpctoolkit, &format_nsight,      &format_nsight_csv, &format_projections,
    &format_caliper, &format_tau_trace,  &format_tau_profile, &format_vapro,      &format_perfetto,
    &format_pprof,   &format_chrome,     &format_mpitrace,    &format_csv,        &format_evt_csv,
    &format_cube,    &format_paraver,    &format_rocpd,       &format_rpd,        &format_rocprof_csv,
    &format_perf,    &format_folded,
};

const size_t format_count = COUNT_OF(formats);
