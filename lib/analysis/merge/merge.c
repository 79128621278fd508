/* Complete parts are copied one after another, so only one is open at a time. Parts that are still being
 * written get a thread each. */
#include "analysis/merge/merge.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/liveness.h"
#include "analysis/merge/merge_part.h"
#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "engine/rank_claims.h"

enum { POLL_MICROSECONDS = 100000, SHARED_FLAGS = EVT_MATCHED | EVT_PROFILE | EVT_UNALIGNED };

struct merge {
    const struct merge_options *options;
    struct paths paths;
    struct evt_trace *trace;
    struct evt_writer *writer;

    pthread_mutex_t lock;
    const char *first; /* the path of the first part, which the others must agree with */
    uint32_t flags;    /* those of its flags that the others must have too */
    char *fingerprint; /* NULL if the parts are not shards */
    uint64_t shard_count;
    bool has_epoch;
    int64_t epoch;
    struct map shard_owners; /* maps each shard to the index of its path */
    struct rank_claims claims;
    struct site_resolver resolver;
};

struct input {
    size_t index;
    const char *path;
    struct evt_trace *trace;
    struct evt_reader *reader;
    struct merge_part part;
    struct liveness liveness;
};

/* The following functions check that the parts belong together. */

static bool parse_shard(const char *text, uint64_t *shard, uint64_t *count)
{
    const char *end = text + strlen(text);
    const char *slash = decimal_unsigned(text, end, shard);
    return slash && *slash == '/' && decimal_unsigned(slash + 1, end, count) == end && *shard < *count;
}

static bool find_integer(const struct evt_trace *trace, const char *key, int64_t *value)
{
    const char *text = evt_find_metadata(trace, EVT_NONE, key);
    return text && decimal_scaled(text, text + strlen(text), 0, value);
}

static void adopt_first(struct merge *merge, const struct input *input, const char *fingerprint,
                        uint64_t shard_count)
{
    merge->first = input->path;
    merge->fingerprint = fingerprint ? memory_printf("%s", fingerprint) : NULL;
    merge->shard_count = shard_count;
    merge->has_epoch = find_integer(input->trace, EVT_KEY_EPOCH, &merge->epoch);
    /* Either all shards of a run have numbered messages or none has. Other parts may differ in this, and then
     * their messages are numbered where that is needed. */
    merge->flags = input->trace->flags & (SHARED_FLAGS | (shard_count ? EVT_NUMBERED : 0));
    /* A part that turns out to be cut ends with open calls, although its messages keep their numbers. */
    bool may_be_unbalanced = merge->options->salvage && merge->flags & EVT_MATCHED;
    evt_set_flags(merge->trace,
                  may_be_unbalanced ? (merge->flags & ~(uint32_t)EVT_MATCHED) | EVT_NUMBERED : merge->flags);
    for (size_t i = 0; i < input->trace->stages.count; i++)
        evt_add_stage(merge->trace, input->trace->stages.items[i]);
    evt_add_stage(merge->trace, merge->options->stage);
}

static bool check_flags(const struct merge *merge, const struct input *input, struct fault *fault)
{
    if (merge->flags & ~input->trace->flags & EVT_NUMBERED)
        return failf(fault, "%s and %s cannot be joined: different versions of trace2evt made them",
                     merge->first, input->path);
    uint32_t differing = (merge->flags ^ input->trace->flags) & SHARED_FLAGS;
    const char *property = differing & EVT_PROFILE   ? "is a profile"
                           : differing & EVT_MATCHED ? "has been through evt-match"
                                                     : "has a clock common to its ranks";
    return !differing || failf(fault, "%s and %s cannot be joined: only one of them %s", merge->first,
                               input->path, property);
}

static bool claim_shard(struct merge *merge, uint64_t shard, const struct input *input, struct fault *fault)
{
    uint32_t owner = map_get(&merge->shard_owners, shard);
    map_put(&merge->shard_owners, shard, (uint32_t)input->index);
    return owner == MAP_ABSENT ||
           failf(fault, "%s and %s both hold shard %" PRIu64, merge->paths.items[owner], input->path, shard);
}

static bool admit(struct merge *merge, struct input *input, struct fault *fault)
{
    const char *place = evt_find_metadata(input->trace, EVT_NONE, EVT_KEY_SHARD);
    const char *fingerprint = evt_find_metadata(input->trace, EVT_NONE, EVT_KEY_SHARD_TRACE);
    uint64_t shard = 0;
    uint64_t count = 0;
    if (fingerprint && !(place && parse_shard(place, &shard, &count)))
        return failf(fault, "%s: its mark as a shard is malformed", input->path);
    if (!merge->first)
        adopt_first(merge, input, fingerprint, count);
    if (!fingerprint != !merge->fingerprint || (fingerprint && !text_equals(fingerprint, merge->fingerprint)))
        return failf(fault, "%s and %s are not parts of the same trace", merge->first, input->path);
    if (count != merge->shard_count)
        return failf(fault, "%s is one of %" PRIu64 " shards, but %s one of %" PRIu64, merge->first,
                     merge->shard_count, input->path, count);
    int64_t epoch;
    if (merge->has_epoch && find_integer(input->trace, EVT_KEY_EPOCH, &epoch))
        input->part.shift = epoch - merge->epoch;
    return (!fingerprint || claim_shard(merge, shard, input, fault)) && check_flags(merge, input, fault);
}

