/* seed FOLDER PATH...: keeps each small trace or stream as an input in FOLDER/TARGET. Skips all else. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "evt/frame.h"
#include "formats/common/detect/detect.h"
#include "tests/fuzz/bundle.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/trial.h"

enum { LARGEST_SEED = 128 << 10 };

/* Returns the target. */
static const char *add_blocks(struct bytes *bundle, const char *path)
{
    struct bytes stream = file_content(path);
    struct frame_header header;
    /* Any change to a block makes the index refuse the stream, so only some seeds keep theirs. */
    bool keeps_index = hash_bytes(stream.items, stream.count) % 2;
    for (size_t at = STREAM_HEADER_SIZE;
         frame_unpack_header(stream.items + at, &header) && header.type != FRAME_END;
         at += FRAME_HEADER_SIZE + header.stored_size) {
        if (header.type == FRAME_INDEX && !keeps_index)
            continue;
        char *name = memory_printf("%u %u %" PRIu32, header.type, header.flags, header.location);
        bundle_add(bundle, name, stream.items + at + FRAME_HEADER_SIZE, header.stored_size);
        free(name);
    }
    array_free(&stream);
    return keeps_index ? "index" : "stream";
}

static void add_file(struct bytes *bundle, const char *path, const char *name)
{
    if (!path_is_file(path))
        return;
    struct bytes content = file_content(path);
    bundle_add(bundle, name, content.items, content.count);
    array_free(&content);
}

static void add_folder(struct bytes *bundle, const char *folder, const struct format *format)
{
    struct paths paths = {0};
    struct fault ignored = {0};
    if (format->subfolders)
        folder_list(folder, format->subfolders, &paths, &ignored);
    for (size_t i = 0, subfolders = paths.count; i < subfolders; i++)
        folder_list(paths.items[i], "*", &paths, &ignored);
    folder_list(folder, "*", &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++)
        add_file(bundle, paths.items[i], paths.items[i] + strlen(folder) + 1);
    paths_free(&paths);
}

/* Returns the target, or NULL. */
static const char *pack(struct bytes *bundle, const char *path)
{
    if (path_is_file(path) && stream_is_whole(path, &(struct fault){0}))
        return add_blocks(bundle, path);
    struct detection found = {0};
    const struct format *format = detect_format(path, NULL, &found, &(struct fault){0}) ? found.format : NULL;
    detection_free(&found);
    if (!format || format == format_named("otf2")) /* libotf2 parses that */
        return NULL;
    char *parent = path_parent(path);
    if (path_is_folder(path) || format->fills_folder)
        add_folder(bundle, path_is_folder(path) ? path : parent, format);
    else
        add_file(bundle, path, path_name(path));
    free(parent);
    return format->name;
}

static void keep(const char *seeds, const char *target, const struct bytes *bundle)
{
    char *folder = memory_printf("%s/%s", seeds, target);
    char *path = memory_printf("%s/%016" PRIx64, folder, hash_bytes(bundle->items, bundle->count));
    mkdir(folder, ACCESSPERMS);
    struct output output = {0};
    struct fault fault = {0};
    trial_require(output_open(&output, path, &fault), &fault);
    output_write(&output, bundle->items, bundle->count);
    trial_require(output_commit(&output, &fault), &fault);
    free(path);
    free(folder);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        struct bytes bundle = {0};
        const char *target = pack(&bundle, argv[i]);
        if (target && bundle.count && bundle.count <= LARGEST_SEED)
            keep(argv[1], target, &bundle);
        array_free(&bundle);
    }
    return 0;
}
