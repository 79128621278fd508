/* Decodes entries. The definitions that a program makes itself pass through here too, so all get the same
 * checks. */
#include "evt/entries.h"

#include "base/hash.h"

static const char out_of_range[] = "a definition has a value out of range";

/* Takes a number that must be below `limit`. Any other number marks the cursor as overrun. */
static uint32_t take_below(struct cursor *values, uint64_t limit)
{
    uint64_t value = cursor_varint(values);
    values->overrun |= value >= limit;
    return value < limit ? (uint32_t)value : 0;
}

static uint32_t row_for(struct evt_trace *trace, const struct evt_region *region)
{
    uint32_t row = interner_add_borrowed(&trace->row_names, region->name);
    struct evt_row_name *shared = array_at(&trace->rows, row);
    bool is_summary = region->category == EVT_CLASS_SUMMARY;
    if (!shared->name || shared->category == EVT_CLASS_SUMMARY ||
        (!is_summary && region->category > shared->category))
        shared->category = region->category;
    shared->has_summary |= is_summary;
    shared->name = trace->row_names.keys.items[row].bytes;
    return row;
}

static size_t enter_region(struct evt_trace *trace, struct cursor *values)
{
    struct evt_region *region = array_push(&trace->regions);
    region->name = cursor_text(values);
    uint64_t category = cursor_varint(values);
    region->category = category < EVT_CLASS_COUNT ? (enum evt_class)category : EVT_CLASS_USER;
    region->group = cursor_text(values);
    region->file = cursor_text(values);
    region->line = take_below(values, UINT64_C(1) << 32);
    region->module = cursor_text(values);
    region->site = cursor_text(values);
    region->row = row_for(trace, region);
    *array_push(&trace->row_of) = region->row;
    return trace->regions.count - 1;
}

static size_t enter_name(struct evt_trace *trace, struct cursor *values)
{
    *array_push(&trace->names) = cursor_text(values);
    return trace->names.count - 1;
}

static size_t enter_counter(struct evt_trace *trace, struct cursor *values)
{
    struct evt_counter *counter = array_push(&trace->counters);
    counter->name = cursor_text(values);
    counter->unit = cursor_text(values);
    counter->scope = cursor_text(values);
    counter->mode = (enum evt_counter_mode)take_below(values, EVT_COUNTER_MODE_COUNT);
    counter->at_calls = cursor_varint(values) & 1;
    return trace->counters.count - 1;
}

static size_t enter_communicator(struct evt_trace *trace, struct cursor *values)
{
    struct evt_communicator *communicator = array_push(&trace->communicators);
    communicator->name = cursor_text(values);
    communicator->identity = unzigzag(cursor_varint(values));
    communicator->hidden = cursor_varint(values) & 1;
    communicator->size = take_below(values, min_size(cursor_left(values), EVT_MAX_RANKS + 1));
    uint32_t *members = arena_take(&trace->arena, communicator->size * sizeof *members);
    int64_t member = 0;
    for (uint32_t i = 0; i < communicator->size; i++) {
        member += unzigzag(cursor_varint(values));
        values->overrun |= member < 0 || member >= EVT_MAX_RANKS;
        members[i] = (uint32_t)member;
    }
    communicator->members = members;
    return trace->communicators.count - 1;
}

static size_t enter_path(struct evt_trace *trace, struct cursor *values)
{
    uint32_t parent = take_below(values, trace->paths.count + 1) - 1;
    uint32_t region = take_below(values, trace->regions.count);
    *array_push(&trace->paths) = (struct evt_path){.parent = parent, .region = region};
    return trace->paths.count - 1;
}

static struct evt_location take_location(struct cursor *values)
{
    struct evt_location location = {.kind =
                                        (enum evt_location_kind)take_below(values, EVT_LOCATION_KIND_COUNT)};
    location.rank = take_below(values, EVT_MAX_RANKS);
    location.thread = take_below(values, UINT64_C(1) << 32);
    location.sole_messenger = cursor_varint(values) & 1;
    location.name = cursor_text(values);
    location.process = cursor_text(values);
    location.host = cursor_text(values);
    location.device = cursor_left(values) ? take_below(values, EVT_NONE) : 0; /* older streams lack it */
    return location;
}

static uint32_t first_location_with(struct evt_trace *trace, uint64_t key, uint32_t id)
{
    uint32_t first = map_get(&trace->first_locations, key);
    if (first != MAP_ABSENT)
        return first;
    map_put(&trace->first_locations, key, id);
    return id;
}

