/* What users take for a trace that we read, and what to tell them. */
#include "base/text.h"
#include "formats/format.h"

static enum recognition probe_empty(const struct candidate *candidate)
{
    return !candidate->is_folder && candidate->head_size == 0 ? HOLDS_TRACE : NOT_RECOGNISED;
}

const struct format near_misses[] = {
    {"empty", "empty", probe_empty, NULL, "its producer wrote nothing, or was stopped before it could"},
};

const size_t near_miss_count = COUNT_OF(near_misses);
