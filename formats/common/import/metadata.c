#include "formats/common/import/metadata.h"

void run_metadata_add(struct run_metadata *run, uint32_t rank, const char *key, const char *value)
{
    if (!run->has_rank)
        run->first_rank = rank;
    run->has_rank = true;

    char *pair = memory_printf("%s\n%s", key, value);
    if (interner_find(&run->shared, pair, strlen(pair)) == MAP_ABSENT) {
        bool is_first = rank == run->first_rank;
        if (is_first)
            interner_add(&run->shared, pair, strlen(pair));
        evt_add_metadata(run->trace, is_first ? EVT_NONE : rank, key, value);
    }
    free(pair);
}
