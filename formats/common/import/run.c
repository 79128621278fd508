#include "formats/common/import/run.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text/text.h"
#include "engine/parallel.h"
#include "formats/common/clocks/align.h"
#include "formats/common/detect/detect.h"
#include "formats/common/import/import_state.h"
#include "formats/common/import/numbering.h"
#include "formats/common/import/shard.h"

static void refuse(const char *path, const struct detection *found, struct fault *fault)
{
    if (found->advice)
        fault_set(fault, FAULT_INPUT, "%s", found->advice);
    else if (!found->pipe && path_is_folder(path))
        fault_set(fault, FAULT_INPUT, "%s: no trace or profile lies directly in this folder", path);
    else
        fault_set_at(fault, found->pipe ? found->pipe->name : path, "byte", 0,
                     "this is not a trace in any known format; --help lists them");
}

static bool accept_format(struct import_state *state, const char *path, const struct format *format,
                          struct fault *fault)
{
    if (state->format && state->format != format)
        return failf(fault, "%s is %s, but %s is %s: the inputs must be one run in one format",
                     state->paths.items[0], state->format->name, path, format->name);
    state->format = format;
    return true;
}

static void add_path(struct import_state *state, const char *path, struct input *pipe)
{
    if (pipe)
        *array_push(&state->piped) = state->paths.count;
    *array_push(&state->paths) = memory_printf("%s", path);
    *array_push(&state->pipes) = pipe;
}

static void take_paths(struct import_state *state, const char *path, struct detection *found)
{
    for (size_t i = 0; i < found->members.count; i++)
        add_path(state, found->members.items[i], NULL);
    for (size_t i = 0; i < found->strays.count; i++)
        fault_set_at(array_push(&state->unreadable), found->strays.items[i], "byte", 0,
                     "this file is named like the others, but it is empty or its format is not %s",
                     state->format->name);
    if (!found->members.count) {
        add_path(state, path, found->pipe);
        found->pipe = NULL;
    }
}

/* An input in no known format may be the file of a rank that died. It is therefore refused only later, at a
 * point where --salvage applies. */
static bool add_input(struct import_state *state, const char *path, const struct format *forced,
                      struct fault *fault)
{
    struct detection found = {0};
    bool done = detect_format(path, forced, &found, fault);
    char *unpacked = NULL;
    if (done && !found.format && found.miss == MISS_ARCHIVE) {
        done = archives_unpack(&state->archives, path, forced, &found, &unpacked, fault);
        path = unpacked;
    }
    state->names_folder |= done && path_is_folder(path);
    if (done && !forced && !found.format)
        refuse(path, &found, array_push(&state->unreadable));
    else if (done && (done = accept_format(state, path, forced ? forced : found.format, fault)))
        take_paths(state, path, &found);
    free(unpacked);
    detection_free(&found);
    return done;
}

static bool check_distinct(char *const *paths, size_t count, struct fault *fault)
{
    struct interner seen = {0};
    bool are_distinct = true;
    for (size_t i = 0; i < count && are_distinct; i++) {
        struct stat status;
        uint64_t identity[3] = {0, 0, i};
        if (text_equals(paths[i], "-"))
            identity[2] = UINT64_MAX;
        else if (stat(paths[i], &status) == 0)
            memcpy(identity, (uint64_t[3]){status.st_dev, status.st_ino, 0}, sizeof identity);
        uint32_t first = interner_add(&seen, identity, sizeof identity);
        are_distinct = first == i || failf(fault, "%s and %s are the same input", paths[first], paths[i]);
    }
    interner_free(&seen);
    return are_distinct;
}

static bool prepare(struct import_state *state, const struct import_request *request, struct fault *fault)
{
    for (size_t i = 0; i < request->rename_count; i++)
        if (!renamer_add(&state->renamer, request->renames[i], fault))
            return false;
    for (size_t i = 0; i < request->class_count; i++)
        if (!class_rules_add(&state->class_rules, request->classes[i], fault))
            return false;
    if (!check_distinct(request->paths, request->path_count, fault))
        return false;
    for (size_t i = 0; i < request->path_count; i++)
        if (!add_input(state, request->paths[i], request->format, fault))
            return false;
    if (!state->format)
        return fault_forward(fault, state->unreadable.items);
    if (request->options.kinds && !state->format->has_kinds)
        return fail_usage(fault, "--kinds does not apply to %s; evt-filter selects regions",
                          state->format->name);
    return true;
}

