/* The rules by which a user chooses the class of regions, such as "halo_.*=mpi". */
#ifndef EVT_FORMATS_COMMON_IMPORT_CLASS_RULES_H
#define EVT_FORMATS_COMMON_IMPORT_CLASS_RULES_H

#include "evt/trace.h"

/* It is empty when zeroed. */
struct class_rules {
    ARRAY(struct class_rule) rules;
};

/* Takes PATTERN=CLASS, with a pattern as in name_patterns.h. A bad rule is a usage error. */
bool class_rules_add(struct class_rules *rules, const char *text, struct fault *fault);

/* Returns the class of the last rule that matches the name, or else `otherwise`. Any thread may call this. */
enum evt_class class_rules_apply(struct class_rules *rules, const char *name, enum evt_class otherwise);

/* Notes each rule that has matched no name, which is most likely a slip. */
void class_rules_note_unused(const struct class_rules *rules, struct evt_trace *trace);

void class_rules_free(struct class_rules *rules);

#endif
