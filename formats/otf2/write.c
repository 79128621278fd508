/* The pass that writes an archive. Each thread reads a file one location at a time, so few event writers are
 * open at once. The library writes the last 4 MiB of a location while it closes the writer, and an archive
 * allows only one such call at a time. That is why each thread has an archive of its own, beside the real
 * one. */
#include "formats/otf2/write.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "base/text/expression.h"
#include "base/text/text.h"
#include "engine/driver.h"
#include "formats/common/input/input.h"
#include "formats/otf2/export.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define STEM "traces"

/* The longest text must fit into a definition chunk, also when each byte has been replaced by three. */
enum { EVENT_CHUNK_SIZE = OTF2_CHUNK_SIZE_MIN, DEFINITION_CHUNK_SIZE = 4 * EVT_MAX_TEXT };
enum { LANE_SHIFT = 24 };

struct writing {
    const char *folder;
    struct otf_export export;
    struct map location_ids;
    atomic_uint thread_count;
    struct bytes empty_definitions; /* the content of such a file; once set it stays as it is */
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

static bool open_archive(const struct writing *writing, const char *stem, OTF2_Archive **archive,
                         struct fault *fault)
{
    static const OTF2_FlushCallbacks flush = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks chunks = {lend_chunk, take_chunk_back};
    const char *name = writing->export.name;
    *archive = OTF2_Archive_Open(writing->folder, stem, OTF2_FILEMODE_WRITE, EVENT_CHUNK_SIZE,
                                 DEFINITION_CHUNK_SIZE, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!otf_check_handle(*archive, name, fault))
        return false;
    OTF2_Archive_SetFlushCallbacks(*archive, &flush, NULL);
    OTF2_Archive_SetMemoryCallbacks(*archive, &chunks, NULL);
    return otf_check(OTF2_Archive_SetSerialCollectiveCallbacks(*archive), name, fault) &&
           otf_check(OTF2_Archive_OpenEvtFiles(*archive), name, fault);
}

static bool begin_archive(void *context, struct fault *fault)
{
    struct writing *writing = context;
    struct otf_export *export = &writing->export;
    otf_catch_errors();
    otf_keep_chunks_in_heap(DEFINITION_CHUNK_SIZE);
    if (!open_archive(writing, STEM, &export->archive, fault))
        return false;
    OTF2_Archive_SetCreator(export->archive, OTF_OWN_CREATOR " " EVT_VERSION);
    OTF2_Archive_OpenDefFiles(export->archive);
    export->definitions = OTF2_Archive_GetGlobalDefWriter(export->archive);
    if (!otf_check_handle(export->definitions, export->name, fault))
        return false;
    otf_export_preamble(export);
    return true;
}

static bool call_close(void *archive, struct fault *fault)
{
    (void)fault;
    OTF2_Archive_Close(archive); /* A failure makes the library complain, which ends the task. */
    return true;
}

/* After the library has failed to write, all archives are left open, because closing one could crash. */
static bool close_archive(struct otf_export *export, OTF2_Archive **archive, struct fault *fault)
{
    if (*archive && export->broken.kind == FAULT_NONE)
        otf_run_until_complaint(call_close, *archive, export->name, &export->broken);
    *archive = NULL;
    return fault_forward(fault, &export->broken);
}

/* As in Score-P, the high half holds the thread and the low half the rank. The bits between tell apart lanes,
 * and locations that have the same rank and thread. */
static OTF2_LocationRef new_location_id(struct writing *writing, const struct evt_location *location)
{
    OTF2_LocationRef id =
        map_pair(location->thread, location->rank) + ((uint64_t)location->lane << LANE_SHIFT);
    while (map_get(&writing->location_ids, id) != MAP_ABSENT)
        id += UINT64_C(1) << LANE_SHIFT;
    map_number(&writing->location_ids, id);
    return id;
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
    output_flush(&output);
    file_start_sync(output.descriptor);
    return output_commit(&output, fault);
}

/* Readers expect a file of local definitions for every location, if only an empty one. The library clears
 * megabytes for each, so it makes only the first, and that needs the lock. */
static bool write_empty_definitions(struct writing *writing, OTF2_LocationRef id, struct fault *fault)
{
    char *path = memory_printf("%s/" STEM "/%" PRIu64 ".def", writing->folder, id);
    bool done = writing->empty_definitions.count ? copy_empty_definitions(writing, path, fault)
                                                 : make_empty_definitions(writing, id, path, fault);
    free(path);
    return done;
}

static bool check_rank(const struct otf_export *export, size_t location, struct fault *fault)
{
    uint32_t rank = export->trace->locations.items[location].rank;
    return rank < OTF_MAX_WRITTEN_RANKS || failf(fault, "%s: cannot hold rank %" PRIu32 "; the highest is %d",
                                                 export->name, rank, OTF_MAX_WRITTEN_RANKS - 1);
}

/* Gives the location its id, if it has none yet. */
static struct otf_written_location *admit_location(struct writing *writing, uint32_t index)
{
    struct otf_export *export = &writing->export;
    const struct evt_location *location = &export->trace->locations.items[index];
    export->rank_count = (uint32_t)max_i64(export->rank_count, location->rank + 1);
    struct otf_written_location *written = array_at(&export->locations, index);
    if (!written->has_id)
        *written = (struct otf_written_location){.id = new_location_id(writing, location), .has_id = true};
    return written;
}

static bool open_events(const char *name, OTF2_Archive *archive, struct otf_sink *sink, struct fault *fault)
{
    sink->writer = OTF2_Archive_GetEvtWriter(archive, sink->id);
    return otf_check_handle(sink->writer, name, fault);
}

static bool begin_sink(const struct visit *visit, struct fault *fault)
{
    struct writing *writing = visit->result;
    struct otf_export_thread *thread = visit->part;
    struct otf_sink *sink = visit->location;
    if (!otf_export_lock(thread))
        return false;
    sink->id = admit_location(writing, visit->block->location)->id;
    bool done = thread->archive || open_archive(writing, thread->stem, &thread->archive, fault);
    otf_export_unlock(thread);
    return done && open_events(writing->export.name, thread->archive, sink, fault);
}

static bool move_events(const struct writing *writing, const char *stem, OTF2_LocationRef id,
                        struct fault *fault)
{
    char *from = memory_printf("%s/%s/%" PRIu64 ".evt", writing->folder, stem, id);
    char *to = memory_printf("%s/" STEM "/%" PRIu64 ".evt", writing->folder, id);
    int descriptor = rename(from, to) == 0 ? open(to, O_RDONLY | O_CLOEXEC) : -1;
    bool done = descriptor >= 0 || fail_errno(fault, writing->export.name);
    if (done) {
        file_start_sync(descriptor);
        close(descriptor);
    }
    free(from);
    free(to);
    return done;
}

static bool end_sink(const struct visit *visit, struct fault *fault)
{
    struct writing *writing = visit->result;
    struct otf_export_thread *thread = visit->part;
    const struct otf_sink *sink = visit->location;
    struct otf_written_location written = {.id = sink->id, .has_id = true, .has_files = true};
    OTF2_EvtWriter_GetNumberOfEvents(sink->writer, &written.events);
    if (!otf_check(OTF2_Archive_CloseEvtWriter(thread->archive, sink->writer), writing->export.name, fault) ||
        !move_events(writing, thread->stem, sink->id, fault) || !otf_export_lock(thread))
        return false;
    writing->export.locations.items[visit->block->location] = written;
    bool is_first = !writing->empty_definitions.count;
    bool done = !is_first || write_empty_definitions(writing, sink->id, fault);
    otf_export_unlock(thread);
    return is_first ? done : write_empty_definitions(writing, sink->id, fault);
}

static bool write_block(void *context, struct fault *fault)
{
    const struct visit *visit = context;
    struct otf_sink *sink = visit->location;
    return (sink->writer || begin_sink(visit, fault)) &&
           otf_export_block(visit->part, sink, visit->block, fault) &&
           (!visit->block->last || end_sink(visit, fault));
}

/* The library's first failure breaks the archive for all threads, which then report that one. */
static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct writing *writing = visit->result;
    struct otf_export *export = &writing->export;
    struct otf_export_thread *thread = visit->part;
    if (!check_rank(export, visit->block->location, fault))
        return false;
    if (!thread->export) {
        thread->export = export;
        thread->stem = memory_printf("thread-%u", writing->thread_count++);
        thread->attributes = memory_checked(OTF2_AttributeList_New());
        thread->begin_attributes = memory_checked(OTF2_AttributeList_New());
    }
    struct visit own = *visit;
    if (otf_run_until_complaint(write_block, &own, export->name, fault))
        return true;
    if (thread->holds_lock || otf_export_lock(thread)) {
        export->broken = *fault;
        otf_export_unlock(thread);
    }
    *fault = export->broken;
    return false;
}