static size_t enter_location(struct evt_trace *trace, struct cursor *values)
{
    uint32_t id = take_below(values, EVT_MAX_LOCATIONS);
    struct evt_location location = take_location(values);
    location.base = id;
    uint64_t device = map_pair(location.rank, location.kind == EVT_GPU_STREAM ? location.device : EVT_NONE);
    location.first_of_device = first_location_with(trace, device, id);
    location.first_of_host =
        first_location_with(trace, hash_bytes(location.host, strlen(location.host)) | UINT64_C(1) << 63, id);
    *array_push(&trace->locations) = location;
    return trace->locations.count - 1;
}

static size_t enter_lane(struct evt_trace *trace, struct cursor *values)
{
    take_below(values, EVT_MAX_LOCATIONS);
    struct evt_location *base = &trace->locations.items[cursor_varint(values)];
    struct evt_location lane = *base;
    lane.lane = ++base->lane_count;
    lane.lane_count = 0;
    *array_push(&trace->locations) = lane;
    return trace->locations.count - 1;
}

static size_t enter_metadata(struct evt_trace *trace, struct cursor *values)
{
    struct evt_metadata *metadata = array_push(&trace->metadata);
    metadata->rank = take_below(values, EVT_MAX_RANKS + 1) - 1;
    metadata->key = cursor_text(values);
    metadata->value = cursor_text(values);
    return EVT_NONE;
}

static size_t enter_stage(struct evt_trace *trace, struct cursor *values)
{
    cursor_varint(values); /* its position, which keeps equal stages apart */
    *array_push(&trace->stages) = cursor_text(values);
    return EVT_NONE;
}

static size_t enter_flags(struct evt_trace *trace, struct cursor *values)
{
    trace->flags |= (uint32_t)cursor_varint(values);
    return EVT_NONE;
}

/* Returns the number of the entry in trace->entries, where it is added if it is new. There can be very many
 * locations and regions, and most of them need no place in that hash table. A location's entry holds its id,
 * so it is always new. The first region with each name is found through its row. */
static uint32_t intern_entry(struct evt_trace *trace, const uint8_t *entry, size_t size)
{
    if (entry[0] == ENTRY_LOCATION || entry[0] == ENTRY_LANE)
        return interner_append(&trace->entries, entry, size);
    if (entry[0] == ENTRY_REGION) {
        struct cursor values = cursor_over(entry + 1, size - 1);
        uint32_t row = evt_find_row(trace, cursor_text(&values));
        if (row == EVT_NONE)
            return *array_push(&trace->first_entries) = interner_append(&trace->entries, entry, size);
        const struct interned *first = &trace->entries.keys.items[trace->first_entries.items[row]];
        if (first->size == size && memcmp(first->bytes, entry, size) == 0)
            return trace->first_entries.items[row];
    }
    return interner_add(&trace->entries, entry, size);
}

const char *entry_enter(struct evt_trace *trace, const void *entry, size_t size, uint32_t *id)
{
    static size_t (*const enter[])(struct evt_trace *, struct cursor *) = {
        [ENTRY_REGION] = enter_region,   [ENTRY_NAME] = enter_name,
        [ENTRY_COUNTER] = enter_counter, [ENTRY_COMMUNICATOR] = enter_communicator,
        [ENTRY_PATH] = enter_path,       [ENTRY_LOCATION] = enter_location,
        [ENTRY_LANE] = enter_lane,       [ENTRY_METADATA] = enter_metadata,
        [ENTRY_STAGE] = enter_stage,     [ENTRY_FLAGS] = enter_flags,
    };
    uint32_t number = intern_entry(trace, entry, size);
    if (number < trace->entry_ids.count) {
        *id = trace->entry_ids.items[number];
        return NULL;
    }
    /* The definition's texts point into the interned copy. */
    const char *kept = trace->entries.keys.items[number].bytes;
    struct cursor values = cursor_over(kept + 1, size - 1);
    *id = (uint32_t)enter[(uint8_t)kept[0]](trace, &values);
    *array_push(&trace->entry_ids) = *id;
    return values.overrun ? out_of_range : NULL;
}

struct evt_note *entry_note(struct evt_trace *trace, enum evt_note_kind kind, const char *what)
{
    char *key = memory_printf("%c%s", '0' + (int)kind, what);
    uint32_t number = interner_add(&trace->note_names, key, strlen(key));
    free(key);
    struct evt_note *note = array_at(&trace->notes, number);
    note->kind = kind;
    note->what = trace->note_names.keys.items[number].bytes + 1;
    return note;
}

