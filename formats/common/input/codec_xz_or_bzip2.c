/* Decompresses xz and bzip2 with libarchive's filters. Its "raw" format presents the whole file as one
 * member. */
#include "formats/common/input/codec.h"
#include "optional_libraries.h"

#if HAVE_LIBARCHIVE
#include <archive.h>
#include <errno.h>

#include "formats/common/input/extract.h"

struct filter {
    struct archive *archive;
    const char *compression; /* NULL until the archive is open */
};

/* "BZh" could begin a text, so the mark of the first block must follow it. */
static bool recognises(const char *head, size_t size)
{
    static const char xz[] = "\3757zXZ";
    return (size >= sizeof xz && memcmp(head, xz, sizeof xz) == 0) ||
           (size >= 10 && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0);
}

static void *start(void)
{
    struct filter *filter = memory_zeroed(1, sizeof *filter);
    filter->archive = extract_new_reader();
    if (archive_read_support_format_raw(filter->archive) != ARCHIVE_OK)
        memory_checked(NULL);
    return filter;
}

static la_ssize_t hand_over(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct packed_file *file = context;
    packed_fill(file, 1);
    size_t size = cursor_left(&file->unread);
    *bytes = cursor_take(&file->unread, size).at;
    return (la_ssize_t)size;
}

static bool open_member(struct filter *filter, struct packed_file *file)
{
    bool is_xz = *file->unread.at != 'B';
    filter->compression = is_xz ? "xz" : "bzip2";
    (is_xz ? archive_read_support_filter_xz : archive_read_support_filter_bzip2)(filter->archive);
    archive_read_set_read_callback(filter->archive, hand_over);
    struct archive_entry *member;
    return extract_open_reader(filter->archive, file) == ARCHIVE_OK &&
           archive_read_next_header(filter->archive, &member) == ARCHIVE_OK;
}

static bool advance(void *state, struct packed_file *file, struct room *room)
{
    struct filter *filter = state;
    errno = 0;
    bool is_open = filter->compression || open_member(filter, file);
    la_ssize_t got =
        is_open ? archive_read_data(filter->archive, room->at, (size_t)(room->end - room->at)) : -1;
    memory_check_errno(); /* libarchive would call the data damaged, or take it as not compressed */
    if (got < 0)
        return packed_fail(file, filter->compression, "damaged or cut short");
    room->at += got;
    return got > 0;
}

static void release(void *state)
{
    struct filter *filter = state;
    archive_read_free(filter->archive);
    free(filter);
}

const struct codec codec_xz_or_bzip2 = {recognises, start, advance, release};
#endif
