/* Reads an OTF2 archive through libotf2. otf2-print shows its events like this:
 *
 *     ENTER      0  585579  Region: "MPI_Send" <6>
 *     MPI_SEND   0  585859  Receiver: 1 ("P#1T#0" <536870911>), Communicator: "MPI_COMM_WORLD" <0>, ...
 *     LEAVE      0  586590  Region: "MPI_Send" <6>
 *
 * The definitions come first (definitions.c), and give ranks (ranks.c) and time zero (timer.c). Then each
 * location's events (locations.c) go through the callbacks that events.h lists. */
#include "base/text/text.h"

#include "formats/common/clocks/align.h"
#include "formats/otf2/files.h"
#include "formats/otf2/source.h"
#include <errno.h>

typedef OTF2_ErrorCode anchor_getter(OTF2_Reader *reader, char **text);

/* The caller frees the text. */
static char *anchor_text(OTF2_Reader *reader, anchor_getter *get)
{
    char *text = NULL;
    errno = 0;
    bool is_known = get(reader, &text) == OTF2_SUCCESS && text;
    memory_check_errno();
    return is_known ? text : memory_printf("%s", "");
}

static void keep_anchor_text(struct evt_trace *trace, OTF2_Reader *reader, anchor_getter *get,
                             const char *key)
{
    char *text = anchor_text(reader, get);
    if (*text)
        evt_add_metadata(trace, EVT_NONE, key, text);
    free(text);
}

static void restore_own_properties(struct evt_trace *trace, OTF2_Reader *reader)
{
    char *flags = NULL;
    if (OTF2_Reader_GetProperty(reader, OTF_OWN_FLAGS, &flags) == OTF2_SUCCESS)
        evt_set_flags(trace, (uint32_t)strtoul(flags, NULL, 0) & EVT_EXPORTED_FLAGS);
    free(flags);
    char *world_size = NULL;
    if (OTF2_Reader_GetProperty(reader, OTF_OWN_WORLD_SIZE, &world_size) == OTF2_SUCCESS)
        evt_add_metadata(trace, EVT_NONE, EVT_KEY_WORLD_SIZE, world_size);
    free(world_size);
}

static void read_anchor(struct otf_archive *archive, OTF2_Reader *reader)
{
    struct evt_trace *trace = archive->import->trace;
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    OTF2_Reader_GetFileSubstrate(reader, &substrate);
    archive->has_plain_files = substrate == OTF2_SUBSTRATE_POSIX;
    uint64_t event_chunk = 0, definition_chunk = 0;
    OTF2_Reader_GetChunkSize(reader, &event_chunk, &definition_chunk);
    otf_keep_chunks_in_heap(max_size(event_chunk, definition_chunk));
    otf_expect_chunk(definition_chunk);
    char *creator = anchor_text(reader, OTF2_Reader_GetCreator);
    archive->is_our_own = text_starts_with(creator, OTF_OWN_CREATOR);
    free(creator);
    if (archive->is_our_own)
        restore_own_properties(trace, reader);
    keep_anchor_text(trace, reader, OTF2_Reader_GetCreator, "creator");
    keep_anchor_text(trace, reader, OTF2_Reader_GetDescription, "description");
    keep_anchor_text(trace, reader, OTF2_Reader_GetMachineName, "machine");
    otf_catch_errors(); /* all of these may be absent */
}

static bool read_definitions(struct otf_archive *archive, struct fault *fault)
{
    OTF2_Reader *reader = otf_open_reader(archive->anchor, fault);
    if (!reader)
        return false;
    read_anchor(archive, reader);
    char *path = memory_printf("%s.def", archive->stem);
    bool done =
        otf_check_whole(path, fault) && otf_read_definitions(&archive->definitions, reader, path, fault);
    free(path);
    OTF2_Reader_Close(reader);
    import_note(archive->import, EVT_NONE, EVT_REMARK,
                "OTF2 definitions left out, of kinds newer than libotf2 " OTF2_VERSION,
                archive->definitions.unknown_count);
    return done;
}

/* EZTrace starts each rank's clock separately. It leaves the archive's creator empty, but always defines this
 * region. */
static bool is_eztrace(const struct otf_archive *archive)
{
    const struct otf_definitions *definitions = &archive->definitions;
    for (size_t i = 0; !archive->is_our_own && i < definitions->regions.count; i++)
        if (text_equals(otf_string(definitions, definitions->regions.items[i].name), "EZTrace finalize"))
            return true;
    return false;
}

static void weigh_ranks(const struct otf_archive *archive)
{
    uint64_t *weights = memory_zeroed(archive->ranks.count, sizeof *weights);
    for (size_t i = 0; i < archive->locations.count; i++)
        weights[archive->locations.items[i].in_stream.rank] += archive->locations.items[i].size + 1;
    import_weigh_ranks(archive->import, weights, archive->ranks.count);
    free(weights);
}

static bool read_archive(struct otf_archive *archive, struct fault *fault)
{
    if (!otf_check_anchor(archive->anchor, fault) || !read_definitions(archive, fault) ||
        !otf_assign_ranks(archive, fault))
        return false;
    if (is_eztrace(archive) && archive->ranks.count > 1)
        align_clocks(archive->import, &(struct clock_source){CLOCKS_UNRELATED});
    weigh_ranks(archive);
    return otf_read_locations(archive, fault);
}

static bool read_otf2(struct import *import, struct fault *fault)
{
    if (import->path_count > 1)
        return fail_usage(fault, "an OTF2 archive holds a whole run; name one, not %s and %s",
                          import->paths[0], import->paths[1]);
    struct otf_archive archive = {.import = import, .anchor = otf_find_anchor(import->paths[0], fault)};
    if (!archive.anchor)
        return false;
    archive.stem =
        memory_printf("%.*s", (int)(strlen(archive.anchor) - strlen(OTF_ANCHOR_SUFFIX)), archive.anchor);
    archive.collectives = &(struct gpu_collectives){0};
    bool done = read_archive(&archive, fault);
    otf_definitions_free(&archive.definitions);
    for (size_t i = 0; i < archive.locations.count; i++) {
        map_free(&archive.locations.items[i].passing_tasks);
        array_free(&archive.locations.items[i].brought_calls);
    }
    array_free(&archive.locations);
    array_free(&archive.ranks);
    array_free(&archive.mpi_locations);
    map_free(&archive.location_ids);
    map_free(&archive.launch_sites);
    done = gpu_collectives_close(archive.collectives, fault) && done;
    free(archive.stem);
    free(archive.anchor);
    return done;
}

const struct format format_otf2 = {
    .name = "otf2",
    .summary = "OTF2 archive (Score-P, EZTrace, TAU, lo2s): its anchor file or its folder",
    .probe = otf_probe,
    .read = read_otf2,
};