/* A user who names a single file of a recording wants just that rank, so no rank is missing then. */
static void note_missing_ranks(struct merge *merge, bool is_single_file)
{
    const char *list = evt_find_metadata(merge->trace, EVT_NONE, KEY_EXPECTED_RANKS);
    struct number_set expected = {0};
    char *note = NULL;
    if (list && !is_single_file && number_set_parse(&expected, list, &(struct fault){0})) {
        uint64_t missing = rank_claims_missing(&merge->claims, &expected, &note);
        if (missing) {
            evt_note(merge->trace, EVT_DROPPED, note, missing);
            evt_set_flags(merge->trace, EVT_PARTIAL);
        }
    }
    free(note);
    array_free(&expected.ranges);
}

static bool check_complete(struct merge *merge, struct fault *fault)
{
    uint64_t missing = merge->shard_count - merge->shard_owners.count;
    if (!merge->first)
        return failf(fault, "%s: nothing could be read", merge->paths.items[0]);
    if (missing == 0)
        return true;
    if (merge->options->salvage) {
        evt_note(merge->trace, EVT_DROPPED, EVT_MISSING_SHARDS_NOTE, missing);
        evt_set_flags(merge->trace, EVT_PARTIAL);
        return true;
    }
    uint64_t shard = 0;
    while (map_get(&merge->shard_owners, shard) != MAP_ABSENT)
        shard++;
    return failf(fault,
                 "shard %" PRIu64 " of the %" PRIu64 " that %s belongs to is missing (%" PRIu64
                 " in all); --salvage joins the rest",
                 shard, merge->shard_count, merge->first, missing);
}

/* The following functions copy the parts. */

static bool await_more(void *context)
{
    struct input *input = context;
    const char *host = input->trace->locations.count ? input->trace->locations.items[0].host : NULL;
    if (!liveness_check(&input->liveness, input->path, host))
        return false;
    usleep(POLL_MICROSECONDS);
    return true;
}

static void take_drift(struct input *input)
{
    for (size_t i = 0; i < input->trace->metadata.count; i++) {
        if (!text_equals(input->trace->metadata.items[i].key, KEY_DRIFT))
            continue;
        char *rest;
        struct drift drift = {.from = strtoll(input->trace->metadata.items[i].value, &rest, 10)};
        drift.until = strtoll(rest, &rest, 10);
        drift.amount = strtoll(rest, &rest, 10);
        /* A clock that gained more than all the time that passed was measured wrongly. */
        if (drift.until > drift.from && drift.amount > drift.from - drift.until &&
            drift.amount < EVT_TIME_LIMIT)
            input->part.drift = drift;
    }
}

/* A recorded rank states its clock drift and its number of threads only at the end of its file. */
static bool look_ahead(struct input *input, struct fault *fault)
{
    struct evt_block *block;
    enum step step;
    while ((step = evt_read(input->reader, &block, fault)) == STEP_ITEM)
        continue;
    take_drift(input);
    input->part.is_sole_messenger = input->trace->locations.count == 1;
    return step == STEP_END && evt_reader_rewind(input->reader, fault);
}

static bool take_definitions(struct merge *merge, struct input *input, struct fault *fault)
{
    bool done = true;
    pthread_mutex_lock(&merge->lock);
    for (size_t id = input->part.locations.count; done && id < input->trace->locations.count; id++) {
        const struct evt_location *location = &input->trace->locations.items[id];
        done = location->kind == EVT_METRIC_SOURCE ||
               rank_claim(&merge->claims, location->rank, 0, input->path, fault);
    }
    merge_part_define(&input->part);
    pthread_mutex_unlock(&merge->lock);
    return done;
}

static bool copy_blocks(struct merge *merge, struct input *input, struct fault *fault)
{
    struct evt_block *block;
    enum step step;
    while ((step = evt_read(input->reader, &block, fault)) == STEP_ITEM) {
        if (!take_definitions(merge, input, fault) || !evt_writer_ok(merge->writer, fault))
            return false;
        merge_part_write(&input->part, block, merge->writer);
        if (merge->options->follow)
            evt_writer_flush(merge->writer);
    }
    if (step != STEP_END || !take_definitions(merge, input, fault))
        return false;
    evt_inherit_notes(merge->trace, input->trace);
    evt_set_flags(merge->trace, input->trace->flags & (EVT_PARTIAL | EVT_UNRELATED_RANKS));
    return true;
}

