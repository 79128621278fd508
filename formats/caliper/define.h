/* Makes the stream's definitions for what a snapshot names: regions, paths, communicators and GPU work. */
#ifndef EVT_FORMATS_CALIPER_DEFINE_H
#define EVT_FORMATS_CALIPER_DEFINE_H

#include "formats/caliper/action.h"

/* Returns the region of an entry of a nested attribute. */
uint32_t cali_define_region(struct cali_translator *translator, const struct cali_entry *entry);

/* Returns the path of the regions that are open, or EVT_NONE if there are none. */
uint32_t cali_define_path(struct cali_translator *translator, const struct cali_snapshot *snapshot);

/* Returns the path of the sampled call stack, or else that of the open regions. The function that was running
 * ends the path, if it is known. */
uint32_t cali_define_sampled_path(struct cali_translator *translator, const struct cali_snapshot *snapshot);

/* Sets the subject and the members. The subject stays EVT_NONE if the snapshot does not describe one. */
void cali_define_communicator(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                              struct cali_action *action);

/* Sets the subject, the device and the direction, if the snapshot describes work on a GPU. */
void cali_define_activity(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                          struct cali_action *action);

#endif
