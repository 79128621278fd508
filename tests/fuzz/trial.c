/* The targets: each makes files of the fuzzer's bytes, and has them read. */
#include "tests/fuzz/trial.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "base/text/text.h"
#include "evt/codec.h"
#include "evt/frame.h"
#include "evt/reader.h"
#include "formats/common/detect/detect.h"
#include "formats/common/import/run.h"
#include "tests/fuzz/bundle.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/stored_blocks.h"

uint32_t trial_choose(struct trial *trial, uint32_t limit)
{
    return random_below(&trial->random, limit);
}

const char *trial_path(struct trial *trial, const char *name)
{
    return *array_push(&trial->paths) = memory_printf("%s/%s", trial->place.path, name);
}

void trial_require(bool holds, const struct fault *fault)
{
    if (holds)
        return;
    fprintf(stderr, "must not fail: %s\n", fault->text);
    abort();
}

void trial_explained(bool done, const struct fault *fault)
{
    static const struct fault silence = {.text = "a failure has no message"};
    trial_require(done || fault->kind != FAULT_NONE, &silence);
}

bool stream_is_whole(const char *path, struct fault *fault)
{
    struct evt_trace *trace = evt_trace_new();
    struct evt_reader *reader = evt_reader_open(path, trace, NULL, fault);
    enum step step = reader ? STEP_ITEM : STEP_FAILED;
    for (struct evt_block *block; step == STEP_ITEM;)
        step = evt_read(reader, &block, fault);
    evt_reader_close(reader);
    evt_trace_free(trace);
    trial_explained(step == STEP_END, fault);
    return step == STEP_END;
}

static void count_records(struct frame_totals *totals, struct cursor payload)
{
    size_t size = cursor_left(&payload);
    uint8_t *padded = memcpy(memory_zeroed(size + CODEC_PADDING, 1), payload.at, size);
    struct decoder decoder = {0};
    struct evt_block block = {0};
    if (!decode_block(&decoder, padded, size, &block) && block.records.count) {
        struct evt_span span = {block.records.items[0].time,
                                block.records.items[block.records.count - 1].time};
        frame_add_totals(totals, &(struct frame_totals){block.records.count, span});
    }
    evt_block_free(&block);
    decoder_free(&decoder);
    free(padded);
}

/* Each part is a block, named "TYPE FLAGS LOCATION". Sizes, checksums and the end mark are made to fit. */
static bool frame_blocks(struct trial *trial, struct output *output)
{
    struct stored_blocks blocks = {0};
    struct frame_totals totals = {0};
    for (struct part part; bundle_next(&trial->input, &part);) {
        struct stored_block *block = array_push(&blocks.list);
        char *rest = part.name;
        block->header.type = (uint16_t)strtoul(rest, &rest, 10);
        block->header.flags = (uint16_t)strtoul(rest, &rest, 10);
        block->header.location = (uint32_t)strtoul(rest, &rest, 10);
        bytes_add(&block->payload, part.content.at, cursor_left(&part.content));
        if (block->header.type == FRAME_RECORDS)
            count_records(&totals, part.content);
    }
    struct stored_block *end = array_push(&blocks.list);
    end->header.type = FRAME_END;
    frame_pack_totals(&totals, array_extend(&end->payload, END_PAYLOAD_SIZE));
    stored_blocks_write(&blocks, output);
    stored_blocks_free(&blocks);
    return true;
}

/* Changes to a script, unlike most changes to a block, leave a stream that gets as far as the analyses. */
static bool follow_script(struct trial *trial, struct output *output)
{
    size_t size = cursor_left(&trial->input);
    char *script = memcpy(memory_zeroed(size + 1, 1), trial->input.at, size);
    bool done = script_to_stream(script, output, &(struct fault){0});
    free(script);
    return done;
}

static void run_programs_if_whole(struct trial *trial, const char *path)
{
    if (stream_is_whole(path, &(struct fault){0}))
        run_programs(trial, path);
}

