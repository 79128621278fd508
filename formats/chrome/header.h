/* What the members beside "traceEvents" say about a file. They may come before or after the events. */
#ifndef EVT_FORMATS_CHROME_HEADER_H
#define EVT_FORMATS_CHROME_HEADER_H

#include "formats/common/import/import.h"

struct chrome_header {
    int64_t base_time;   /* of ts 0, in nanoseconds since 1970; or 0 */
    uint32_t rank;       /* or EVT_NONE */
    uint32_t world_size; /* or 0 */
    uint64_t samples;    /* their number; they are not read */
    bool is_pytorch, has_overflowed;
};

struct header_member;

/* Returns NULL if the member says nothing of use. The name is as written, with its quotes. */
const struct header_member *header_member_named(const char *quoted_name);

/* Takes a member's value, as JSON text. Returns NULL, or else what was expected of it. */
const char *header_take(struct chrome_header *header, const struct header_member *member, const char *text);

void header_note_losses(const struct chrome_header *header, struct import *import);

/* Notes that a profiler ran out of room. */
void chrome_note_overflow(struct import *import);

#endif
