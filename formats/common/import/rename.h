/* Rewrite rules for region names, in the form of sed's s command: "s/, op_id = [0-9]+//". */
#ifndef EVT_FORMATS_COMMON_IMPORT_RENAME_H
#define EVT_FORMATS_COMMON_IMPORT_RENAME_H

#include "base/memory.h"

/* Empty when zeroed. */
struct renamer {
    ARRAY(struct rename_rule *) rules;
};

bool renamer_add(struct renamer *renamer, const char *rule, struct fault *fault);

/* The name after all rules in turn, for the caller to free; NULL if none matched. For threads too. */
char *renamer_apply(const struct renamer *renamer, const char *name);

void renamer_free(struct renamer *renamer);

#endif
