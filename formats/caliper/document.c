#include "formats/caliper/document.h"

#include <inttypes.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

/* These nodes exist in every file, though only old files define them. */
enum { NAME_ID = 8, TYPE_ID = 9, FLAGS_ID = 10, BUILT_IN_COUNT = 12 };

enum { MAX_DEPTH = 1 << 16, MAX_ENTRIES = 1 << 18 };

char *cali_skip_to(const char *text, char separator)
{
    while (*text && *text != separator)
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return (char *)text;
}

/* Cuts the next part off a list, in place. Returns NULL after the last one. */
static char *take_part(char **list, char separator)
{
    char *part = *list;
    if (part) {
        char *end = cali_skip_to(part, separator);
        *list = *end ? end + 1 : NULL;
        *end = '\0';
    }
    return part;
}

static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_escaped = from[0] == '\\' && from[1];
        from += is_escaped;
        *to++ = (char)(is_escaped && *from == 'n' ? '\n' : *from);
    }
    *to = '\0';
    return text;
}

/* The values of the keys that records have; NULL where one is absent. */
struct fields {
    char *id, *attr, *data, *parent, *ref;
};

static struct fields split_fields(char *line)
{
    struct fields fields = {0};
    for (char *values; (values = take_part(&line, ','));) {
        const char *key = take_part(&values, '=');
        if (text_equals(key, "id"))
            fields.id = values;
        else if (text_equals(key, "attr"))
            fields.attr = values;
        else if (text_equals(key, "data"))
            fields.data = values;
        else if (text_equals(key, "parent"))
            fields.parent = values;
        else if (text_equals(key, "ref"))
            fields.ref = values;
    }
    return fields;
}

static void put_node(struct cali_document *document, uint64_t id, uint64_t attribute, const char *text,
                     uint32_t parent)
{
    struct cali_node node = {.attribute = attribute,
                             .parent = parent,
                             .depth = parent == MAP_ABSENT ? 1 : document->nodes.items[parent].depth + 1,
                             .text = arena_copy(&document->arena, text, strlen(text))};
    map_put(&document->by_id, id, (uint32_t)document->nodes.count);
    *array_push(&document->nodes) = node;
}

void cali_document_open(struct cali_document *document, struct input *input)
{
    static const char *const types[] = {"usr", "int", "uint", "string", "addr", "double", "bool", "type"};
    *document = (struct cali_document){.input = input};
    for (size_t id = 0; id < COUNT_OF(types); id++)
        put_node(document, id, TYPE_ID, types[id], MAP_ABSENT);
    put_node(document, NAME_ID, NAME_ID, "cali.attribute.name", 3);
    put_node(document, TYPE_ID, NAME_ID, "cali.attribute.type", 7);
    put_node(document, FLAGS_ID, NAME_ID, "cali.attribute.prop", 1);
    put_node(document, 11, TYPE_ID, "ptr", MAP_ABSENT);
}

void cali_document_close(struct cali_document *document)
{
    map_free(&document->by_id);
    array_free(&document->nodes);
    interner_free(&document->nested_names);
    arena_free(&document->arena);
}

static bool find_node(const struct cali_document *document, const char *id_text, uint32_t *index,
                      struct fault *fault)
{
    uint64_t id;
    if (!decimal_is_whole(id_text, &id))
        return cali_fail(document, fault, "'%.40s' is not the id of a node", id_text);
    *index = map_get(&document->by_id, id);
    return *index != MAP_ABSENT || cali_fail(document, fault, "node %" PRIu64 " is not defined", id);
}

/* An attribute's properties are its ancestors. */
static struct cali_attribute read_attribute(const struct cali_document *document, uint32_t index)
{
    const struct cali_node *nodes = document->nodes.items;
    struct cali_attribute attribute = {.name = nodes[index].text, .type = "", .unit = ""};
    for (index = nodes[index].parent; index != MAP_ABSENT; index = nodes[index].parent) {
        const struct cali_node *node = &nodes[index];
        uint32_t key = map_get(&document->by_id, node->attribute);
        if (node->attribute == TYPE_ID)
            attribute.type = node->text;
        else if (node->attribute == FLAGS_ID)
            decimal_is_whole(node->text, &attribute.flags);
        else if (key != MAP_ABSENT && text_ends_with(nodes[key].text, ".unit"))
            attribute.unit = node->text;
    }
    return attribute;
}

