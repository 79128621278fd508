#include "formats/cube/members.h"

#include "optional_libraries.h"

#if HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/common/input/extract.h"
#include "formats/cube/layout.h"

/* libarchive is given one block at a time and skips the members' contents, so it sees only headers. */
struct listing {
    int descriptor;
    uint64_t offset;
    char block[TAR_BLOCK];
};

/* Cube 4.8 writes wrong checksums, which libarchive would refuse. */
static void correct_checksum(char *header)
{
    enum { CHECKSUM_SIZE = 8 };
    memset(header + TAR_CHECKSUM_AT, ' ', CHECKSUM_SIZE);
    unsigned sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + TAR_CHECKSUM_AT, CHECKSUM_SIZE, "%06o", sum);
}

static la_ssize_t give_block(struct archive *tar, void *context, const void **bytes)
{
    (void)tar;
    struct listing *listing = context;
    ssize_t size = pread(listing->descriptor, listing->block, TAR_BLOCK, (off_t)listing->offset);
    if (size == TAR_BLOCK && text_starts_with(listing->block + TAR_MAGIC_AT, "ustar"))
        correct_checksum(listing->block);
    listing->offset += (uint64_t)max_i64(size, 0);
    *bytes = listing->block;
    return size;
}

static la_int64_t skip_bytes(struct archive *tar, void *context, la_int64_t size)
{
    (void)tar;
    ((struct listing *)context)->offset += (uint64_t)size;
    return size;
}

static bool list_members(struct cube_archive *archive, struct archive *tar, struct fault *fault)
{
    uint64_t file_size = (uint64_t)lseek(archive->descriptor, 0, SEEK_END), end = 0;
    struct listing listing = {.descriptor = archive->descriptor};
    struct archive_entry *entry;
    archive_read_support_format_tar(tar);
    archive_read_set_read_callback(tar, give_block);
    archive_read_set_skip_callback(tar, skip_bytes);
    int status = extract_open_reader(tar, &listing);
    while (status >= ARCHIVE_WARN && (status = archive_read_next_header(tar, &entry)) != ARCHIVE_EOF &&
           status >= ARCHIVE_WARN && status != ARCHIVE_RETRY) {
        struct spill_extent member = {(uint64_t)archive_filter_bytes(tar, 0),
                                      (uint64_t)archive_entry_size(entry)};
        const char *name = archive_entry_pathname(entry) ? path_name(archive_entry_pathname(entry)) : "";
        if (member.offset > file_size || member.size > file_size - member.offset)
            return fail_at_byte(fault, archive->name, file_size, "the file is cut short, in its member %s",
                                name);
        end = member.offset + (member.size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
        if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_sparse_count(entry)) {
            uint32_t number = interner_add(&archive->names, name, strlen(name));
            *array_at(&archive->members, number) = member;
        }
    }
    memory_check_errno();
    if (status != ARCHIVE_EOF)
        return fail_at_byte(fault, archive->name, end, "the tar header here is damaged or cut short");
    return cube_member(archive, CUBE_ANCHOR) ||
           fail_at_byte(fault, archive->name, min_size(end, file_size),
                        "the file ends without " CUBE_ANCHOR ", which is written last: it is cut short");
}

bool cube_archive_open(struct cube_archive *archive, struct import *import, const char *path,
                       struct fault *fault)
{
    *archive = (struct cube_archive){.descriptor = -1};
    struct stored_input stored = {0};
    bool is_open =
        import_store(import, path, true, &stored, fault) &&
        ((archive->descriptor = open(stored.path, O_RDONLY | O_CLOEXEC)) >= 0 || fail_errno(fault, path));
    archive->name = is_open ? memory_printf("%s", stored.name) : NULL;
    stored_input_close(&stored);
    struct archive *tar = extract_new_reader();
    bool done = is_open && list_members(archive, tar, fault);
    archive_read_free(tar);
    return done;
}

void cube_archive_close(struct cube_archive *archive)
{
    if (archive->descriptor >= 0)
        close(archive->descriptor);
    free(archive->name);
    interner_free(&archive->names);
    array_free(&archive->members);
}

const struct spill_extent *cube_member(const struct cube_archive *archive, const char *name)
{
    uint32_t number = interner_find(&archive->names, name, strlen(name));
    return number == MAP_ABSENT ? NULL : &archive->members.items[number];
}
#endif
