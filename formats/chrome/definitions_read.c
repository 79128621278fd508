/* The reading half of definitions.h. */
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/chrome/definitions.h"
#include "formats/chrome/dialect.h"

/* The event of one definition. A value that makes no sense clears `is_valid`, so one check before defining is
 * enough. */
struct definition {
    struct read_definitions *known;
    struct evt_trace *trace;
    const struct chrome_event *event;
    bool is_valid;
};

static struct json_value arg(const struct definition *definition, const char *name)
{
    for (size_t i = 0; i < definition->event->arg_count; i++)
        if (text_equals(definition->event->args[i].name, name))
            return definition->event->args[i].value;
    return (struct json_value){.text = ""};
}

static const char *text(const struct definition *definition, const char *name)
{
    return json_text(arg(definition, name));
}

/* Returns 0 if the value is absent. */
static int64_t integer(struct definition *definition, struct json_value value)
{
    struct evt_value number = evt_integer(0);
    definition->is_valid &=
        value.kind == JSON_ABSENT || (json_number(value, &number) && number.type == EVT_INTEGER);
    return number.bits;
}

static uint32_t below(struct definition *definition, const char *name, uint64_t limit)
{
    uint64_t number = (uint64_t)integer(definition, arg(definition, name));
    definition->is_valid &= number < limit;
    return definition->is_valid ? (uint32_t)number : 0;
}

uint32_t definitions_find(const struct map *ids, struct json_value number)
{
    struct evt_value value;
    return json_number(number, &value) ? map_get(ids, (uint64_t)value.bits) : MAP_ABSENT;
}

static uint32_t reference(struct definition *definition, const struct map *ids, const char *name)
{
    uint32_t id = definitions_find(ids, arg(definition, name));
    definition->is_valid &= id != MAP_ABSENT;
    return id;
}

static uint32_t read_location(struct definition *definition)
{
    struct evt_location location = {.kind = below(definition, "kind", EVT_LOCATION_KIND_COUNT),
                                    .rank = below(definition, "rank", EVT_MAX_RANKS),
                                    .thread = below(definition, "thread", UINT64_C(1) << 32),
                                    .name = text(definition, "name"),
                                    .process = text(definition, "process"),
                                    .host = text(definition, "host"),
                                    .device = below(definition, "device", EVT_NONE)};
    return evt_define_location(definition->trace, &location);
}

static uint32_t read_lane(struct definition *definition)
{
    uint32_t base = reference(definition, &definition->known->locations, "base");
    return definition->is_valid ? evt_define_lane(definition->trace, base) : EVT_NONE;
}

static uint32_t read_region(struct definition *definition)
{
    struct evt_region region = {.name = text(definition, "name"),
                                .category = below(definition, "class", EVT_CLASS_COUNT),
                                .group = text(definition, "group"),
                                .file = text(definition, "file"),
                                .line = below(definition, "line", UINT64_C(1) << 32),
                                .module = text(definition, "module"),
                                .site = text(definition, "site")};
    struct read_definitions *known = definition->known;
    uint32_t name = interner_add(&known->region_names, region.name, strlen(region.name));
    return *array_at(&known->named_regions, name) = import_region(known->import, &region);
}

static uint32_t read_name(struct definition *definition)
{
    return evt_define_name(definition->trace, text(definition, "name"));
}

static uint32_t read_counter(struct definition *definition)
{
    struct evt_counter counter = {.name = text(definition, "name"),
                                  .unit = text(definition, "unit"),
                                  .scope = text(definition, "scope"),
                                  .mode = below(definition, "mode", EVT_COUNTER_MODE_COUNT),
                                  .at_calls = below(definition, "at_calls", 2)};
    return evt_define_counter(definition->trace, &counter);
}

