/* Reads anchor.xml, which defines the three axes of a Cube profile: metrics, call paths and locations.
 *
 *     <metric id="1" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype>...</metric>
 *     <region id="7" mod="solver.c" begin="12"><name>solve</name><paradigm>compiler</paradigm>...</region>
 *     <cnode id="0" calleeId="7"><cnode id="1" calleeId="3"></cnode></cnode>
 *     <systemtreenode><name>node a1</name><class>node</class>
 *       <locationgroup Id="0"><rank>0</rank><location Id="0"><name>Master thread</name><rank>0</rank>...
 */
#ifndef EVT_FORMATS_CUBE_ANCHOR_H
#define EVT_FORMATS_CUBE_ANCHOR_H

#include "formats/cube/members.h"

enum cube_kind {
    CUBE_METRIC,
    CUBE_REGION,
    CUBE_PATH,
    CUBE_MACHINE,
    CUBE_GROUP,
    CUBE_LOCATION,
    CUBE_KIND_COUNT
};

enum cube_field {
    CUBE_NAME,
    CUBE_TYPE,
    CUBE_DATA_TYPE, /* this field and the next belong to a metric */
    CUBE_UNIT,
    CUBE_FILE, /* this field and the next four belong to a region */
    CUBE_LINE,
    CUBE_PARADIGM,
    CUBE_ROLE,
    CUBE_DESCRIPTION,
    CUBE_RANK,    /* of a group in the run, or of a location in its group */
    CUBE_CREATOR, /* the name of the process that an accelerator's group belongs to */
    CUBE_FIELD_COUNT
};

/* A definition other than a call path. */
struct cube_item {
    uint32_t id;
    uint32_t parent; /* the index of a location's group, or of the machine around a group or machine */
    uint64_t line;   /* in the anchor, for messages */
    const char *fields[CUBE_FIELD_COUNT]; /* empty where the anchor has none */
};

struct cube_items {
    struct cube_item *items;
    size_t count, capacity;
};

/* It is empty when zeroed. Everything is in the order of the document. */
struct cube_anchor {
    const char *name; /* for messages */
    struct cube_items of[CUBE_KIND_COUNT];
    ARRAY(uint32_t) parents, regions; /* by call path: the index of a path or EVT_NONE, and of a region */
    ARRAY(struct evt_metadata) attributes;
    uint64_t parameter_count;
    struct arena texts;
};

/* Free the anchor even after a failure. */
bool cube_anchor_read(struct cube_anchor *anchor, const struct cube_archive *archive, struct fault *fault);
void cube_anchor_free(struct cube_anchor *anchor);

/* Returns the number that a text holds, or EVT_NONE. It accepts NULL too. */
uint32_t cube_number(const char *text);

#endif