struct import *import_new(const struct import_request *request, struct fault *fault)
{
    struct import *import = memory_zeroed(1, sizeof *import);
    struct import_state *state = import->state = memory_zeroed(1, sizeof *state);
    if (!prepare(state, request, fault)) {
        archives_name_members(&state->archives, fault);
        import_free(import);
        return NULL;
    }
    import->paths = state->paths.items;
    import->path_count = state->paths.count;
    import->options = request->options;
    state->is_shard = request->options.shard_count > 0;
    if (!state->is_shard)
        import->options.shard_count = 1;
    if (!import->options.jobs)
        import->options.jobs = parallel_cpus();
    return import;
}

const struct format *import_format(const struct import *import)
{
    return import->state->format;
}

static bool keeps_location(void *context, const struct evt_location *location)
{
    return import_writes_rank(context, location->rank);
}

struct evt_writer_options import_writer_options(struct import *import)
{
    return (struct evt_writer_options){.keeps = import->state->is_shard ? keeps_location : NULL,
                                       .context = import};
}

static void describe_shard(struct import *import)
{
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < import->path_count; i++)
        fingerprint += shard_fingerprint(import->paths[i], import->state->pipes.items[i]);
    char *share = memory_printf("%" PRIu32 "/%" PRIu32, import->options.shard, import->options.shard_count);
    char *trace = memory_printf("%016" PRIx64, fingerprint);
    evt_add_metadata(import->trace, EVT_NONE, EVT_KEY_SHARD, share);
    evt_add_metadata(import->trace, EVT_NONE, EVT_KEY_SHARD_TRACE, trace);
    free(share);
    free(trace);
}

/* The members of a communicator show ranks that exist, even if their files do not. */
static void expect_members(struct import *import)
{
    for (size_t i = 0; i < import->trace->communicators.count; i++) {
        const struct evt_communicator *communicator = &import->trace->communicators.items[i];
        for (uint32_t member = 0; member < communicator->size; member++)
            import_expect_ranks(import, (int64_t)communicator->members[member] + 1);
    }
}

/* Whoever names a single file of a run wants just that one. */
static void note_missing_ranks(struct import *import)
{
    struct import_state *state = import->state;
    if (!state->claims.end || !(state->names_folder || state->claims.has_several_files))
        return;
    if (state->claims.has_several_files) /* many jobs profile only their first rank */
        expect_members(import);
    import_expect_ranks(import, state->claims.end);
    struct number_set expected = {0};
    *array_push(&expected.ranges) = (struct number_range){0, state->expected_ranks - 1};
    char *note;
    uint64_t missing = rank_claims_missing(&state->claims, &expected, &note);
    if (missing) {
        import_note(import, EVT_NONE, EVT_DROPPED, note, missing);
        evt_set_flags(import->trace, EVT_PARTIAL);
    }
    free(note);
    array_free(&expected.ranges);
}

static bool read_and_number(struct import *import, struct fault *fault)
{
    struct numbering *numbering = numbering_start(import);
    bool done = import->state->format->read(import, fault) && numbering_finish(numbering, fault);
    numbering_free(numbering);
    return done;
}

static bool read_inputs(struct import *import, struct fault *fault)
{
    import_note(import, EVT_NONE, EVT_DROPPED, "links and devices in the archive",
                import->state->archives.skipped);
    for (size_t i = 0; i < import->state->unreadable.count; i++)
        if (!fault_forward(fault, &import->state->unreadable.items[i]) && !import_salvage(import, fault))
            return false;
    if (import->state->is_shard)
        describe_shard(import);
    if (!read_and_number(import, fault) || !align_write(import, fault))
        return false;
    if (!import->state->is_shard) /* a rule may be meant for the ranks of another shard */
        class_rules_note_unused(&import->state->class_rules, import->trace);
    note_missing_ranks(import);
    return true;
}

bool import_run(struct import *import, struct evt_trace *trace, struct evt_writer *writer,
                struct fault *fault)
{
    import->trace = trace;
    import->writer = writer;
    bool done = read_inputs(import, fault);
    archives_name_members(&import->state->archives, fault);
    return done;
}

void import_free(struct import *import)
{
    if (!import)
        return;
    struct import_state *state = import->state;
    align_free(import);
    for (size_t i = 0; i < state->pipes.count; i++)
        input_close(state->pipes.items[i]);
    array_free(&state->pipes);
    array_free(&state->piped);
    rank_claims_free(&state->claims);
    archives_free(&state->archives);
    array_free(&state->unreadable);
    paths_free(&state->paths);
    class_rules_free(&state->class_rules);
    renamer_free(&state->renamer);
    free(state->shard_of);
    free(state);
    free(import);
}
