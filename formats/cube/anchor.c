#include "formats/cube/anchor.h"

#include "optional_libraries.h"

#if HAVE_EXPAT
#include <errno.h>
#include <expat.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/cube/layout.h"

enum { PIECE_SIZE = 128 << 10, MOST_BYTES = 1 << 30 };

struct term {
    const char *name;
    unsigned meaning;
};

/* Cube 4.0 calls the parts of the system machine, node, process and thread. */
static const struct term kinds[] = {
    {"cnode", CUBE_PATH},          {"region", CUBE_REGION}, {"location", CUBE_LOCATION},
    {"locationgroup", CUBE_GROUP}, {"metric", CUBE_METRIC}, {"systemtreenode", CUBE_MACHINE},
    {"machine", CUBE_MACHINE},     {"node", CUBE_MACHINE},  {"process", CUBE_GROUP},
    {"thread", CUBE_LOCATION},     {NULL, CUBE_KIND_COUNT},
};

/* Some of these fields are XML attributes of a definition, and some are elements inside it. */
static const struct term fields[] = {
    {"name", CUBE_NAME},       {"uniq_name", CUBE_NAME},    {"type", CUBE_TYPE}, {"class", CUBE_TYPE},
    {"dtype", CUBE_DATA_TYPE}, {"uom", CUBE_UNIT},          {"mod", CUBE_FILE},  {"begin", CUBE_LINE},
    {"rank", CUBE_RANK},       {"paradigm", CUBE_PARADIGM}, {"role", CUBE_ROLE}, {"descr", CUBE_DESCRIPTION},
    {NULL, CUBE_FIELD_COUNT},
};

struct element {
    enum cube_kind kind; /* CUBE_KIND_COUNT if it is no definition */
    uint32_t index;
};

struct parsing {
    XML_Parser parser;
    struct cube_anchor *anchor;
    ARRAY(struct element) open; /* the first stands for the document itself */
    struct map numbers;         /* the index of a definition, by its kind and id */
    struct bytes text;          /* since the latest tag opened */
    struct fault *fault;
};

uint32_t cube_number(const char *text)
{
    uint64_t number;
    const char *start = text ? text + strspn(text, " \t\r\n") : "";
    const char *end = decimal_unsigned(start, strchr(start, '\0'), &number);
    return end && !end[strspn(end, " \t\r\n")] && number < EVT_NONE ? (uint32_t)number : EVT_NONE;
}

static unsigned meaning_of(const struct term *term, const char *name)
{
    while (term->name && (*term->name != *name || !text_equals(term->name, name)))
        term++;
    return term->meaning;
}

/* Letter case is ignored, since ids are "id" in the program and "Id" in the system. */
static const char *attribute(const char **attributes, const char *name)
{
    while (*attributes && strcasecmp(*attributes, name) != 0)
        attributes += 2;
    return *attributes ? attributes[1] : NULL;
}

static const char *kept(struct parsing *parsing, const char *text)
{
    return text ? arena_copy(&parsing->anchor->texts, text, strlen(text)) : "";
}

static void refuse(struct parsing *parsing, const char *element, const char *problem)
{
    fault_set_at(parsing->fault, parsing->anchor->name, "line", XML_GetCurrentLineNumber(parsing->parser),
                 "this <%s> %s", element, problem);
    XML_StopParser(parsing->parser, XML_FALSE);
}

static uint32_t add_path(struct parsing *parsing, struct element around, const char **attributes)
{
    struct cube_anchor *anchor = parsing->anchor;
    uint32_t region =
        map_get(&parsing->numbers, map_pair(CUBE_REGION, cube_number(attribute(attributes, "calleeId"))));
    if (region == MAP_ABSENT)
        refuse(parsing, "cnode", "calls a region that is not defined");
    *array_push(&anchor->parents) = around.kind == CUBE_PATH ? around.index : EVT_NONE;
    *array_push(&anchor->regions) = region;
    return (uint32_t)anchor->regions.count - 1;
}

static uint32_t add_item(struct parsing *parsing, enum cube_kind kind, struct element around,
                         const char *name, const char **attributes)
{
    struct cube_items *list = &parsing->anchor->of[kind];
    uint32_t index = (uint32_t)list->count;
    struct cube_item *item = array_push(list);
    item->id = cube_number(attribute(attributes, "id"));
    item->line = XML_GetCurrentLineNumber(parsing->parser);
    item->parent =
        around.kind == (kind == CUBE_LOCATION ? CUBE_GROUP : CUBE_MACHINE) ? around.index : EVT_NONE;
    for (size_t field = 0; field < CUBE_FIELD_COUNT; field++)
        item->fields[field] = "";
    for (; *attributes; attributes += 2) {
        unsigned field = meaning_of(fields, *attributes);
        if (field != CUBE_FIELD_COUNT)
            item->fields[field] = kept(parsing, attributes[1]);
    }
    if (kind == CUBE_MACHINE || kind == CUBE_GROUP)
        return index;
    if (item->id == EVT_NONE || map_get(&parsing->numbers, map_pair(kind, item->id)) != MAP_ABSENT)
        refuse(parsing, name, "has no id of its own");
    if (kind == CUBE_LOCATION && item->parent == EVT_NONE)
        refuse(parsing, name, "is in no <locationgroup>");
    map_put(&parsing->numbers, map_pair(kind, item->id), index);
    return index;
}

