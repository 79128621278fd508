#include "formats/common/gpu/rank_names.h"

#include "base/text/decimal.h"
#include "evt/trace.h"

uint32_t rank_in_name(const char *name)
{
    for (const char *at = name; at && (at = strcasestr(at, "rank"));) {
        at += strlen("rank");
        at += *at && strchr("-_.=: ", *at);
        uint64_t rank;
        if (decimal_unsigned(at, at + strlen(at), &rank) && rank < EVT_MAX_RANKS)
            return (uint32_t)rank;
    }
    return EVT_NONE;
}