static bool copy_input(struct merge *merge, struct input *input, struct fault *fault)
{
    pthread_mutex_lock(&merge->lock);
    bool is_admitted = admit(merge, input, fault);
    pthread_mutex_unlock(&merge->lock);
    bool is_recorded = evt_find_metadata(input->trace, EVT_NONE, KEY_RECORDED);
    input->part.resolver = is_recorded ? &merge->resolver : NULL;
    input->part.has_samples = is_recorded && evt_find_metadata(input->trace, EVT_NONE, KEY_SAMPLE_PERIOD);
    /* If too few parts were named, copying is pointless. It only remains to find out which are missing. */
    if (!is_admitted || (merge->paths.count < merge->shard_count && !merge->options->salvage))
        return is_admitted;
    return (!is_recorded || merge->options->follow || look_ahead(input, fault)) &&
           copy_blocks(merge, input, fault);
}

/* Returns NULL if there is no snapshot. A rank that records a summary removes its snapshot once its own file
 * is complete. */
static struct evt_reader *open_snapshot(const struct input *input)
{
    char *path = memory_printf("%s" SNAPSHOT_ENDING, input->path);
    struct evt_reader_options reading = {.rewindable = true, .salvage = true};
    struct evt_reader *reader =
        path_is_file(path) ? evt_reader_open(path, input->trace, &reading, &(struct fault){0}) : NULL;
    free(path);
    return reader;
}

static bool merge_input(void *context, size_t index, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct merge *merge = context;
    const struct merge_options *options = merge->options;
    struct input input = {.index = index, .path = merge->paths.items[index], .trace = evt_trace_new()};
    input.part = (struct merge_part){.from = input.trace, .to = merge->trace};
    struct evt_reader_options reading = {.rewindable = !options->follow,
                                         .salvage = options->salvage,
                                         .await_more = options->follow ? await_more : NULL,
                                         .context = &input};
    struct fault cause = {0};
    if (options->salvage && !options->follow)
        input.reader = open_snapshot(&input);
    if (!input.reader)
        input.reader = evt_reader_open(input.path, input.trace, &reading, &cause);
    bool is_lost = !input.reader || (options->salvage && input.trace->flags & EVT_PARTIAL &&
                                     input.trace->stages.count == 0 && input.trace->locations.count == 0);
    bool done = is_lost ? options->salvage : copy_input(merge, &input, &cause);
    if (done && is_lost) {
        evt_note(merge->trace, EVT_DROPPED, "inputs of which nothing could be read", 1);
        evt_set_flags(merge->trace, EVT_PARTIAL);
    } else if (!done) {
        bool is_cut = strstr(cause.text, "without its end mark");
        fault_set(fault, cause.kind, "%s%s", cause.text, is_cut ? "; --salvage keeps what is there" : "");
    }
    merge_part_free(&input.part);
    evt_reader_close(input.reader);
    evt_trace_free(input.trace);
    return done;
}

/* Rank 0 writes its first byte only when all ranks have made their files. */
static void await_recording(const char *folder)
{
    char *first = memory_printf("%s/" RECORDING_FILE, folder, 0);
    for (struct stat status; !path_is_file(folder) && (stat(first, &status) != 0 || status.st_size == 0);)
        usleep(POLL_MICROSECONDS);
    free(first);
}

static bool list_inputs(struct merge *merge, char *const *inputs, size_t count, struct fault *fault)
{
    for (size_t i = 0; i < count; i++) {
        size_t before = merge->paths.count;
        if (merge->options->follow)
            await_recording(inputs[i]);
        if (!paths_add(&merge->paths, inputs[i], "*.evt", fault))
            return false;
        if (merge->paths.count == before)
            return failf(fault, "%s: the folder holds no *.evt", inputs[i]);
    }
    return true;
}

static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool merge_streams(char *const *inputs, size_t count, const struct merge_options *options,
                   struct evt_trace *trace, struct evt_writer *writer, struct fault *fault)
{
    struct merge merge = {
        .options = options, .trace = trace, .writer = writer, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->follow)
        allow_all_descriptors();
    bool done = list_inputs(&merge, inputs, count, fault) &&
                parallel_run(merge.paths.count, options->follow ? (unsigned)merge.paths.count : 1,
                             merge_input, &merge, fault) &&
                check_complete(&merge, fault);
    if (done)
        note_missing_ranks(&merge, count == 1 && !path_is_folder(inputs[0]));
    paths_free(&merge.paths);
    free(merge.fingerprint);
    map_free(&merge.shard_owners);
    rank_claims_free(&merge.claims);
    site_resolver_free(&merge.resolver);
    return done;
}
