/* Rewrite rules for region names, in the form of sed's s command: "s/, op_id = [0-9]+//". */
#ifndef EVT_FORMATS_COMMON_IMPORT_RENAME_H
#define EVT_FORMATS_COMMON_IMPORT_RENAME_H

#include "base/memory.h"

/* It is empty when zeroed. */
struct renamer {
    ARRAY(struct rename_rule *) rules;
};

bool renamer_add(struct renamer *renamer, const char *rule, struct fault *fault);

/* Applies all rules in turn. Returns the new name, which the caller frees, or NULL if no rule matched. Any
 * thread may call this. */
char *renamer_apply(const struct renamer *renamer, const char *name);

void renamer_free(struct renamer *renamer);

#endif
