#include "formats/projections/names.h"

static const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_IDLE] = "Idle",
    [ACTIVITY_PACK] = "Pack",
    [ACTIVITY_UNPACK] = "Unpack",
    [ACTIVITY_INTERRUPT] = "Interrupt",
    [ACTIVITY_ENQUEUE] = "Enqueue",
    [ACTIVITY_DEQUEUE] = "Dequeue",
    [ACTIVITY_ARRIVAL] = "Message arrival",
    [ACTIVITY_BEGIN] = "Begin computation",
    [ACTIVITY_END] = "End computation",
    [ACTIVITY_END_PHASE] = "End phase",
    [ACTIVITY_NOTE] = "Note",
    [ACTIVITY_CREATION] = "Creation",
};

static const struct evt_counter own_counters[OWN_COUNTER_COUNT] = {
    [COUNTER_CPU_TIME] = {.name = "cpu_time", .unit = "ns", .mode = EVT_TOTAL, .at_calls = true},
    [COUNTER_MEMORY] = {.name = "memory", .unit = "bytes", .mode = EVT_GAUGE},
    [COUNTER_USER_VALUE] = {.name = "user value", .mode = EVT_GAUGE},
};

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
    "bytes", "phase", "user_time", "index0", "index1", "index2", "index3", "index4", "index5",
};

static uint32_t define_listed(const struct run_names *names, enum sts_table table, const char *name)
{
    struct evt_trace *trace = names->import->trace;
    if (table == STS_STAT)
        return evt_define_counter(trace, &(struct evt_counter){.name = name, .mode = EVT_GAUGE});
    if (table == STS_PAPI)
        return evt_define_counter(trace,
                                  &(struct evt_counter){.name = name, .mode = EVT_TOTAL, .at_calls = true});
    const char *group = table == STS_ENTRY ? "entry method" : "user";
    return import_region(names->import, &(struct evt_region){.name = name, .group = group});
}

static uint32_t remember(struct map *map, uint64_t key, uint32_t id)
{
    map_put(map, key, id);
    return id;
}

uint32_t listed_id(struct run_names *names, enum sts_table table, int64_t id)
{
    uint32_t defined = map_get(&names->listed[table], (uint64_t)id);
    if (defined != MAP_ABSENT)
        return defined;
    char *name = sts_name(names->sts, table, id);
    defined = define_listed(names, table, name);
    free(name);
    return remember(&names->listed[table], (uint64_t)id, defined);
}

uint32_t activity_region(struct run_names *names, enum activity activity)
{
    uint32_t region = map_get(&names->activities, activity);
    if (region != MAP_ABSENT)
        return region;
    region = import_region(names->import,
                           &(struct evt_region){.name = activity_names[activity], .group = "runtime"});
    return remember(&names->activities, activity, region);
}

uint32_t own_counter_id(struct run_names *names, enum own_counter counter)
{
    uint32_t id = map_get(&names->counters, counter);
    if (id != MAP_ABSENT)
        return id;
    return remember(&names->counters, counter,
                    evt_define_counter(names->import->trace, &own_counters[counter]));
}

uint32_t attribute_name(struct run_names *names, size_t attribute)
{
    uint32_t id = map_get(&names->attributes, attribute);
    if (id != MAP_ABSENT)
        return id;
    return remember(&names->attributes, attribute,
                    evt_define_name(names->import->trace, attribute_names[attribute]));
}

void run_names_free(struct run_names *names)
{
    for (size_t i = 0; i < STS_TABLE_COUNT; i++)
        map_free(&names->listed[i]);
    map_free(&names->activities);
    map_free(&names->counters);
    map_free(&names->attributes);
}