static bool remove_archive(const struct writing *writing, const char *stem, struct fault *fault)
{
    char *folder = memory_printf("%s/%s", writing->folder, stem), *anchor = memory_printf("%s.otf2", folder);
    bool done = (rmdir(folder) == 0 && unlink(anchor) == 0) || fail_errno(fault, writing->export.name);
    free(folder);
    free(anchor);
    return done;
}

static bool end_thread(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    struct writing *writing = result;
    struct otf_export_thread *thread = part;
    writing->export.rank_count = (uint32_t)max_i64(writing->export.rank_count, thread->rank_count);
    return !thread->archive || (close_archive(&writing->export, &thread->archive, fault) &&
                                remove_archive(writing, thread->stem, fault));
}

/* A location may have no blocks, and so not have been checked. */
static bool check_all_ranks(void *result, const struct evt_trace *trace, struct fault *fault)
{
    for (size_t location = 0; location < trace->locations.count; location++)
        if (!check_rank(&((struct writing *)result)->export, location, fault))
            return false;
    return true;
}

static void free_thread(void *part)
{
    struct otf_export_thread *thread = part;
    if (thread->archive)
        close_archive(thread->export, &thread->archive, &(struct fault){0});
    free(thread->stem);
    otf_export_thread_free(thread);
}

