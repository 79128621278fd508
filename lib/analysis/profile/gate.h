/* Judges whether a run has become slower than the base. evt-diff(1) gives the rules and their reasons. */
#ifndef EVT_ANALYSIS_PROFILE_GATE_H
#define EVT_ANALYSIS_PROFILE_GATE_H

#include "analysis/profile/comparison.h"

struct gate {
    double percent;   /* growth up to this percentage always passes */
    double min_share; /* an entry below this percentage of the base's total, even after growing, is ignored */
};

/* Besides its entries, a comparison is judged by these two, which take the place of an entry's index. */
#define GATE_RUN_TIME UINT32_MAX
#define GATE_TOTAL (UINT32_MAX - 1) /* the sum of the entries that are work */

enum verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_IGNORED, VERDICT_COUNT };

extern const char *const verdict_names[VERDICT_COUNT];

struct judgement {
    enum verdict verdict;
    double limit; /* the highest value that passes, or NAN for what is never judged */
};

struct compared_value gate_value(const struct comparison *comparison, const struct compared_run *run,
                                 uint32_t entry);
struct judgement gate_judge(const struct gate *gate, const struct comparison *comparison,
                            const struct compared_run *run, uint32_t entry);

#endif
