#include "analysis/waits/views/waits_views.h"

const struct view waits_views[] = {
    {"states", "waiting by pattern and region", FEED_IDENTITIES, "by", wait_states_view},
    {"paths", "waiting by pattern and call path", FEED_IDENTITIES, "by", wait_paths_view},
    {"causes", "the ranks and regions that made others wait; by rank, lateness", FEED_IDENTITIES, "by",
     wait_causes_view, .text_rows = 20},
    {"critical-path", "the activity that sets the run's length (also -f evt)", FEED_IDENTITIES | FEED_REWIND,
     "by", critical_path_view},
    {0},
};
