/* The state of one SQLite export while it is read, and the functions that read its tables. */
#ifndef EVT_FORMATS_NSIGHT_EXPORT_H
#define EVT_FORMATS_NSIGHT_EXPORT_H

#include "formats/common/import/labels.h"
#include "formats/common/input/database.h"
#include "formats/common/timeline/location_slots.h"
#include "formats/nsight/communicators.h"
#include "formats/nsight/terms.h"

/* A global id packs, from its low end: 24 bits of thread, 24 of process, 8 of virtual machine, 8 of host. */
enum { GLOBAL_ID_BITS = 24, GLOBAL_ID_MASK = (1 << GLOBAL_ID_BITS) - 1 };

static inline int64_t process_of(int64_t global_id)
{
    return (int64_t)((uint64_t)global_id >> GLOBAL_ID_BITS);
}

/* The stream of a synchronisation that waits for a whole device. */
#define NO_STREAM INT64_C(4294967295)

/* What a StringIds entry stands for as a name. */
struct named_region {
    uint32_t region;
    bool launches, may_wait; /* of a CUDA call */
    bool has_suffix;         /* the text of this NVTX range has more than the region's name */
};

struct export
{
    struct import *import;
    struct db *database;
    const struct map *rank_of; /* by process, for those of MPI or NCCL */
    /* The lowest rank in the file, or EVT_NONE. The processes without a rank join it. */
    uint32_t first_rank;
    uint32_t sole_rank; /* the same rank if it is the only one; otherwise EVT_NONE */
    const struct communicators *communicators;
    unsigned kinds;
    struct gpu_names names;
    struct timeline *timeline;
    struct location_slots slots;
    struct labels thread_names;
    uint64_t untimed_work;
    struct sorter *waits; /* synchronisation rows, and the calls that they are named after */

    /* Private to export.c. */
    struct map by_string[NSIGHT_KIND_COUNT];
    ARRAY(struct named_region) named;
};

/* Every event table is selected as "!start end OWNER ...", where the owner is a global thread or process id.
 */
enum { COLUMN_START, COLUMN_END, COLUMN_OWNER, COMMON_COLUMNS };

struct row_head {
    int64_t start, end; /* TIMELINE_NO_END for NULL */
    int64_t owner;
};

bool export_row_head(const struct db_value *row, struct row_head *head, struct fault *fault);

static inline bool export_wants(const struct export *export, enum nsight_kind kind)
{
    return export->kinds >> kind & 1;
}

uint32_t export_thread(struct export *export, int64_t global_thread, bool is_aside);
uint32_t export_region(struct export *export, enum nsight_kind kind, const char *name);

/* Finds the region that a column names through StringIds. */
bool export_named_region(struct export *export, enum nsight_kind kind, const struct db_value *row, int column,
                         struct named_region *named, struct fault *fault);

/* Links the interval added last, unless the correlation id is 0. */
void export_link(struct export *export, enum evt_link_end end, int64_t global_id, int64_t correlation);

void export_free(struct export *export);

/* Host tables come first, as synchronisations take their names from CUDA calls. */
bool export_read_host(struct export *export, struct fault *fault);
bool export_read_gpu(struct export *export, struct fault *fault);
bool export_read_memory(struct export *export, struct fault *fault);
bool export_read_mpi(struct export *export, struct fault *fault);

/* Remembers a CUDA call that synchronisation rows may belong to. */
void export_add_waiting_call(struct export *export, int64_t global_thread, int64_t correlation,
                             int64_t name_id);

/* Defines the locations and writes the timeline. Processes without a rank take the next ones. */
bool export_write(struct export *export, int64_t origin, uint32_t *next_rank, struct fault *fault);

#endif
