/* An archive that is being read: its definitions, and what follows from them about ranks and clocks. */
#ifndef EVT_FORMATS_OTF2_ARCHIVE_H
#define EVT_FORMATS_OTF2_ARCHIVE_H

#include "formats/common/gpu/collectives.h"
#include "formats/common/import/import.h"
#include "formats/otf2/definitions.h"
#include "formats/otf2/ticks.h"

/* A call that a task has open when it comes from another thread. */
struct otf_brought_call {
    OTF2_RegionRef region;
    uint32_t inner; /* the index of the next inner call, or OTF_NO_CALL */
};

#define OTF_NO_CALL (MAP_ABSENT - 1)

/* One of the archive's locations, and where it goes in the stream. */
struct otf_location {
    OTF2_LocationRef id;
    struct evt_location in_stream;
    struct otf_location *base; /* if it is a lane */
    bool is_stand_in;          /* only holds the position of a rank that is not in the archive */
    uint64_t size;             /* of its event file */
    bool is_cut;       /* that file is cut short, so events that make no sense lie past its true end */
    uint32_t defined;  /* its id in the stream, or EVT_NONE */
    bool has_messages; /* it has messages, collectives or gaps; known once it has been read */

    /* The tasks that this location runs but neither begins nor ends. Each maps to the outermost of the calls
     * that it brings along. */
    struct map passing_tasks;
    ARRAY(struct otf_brought_call) brought_calls;
};

struct otf_rank {
    struct otf_location *main; /* the first of its locations, which follow each other */
    uint32_t location_count;
    bool has_gpu;
};

struct otf_archive {
    struct import *import;
    char *anchor, *stem;  /* the stem is the anchor without its suffix, and the folder of the locations */
    bool has_plain_files; /* not packed by SIONlib */
    bool is_our_own;      /* written by evt2otf2 */
    struct otf_definitions definitions;
    struct otf_timer timer;

    ARRAY(struct otf_location) locations; /* by rank and thread */
    struct map location_ids;
    ARRAY(struct otf_rank) ranks;
    const struct otf_group *mpi_world;                /* or NULL */
    ARRAY(const struct otf_location *) mpi_locations; /* its members, looked up; NULL for an undefined one */
    bool has_local_definitions; /* some location has them, so a missing file of them means lost data */

    /* Each rank and call site whose launches can be paired with kernels for certain. */
    struct map launch_sites;
    struct gpu_collectives *collectives;
};

/* Fills in the locations and the ranks. */
bool otf_assign_ranks(struct otf_archive *archive, struct fault *fault);

/* Returns NULL if the location is undefined. */
static inline struct otf_location *otf_find_location(const struct otf_archive *archive, OTF2_LocationRef id)
{
    return by_id_item(archive->locations.items, sizeof(struct otf_location),
                      map_get(&archive->location_ids, id));
}

/* Returns the path of a location's "evt" or "def" file. The caller frees it. */
char *otf_path(const struct otf_archive *archive, const struct otf_location *location, const char *suffix);

/* Sets the timer, which is the same for every shard. */
bool otf_set_timer(struct otf_archive *archive, struct fault *fault);

/* Reads the events of the ranks of this shard into the stream. */
bool otf_read_locations(struct otf_archive *archive, struct fault *fault);

/* Fills in launch_sites, for the ranks of this shard. */
void otf_find_launch_sites(struct otf_archive *archive);

/* Fills in collectives, for the ranks of all shards. */
bool otf_pair_collective_kernels(struct otf_archive *archive, struct fault *fault);

/* Fills in the passing_tasks of the locations of this shard. */
void otf_find_passing_tasks(struct otf_archive *archive);

#endif
