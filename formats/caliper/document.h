/* Holds the tree of nodes that a .cali file defines, and the snapshots that refer to it:
 *
 *     __rec=node,id=18,attr=10,data=276,parent=3          flags, below the type "string"
 *     __rec=node,id=20,attr=8,data=region,parent=18       the attribute "region"
 *     __rec=node,id=94,attr=20,data=main                  region = main
 *     __rec=ctx,ref=94,attr=111=113,data=2655318=12584    a snapshot in main, with two immediate values
 */
#ifndef EVT_FORMATS_CALIPER_DOCUMENT_H
#define EVT_FORMATS_CALIPER_DOCUMENT_H

#include "base/interner.h"
#include "formats/caliper/attribute.h"
#include "formats/common/input/input.h"

struct cali_node {
    uint64_t attribute; /* an id, which old files define only later */
    uint32_t parent;    /* an index, or MAP_ABSENT */
    uint32_t depth;
    const char *text;
    struct cali_attribute *defined; /* if the node is an attribute, once it has been used as one */
};

struct cali_document {
    struct input *input; /* for the place in messages */
    struct map by_id;
    ARRAY(struct cali_node) nodes;
    struct interner nested_names;
    bool has_global_attribute, has_snapshots;
    struct arena arena;
};

struct cali_entry {
    const struct cali_attribute *attribute;
    const char *text; /* empty for an immediate value that was left blank */
    uint32_t node;    /* an index; MAP_ABSENT if it is immediate */
};

/* Everything that a record says: each chain of nodes from its root, then the immediate values. It is empty
 * when zeroed. */
struct cali_snapshot {
    ARRAY(struct cali_entry) entries;
    size_t first_immediate;
    ARRAY(char) text;
};

#define cali_fail(document, fault, ...)                                                                      \
    fail_at_line(fault, (document)->input->name, (document)->input->line, __VA_ARGS__)

void cali_document_open(struct cali_document *document, struct input *input);
void cali_document_close(struct cali_document *document);

/* `fields` is what follows "__rec=node". It is cut up in place. */
bool cali_add_node(struct cali_document *document, char *fields, struct fault *fault);

/* Returns whether an attribute of this name has been defined, with values that make up call paths. */
bool cali_is_nested(const struct cali_document *document, const char *name);

/* `fields` is what follows "__rec=ctx" or "__rec=globals". Without a data field all immediates are blank. */
bool cali_snapshot_read(struct cali_snapshot *snapshot, struct cali_document *document, const char *fields,
                        struct fault *fault);
void cali_snapshot_free(struct cali_snapshot *snapshot);

/* These return the innermost entry of an attribute, and the text of that entry. Both return NULL if there is
 * none. */
const struct cali_entry *cali_find(const struct cali_snapshot *snapshot, const char *name);
const char *cali_text(const struct cali_snapshot *snapshot, const char *name);

/* Returns the first entry with a role, or NULL. */
const struct cali_entry *cali_find_role(const struct cali_snapshot *snapshot, enum cali_role role);

/* Returns the end of a value or field, which is the first separator that is not escaped, or the NUL. */
char *cali_skip_to(const char *text, char separator);

#endif