static const char *read_note(struct evt_trace *trace, struct cursor values)
{
    uint64_t kind = cursor_varint(&values);
    uint64_t count = cursor_varint(&values);
    const char *what = cursor_text(&values);
    if (values.overrun)
        return out_of_range;
    entry_note(trace, kind < EVT_NOTE_KIND_COUNT ? (enum evt_note_kind)kind : EVT_REMARK, what)->inherited +=
        count;
    return NULL;
}

static const char *read_location(struct entry_reader *reader, struct evt_trace *trace, enum entry_tag tag,
                                 struct cursor values)
{
    uint64_t stored_id = cursor_varint(&values);
    if (map_get(&reader->locations, stored_id) != MAP_ABSENT)
        return "a location is defined twice";
    if (trace->locations.count >= EVT_MAX_LOCATIONS)
        return "there are too many locations";
    if (tag == ENTRY_LANE) {
        uint32_t base = map_get(&reader->locations, cursor_varint(&values));
        if (values.overrun || base == MAP_ABSENT)
            return "a lane belongs to a location that is not defined";
        map_put(&reader->locations, stored_id, evt_define_lane(trace, base));
        return NULL;
    }
    struct evt_location location = take_location(&values);
    if (values.overrun)
        return out_of_range;
    map_put(&reader->locations, stored_id, evt_define_location(trace, &location));
    return NULL;
}

static const char *read_entry(struct entry_reader *reader, struct evt_trace *trace, struct cursor entry)
{
    uint8_t tag = entry.at[0];
    struct cursor values = cursor_over(entry.at + 1, cursor_left(&entry) - 1);
    if (tag < ENTRY_REGION || tag > ENTRY_NOTE)
        return NULL;
    if (tag == ENTRY_NOTE)
        return read_note(trace, values);
    if (tag == ENTRY_LOCATION || tag == ENTRY_LANE)
        return read_location(reader, trace, tag, values);
    if (tag == ENTRY_FLAGS)
        reader->flags |= (uint32_t)cursor_varint(&values);
    size_t known = trace->entry_ids.count;
    uint32_t id;
    const char *problem = entry_enter(trace, entry.at, cursor_left(&entry), &id);
    return !problem && id != EVT_NONE && trace->entry_ids.count == known ? "a definition is repeated"
                                                                         : problem;
}

/* With very many definitions, most of the time would be spent waiting for the slots of hash tables. This
 * fetches those of the next few entries together, and returns where they end. */
static const uint8_t *expect_entries(const struct evt_trace *trace, struct cursor payload)
{
    enum { ENTRIES_AHEAD = 32 };
    for (int i = 0; i < ENTRIES_AHEAD && cursor_left(&payload) && !payload.overrun; i++) {
        struct cursor entry = cursor_take(&payload, cursor_varint(&payload));
        if (payload.overrun || !cursor_left(&entry))
            break;
        const char *name = (const char *)entry.at + 1;
        if (entry.at[0] == ENTRY_REGION)
            interner_expect(&trace->row_names, name, strnlen(name, cursor_left(&entry) - 1));
        else
            interner_expect(&trace->entries, entry.at, cursor_left(&entry));
    }
    return payload.at;
}

const char *entries_read(struct entry_reader *reader, struct evt_trace *trace, struct cursor payload)
{
    for (const uint8_t *expected = payload.at; cursor_left(&payload);) {
        if (payload.at >= expected)
            expected = expect_entries(trace, payload);
        uint64_t size = cursor_varint(&payload);
        struct cursor entry = cursor_take(&payload, size);
        if (payload.overrun || size == 0)
            return "a definition is cut short";
        const char *problem = read_entry(reader, trace, entry);
        if (problem)
            return problem;
    }
    return NULL;
}

void entries_write(struct bytes *payload, const void *entry, size_t size)
{
    bytes_add_varint(payload, size);
    bytes_add(payload, entry, size);
}

void entries_write_note(struct bytes *payload, const struct evt_note *note)
{
    struct bytes entry = {0};
    bytes_add_varint(&entry, ENTRY_NOTE);
    bytes_add_varint(&entry, note->kind);
    bytes_add_varint(&entry, note->inherited + note->own);
    bytes_add_text(&entry, note->what);
    entries_write(payload, entry.items, entry.count);
    array_free(&entry);
}