static void add_attribute(struct parsing *parsing, struct element around, const char **attributes)
{
    enum { DEPTH_IN_CUBE = 2 };
    const char *key = attribute(attributes, "key"), *value = attribute(attributes, "value");
    if (key && parsing->open.count == DEPTH_IN_CUBE)
        *array_push(&parsing->anchor->attributes) =
            (struct evt_metadata){EVT_NONE, kept(parsing, key), kept(parsing, value)};
    else if (key && around.kind == CUBE_GROUP && strcasecmp(key, "Creating location group") == 0)
        parsing->anchor->of[CUBE_GROUP].items[around.index].fields[CUBE_CREATOR] = kept(parsing, value);
}

static void open_element(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    struct element around = parsing->open.items[parsing->open.count - 1], element = {meaning_of(kinds, name)};
    if (element.kind == CUBE_PATH)
        element.index = add_path(parsing, around, attributes);
    else if (element.kind != CUBE_KIND_COUNT)
        element.index = add_item(parsing, element.kind, around, name, attributes);
    else if (text_equals(name, "attr"))
        add_attribute(parsing, around, attributes);
    else if (text_equals(name, "parameter"))
        parsing->anchor->parameter_count++;
    *array_push(&parsing->open) = element;
    parsing->text.count = 0;
}

static void take_text(void *context, const char *text, int size)
{
    bytes_add(&((struct parsing *)context)->text, text, (size_t)size);
}

static void close_element(void *context, const char *name)
{
    struct parsing *parsing = context;
    parsing->open.count--;
    struct element around = parsing->open.items[parsing->open.count - 1];
    bool has_fields = around.kind != CUBE_KIND_COUNT && around.kind != CUBE_PATH;
    unsigned field = has_fields && parsing->text.count ? meaning_of(fields, name) : CUBE_FIELD_COUNT;
    if (field != CUBE_FIELD_COUNT)
        parsing->anchor->of[around.kind].items[around.index].fields[field] =
            arena_copy(&parsing->anchor->texts, parsing->text.items, parsing->text.count);
    parsing->text.count = 0;
}

/* zlib passes a plain anchor through unchanged, and then does not know where it ends. */
static bool parse(struct parsing *parsing, gzFile file, uint64_t stored_size)
{
    XML_Parser parser = parsing->parser;
    const char *problem = NULL;
    errno = 0;
    uint64_t left = gzdirect(file) ? stored_size : UINT64_MAX, total = 0;
    for (int size = 1; size > 0 && !problem; left -= (uint64_t)size) {
        size = gzread(file, memory_checked(XML_GetBuffer(parser, PIECE_SIZE)),
                      (unsigned)min_size(left, PIECE_SIZE));
        memory_check_errno();
        if (size < 0)
            problem = "the gzip data is damaged";
        else if ((total += (uint64_t)size) > MOST_BYTES)
            problem = "the definitions are longer than 1 GiB";
        else if (XML_ParseBuffer(parser, size, size == 0) != XML_STATUS_OK)
            problem = XML_ErrorString(XML_GetErrorCode(parser));
    }
    if (!problem && !(parsing->anchor->regions.count && parsing->anchor->of[CUBE_LOCATION].count))
        problem = "the profile has no call paths or no locations";
    return !problem || fail_at_line(parsing->fault, parsing->anchor->name, XML_GetCurrentLineNumber(parser),
                                    "%s", problem);
}

bool cube_anchor_read(struct cube_anchor *anchor, const struct cube_archive *archive, struct fault *fault)
{
    const struct spill_extent *member = cube_member(archive, CUBE_ANCHOR);
    struct parsing parsing = {.anchor = anchor, .fault = fault};
    char *name = memory_printf("%s: " CUBE_ANCHOR, archive->name);
    anchor->name = kept(&parsing, name);
    free(name);
    int descriptor = lseek(archive->descriptor, (off_t)member->offset, SEEK_SET) < 0
                         ? -1
                         : fcntl(archive->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return fail_errno(fault, archive->name);
    gzFile file = memory_checked(gzdopen(descriptor, "r"));
    parsing.parser = memory_checked(XML_ParserCreate(NULL));
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, open_element, close_element);
    XML_SetCharacterDataHandler(parsing.parser, take_text);
    array_push(&parsing.open)->kind = CUBE_KIND_COUNT;

    bool done = parse(&parsing, file, member->size);
    gzclose(file);
    XML_ParserFree(parsing.parser);
    array_free(&parsing.open);
    array_free(&parsing.text);
    map_free(&parsing.numbers);
    return done;
}

void cube_anchor_free(struct cube_anchor *anchor)
{
    for (size_t kind = 0; kind < CUBE_KIND_COUNT; kind++)
        array_free(&anchor->of[kind]);
    array_free(&anchor->parents);
    array_free(&anchor->regions);
    array_free(&anchor->attributes);
    arena_free(&anchor->texts);
}
#endif
