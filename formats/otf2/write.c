/* Gives each location a writer of its own, while only a few can be open: each holds megabytes and a
 * descriptor. The blocks of a location that comes when all are taken wait in the sorter until the end. */
#include "formats/otf2/write.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text/text.h"
#include "formats/common/input/input.h"
#include "formats/otf2/export.h"
#include "spill/sorter.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define STEM "traces"

/* The longest text must fit into a definition chunk, also when each byte has been replaced by three. */
enum { EVENT_CHUNK_SIZE = OTF2_CHUNK_SIZE_MIN, DEFINITION_CHUNK_SIZE = 4 * EVT_MAX_TEXT };
enum { MAX_OPEN_WRITERS = 24, LANE_SHIFT = 24 };

/* Followed by the details, the records and the text. */
struct held_block {
    int64_t location; /* the key; the sort is stable */
    size_t details, records, text;
    bool last;
};

struct writing {
    struct feed *feed;
    const char *folder;
    struct otf_export export;
    struct map location_ids;
    unsigned open_count;
    struct sorter *held;
    struct bytes empty_definitions; /* the file */
};

/* libotf2 mixes this into an archive's id. glibc's version looks the host up, which can wait for a name
 * server, and crashes if memory has run out. */
__attribute__((visibility("default"))) long gethostid(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    return (long)(hash_bytes(name, strlen(name)) & INT32_MAX);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                                   bool is_final)
{
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library flush the first, instead of gathering 128 MB for each location.
 */
static void *lend_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    if (*chunk)
        return NULL;
    return *chunk = memory_resize(NULL, 1, (size_t)size);
}

static void take_chunk_back(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                            bool is_final)
{
    free(*chunk);
    *chunk = NULL;
}

static bool open_archive(struct otf_export *export, const char *folder, struct fault *fault)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks chunks = {lend_chunk, take_chunk_back};
    otf_catch_errors();
    otf_keep_chunks_in_heap(DEFINITION_CHUNK_SIZE);
    OTF2_Archive *archive = export->archive =
        OTF2_Archive_Open(folder, STEM, OTF2_FILEMODE_WRITE, EVENT_CHUNK_SIZE, DEFINITION_CHUNK_SIZE,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!otf_check_handle(archive, export->name, fault))
        return false;
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &chunks, NULL);
    OTF2_Archive_SetCreator(archive, OTF_OWN_CREATOR " " EVT_VERSION);
    if (!otf_check(OTF2_Archive_SetSerialCollectiveCallbacks(archive), export->name, fault))
        return false;
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    export->definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    return otf_check_handle(export->definitions, export->name, fault);
}

/* Score-P's habit: the thread in the high half, the rank in the low. Lanes and doubles take the bits between.
 */
static OTF2_LocationRef new_location_id(struct writing *writing, const struct evt_location *location)
{
    OTF2_LocationRef id =
        map_pair(location->thread, location->rank) + ((uint64_t)location->lane << LANE_SHIFT);
    while (map_get(&writing->location_ids, id) != MAP_ABSENT)
        id += UINT64_C(1) << LANE_SHIFT;
    map_number(&writing->location_ids, id);
    return id;
}

static bool open_sink(struct writing *writing, struct otf_sink *sink, struct fault *fault)
{
    sink->writer = OTF2_Archive_GetEvtWriter(writing->export.archive, sink->id);
    sink->state = SINK_OPEN;
    writing->open_count++;
    return otf_check_handle(sink->writer, writing->export.name, fault);
}

static bool make_empty_definitions(struct writing *writing, OTF2_LocationRef id, const char *path,
                                   struct fault *fault)
{
    struct otf_export *export = &writing->export;
    OTF2_DefWriter *definitions = OTF2_Archive_GetDefWriter(export->archive, id);
    if (!otf_check_handle(definitions, export->name, fault) ||
        !otf_check(OTF2_Archive_CloseDefWriter(export->archive, definitions), export->name, fault))
        return false;
    struct input *input = input_open(path, fault);
    enum step step = input ? STEP_ITEM : STEP_FAILED;
    while (step == STEP_ITEM)
        step = input_more(input, fault);
    if (step == STEP_END)
        bytes_add(&writing->empty_definitions, input->at, (size_t)(input->end - input->at));
    input_close(input);
    return step == STEP_END;
}