bool cali_add_node(struct cali_document *document, char *line, struct fault *fault)
{
    struct fields fields = split_fields(line);
    uint64_t id, attribute;
    uint32_t parent = MAP_ABSENT;
    if (!decimal_is_whole(fields.id, &id) || !decimal_is_whole(fields.attr, &attribute))
        return cali_fail(document, fault, "a node needs a number as its id and as its attr");
    if (fields.parent && !find_node(document, fields.parent, &parent, fault))
        return false;
    if (parent != MAP_ABSENT && document->nodes.items[parent].depth >= MAX_DEPTH)
        return cali_fail(document, fault, "nodes are nested more than %d deep", MAX_DEPTH);
    uint32_t earlier = map_get(&document->by_id, id);
    if (earlier != MAP_ABSENT && (earlier >= BUILT_IN_COUNT || document->has_snapshots))
        return cali_fail(document, fault,
                         "node %" PRIu64 " is defined twice; files that were joined must be given apart", id);
    const char *text = fields.data ? unescape(fields.data) : "";
    put_node(document, id, attribute, text, parent);
    uint64_t flags =
        attribute == NAME_ID ? read_attribute(document, (uint32_t)document->nodes.count - 1).flags : 0;
    if (flags & CALI_NESTED)
        interner_add(&document->nested_names, text, strlen(text));
    document->has_global_attribute |= (flags & CALI_GLOBAL) != 0;
    return true;
}

bool cali_is_nested(const struct cali_document *document, const char *name)
{
    return interner_find(&document->nested_names, name, strlen(name)) != MAP_ABSENT;
}

static const struct cali_attribute *attribute_of(struct cali_document *document, uint64_t id,
                                                 struct fault *fault)
{
    uint32_t index = map_get(&document->by_id, id);
    if (index == MAP_ABSENT || document->nodes.items[index].attribute != NAME_ID) {
        (void)cali_fail(document, fault, "attribute %" PRIu64 " is not defined", id);
        return NULL;
    }
    struct cali_node *node = &document->nodes.items[index];
    if (!node->defined) {
        node->defined = arena_take(&document->arena, sizeof *node->defined);
        *node->defined = read_attribute(document, index);
        cali_attribute_interpret(node->defined);
    }
    return node->defined;
}

static bool add_chain(struct cali_snapshot *snapshot, struct cali_document *document, uint32_t index,
                      struct fault *fault)
{
    size_t position = snapshot->entries.count + document->nodes.items[index].depth;
    if (position > MAX_ENTRIES)
        return cali_fail(document, fault, "a record has more than %d entries", MAX_ENTRIES);
    array_extend(&snapshot->entries, position);
    for (; index != MAP_ABSENT; index = document->nodes.items[index].parent) {
        const struct cali_node *node = &document->nodes.items[index];
        const struct cali_attribute *attribute = attribute_of(document, node->attribute, fault);
        if (!attribute)
            return false;
        snapshot->entries.items[--position] = (struct cali_entry){attribute, node->text, index};
    }
    return true;
}

static bool add_immediates(struct cali_snapshot *snapshot, struct cali_document *document,
                           struct fields fields, struct fault *fault)
{
    bool has_data = fields.data != NULL;
    for (char *id_text; (id_text = take_part(&fields.attr, '='));) {
        uint64_t id;
        if (!decimal_is_whole(id_text, &id))
            return cali_fail(document, fault, "'%.40s' is not the id of an attribute", id_text);
        char *value = take_part(&fields.data, '=');
        if (has_data && !value)
            return cali_fail(document, fault, "the record has fewer values than attributes");
        const struct cali_attribute *attribute = attribute_of(document, id, fault);
        if (!attribute)
            return false;
        *array_push(&snapshot->entries) =
            (struct cali_entry){attribute, value ? unescape(value) : "", MAP_ABSENT};
    }
    return true;
}

bool cali_snapshot_read(struct cali_snapshot *snapshot, struct cali_document *document, const char *line,
                        struct fault *fault)
{
    array_reserve(&snapshot->text, strlen(line) + 1);
    struct fields fields = split_fields(memcpy(snapshot->text.items, line, strlen(line) + 1));
    snapshot->entries.count = 0;
    document->has_snapshots = true;
    for (const char *id; (id = take_part(&fields.ref, '='));) {
        uint32_t index;
        if (!find_node(document, id, &index, fault) || !add_chain(snapshot, document, index, fault))
            return false;
    }
    snapshot->first_immediate = snapshot->entries.count;
    return add_immediates(snapshot, document, fields, fault);
}

void cali_snapshot_free(struct cali_snapshot *snapshot)
{
    array_free(&snapshot->entries);
    array_free(&snapshot->text);
}

const struct cali_entry *cali_find(const struct cali_snapshot *snapshot, const char *name)
{
    for (size_t i = snapshot->entries.count; i-- > 0;)
        if (text_equals(snapshot->entries.items[i].attribute->name, name))
            return &snapshot->entries.items[i];
    return NULL;
}

const char *cali_text(const struct cali_snapshot *snapshot, const char *name)
{
    const struct cali_entry *entry = cali_find(snapshot, name);
    return entry ? entry->text : NULL;
}

const struct cali_entry *cali_find_role(const struct cali_snapshot *snapshot, enum cali_role role)
{
    for (size_t i = 0; i < snapshot->entries.count; i++)
        if (snapshot->entries.items[i].attribute->role == role)
            return &snapshot->entries.items[i];
    return NULL;
}
