/* The functions of definitions.h that write. */
#include <inttypes.h>

#include "base/text/text.h"
#include "formats/chrome/definitions.h"
#include "formats/chrome/dialect.h"

/* The args start with a name, so that all others follow a comma. */
static void start_definition(struct output *output, const char *kind, uint32_t id, const char *name)
{
    output_printf(output,
                  ",\n{\"ph\":\"M\",\"name\":\"" DIALECT_PREFIX "%s\",\"subject\":%" PRIu32
                  ",\"pid\":1,\"args\":{\"name\":",
                  kind, id);
    text_write_json(output, name);
}

static void end_definition(struct output *output)
{
    output_text(output, "}}");
}

static void write_text(struct output *output, const char *key, const char *text)
{
    if (!*text)
        return;
    output_printf(output, ",\"%s\":", key);
    text_write_json(output, text);
}

static void write_number(struct output *output, const char *key, int64_t number)
{
    if (number)
        output_printf(output, ",\"%s\":%" PRId64, key, number);
}

void definitions_write_head(struct output *output, const struct evt_trace *trace, int64_t zero)
{
    output_printf(output, "{\"ph\":\"M\",\"name\":\"" DIALECT_MARK "\",\"pid\":1,\"args\":{\"version\":%d",
                  DIALECT_VERSION);
    write_number(output, "zero", zero);
    write_number(output, "flags", trace->flags & EVT_EXPORTED_FLAGS);
    end_definition(output);
    for (size_t i = 0; i < trace->metadata.count; i++) {
        const struct evt_metadata *metadata = &trace->metadata.items[i];
        start_definition(output, "metadata", metadata->rank, metadata->key);
        write_text(output, "value", metadata->value);
        end_definition(output);
    }
}

void definitions_write_location(struct output *output, const struct evt_location *location, uint32_t tid,
                                uint32_t base_tid)
{
    start_definition(output, location->lane ? "lane" : "location", tid, location->lane ? "" : location->name);
    if (location->lane) {
        write_number(output, "base", base_tid);
    } else {
        write_number(output, "kind", location->kind);
        write_number(output, "rank", location->rank);
        write_number(output, "thread", location->thread);
        write_text(output, "process", location->process);
        write_text(output, "host", location->host);
        if (location->device)
            write_number(output, "device", location->device);
    }
    end_definition(output);
}

static void write_region(struct output *output, uint32_t id, const struct evt_region *region)
{
    start_definition(output, "region", id, region->name);
    write_number(output, "class", region->category);
    write_text(output, "group", region->group);
    write_text(output, "file", region->file);
    write_number(output, "line", region->line);
    write_text(output, "module", region->module);
    write_text(output, "site", region->site);
}

static void write_counter(struct output *output, uint32_t id, const struct evt_counter *counter)
{
    start_definition(output, "counter", id, counter->name);
    write_text(output, "unit", counter->unit);
    write_text(output, "scope", counter->scope);
    write_number(output, "mode", counter->mode);
    write_number(output, "at_calls", counter->at_calls);
}

static void write_communicator(struct output *output, uint32_t id,
                               const struct evt_communicator *communicator)
{
    start_definition(output, "communicator", id, communicator->name);
    write_number(output, "identity", communicator->identity);
    write_number(output, "hidden", communicator->hidden);
    output_text(output, ",\"members\":\"");
    for (uint32_t i = 0; i < communicator->size; i++)
        output_printf(output, "%s%" PRIu32, i ? " " : "", communicator->members[i]);
    output_char(output, '"');
}

static void write_path(struct output *output, uint32_t id, struct evt_path path)
{
    start_definition(output, "path", id, "");
    output_printf(output, ",\"region\":%" PRIu32, path.region);
    if (path.parent != EVT_NONE)
        output_printf(output, ",\"parent\":%" PRIu32, path.parent);
}

static void write_one(struct output *output, const struct evt_trace *trace, struct definition_set *written,
                      enum evt_table table, uint32_t id)
{
    if (definition_set_has(written, table, id))
        return;
    *array_at(&written->flags[table], id) = true;
    if (table == EVT_REGIONS)
        write_region(output, id, &trace->regions.items[id]);
    else if (table == EVT_COUNTERS)
        write_counter(output, id, &trace->counters.items[id]);
    else if (table == EVT_COMMUNICATORS)
        write_communicator(output, id, &trace->communicators.items[id]);
    else if (table == EVT_PATHS)
        write_path(output, id, trace->paths.items[id]);
    else
        start_definition(output, "name", id, trace->names.items[id]);
    end_definition(output);
}

void definitions_write(struct output *output, const struct evt_trace *trace, struct definition_set *written,
                       enum evt_table table, uint32_t id)
{
    if (table != EVT_PATHS) {
        write_one(output, trace, written, table, id);
        return;
    }
    ARRAY(uint32_t) missing = {0};
    for (; id != EVT_NONE && !definition_set_has(written, table, id); id = trace->paths.items[id].parent)
        *array_push(&missing) = id;
    while (missing.count) {
        id = missing.items[--missing.count];
        write_one(output, trace, written, EVT_REGIONS, trace->paths.items[id].region);
        write_one(output, trace, written, table, id);
    }
    array_free(&missing);
}

void definition_set_free(struct definition_set *written)
{
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        array_free(&written->flags[table]);
}
