#include "formats/tau/timers.h"

#include "base/text.h"
#include "formats/tau/names.h"

/* pprof holds a line in 64 KiB. */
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
    size_t known = table->timers.count;
    bool is_unchanged = tau_write_name(&table->text, table->trace->rows.items[row].name, false);
    uint32_t timer = take_timer(table, (struct tau_timer){.row = row});
    table->changed_names += timer == known && !is_unchanged;
    return timer;
}

/* Like TAU, keeps the last names of a path that is too deep. */
static uint32_t path_timer(struct tau_timer_table *table, uint32_t node)
{
    const struct tree_node *nodes = table->tree->nodes.items;
    const struct interned *names = table->names.keys.items;
    size_t size = 0;
    for (uint32_t above = node; above >= TREE_ROOTS && table->chain.count < table->depth;
         above = nodes[above].parent) {
        uint32_t timer = table->nodes.items[above].flat;
        size += names[timer].size + strlen(TAU_PATH_SEPARATOR);
        if (size > LONGEST_PATH) {
            table->cut_paths++;
            break;
        }
        *array_push(&table->chain) = timer;
    }
    while (table->chain.count) {
        output_text(&table->text, names[table->chain.items[--table->chain.count]].bytes);
        output_text(&table->text, table->chain.count ? TAU_PATH_SEPARATOR : "");
    }
    return take_timer(table, (struct tau_timer){.row = nodes[node].row, .is_path = true});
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
    if (timers->is_known)
        return *timers;
    const struct tree_node *source = &table->tree->nodes.items[node];
    *timers =
        (struct tau_node_timers){.is_known = true, .flat = flat_timer(table, source->row), .path = EVT_NONE};
    if (source->depth > 1 && table->depth > 1) {
        timers->path = path_timer(table, node);
        timers->path_is_recursive = repeats_ancestor(table, node, timers->path);
    }
    return *timers;
}

void tau_timer_table_free(struct tau_timer_table *table)
{
    interner_free(&table->names);
    array_free(&table->timers);
    array_free(&table->nodes);
    array_free(&table->chain);
    output_discard(&table->text);
}

static int compare_names(const void *first, const void *second, void *context)
{
    const struct interned *names = context;
    return strcmp(names[*(const uint32_t *)first].bytes, names[*(const uint32_t *)second].bytes);
}

uint32_t *tau_timer_positions(const struct tau_timer_table *table)
{
    size_t count = table->timers.count;
    uint32_t *sorted = memory_zeroed(count, sizeof *sorted),
             *positions = memory_zeroed(count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, compare_names, table->names.keys.items);
    for (uint32_t i = 0; i < count; i++)
        positions[sorted[i]] = i;
    free(sorted);
    return positions;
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
