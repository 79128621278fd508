#include "formats/caliper/define.h"

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/common/gpu/copies.h"

uint32_t cali_define_region(struct cali_translator *translator, const struct cali_entry *entry)
{
    uint32_t region = map_get(&translator->regions, entry->node);
    if (region == MAP_ABSENT) {
        region = import_region(translator->import,
                               &(struct evt_region){.name = entry->text, .group = entry->attribute->name});
        map_put(&translator->regions, entry->node, region);
    }
    return region;
}

uint32_t cali_define_path(struct cali_translator *translator, const struct cali_snapshot *snapshot)
{
    uint32_t path = EVT_NONE;
    for (size_t i = 0; i < snapshot->first_immediate; i++) {
        const struct cali_entry *entry = &snapshot->entries.items[i];
        if (entry->attribute->flags & CALI_NESTED)
            path = evt_define_path(translator->import->trace, path, cali_define_region(translator, entry));
    }
    return path;
}

/* Returns 0 if the text is not a number below 2^32. */
static uint32_t small_number(const char *text)
{
    uint64_t number;
    return text && decimal_unsigned(text, text + strlen(text), &number) && number <= UINT32_MAX
               ? (uint32_t)number
               : 0;
}

/* What the symbol lookup says about one address, in the order in which it writes them. */
enum frame_part { MODULE, FILE_NAME, FUNCTION, LINE, LOCATION, PART_COUNT };

struct sampled_frame {
    const char *parts[PART_COUNT];
    bool is_known;
};

/* Returns PART_COUNT unless the entry describes an address of this attribute. */
static enum frame_part part_of(const struct cali_entry *entry, const char *address)
{
    static const char *const prefixes[] = {"module#", "source.file#", "source.function#", "source.line#",
                                           "sourceloc#"};
    const char *name = entry->attribute->name;
    enum frame_part part = MODULE;
    while (part < PART_COUNT &&
           !(text_starts_with(name, prefixes[part]) && text_equals(name + strlen(prefixes[part]), address)))
        part++;
    return part;
}

static const char *if_resolved(const char *text)
{
    return text && *text && !text_starts_with(text, "UNKNOWN") ? text : NULL;
}

static uint32_t add_frame(struct cali_translator *translator, uint32_t path,
                          const struct sampled_frame *frame)
{
    const char *function = if_resolved(frame->parts[FUNCTION]),
               *location = if_resolved(frame->parts[LOCATION]);
    const char *colon = location ? strrchr(location, ':') : NULL;
    char *file = colon ? memory_checked(strndup(location, (size_t)(colon - location))) : NULL;
    struct evt_region region = {.name = function ? function : "[unknown]",
                                .file = file ? file : if_resolved(frame->parts[FILE_NAME]),
                                .line = small_number(colon ? colon + 1 : frame->parts[LINE]),
                                .module = if_resolved(frame->parts[MODULE])};
    path = evt_define_path(translator->import->trace, path, import_region(translator->import, &region));
    free(file);
    return path;
}

/* Extends a path by all frames of an address attribute but the innermost, which is left in `frame`. */
static uint32_t add_outer_frames(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                                 const char *address, struct sampled_frame *frame)
{
    uint32_t path = EVT_NONE;
    *frame = (struct sampled_frame){0};
    for (size_t i = 0; i < snapshot->entries.count; i++) {
        const struct cali_entry *entry = &snapshot->entries.items[i];
        enum frame_part part =
            text_equals(entry->attribute->name, address) && entry->attribute->syntax == CALI_TEXT
                ? FUNCTION
                : part_of(entry, address);
        if (part == PART_COUNT)
            continue;
        if (frame->parts[part]) {
            path = add_frame(translator, path, frame);
            *frame = (struct sampled_frame){0};
        }
        frame->parts[part] = entry->text;
        frame->is_known = true;
    }
    return path;
}

uint32_t cali_define_sampled_path(struct cali_translator *translator, const struct cali_snapshot *snapshot)
{
    struct sampled_frame caller, running;
    add_outer_frames(translator, snapshot, "cali.sampler.pc", &running);
    uint32_t path = add_outer_frames(translator, snapshot, "callpath.address", &caller);
    if (!caller.is_known)
        path = add_outer_frames(translator, snapshot, "callpath.regname", &caller);

    const char *inner = running.parts[FUNCTION], *outer = caller.parts[FUNCTION];
    if (!caller.is_known)
        path = cali_define_path(translator, snapshot);
    else if (!inner || !outer ||
             !text_equals(inner, outer)) /* else the stack includes the running function */
        path = add_frame(translator, path, &caller);
    bool is_sample = cali_find(snapshot, "cali.sampler.pc") != NULL;
    return running.is_known || (is_sample && path == EVT_NONE) ? add_frame(translator, path, &running) : path;
}

