/* What the reader and the writer of Cube 4 profiles must agree on. share/doc/formats/cube.md describes the
 * format. */
#ifndef EVT_FORMATS_CUBE_LAYOUT_H
#define EVT_FORMATS_CUBE_LAYOUT_H

#include "formats/common/scorep/terms.h"

#define CUBE_ANCHOR "anchor.xml"
#define CUBE_INDEX_MAGIC "CUBEX.INDEX"
#define CUBE_DATA_MAGIC "CUBEX.DATA"
#define CUBE_PACKED_DATA_MAGIC "ZCUBEX.DATA"

/* evt2cube gives this name to the owner of the archive's members and to the profile's creator. */
#define CUBE_OWN_MARK "evtools"

/* The one root that evt2cube puts above all call paths, and the attribute that keeps the stream's flags. */
#define CUBE_OWN_ROOT "(all calls)"
#define CUBE_OWN_FLAGS "evtools::flags"

enum { CUBE_SPARSE_INDEX = 1, CUBE_DENSE_INDEX = 3 };
enum { TAR_BLOCK = 512, TAR_CHECKSUM_AT = 148, TAR_MAGIC_AT = 257, TAR_OWNER_AT = 265 };

#define CUBE_NANOSECONDS 1e9 /* in a second, which is Cube's unit of time */

/* A metric's index counts call paths in an order that depends on the metric's type. An exclusive metric uses
 * the order of the document. This gives the position of each path in the order of an inclusive metric, from
 * the parents (or EVT_NONE) of the paths in the order of the document. The caller frees the array. */
uint32_t *cube_inclusive_positions(const uint32_t *parents, size_t count);

/* Cube spells out the roles and paradigms that OTF2 numbers. Other words count as "unknown". */
struct scorep_kind cube_kind_named(const char *role, const char *paradigm);
const char *cube_role_name(OTF2_RegionRole role);
const char *cube_paradigm_name(OTF2_Paradigm paradigm);

#endif
