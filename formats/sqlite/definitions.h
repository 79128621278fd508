/* The tables that describe a run and name what its other tables refer to. */
#ifndef EVT_FORMATS_SQLITE_DEFINITIONS_H
#define EVT_FORMATS_SQLITE_DEFINITIONS_H

#include "analysis/profile/profile.h"
#include "formats/sqlite/database.h"

/* Call this after the stream's end. `stage` is as for sqlite_write. */
void sql_add_definitions(struct sql_database *database, const struct evt_trace *trace,
                         const struct call_tree *tree, const char *stage);

#endif