static bool copy_empty_definitions(const struct writing *writing, const char *path, struct fault *fault)
{
    struct output output;
    if (!output_create(&output, path, fault))
        return false;
    output_write(&output, writing->empty_definitions.items, writing->empty_definitions.count);
    return output_commit(&output, fault);
}

/* Readers expect a file of local definitions for every location, if only an empty one. The library clears
 * megabytes for each, so it makes only the first. */
static bool write_empty_definitions(struct writing *writing, OTF2_LocationRef id, struct fault *fault)
{
    char *path = memory_printf("%s/" STEM "/%" PRIu64 ".def", writing->folder, id);
    bool done = writing->empty_definitions.count ? copy_empty_definitions(writing, path, fault)
                                                 : make_empty_definitions(writing, id, path, fault);
    free(path);
    return done;
}

static bool close_sink(struct writing *writing, struct otf_sink *sink, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    sink->state = SINK_CLOSED;
    writing->open_count--;
    OTF2_EvtWriter_GetNumberOfEvents(sink->writer, &sink->events);
    return otf_check(OTF2_Archive_CloseEvtWriter(export->archive, sink->writer), export->name, fault) &&
           write_empty_definitions(writing, sink->id, fault);
}

static bool write_block(struct writing *writing, const struct evt_block *block, struct fault *fault)
{
    struct otf_sink *sink = &writing->export.sinks.items[block->location];
    return (sink->state == SINK_OPEN || open_sink(writing, sink, fault)) &&
           otf_export_block(&writing->export, block, fault) &&
           (!block->last || close_sink(writing, sink, fault));
}

static char *append(char *to, const void *from, size_t size)
{
    return size ? mempcpy(to, from, size) : to;
}

static void hold_block(struct sorter *sorter, const struct evt_block *block)
{
    size_t details = block->details.count * sizeof *block->details.items,
           records = block->records.count * sizeof *block->records.items;
    struct held_block *held = sorter_add(sorter, sizeof *held + details + records + block->text.count);
    *held = (struct held_block){block->location, details, records, block->text.count, block->last};
    char *to = append((char *)(held + 1), block->details.items, details);
    append(append(to, block->records.items, records), block->text.items, block->text.count);
}

/* A view, for reading only. */
static struct evt_block held_view(const struct held_block *held)
{
    uint8_t *details = (uint8_t *)(held + 1), *records = details + held->details;
    return (struct evt_block){
        .location = (uint32_t)held->location,
        .last = held->last,
        .details = {(void *)details, held->details / sizeof(union evt_fields)},
        .records = {(void *)records, held->records / sizeof(struct evt_record)},
        .text = {records + held->records, held->text},
    };
}

/* Makes a sink for each location that the stream has defined since the last call. */
static bool add_sinks(struct writing *writing, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    while (export->sinks.count < export->trace->locations.count) {
        const struct evt_location *location = &export->trace->locations.items[export->sinks.count];
        if (location->rank >= OTF_MAX_WRITTEN_RANKS)
            return failf(fault, "%s: cannot hold rank %" PRIu32 "; the highest is %d", export->name,
                         location->rank, OTF_MAX_WRITTEN_RANKS - 1);
        export->rank_count = (uint32_t)max_i64(export->rank_count, location->rank + 1);
        array_push(&export->sinks)->id = new_location_id(writing, location);
    }
    return true;
}

static bool take_block(struct writing *writing, const struct evt_block *block, struct fault *fault)
{
    if (!add_sinks(writing, fault))
        return false;
    struct otf_sink *sink = &writing->export.sinks.items[block->location];
    if (sink->state == SINK_UNSEEN && !block->last && writing->open_count >= MAX_OPEN_WRITERS)
        sink->state = SINK_HELD_BACK;
    if (sink->state != SINK_HELD_BACK)
        return write_block(writing, block, fault);
    hold_block(writing->held, block);
    return sorter_ok(writing->held, fault);
}

static bool write_events(struct writing *writing, struct feed *feed, struct fault *fault)
{
    const struct evt_block *block = NULL;
    while (feed_next(feed, &block))
        if (!take_block(writing, block, fault))
            return false;
    if (!feed_ok(feed, fault) || !add_sinks(writing, fault))
        return false;
    const void *item = NULL;
    enum step step = STEP_ITEM;
    while ((step = sorter_next(writing->held, &item, NULL, fault)) == STEP_ITEM) {
        struct evt_block view = held_view(item);
        if (!write_block(writing, &view, fault))
            return false;
    }
    return step == STEP_END;
}

