/* What a dump's rows say about their subjects and the run, so that reading them back gives the same results.
 *
 *     a communicator   identity=3 hidden=0 members=0-63,64-128/32
 *     a counter        mode=total at_calls=1 unit=cycles
 *     the run          unaligned partial
 */
#ifndef EVT_ANALYSIS_INFO_DUMP_DEFINITIONS_H
#define EVT_ANALYSIS_INFO_DUMP_DEFINITIONS_H

#include "evt/trace.h"

/* Empty when zeroed. */
struct dump_definitions {
    ARRAY(const char *) communicators, counters;
    const char *flags; /* NULL for none */
    struct arena arena;
};

/* The flags that a dump carries, and their words. The last has no word. */
extern const struct dump_flag {
    const char *word;
    enum evt_flag flag;
} dump_flags[];

void dump_definitions_make(struct dump_definitions *definitions, const struct evt_trace *trace);
void dump_definitions_free(struct dump_definitions *definitions);

/* NULL for a subject that its name describes fully. */
static inline const char *dump_definition(const struct dump_definitions *definitions, enum evt_table table,
                                          uint32_t subject)
{
    if (table == EVT_COMMUNICATORS && subject < definitions->communicators.count)
        return definitions->communicators.items[subject];
    return table == EVT_COUNTERS && subject < definitions->counters.count
               ? definitions->counters.items[subject]
               : NULL;
}

#endif
