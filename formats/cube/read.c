/* Reads Cube 4 profiles (.cubex), as Score-P and Scalasca write them. */

#include "base/files/folder.h"
#include "base/order.h"
#include "base/text/expression.h"
#include "base/text/text.h"
#include "formats/common/detect/format.h"
#include "formats/cube/layout.h"
#include "formats/cube/rows.h"
#include "optional_libraries.h"

/* What Score-P measured. The other profiles in its folder are made from this one or from the trace. */
#define MEASURED_PROFILE "profile.cubex"

/* The anchor comes last, so a profile is known by the name of its first member, or by its own. */
static enum recognition probe(const struct candidate *candidate)
{
    static const char members[] = "?(./)@(+([0-9]).@(data|index)|remapping.spec|" CUBE_ANCHOR ")";
    if (candidate->is_folder)
        return folder_holds(candidate->path, MEASURED_PROFILE) ? HOLDS_PROFILE : NOT_RECOGNISED;
    return candidate_is_tar(candidate) && (shell_pattern_matches(members, candidate->head) ||
                                           text_ends_with(candidate->path, ".cubex"))
               ? HOLDS_PROFILE
               : NOT_RECOGNISED;
}

#if HAVE_EXPAT && HAVE_LIBARCHIVE

static void take_attributes(struct cube_profile *profile)
{
    const struct cube_anchor *anchor = &profile->source.anchor;
    struct evt_trace *trace = profile->import->trace;
    for (size_t i = 0; i < anchor->attributes.count; i++) {
        const struct evt_metadata *attribute = &anchor->attributes.items[i];
        if (text_equals(attribute->key, CUBE_OWN_FLAGS)) {
            evt_set_flags(trace, cube_number(attribute->value) & EVT_EXPORTED_FLAGS);
            profile->is_our_own = text_equals(
                anchor->of[CUBE_REGION].items[anchor->regions.items[0]].fields[CUBE_NAME], CUBE_OWN_ROOT);
        } else if (!text_starts_with(attribute->key, "Score-P::Definition")) {
            char *key = memory_printf("cube.%s", attribute->key);
            evt_add_metadata(trace, EVT_NONE, key, attribute->value);
            free(key);
        }
    }
    import_note(profile->import, EVT_NONE, EVT_DROPPED, "parameters of call paths", anchor->parameter_count);
}

/* Score-P names a part of the system after its class: "node a1". */
static const char *host_of(const struct cube_anchor *anchor, const struct cube_item *group)
{
    const struct cube_item *machines = anchor->of[CUBE_MACHINE].items;
    for (uint32_t i = group->parent; i != EVT_NONE; i = machines[i].parent) {
        const char *name = machines[i].fields[CUBE_NAME], *type = machines[i].fields[CUBE_TYPE];
        if (text_equals(type, "node") || text_equals(type, "machine"))
            return text_starts_with(name, type) && name[strlen(type)] == ' ' ? name + strlen(type) + 1 : name;
    }
    return group->parent == EVT_NONE ? "" : machines[group->parent].fields[CUBE_NAME];
}

static bool is_process(const struct cube_item *group)
{
    return !*group->fields[CUBE_TYPE] || text_equals(group->fields[CUBE_TYPE], "process");
}

/* A group that is no process has the rank of the process that created it, or else one after all processes. */
static bool rank_groups(const struct cube_anchor *anchor, uint32_t *ranks, struct fault *fault)
{
    const struct cube_items *groups = &anchor->of[CUBE_GROUP];
    struct interner names = {0};
    uint32_t *ranks_by_name = memory_zeroed(groups->count, sizeof *ranks_by_name);
    size_t next = 0;
    for (size_t i = 0; i < groups->count; i++) {
        const char *const *fields = groups->items[i].fields;
        if (is_process(&groups->items[i])) {
            ranks[i] = cube_number(fields[CUBE_RANK]);
            ranks_by_name[interner_add(&names, fields[CUBE_NAME], strlen(fields[CUBE_NAME]))] = ranks[i];
            next = max_size(next, ranks[i] < EVT_MAX_RANKS ? ranks[i] + 1 : 0);
        }
    }
    bool done = true;
    for (size_t i = 0; done && i < groups->count; i++) {
        const char *creator = groups->items[i].fields[CUBE_CREATOR];
        uint32_t name = *creator ? interner_find(&names, creator, strlen(creator)) : MAP_ABSENT;
        if (!is_process(&groups->items[i]))
            ranks[i] = name != MAP_ABSENT ? ranks_by_name[name] : (uint32_t)next++;
        done = ranks[i] < EVT_MAX_RANKS ||
               fail_at_line(fault, anchor->name, groups->items[i].line, "this group has no rank from 0 to %d",
                            EVT_MAX_RANKS - 1);
    }
    interner_free(&names);
    free(ranks_by_name);
    return done;
}

static enum evt_location_kind kind_of(const struct cube_item *location)
{
    const char *type = location->fields[CUBE_TYPE];
    if (text_equals(type, "gpu") || text_starts_with(type, "accelerator"))
        return EVT_GPU_STREAM;
    return text_equals(type, "metric") ? EVT_METRIC_SOURCE : EVT_THREAD;
}

static uint32_t number_in_group(const struct cube_item *location)
{
    uint32_t number = cube_number(location->fields[CUBE_RANK]);
    return number < EVT_MAX_LOCATIONS ? number : 0;
}