static bool write_empty_files(struct writing *writing, struct otf_sink *sink, struct fault *fault)
{
    return open_sink(writing, sink, fault) && close_sink(writing, sink, fault);
}

/* A rank is a position in a list, so those that the stream lacks need stand-ins. */
static bool write_silent_locations(struct writing *writing, const uint32_t *sorted, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    size_t next = 0, count = export->sinks.count;
    for (uint32_t rank = 0; rank < export->rank_count; rank++) {
        size_t first = next;
        for (; next < count && export->trace->locations.items[sorted[next]].rank == rank; next++) {
            struct otf_sink *sink = &export->sinks.items[sorted[next]];
            if (sink->state == SINK_UNSEEN && !write_empty_files(writing, sink, fault))
                return false;
        }
        if (next == first && !write_empty_files(writing, &(struct otf_sink){.id = otf_stand_in(rank)}, fault))
            return false;
    }
    return true;
}

static void admit_members(struct otf_export *export)
{
    for (size_t id = 0; id < export->trace->communicators.count; id++) {
        const struct evt_communicator *communicator = &export->trace->communicators.items[id];
        for (uint32_t i = 0; i < communicator->size; i++)
            if (communicator->members[i] >= export->rank_count &&
                communicator->members[i] < OTF_MAX_WRITTEN_RANKS)
                export->rank_count = communicator->members[i] + 1;
    }
}

static void keep_flags(const struct otf_export *export)
{
    char *flags = memory_printf("%" PRIu32, export->trace->flags & EVT_EXPORTED_FLAGS);
    OTF2_Archive_SetProperty(export->archive, OTF_OWN_FLAGS, flags, false);
    free(flags);
}

static bool write_the_rest(struct writing *writing, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    admit_members(export);
    uint32_t *sorted = evt_sorted_locations(export->trace);
    bool done = write_silent_locations(writing, sorted, fault);
    if (done)
        otf_export_definitions(export, sorted);
    free(sorted);
    keep_flags(export);
    return done && otf_check(OTF2_Archive_CloseEvtFiles(export->archive), export->name, fault) &&
           otf_check(OTF2_Archive_CloseDefFiles(export->archive), export->name, fault);
}

static bool fill_archive(void *context, struct fault *fault)
{
    struct writing *writing = context;
    struct otf_export *export = &writing->export;
    bool done = open_archive(export, writing->folder, fault);
    if (done)
        otf_export_preamble(export);
    done = done && write_events(writing, writing->feed, fault) && write_the_rest(writing, fault);
    return export->archive && otf_check(OTF2_Archive_Close(export->archive), export->name, fault) && done;
}

static bool write_archive(struct feed *feed, const char *folder, const char *name, struct fault *fault)
{
    struct writing writing = {
        .feed = feed,
        .folder = folder,
        .export.trace = feed_trace(feed),
        .export.name = name,
        .export.rank_count = 1, /* an archive needs a location */
        .export.attributes = memory_checked(OTF2_AttributeList_New()),
        .export.begin_attributes = memory_checked(OTF2_AttributeList_New()),
        .held = sorter_new(1, SORTER_USUAL_MEMORY),
    };
    struct otf_export *export = &writing.export;
    bool done = otf_run_until_complaint(fill_archive, &writing, name, fault);
    OTF2_AttributeList_Delete(export->attributes);
    OTF2_AttributeList_Delete(export->begin_attributes);
    otf_export_ids_free(export);
    array_free(&export->sinks);
    map_free(&writing.location_ids);
    sorter_free(writing.held);
    array_free(&writing.empty_definitions);
    return done;
}

static bool is_part_of_archive(const char *entry)
{
    return fnmatch(STEM "@(.otf2|.def|/|/+([0-9]).evt|/+([0-9]).def)", entry, FNM_EXTMATCH) == 0;
}

bool otf_write(struct feed *feed, const char *folder, bool force, struct fault *fault)
{
    if (feed_trace(feed)->flags & EVT_PROFILE)
        return failf(fault, "%s: is a profile, and OTF2 needs a timeline; evt2tau converts profiles",
                     evt_reader_name(feed_reader(feed)));
    struct staged staged = {0};
    bool done = staged_folder(&staged, folder, force, is_part_of_archive, fault) &&
                write_archive(feed, staged.path, folder, fault) && staged_commit(&staged, fault);
    staged_discard(&staged);
    return done;
}
