#include "analysis/merge/merge_part.h"

#include "analysis/merge/merge.h"
#include "base/text/text.h"

static uint32_t translated(const struct merge_part *part, enum evt_table table, uint32_t id)
{
    return id == EVT_NONE ? id : part->ids[table].items[id];
}

static uint32_t copy_sampled_path(struct merge_part *part, const struct evt_path *path)
{
    uint32_t node = path->parent == EVT_NONE ? 0 : translated(part, EVT_PATHS, path->parent);
    const struct evt_region *address = &part->from->regions.items[path->region];
    for (const uint32_t *function = site_functions(part->resolver, part->from, address, part->to);
         *function != EVT_NONE; function++)
        node = call_tree_add(&part->divider.paths, node, *function, *function);
    return node;
}

/* Reports have a row for each name, so an OpenMP construct is named by its line, as Score-P does it. */
static uint32_t copy_recorded_region(struct merge_part *part, struct evt_region region)
{
    /* Only paths refer to a sampled address, so the address needs no region of its own. */
    if (part->has_samples && text_equals(region.group, SAMPLED_GROUP)) {
        uint32_t function = *site_functions(part->resolver, part->from, &region, part->to);
        if (function != EVT_NONE)
            return function;
        region.site = "";
    }
    region.site = site_resolve(part->resolver, part->from, region.site);
    char *name = NULL;
    if (*region.site &&
        (region.category == EVT_CLASS_OPENMP_WORK || region.category == EVT_CLASS_OPENMP_WAIT)) {
        const char *place = region.site;
        for (const char *at; (at = strstr(place, " at "));)
            place = at + strlen(" at ");
        region.name = name = memory_printf("%s @%s", region.name, place);
    }
    uint32_t id = evt_define_region(part->to, &region);
    free(name);
    return id;
}

static uint32_t copy_region(struct merge_part *part, const struct evt_region *region)
{
    uint32_t id = part->resolver ? copy_recorded_region(part, *region) : evt_define_region(part->to, region);
    if (part->has_samples)
        *array_at(&part->divider.is_computation, id) =
            region->category == EVT_CLASS_USER || region->category == EVT_CLASS_OPENMP_WORK;
    return id;
}

static uint32_t copy_definition(struct merge_part *part, enum evt_table table, size_t id)
{
    const struct evt_trace *from = part->from;
    if (table == EVT_NAMES)
        return evt_define_name(part->to, from->names.items[id]);
    if (table == EVT_COUNTERS)
        return evt_define_counter(part->to, &from->counters.items[id]);
    if (table == EVT_COMMUNICATORS)
        return evt_define_communicator(part->to, &from->communicators.items[id]);
    if (table == EVT_PATHS && part->has_samples)
        return copy_sampled_path(part, &from->paths.items[id]);
    if (table == EVT_PATHS)
        return evt_define_path(part->to, translated(part, EVT_PATHS, from->paths.items[id].parent),
                               translated(part, EVT_REGIONS, from->paths.items[id].region));
    return copy_region(part, &from->regions.items[id]);
}

static uint32_t copy_location(const struct merge_part *part, size_t id)
{
    struct evt_location location = part->from->locations.items[id];
    location.sole_messenger |= part->is_sole_messenger;
    return location.lane ? evt_define_lane(part->to, part->locations.items[location.base])
                         : evt_define_location(part->to, &location);
}

/* Metadata that only described one part, or that has already been applied to it, is not copied. */
static void copy_metadata(const struct merge_part *part, const struct evt_metadata *metadata)
{
    const char *key = metadata->key;
    bool is_spent = text_equals(key, EVT_KEY_SHARD) || text_equals(key, EVT_KEY_SHARD_TRACE) ||
                    (text_equals(key, EVT_KEY_EPOCH) && part->shift) ||
                    (part->resolver && text_starts_with(key, "module."));
    if (!is_spent)
        evt_add_metadata(part->to, metadata->rank,
                         part->resolver && text_equals(key, KEY_RECORDED) ? "program" : key, metadata->value);
}

void merge_part_define(struct merge_part *part)
{
    const struct evt_trace *from = part->from;
    for (enum evt_table table = EVT_REGIONS; table < EVT_TABLE_COUNT; table++) {
        for (size_t id = part->ids[table].count; id < evt_table_size(from, table); id++) {
            uint32_t copy = copy_definition(part, table, id);
            *array_push(&part->ids[table]) = copy;
            part->changes_ids |= copy != id;
        }
    }
    while (part->locations.count < from->locations.count) {
        uint32_t copy = copy_location(part, part->locations.count);
        *array_push(&part->locations) = copy;
    }
    while (part->metadata_copied < from->metadata.count)
        copy_metadata(part, &from->metadata.items[part->metadata_copied++]);
}

/* Before the first measurement and after the second, the offset stays as it was at the nearer one. */
static int64_t drift_at(const struct drift *drift, int64_t time)
{
    if (drift->amount == 0 || time <= drift->from)
        return 0;
    double share =
        time >= drift->until ? 1 : (double)(time - drift->from) / (double)(drift->until - drift->from);
    return (int64_t)(share * (double)drift->amount);
}

static void adjust_times(const struct merge_part *part, struct evt_block *block)
{
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        union evt_fields *fields = &block->details.items[detail];
        int64_t *duration = record->kind == EVT_COLLECTIVE ? &fields->collective.duration
                            : record->kind == EVT_IO       ? &fields->io.duration
                                                           : NULL;
        if (duration && *duration > 0)
            *duration +=
                drift_at(&part->drift, record->time) - drift_at(&part->drift, record->time - *duration);
    }
    for (size_t i = 0; i < block->records.count; i++)
        block->records.items[i].time += part->shift + drift_at(&part->drift, block->records.items[i].time);
    block->encoded = (struct cursor){0};
}

static void translate(const struct merge_part *part, struct evt_block *block)
{
    block->location = part->locations.items[block->location];
    if ((part->shift || part->drift.amount) && !(part->from->flags & EVT_PROFILE))
        adjust_times(part, block);
    if (!part->changes_ids)
        return;
    for (size_t i = 0; i < block->records.count; i++) {
        struct evt_record *record = &block->records.items[i];
        enum evt_table table = evt_kinds[record->kind].table;
        record->subject = table == EVT_NO_TABLE ? EVT_NONE : translated(part, table, record->subject);
    }
    block->encoded = (struct cursor){0};
}

void merge_part_write(struct merge_part *part, struct evt_block *block, struct evt_writer *writer)
{
    if (part->resolver)
        wait_reports_take(&part->reports, block);
    translate(part, block);
    block->has_encoded_fields = true; /* whatever changes the fields also drops the block's encoded form */
    if (part->has_samples)
        divider_write(&part->divider, block, writer);
    else if (block->records.count || block->last)
        evt_write_block(writer, block);
}

void merge_part_free(struct merge_part *part)
{
    wait_reports_free(&part->reports);
    divider_free(&part->divider);
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        array_free(&part->ids[table]);
    array_free(&part->locations);
}
