#include "formats/perfetto/annotations.h"

#include <inttypes.h>
#include <math.h>

/* An annotation that is nested deeper than this becomes null. */
enum { DEEPEST_NESTING = 64 };

struct annotation {
    struct message name;
    struct interned_text *interned_name;
    struct attribute attribute; /* without its name */
    uint64_t nested_tag;        /* the tag of its members or elements, or 0 */
};

static struct attribute text_value(enum evt_value_type type, const void *text, size_t size)
{
    return (struct attribute){.value = {type, (int64_t)size}, .text = text};
}

static struct attribute json_word(const char *word)
{
    return text_value(EVT_JSON, word, strlen(word));
}

static ALWAYS_INLINE struct annotation parse(const struct sequence *sequence, struct message message)
{
    struct annotation found = {.attribute = json_word("null")};
    const struct interned_text *interned;
    for (struct field field; message_next(&message, &field);) {
        switch (field.tag) {
        case NUMBER_TAG(ANNOTATION_NAME_IID):
            found.interned_name = sequence_find(sequence, INTERNED_ANNOTATION_NAMES, field.number);
            break;
        case SIZED_TAG(ANNOTATION_NAME):
            found.name = field.content;
            break;
        case NUMBER_TAG(ANNOTATION_BOOLEAN):
            found.attribute = json_word(field.number ? "true" : "false");
            break;
        case NUMBER_TAG(ANNOTATION_UNSIGNED):
        case NUMBER_TAG(ANNOTATION_POINTER):
            found.attribute.value = (struct evt_value){EVT_UNSIGNED, (int64_t)field.number};
            break;
        case NUMBER_TAG(ANNOTATION_INTEGER):
            found.attribute.value = evt_integer((int64_t)field.number);
            break;
        case FIXED_TAG(ANNOTATION_REAL):
            found.attribute.value = (struct evt_value){EVT_REAL, (int64_t)field.number};
            break;
        case SIZED_TAG(ANNOTATION_TEXT):
        case SIZED_TAG(ANNOTATION_JSON): /* it stays text, since nothing has checked it */
            found.attribute = text_value(EVT_TEXT, field.content.at, field.number);
            break;
        case NUMBER_TAG(ANNOTATION_TEXT_IID):
            if ((interned = sequence_find(sequence, INTERNED_ANNOTATION_TEXTS, field.number)))
                found.attribute = text_value(EVT_TEXT, interned->text, interned->size);
            break;
        case NUMBER_TAG(ANNOTATION_OWN_IS_JSON):
            if (found.attribute.value.type == EVT_TEXT)
                found.attribute.value.type = EVT_JSON;
            break;
        case SIZED_TAG(ANNOTATION_MEMBER):
        case SIZED_TAG(ANNOTATION_ELEMENT):
            found.nested_tag = field.tag;
            break;
        default:
            break;
        }
    }
    return found;
}

static const char *name_of(struct annotations *annotations, const struct annotation *annotation)
{
    return annotation->interned_name ? annotation->interned_name->text
                                     : message_text(annotation->name, &annotations->texts);
}

static void write_plain(struct annotations *annotations, struct output *json, const struct attribute *plain)
{
    struct evt_value value = plain->value;
    if (value.type == EVT_TEXT)
        text_write_json(json, arena_copy(&annotations->texts, plain->text, (size_t)value.bits));
    else if (value.type == EVT_JSON)
        output_write(json, plain->text, (size_t)value.bits);
    else if (value.type != EVT_REAL)
        output_printf(json, value.type == EVT_INTEGER ? "%" PRId64 : "%" PRIu64, value.bits);
    else
        output_text(json, isfinite(evt_number(value)) ? text_real(evt_number(value)).text : "null");
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_NESTING bounds it. */
static void write_nested(struct annotations *annotations, const struct sequence *sequence,
                         struct output *json, struct message parent, uint64_t tag, unsigned depth)
{
    bool is_object = tag == SIZED_TAG(ANNOTATION_MEMBER);
    char separator = is_object ? '{' : '[';
    for (struct field field; message_next(&parent, &field);) {
        if (field.tag != tag)
            continue;
        struct annotation child = parse(sequence, field.content);
        output_char(json, separator);
        separator = ',';
        if (is_object) {
            text_write_json(json, name_of(annotations, &child));
            output_char(json, ':');
        }
        if (child.nested_tag && depth < DEEPEST_NESTING)
            write_nested(annotations, sequence, json, field.content, child.nested_tag, depth + 1);
        else
            write_plain(annotations, json, &child.attribute);
    }
    output_char(json, is_object ? '}' : ']');
}

static uint32_t name_id(struct annotations *annotations, const struct annotation *annotation)
{
    struct interned_text *interned = annotation->interned_name;
    if (interned) {
        if (!interned->context)
            interned->meaning = evt_define_name(annotations->trace, interned->text);
        interned->context = 1;
        return interned->meaning;
    }
    size_t size = message_size(annotation->name);
    uint32_t number = interner_add(&annotations->names, size ? (const char *)annotation->name.at : "", size);
    if (number == annotations->name_ids.count)
        *array_push(&annotations->name_ids) =
            evt_define_name(annotations->trace, annotations->names.keys.items[number].bytes);
    return annotations->name_ids.items[number];
}

void annotations_add(struct annotations *annotations, const struct sequence *sequence,
                     struct message annotation)
{
    struct annotation found = parse(sequence, annotation);
    if (UNLIKELY(found.nested_tag)) {
        struct output json;
        output_to_memory(&json);
        write_nested(annotations, sequence, &json, annotation, found.nested_tag, 1);
        found.attribute =
            text_value(EVT_JSON, arena_copy(&annotations->texts, json.buffer.items, json.buffer.count),
                       json.buffer.count);
        output_discard(&json);
    }
    found.attribute.name = name_id(annotations, &found);
    array_reserve(&annotations->list, annotations->list.count + 1);
    annotations->list.items[annotations->list.count++] = found.attribute;
}

void annotations_free(struct annotations *annotations)
{
    array_free(&annotations->list);
    arena_free(&annotations->texts);
    interner_free(&annotations->names);
    array_free(&annotations->name_ids);
}
