/* Follows the references of communicators, to get from the peer in an event to a location and a world
 * rank. */
#ifndef EVT_FORMATS_OTF2_COMMUNICATORS_H
#define EVT_FORMATS_OTF2_COMMUNICATORS_H

#include "formats/otf2/archive.h"

/* A communicator as one location sees it. */
struct otf_peers {
    const char *name;
    const struct otf_group *groups[2]; /* the second only in an inter-communicator */
    const struct otf_group *remote;    /* the one that peers are numbered in */
    const struct otf_group *world;
    const struct otf_location *self;
};

/* Returns false if the communicator or one of its groups is undefined. */
bool otf_find_peers(const struct otf_archive *archive, const struct otf_location *self, OTF2_CommRef id,
                    struct otf_peers *peers);

/* Returns NULL if there is no such peer. */
const struct otf_location *otf_peer(const struct otf_archive *archive, const struct otf_peers *peers,
                                    uint32_t peer);

/* Returns whether the communicator is the same for every location that uses it. */
bool otf_peers_are_shared(const struct otf_peers *peers);

uint32_t otf_define_communicator(const struct otf_archive *archive, const struct otf_peers *peers,
                                 int64_t identity);

enum evt_operation otf_operation(OTF2_CollectiveOp operation);

#endif
