#include "formats/tau/timers.h"

#include "base/text/text.h"
#include "engine/call_site.h"
#include "formats/tau/names.h"

/* pprof has 64 KiB for a line. Names are short enough that any two fit into a path. */
enum { LONGEST_PATH = 60000, LONGEST_NAME = LONGEST_PATH / 2 - 16, LONGEST_GROUP = 200 };

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

bool tau_write_name(struct output *output, const char *name, bool may_be_path)
{
    if (!name[strspn(name, " \t")]) {
        output_text(output, "(unnamed)");
        return false;
    }
    uint64_t limit = output_size(output) + LONGEST_NAME;
    bool is_unchanged = true;
    for (; *name && output_size(output) < limit + (is_continuation(*name) ? 3 : 0); name++) {
        bool ends_line = *name == '\n' || *name == '\r',
             is_arrow = !may_be_path && text_starts_with(name, "=>");
        if (ends_line)
            output_text(output, *name == '\n' ? "\\n" : "\\r");
        else if (is_arrow)
            output_text(output, "= ");
        else
            output_char(output, *name);
        is_unchanged &= !ends_line && !is_arrow;
    }
    if (*name)
        output_text(output, "...");
    return is_unchanged && !*name;
}

/* Numbers the name that `text` holds, and empties it. */
static uint32_t take_timer(struct tau_timer_table *table, struct tau_timer timer)
{
    uint32_t number = interner_add(&table->names, table->text.buffer.items, table->text.buffer.count);
    if (number == table->timers.count)
        *array_push(&table->timers) = timer;
    table->text.buffer.count = 0;
    return number;
}

static uint32_t flat_timer(struct tau_timer_table *table, uint32_t row)
{
    uint32_t *of_row = array_at(&table->flat_timers, row);
    if (!*of_row) {
        size_t known = table->timers.count;
        bool is_unchanged = tau_write_name(&table->text, table->trace->rows.items[row].name, false);
        *of_row = 1 + take_timer(table, (struct tau_timer){.row = row});
        table->changed_names += table->timers.count > known && !is_unchanged;
    }
    return *of_row - 1;
}

/* Joins the parent's path and the node's name. As in TAU, a path that is too deep keeps its last names. */
static void name_path(struct tau_timer_table *table, const struct tree_node *node,
                      struct tau_node_timers *timers)
{
    static const size_t separator = sizeof TAU_PATH_SEPARATOR - 1;
    const struct tau_node_timers *parent = &table->nodes.items[node->parent];
    struct interned above = table->names.keys.items[parent->path == EVT_NONE ? parent->flat : parent->path];
    struct interned own = table->names.keys.items[timers->flat];
    timers->levels = parent->levels + 1;
    for (; timers->levels > table->depth || above.size + own.size + 2 * separator > LONGEST_PATH;
         timers->levels--) {
        const char *second = strstr(above.bytes, TAU_PATH_SEPARATOR) + separator;
        above = (struct interned){second, above.size - (size_t)(second - above.bytes)};
    }
    table->cut_paths += timers->levels < node->depth && timers->levels < table->depth;
    output_write(&table->text, above.bytes, above.size);
    output_text(&table->text, TAU_PATH_SEPARATOR);
    output_write(&table->text, own.bytes, own.size);
    timers->path = take_timer(table, (struct tau_timer){.row = node->row, .is_path = true});
}

static bool repeats_ancestor(const struct tau_timer_table *table, uint32_t node, uint32_t path)
{
    const struct tree_node *nodes = table->tree->nodes.items;
    for (uint32_t above = nodes[node].parent; nodes[node].recursive && above >= TREE_ROOTS;
         above = nodes[above].parent)
        if (table->nodes.items[above].path == path)
            return true;
    return false;
}

struct tau_node_timers tau_timers_of(struct tau_timer_table *table, uint32_t node)
{
    struct tau_node_timers *timers = array_at(&table->nodes, node);
    if (timers->levels)
        return *timers;
    const struct tree_node *source = &table->tree->nodes.items[node];
    *timers = (struct tau_node_timers){.levels = 1, .flat = flat_timer(table, source->row), .path = EVT_NONE};
    if (source->depth > 1 && table->depth > 1) {
        size_t known = table->timers.count;
        name_path(table, source, timers);
        timers->path_is_recursive = timers->path < known && repeats_ancestor(table, node, timers->path);
    }
    return *timers;
}

uint32_t tau_outside_timer(struct tau_timer_table *table)
{
    output_text(&table->text, OUTSIDE_CALLS);
    return take_timer(table, (struct tau_timer){.row = EVT_NONE});
}

void tau_timer_table_free(struct tau_timer_table *table)
{
    interner_free(&table->names);
    array_free(&table->timers);
    array_free(&table->nodes);
    array_free(&table->flat_timers);
    output_discard(&table->text);
}

static bool can_be_group(const char *text)
{
    return *text && !strpbrk(text, "\"\r\n") && strlen(text) <= LONGEST_GROUP;
}

const char **tau_groups(const struct evt_trace *trace)
{
    const char **groups = memory_zeroed(trace->rows.count, sizeof *groups);
    for (size_t i = 0; i < trace->regions.count; i++) {
        const struct evt_region *region = &trace->regions.items[i];
        if (can_be_group(region->group) &&
            (!groups[region->row] || strcmp(region->group, groups[region->row]) < 0))
            groups[region->row] = region->group;
    }
    for (size_t row = 0; row < trace->rows.count; row++)
        if (!groups[row] || trace->rows.items[row].category != EVT_CLASS_USER)
            groups[row] = tau_class_groups[trace->rows.items[row].category];
    return groups;
}
