/* Inside the flat profile: how each row's measure spreads over its members, which are ranks or threads.
 *
 * A member's locations can come at any time, so what they add waits in the spill sorter. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_SPREAD_H
#define EVT_ANALYSIS_PROFILE_FLAT_SPREAD_H

#include "analysis/profile/flat.h"
#include "spill/sorter.h"

/* Whether the measure is inclusive is known only at the end, so both are kept. */
struct measured {
    amount inclusive, exclusive;
};

static inline void measured_add(struct measured *sum, struct measured part)
{
    sum->inclusive += part.inclusive;
    sum->exclusive += part.exclusive;
}

static inline amount measured_in(const struct flat_profile *flat, struct measured measured)
{
    return flat->measures_inclusive ? measured.inclusive : measured.exclusive;
}

/* Ready when zeroed. */
struct flat_spreading {
    ARRAY(struct place) members;
    struct map member_numbers;
    uint32_t member;               /* the one in hand */
    ARRAY(struct member_sum) sums; /* its sums */
    ARRAY(uint32_t) positions;     /* by row: where those have its sum, if they do */
    struct sorter *waiting;
};

/* Says whose parts come next. */
void flat_spreading_turn_to(struct flat_spreading *spreading, struct place member);
void flat_spreading_add(struct flat_spreading *spreading, uint32_t row, struct measured measured,
                        int64_t calls);

/* Gives the rows their spreads. They must have their values, and the profile its spread_size. */
bool flat_spreading_finish(struct flat_spreading *spreading, struct flat_profile *flat, bool is_time,
                           struct fault *fault);
void flat_spreading_free(struct flat_spreading *spreading);

#endif
