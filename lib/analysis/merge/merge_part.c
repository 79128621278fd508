#include "analysis/merge/merge_part.h"

#include "analysis/merge/merge.h"
#include "base/text/text.h"

static uint32_t translated(const struct merge_part *part, enum evt_table table, uint32_t id)
{
    return id == EVT_NONE ? id : part->ids[table].items[id];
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
    if (table == EVT_PATHS)
        return evt_define_path(part->to, translated(part, EVT_PATHS, from->paths.items[id].parent),
                               translated(part, EVT_REGIONS, from->paths.items[id].region));
    struct evt_region region = from->regions.items[id];
    if (part->resolver)
        region.site = site_resolve(part->resolver, from, region.site);
    return evt_define_region(part->to, &region);
}

static uint32_t copy_location(const struct merge_part *part, size_t id)
{
    struct evt_location location = part->from->locations.items[id];
    location.sole_messenger |= part->is_sole_messenger;
    return location.lane ? evt_define_lane(part->to, part->locations.items[location.base])
                         : evt_define_location(part->to, &location);
}

/* What only described a part, or has been applied to it, does not describe the whole. */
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

/* Outside the two measurements the offset stays as it was at the nearer one. */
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

void merge_part_translate(const struct merge_part *part, struct evt_block *block)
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

void merge_part_free(struct merge_part *part)
{
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        array_free(&part->ids[table]);
    array_free(&part->locations);
}
