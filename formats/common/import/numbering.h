/* Numbers the messages and collectives in a reader's blocks before they are encoded. No later program then
 * has to, and a part of the stream can be read without all that precedes it. */
#ifndef EVT_FORMATS_COMMON_IMPORT_NUMBERING_H
#define EVT_FORMATS_COMMON_IMPORT_NUMBERING_H

#include "formats/common/import/import.h"

struct numbering;

/* From now on the blocks of the writer's tracks pass through the message matcher. */
struct numbering *numbering_start(struct import *import);

/* Writes the blocks that had to wait until all tracks were closed. */
bool numbering_finish(struct numbering *numbering, struct fault *fault);

void numbering_free(struct numbering *numbering);

#endif
