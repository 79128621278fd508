/* The arithmetic of analysis/profile/profile.h. */
#include <math.h>

#include "analysis/profile/profile.h"

amount amount_of(struct evt_value value)
{
    static const double largest = 1e24;
    if (value.type == EVT_INTEGER)
        return amount_of_integer(value.bits);
    if (value.type == EVT_UNSIGNED)
        return (amount)(uint64_t)value.bits * AMOUNT_UNIT;
    double real = real_of_bits(value.bits);
    if (isnan(real))
        return 0;
    double whole;
    double fraction = modf(fmin(fmax(real, -largest), largest), &whole);
    return (amount)whole * AMOUNT_UNIT + llround(fraction * (double)AMOUNT_UNIT);
}

double amount_as_real(amount value)
{
    return (double)((long double)value / (long double)AMOUNT_UNIT);
}

struct evt_value amount_as_value(amount value)
{
    amount whole = value / AMOUNT_UNIT;
    bool is_integer = whole * AMOUNT_UNIT == value && whole >= INT64_MIN && whole <= INT64_MAX;
    return is_integer ? evt_integer((int64_t)whole) : evt_real(amount_as_real(value));
}