static bool write_empty_files(struct writing *writing, OTF2_LocationRef id, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    struct otf_sink sink = {.id = id};
    return open_events(export->name, export->archive, &sink, fault) &&
           otf_check(OTF2_Archive_CloseEvtWriter(export->archive, sink.writer), export->name, fault) &&
           write_empty_definitions(writing, id, fault);
}

/* In OTF2 a rank is a position in a list, so the ranks that the stream lacks need stand-ins. */
static bool write_silent_locations(struct writing *writing, const uint32_t *sorted, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    size_t next = 0, count = export->trace->locations.count;
    for (uint32_t index = 0; index < count; index++)
        admit_location(writing, index);
    for (uint32_t rank = 0; rank < export->rank_count; rank++) {
        size_t first = next;
        for (; next < count && export->trace->locations.items[sorted[next]].rank == rank; next++) {
            struct otf_written_location *written = &export->locations.items[sorted[next]];
            if (!written->has_files && !write_empty_files(writing, written->id, fault))
                return false;
        }
        if (next == first && !write_empty_files(writing, otf_stand_in(rank), fault))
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

static void keep_own_properties(const struct otf_export *export)
{
    char *flags = memory_printf("%" PRIu32, export->trace->flags & EVT_EXPORTED_FLAGS);
    OTF2_Archive_SetProperty(export->archive, OTF_OWN_FLAGS, flags, false);
    free(flags);
    const char *world_size = evt_find_metadata(export->trace, EVT_NONE, EVT_KEY_WORLD_SIZE);
    if (world_size && *world_size)
        OTF2_Archive_SetProperty(export->archive, OTF_OWN_WORLD_SIZE, world_size, false);
}

static bool write_the_rest(void *context, struct fault *fault)
{
    struct writing *writing = context;
    struct otf_export *export = &writing->export;
    admit_members(export);
    uint32_t *sorted = evt_sorted_locations(export->trace);
    bool done = write_silent_locations(writing, sorted, fault);
    if (done)
        otf_export_definitions(export, sorted);
    free(sorted);
    keep_own_properties(export);
    return done && otf_check(OTF2_Archive_CloseEvtFiles(export->archive), export->name, fault) &&
           otf_check(OTF2_Archive_CloseDefFiles(export->archive), export->name, fault);
}

static bool fill_archive(struct writing *writing, struct feed *feed, struct fault *fault)
{
    struct otf_export *export = &writing->export;
    const struct pass pass = {.result = writing,
                              .part_size = sizeof(struct otf_export_thread),
                              .location_size = sizeof(struct otf_sink),
                              .take_block = take_block,
                              .combine = end_thread,
                              .finish = check_all_ranks,
                              .free_part = free_thread};
    if (!otf_run_until_complaint(begin_archive, writing, export->name, fault))
        return false;
    bool done = driver_run(feed, &pass, 1, fault);
    if (done && !otf_run_until_complaint(write_the_rest, writing, export->name, fault))
        return false;
    return close_archive(export, &export->archive, fault) && done;
}

static bool write_archive(struct feed *feed, const char *folder, const char *name, struct fault *fault)
{
    struct writing writing = {
        .folder = folder,
        .export.trace = feed_trace(feed),
        .export.name = name,
        .export.rank_count = 1, /* an archive needs a location */
        .export.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    bool done = fill_archive(&writing, feed, fault);
    otf_export_ids_free(&writing.export);
    array_free(&writing.export.locations);
    map_free(&writing.location_ids);
    array_free(&writing.empty_definitions);
    return done;
}

static bool is_part_of_archive(const char *entry)
{
    return shell_pattern_matches(STEM "@(.otf2|.def|/|/+([0-9]).evt|/+([0-9]).def)", entry);
}

bool otf_write(struct feed *feed, const char *folder, bool force, struct fault *fault)
{
    if (feed_trace(feed)->flags & EVT_PROFILE)
        return failf(fault, "%s: is a profile, and OTF2 needs a timeline; evt2tau converts profiles",
                     evt_reader_name(feed_reader(feed)));
    struct staged staged = {0};
    bool done = staged_folder(&staged, folder, force, is_part_of_archive, fault) &&
                write_archive(feed, staged.path, folder, fault) && staged_commit(&staged, fault);
    staged_give_up(&staged, fault);
    return done;
}