/* Members are 32-bit ranks, written as bytes in hex: "3:0:0:0:1:0:0:0:". */
static bool read_members(struct cali_actions *actions, const char *list, uint32_t count, bool is_big_endian)
{
    for (uint32_t i = 0; i < count; i++) {
        uint8_t bytes[4];
        for (size_t at = 0; at < sizeof bytes; at++) {
            char *after;
            bytes[is_big_endian ? 3 - at : at] = (uint8_t)strtoul(list, &after, 16);
            if (after == list || *after != ':')
                return false;
            list = after + 1;
        }
        if (load_le32(bytes) >= EVT_MAX_RANKS)
            return false;
        *array_push(&actions->members) = load_le32(bytes);
    }
    return true;
}

static void define_group(struct cali_translator *translator, const char *list, struct cali_action *action)
{
    struct cali_actions *actions = &translator->actions;
    action->first_member = (uint32_t)actions->members.count;
    if (!read_members(actions, list, action->member_count, false)) {
        actions->members.count = action->first_member;
        if (!read_members(actions, list, action->member_count, true))
            return;
    }
    struct evt_communicator group = {.name = "subcommunicator",
                                     .members = actions->members.items + action->first_member,
                                     .size = action->member_count};
    action->subject = evt_define_communicator(translator->import->trace, &group);
}

/* A run has one world. If other sizes were accepted too, a damaged file could make each short record claim a
 * list of millions of ranks. */
static void define_world(struct cali_translator *translator, struct cali_action *action)
{
    if (translator->world_size && translator->world_size != action->member_count)
        return;
    translator->world_size = action->member_count;
    uint32_t *members = memory_zeroed(action->member_count, sizeof *members);
    for (uint32_t i = 0; i < action->member_count; i++)
        members[i] = i;
    struct evt_communicator world = {
        .name = "MPI_COMM_WORLD", .members = members, .size = action->member_count};
    action->subject = evt_define_communicator(translator->import->trace, &world);
    action->first_member = EVT_NONE;
    free(members);
}

/* `mpi.comm` counts within one process, so only its members tell a communicator from others. */
void cali_define_communicator(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                              struct cali_action *action)
{
    const struct cali_entry *list = cali_find(snapshot, "mpi.comm.list");
    const struct cali_entry *key = list ? list : cali_find(snapshot, "mpi.comm.is_world");
    action->member_count = small_number(cali_text(snapshot, "mpi.comm.size"));
    if (!key || !action->member_count || action->member_count > EVT_MAX_RANKS)
        return;
    uint64_t identity = map_pair(key->node, action->member_count);
    uint32_t earlier = key->node == MAP_ABSENT ? MAP_ABSENT : map_get(&translator->communicators, identity);
    if (earlier != MAP_ABSENT) {
        action->subject = translator->actions.list.items[earlier].subject;
        action->first_member = translator->actions.list.items[earlier].first_member;
        return;
    }
    map_put(&translator->communicators, identity, (uint32_t)translator->actions.list.count);
    if (list)
        define_group(translator, list->text, action);
    else
        define_world(translator, action);
}

/* Returns the text of the first of these attributes that the snapshot has, or NULL. */
static const char *first_text(const struct cali_snapshot *snapshot, const char *const *names)
{
    const char *text = NULL;
    while (*names && !(text = cali_text(snapshot, *names)))
        names++;
    return text;
}

#define FIRST_TEXT(snapshot, ...) first_text(snapshot, (const char *const[]){__VA_ARGS__, NULL})

static uint32_t number_device(struct cali_translator *translator, const struct cali_snapshot *snapshot)
{
    const char *device = FIRST_TEXT(snapshot, "cupti.device.uuid", "rocm.activity.device", "rocm.agent");
    const char *queue = cali_text(snapshot, "rocm.activity.queue");
    char *name = memory_printf("GPU%s%s%s%s", device ? " " : "", device ? device : "", queue ? " queue " : "",
                               queue ? queue : "");
    uint32_t number = interner_add(translator->devices, name, strlen(name));
    free(name);
    return number;
}

void cali_define_activity(struct cali_translator *translator, const struct cali_snapshot *snapshot,
                          struct cali_action *action)
{
    const char *kind = FIRST_TEXT(snapshot, "cupti.activity.kind", "rocm.activity");
    if (!kind)
        return;
    const char *kernel = FIRST_TEXT(snapshot, "cupti.kernel.name", "rocm.kernel.name");
    const char *detail = FIRST_TEXT(snapshot, "cupti.memcpy.kind", "cupti.uvm.kind");
    char *name = detail ? memory_printf("%s %s", kind, detail) : memory_printf("%s", kernel ? kernel : kind);
    struct evt_region region = {.name = name, .group = kind};
    action->direction = kernel ? NULL : copy_direction(detail ? detail : kind);
    if (action->direction || strcasestr(kind, "copy") || strcasestr(kind, "memcpy"))
        region.category = EVT_CLASS_COPY;
    else if (kernel || strcasestr(kind, "kernel"))
        region.category = EVT_CLASS_GPU_KERNEL;
    action->subject = import_region(translator->import, &region);
    action->device = number_device(translator, snapshot);
    free(name);
}