static void try_stream(struct trial *trial, bool (*make)(struct trial *, struct output *),
                       void (*use)(struct trial *, const char *path))
{
    const char *path = trial_path(trial, "input.evt");
    struct output output = {0};
    struct fault fault = {0};
    trial_require(output_create(&output, path, &fault), &fault);
    if (make(trial, &output) && output_commit(&output, &fault))
        use(trial, path);
    output_discard(&output);
}

/* Each part is a file, at most one folder down. Returns its path, or NULL if its name is of no use. */
static const char *unpack_file(struct trial *trial, const struct part *part)
{
    if (strstr(part->name, ".."))
        return NULL;
    const char *path = *array_push(&trial->paths) = memory_printf("%s/run/%s", trial->place.path, part->name);
    char *parent = path_parent(path);
    mkdir(parent, S_IRWXU);
    free(parent);
    struct output output = {0};
    struct fault fault = {0};
    if (!output_create(&output, path, &fault))
        return NULL;
    output_write(&output, part->content.at, cursor_left(&part->content));
    trial_require(output_commit(&output, &fault), &fault);
    return path;
}

/* What a user would name: the only file, or else the folder. */
static const char *unpack_files(struct trial *trial, const struct format *format)
{
    const char *folder = trial_path(trial, "run"), *file = NULL;
    mkdir(folder, S_IRWXU);
    size_t count = 0;
    for (struct part part; bundle_next(&trial->input, &part); count++)
        file = unpack_file(trial, &part);
    return count == 1 && file && !format->fills_folder ? file : folder;
}

static void import_checked(struct trial *trial, struct import *import)
{
    const char *path = trial_path(trial, "output.evt");
    struct output output = {0};
    struct fault fault = {0};
    trial_require(output_create(&output, path, &fault), &fault);
    struct evt_trace *trace = evt_trace_new();
    struct evt_writer_options options = import_writer_options(import);
    struct evt_writer *writer = evt_writer_new(&output, trace, &options);
    bool done = import_run(import, trace, writer, &fault) && evt_writer_finish(writer, &fault) &&
                output_commit(&output, &fault);
    trial_explained(done, &fault);
    evt_writer_free(writer);
    evt_trace_free(trace);
    output_discard(&output);
    trial_require(!done || stream_is_whole(path, &fault), &fault);
}

static void try_format(struct trial *trial, const struct format *format)
{
    char *path = (char *)unpack_files(trial, format);
    struct import_request request = {.paths = &path, .path_count = 1};
    request.format = trial_choose(trial, 4) ? format : NULL;
    request.options.jobs = trial_choose(trial, 8) ? 1 : 2;
    request.options.salvage = trial_choose(trial, 2);
    request.options.raw_clock = trial_choose(trial, 8) == 0;
    request.options.shard_count = trial_choose(trial, 8) ? 0 : 2;
    request.options.shard = request.options.shard_count ? trial_choose(trial, 2) : 0;
    struct fault fault = {0};
    struct import *import = import_new(&request, &fault);
    trial_explained(import, &fault);
    if (import && import_format(import) != format_named("otf2")) /* libotf2 leaks on a damaged archive */
        import_checked(trial, import);
    import_free(import);
}

void trial_run(const char *target, const uint8_t *input, size_t size)
{
    struct trial trial = {.input = cursor_over(input, size), .random = hash_bytes(input, size)};
    struct fault fault = {0};
    char *folder = memory_printf("%s/evt-fuzz", scratch_folder());
    trial_require(staged_folder(&trial.place, folder, false, NULL, &fault), &fault);
    free(folder);
    if (text_equals(target, "stream")) {
        try_stream(&trial, frame_blocks, run_programs_if_whole);
    } else if (text_equals(target, "index")) {
        try_stream(&trial, frame_blocks, run_partial_readings);
    } else if (text_equals(target, "script")) {
        try_stream(&trial, follow_script, run_programs_if_whole);
    } else {
        trial_require(format_named(target) || failf(&fault, "%s: no such target", target), &fault);
        try_format(&trial, format_named(target));
    }
    staged_discard(&trial.place);
    paths_free(&trial.paths);
}
