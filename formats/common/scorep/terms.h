/* How Score-P describes regions and GPU streams. Its traces (OTF2) and its profiles (Cube) share these terms.
 */
#ifndef EVT_FORMATS_COMMON_SCOREP_TERMS_H
#define EVT_FORMATS_COMMON_SCOREP_TERMS_H

#include <otf2/OTF2_Definitions.h>

#include "evt/trace.h"

struct scorep_kind {
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

/* Returns the class of a region that was entered on such a location. `own_class` is the name of a class as
 * our converters store it, or is empty. EVT_CLASS_USER leaves the choice to the region's name. That is needed
 * for EZTrace, which marks every function as the user's. */
enum evt_class scorep_class(struct scorep_kind kind, enum evt_location_kind place, const char *own_class);

/* Returns Score-P's nearest equivalent of one of our regions. */
struct scorep_kind scorep_kind_of(const char *name, enum evt_class category);

/* Score-P names a stream "CUDA[DEVICE:STREAM]". Gives that device, or EVT_NONE for any other name. */
uint32_t scorep_device(const char *stream_name);

#endif