static uint32_t read_communicator(struct definition *definition)
{
    ARRAY(uint32_t) members = {0};
    const char *at = text(definition, "members");
    const char *end = at + strlen(at);
    for (uint64_t rank = 0; at && at < end; *array_push(&members) = (uint32_t)rank)
        at = decimal_unsigned(at + (*at == ' '), end, &rank);
    definition->is_valid &= at != NULL;
    struct evt_communicator communicator = {.name = text(definition, "name"),
                                            .identity = integer(definition, arg(definition, "identity")),
                                            .members = members.items,
                                            .size = (uint32_t)members.count,
                                            .hidden = below(definition, "hidden", 2)};
    uint32_t id = definition->is_valid ? evt_define_communicator(definition->trace, &communicator) : EVT_NONE;
    array_free(&members);
    return id;
}

static uint32_t read_path(struct definition *definition)
{
    const struct map *ids = definition->known->ids;
    bool is_root = arg(definition, "parent").kind == JSON_ABSENT;
    uint32_t parent = is_root ? EVT_NONE : reference(definition, &ids[EVT_PATHS], "parent");
    uint32_t region = reference(definition, &ids[EVT_REGIONS], "region");
    return definition->is_valid ? evt_define_path(definition->trace, parent, region) : EVT_NONE;
}

static const struct {
    const char *name;
    uint32_t (*read)(struct definition *definition);
    enum evt_table table; /* none for locations */
} kinds[] = {
    {DIALECT_PREFIX "location", read_location, EVT_NO_TABLE},
    {DIALECT_PREFIX "lane", read_lane, EVT_NO_TABLE},
    {DIALECT_PREFIX "region", read_region, EVT_REGIONS},
    {DIALECT_PREFIX "name", read_name, EVT_NAMES},
    {DIALECT_PREFIX "counter", read_counter, EVT_COUNTERS},
    {DIALECT_PREFIX "communicator", read_communicator, EVT_COMMUNICATORS},
    {DIALECT_PREFIX "path", read_path, EVT_PATHS},
};

static void read_mark(struct definition *definition)
{
    uint32_t flags = below(definition, "flags", UINT32_MAX) & EVT_EXPORTED_FLAGS;
    definition->is_valid &= below(definition, "version", UINT32_MAX) == DIALECT_VERSION;
    int64_t zero = integer(definition, arg(definition, "zero"));
    definition->is_valid &= zero <= 0 && zero > -CHROME_TIME_LIMIT;
    definition->known->zero = definition->is_valid ? zero : 0;
    evt_set_flags(definition->trace, flags | EVT_MATCHED);
}

bool definitions_read(struct read_definitions *known, const struct chrome_event *event)
{
    struct definition definition = {
        .known = known, .trace = known->import->trace, .event = event, .is_valid = true};
    struct json_value what = event->members[MEMBER_NAME];
    uint64_t number = (uint64_t)integer(&definition, event->members[MEMBER_SUBJECT]);
    if (json_is(what, DIALECT_MARK))
        read_mark(&definition);
    if (json_is(what, DIALECT_PREFIX "metadata"))
        evt_add_metadata(definition.trace, number < EVT_MAX_RANKS ? (uint32_t)number : EVT_NONE,
                         text(&definition, "name"), text(&definition, "value"));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint32_t id = json_is(what, kinds[i].name) ? kinds[i].read(&definition) : EVT_NONE;
        if (id != EVT_NONE)
            map_put(kinds[i].table == EVT_NO_TABLE ? &known->locations : &known->ids[kinds[i].table], number,
                    id);
    }
    return definition.is_valid;
}

uint32_t definitions_subject(const struct read_definitions *known, const struct chrome_event *event,
                             enum evt_table table)
{
    if (table != EVT_REGIONS || event->members[MEMBER_SUBJECT].kind != JSON_ABSENT)
        return definitions_find(&known->ids[table], event->members[MEMBER_SUBJECT]);
    struct json_value name = event->members[MEMBER_NAME];
    uint32_t number = interner_find(&known->region_names, name.text, name.size);
    return number == MAP_ABSENT ? EVT_NONE : known->named_regions.items[number];
}

void read_definitions_free(struct read_definitions *known)
{
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        map_free(&known->ids[table]);
    map_free(&known->locations);
    interner_free(&known->region_names);
    array_free(&known->named_regions);
}
