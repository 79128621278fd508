#include "formats/sqlite/definitions.h"

static struct sql_rows *row_with_id(struct sql_database *database, enum sql_table table, size_t id)
{
    struct sql_rows *rows = sql_row(database, table);
    sql_integer(rows, (int64_t)id);
    return rows;
}

static void add_run(struct sql_database *database, const struct evt_trace *trace)
{
    bool is_profile = trace->flags & EVT_PROFILE;
    struct sql_rows *rows = sql_row(database, SQL_RUN);
    sql_integer_if(rows, !is_profile, trace->span.start);
    sql_integer_if(rows, !is_profile, trace->span.end);
    sql_integer(rows, is_profile);
    sql_integer(rows, (trace->flags & EVT_PARTIAL) != 0);
    sql_integer(rows, (trace->flags & EVT_UNALIGNED) != 0);
    for (size_t i = 0; i < trace->metadata.count; i++) {
        rows = sql_row(database, SQL_METADATA);
        sql_id(rows, trace->metadata.items[i].rank);
        sql_text(rows, trace->metadata.items[i].key);
        sql_text(rows, trace->metadata.items[i].value);
    }
}

static void add_provenance(struct sql_database *database, const struct evt_trace *trace, const char *stage)
{
    for (size_t i = 0; i <= trace->stages.count; i++)
        sql_text(row_with_id(database, SQL_STAGES, i),
                 i < trace->stages.count ? trace->stages.items[i] : stage);
    struct evt_note *notes = evt_sorted_notes(trace);
    for (size_t i = 0; i < trace->notes.count; i++) {
        struct sql_rows *rows = sql_row(database, SQL_NOTES);
        sql_text(rows, evt_note_kind_names[notes[i].kind]);
        sql_text(rows, notes[i].what);
        sql_integer(rows, (int64_t)(notes[i].inherited + notes[i].own));
    }
    free(notes);
}

static void add_locations(struct sql_database *database, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[i];
        struct sql_rows *rows = row_with_id(database, SQL_LOCATIONS, i);
        sql_integer(rows, location->rank);
        sql_integer(rows, location->thread);
        sql_integer(rows, location->lane);
        sql_text(rows, evt_location_kind_names[location->kind]);
        sql_label(rows, location->name);
        sql_label(rows, location->process);
        sql_label(rows, location->host);
    }
}

static void add_regions(struct sql_database *database, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++) {
        const struct evt_region *region = &trace->regions.items[i];
        struct sql_rows *rows = row_with_id(database, SQL_REGIONS, i);
        sql_text(rows, region->name);
        sql_text(rows, evt_class_names[region->category]);
        sql_label(rows, region->group);
        sql_label(rows, region->file);
        sql_integer_if(rows, region->line != 0, region->line);
        sql_label(rows, region->module);
        sql_label(rows, region->site);
    }
}

static void add_communicators(struct sql_database *database, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->communicators.count; i++) {
        const struct evt_communicator *communicator = &trace->communicators.items[i];
        struct sql_rows *rows = row_with_id(database, SQL_COMMUNICATORS, i);
        sql_label(rows, communicator->name);
        sql_integer_if(rows, communicator->size != 0, communicator->size);
        sql_integer(rows, communicator->hidden);
        for (uint32_t position = 0; position < communicator->size; position++) {
            rows = row_with_id(database, SQL_MEMBERS, i);
            sql_integer(rows, position);
            sql_id(rows, communicator->members[position]);
        }
    }
}

static void add_counters(struct sql_database *database, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->counters.count; i++) {
        const struct evt_counter *counter = &trace->counters.items[i];
        struct sql_rows *rows = row_with_id(database, SQL_COUNTERS, i);
        sql_text(rows, counter->name);
        sql_label(rows, counter->unit);
        sql_label(rows, counter->scope);
        sql_text(rows, evt_counter_mode_names[counter->mode]);
    }
}

/* A profile's paths are in the call tree already. */
static void add_stacks(struct sql_database *database, const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->paths.count && !(trace->flags & EVT_PROFILE); i++) {
        struct sql_rows *rows = row_with_id(database, SQL_STACKS, i);
        sql_id(rows, trace->paths.items[i].parent);
        sql_integer(rows, trace->paths.items[i].region);
    }
}

static void add_call_tree(struct sql_database *database, const struct evt_trace *trace,
                          const struct call_tree *tree)
{
    for (size_t i = TREE_ROOTS; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        struct sql_rows *rows = row_with_id(database, SQL_CALL_TREE, i);
        sql_integer_if(rows, node->parent >= TREE_ROOTS, node->parent);
        sql_text(rows, trace->rows.items[node->row].name);
        sql_text(rows, evt_class_names[trace->rows.items[node->row].category]);
        sql_integer(rows, node->depth - 1);
        sql_text(rows, evt_kinds[EVT_ROW].fields[0].choices[node->form]);
        sql_integer(rows, node->recursive);
    }
}

void sql_add_definitions(struct sql_database *database, const struct evt_trace *trace,
                         const struct call_tree *tree, const char *stage)
{
    add_run(database, trace);
    add_provenance(database, trace, stage);
    add_locations(database, trace);
    add_regions(database, trace);
    add_communicators(database, trace);
    add_counters(database, trace);
    add_stacks(database, trace);
    add_call_tree(database, trace, tree);
}