/* A rank's threads come before its other locations. Each keeps its number, unless an earlier one has it. */
static bool define_locations(struct cube_profile *profile, const uint32_t *ranks, struct fault *fault)
{
    const struct cube_anchor *anchor = &profile->source.anchor;
    const struct cube_items *locations = &anchor->of[CUBE_LOCATION];
    for (const struct cube_item *item = locations->items; item < locations->items + locations->count; item++)
        if (item->id >= locations->count)
            return fail_at_line(fault, anchor->name, item->line, "the ids of the locations have a gap");
    struct order order = {0};
    for (uint32_t i = 0; i < locations->count; i++) {
        const struct cube_item *item = &locations->items[i];
        order_add(&order,
                  map_pair(ranks[item->parent], kind_of(item) * EVT_MAX_LOCATIONS + number_in_group(item)),
                  i);
    }
    order_sort(&order);
    profile->locations = memory_zeroed(locations->count, sizeof *profile->locations);
    struct evt_location location = {.rank = EVT_NONE};
    for (size_t i = 0; i < order.count; i++) {
        const struct cube_item *item = &locations->items[order.items[i].index];
        const struct cube_item *group = &anchor->of[CUBE_GROUP].items[item->parent];
        uint32_t least = location.rank == ranks[item->parent] ? location.thread + 1 : 0;
        uint32_t device = kind_of(item) == EVT_GPU_STREAM ? scorep_device(item->fields[CUBE_NAME]) : EVT_NONE;
        location = (struct evt_location){.kind = kind_of(item),
                                         .rank = ranks[item->parent],
                                         .thread = (uint32_t)max_size(least, number_in_group(item)),
                                         .name = item->fields[CUBE_NAME],
                                         .process = group->fields[CUBE_NAME],
                                         .host = host_of(anchor, group),
                                         .device = device == EVT_NONE ? 0 : device};
        profile->locations[item->id] = evt_define_location(profile->import->trace, &location);
    }
    array_free(&order);
    return evt_writer_ok(profile->import->writer, fault);
}

static bool add_metric(struct cube_profile *profile, const struct cube_item *item, struct fault *fault)
{
    struct cube_metric metric = {.item = item,
                                 .type = cube_data_type_named(item->fields[CUBE_DATA_TYPE]),
                                 .is_inclusive = text_equals(item->fields[CUBE_TYPE], "INCLUSIVE")};
    bool is_formula = strstr(item->fields[CUBE_TYPE], "DERIVED");
    if (is_formula || !metric.type) {
        import_note(profile->import, EVT_NONE, EVT_DROPPED,
                    is_formula ? "metrics that are formulas" : "metrics whose values are not single numbers",
                    1);
        return true;
    }
    if (cube_metric_open(&metric, &profile->source, fault)) {
        *array_push(&profile->metrics) = metric;
        return true;
    }
    array_free(&metric.paths);
    return import_salvage(profile->import, fault);
}

static bool read_contents(struct cube_profile *profile, struct fault *fault)
{
    struct cube_source *source = &profile->source;
    const struct cube_anchor *anchor = &source->anchor;
    take_attributes(profile);
    uint32_t *positions = cube_inclusive_positions(anchor->parents.items, anchor->parents.count);
    source->inclusive_order = memory_zeroed(anchor->parents.count, sizeof *source->inclusive_order);
    for (uint32_t path = 0; path < anchor->parents.count; path++)
        source->inclusive_order[positions[path]] = path;
    free(positions);

    uint32_t *ranks = memory_zeroed(anchor->of[CUBE_GROUP].count, sizeof *ranks);
    bool done = rank_groups(anchor, ranks, fault) && define_locations(profile, ranks, fault);
    free(ranks);
    for (size_t i = 0; done && i < anchor->of[CUBE_METRIC].count; i++)
        done = add_metric(profile, &anchor->of[CUBE_METRIC].items[i], fault);
    return done && cube_write_rows(profile, fault);
}

static bool read_cube(struct import *import, struct fault *fault)
{
    if (import->path_count > 1)
        return failf(fault, "%s and %s are each the profile of a whole run: name one", import->paths[0],
                     import->paths[1]);
    evt_set_flags(import->trace, EVT_PROFILE);
    struct cube_profile profile = {.import = import};
    struct cube_source *source = &profile.source;
    char *path =
        memory_printf("%s%s", import->paths[0], path_is_folder(import->paths[0]) ? "/" MEASURED_PROFILE : "");
    bool done = cube_archive_open(&source->archive, import, path, fault) &&
                cube_anchor_read(&source->anchor, &source->archive, fault) && read_contents(&profile, fault);
    for (size_t i = 0; i < profile.metrics.count; i++)
        array_free(&profile.metrics.items[i].paths);
    array_free(&profile.metrics);
    free(profile.locations);
    free(source->inclusive_order);
    spill_close(&source->inflated);
    cube_anchor_free(&source->anchor);
    cube_archive_close(&source->archive);
    free(path);
    return done;
}

#else
static bool read_cube(struct import *import, struct fault *fault)
{
    return failf(fault, "%s: this is a Cube profile, and this evtools was built without %s", import->paths[0],
                 HAVE_EXPAT ? "libarchive" : "expat");
}
#endif

const struct format format_cube = {
    .name = "cube",
    .summary = "Cube 4 profile (Score-P, Scalasca): a .cubex file, or Score-P's folder",
    .probe = probe,
    .read = read_cube,
};
