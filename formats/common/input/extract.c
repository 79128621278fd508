#include "formats/common/input/extract.h"

#include "optional_libraries.h"

#if HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text/text.h"

enum { COPY_SIZE = 256 << 10 };

struct extraction {
    struct input *input;
    struct archive *archive;
    const char *folder;
    char *buffer;
    uint64_t written, most_bytes;
    const char *limit; /* says where most_bytes comes from */
    uint64_t skipped;
    struct fault *fault;
};

static void choose_limit(struct extraction *job, const char *path)
{
    struct statvfs disk;
    struct stat archive;
    job->most_bytes = statvfs(job->folder, &disk) == 0 && disk.f_blocks
                          ? disk.f_bavail / 10 * 9 * disk.f_frsize
                          : UINT64_MAX;
    job->limit = "nine tenths of the free space in TMPDIR";
    if (!path || stat(path, &archive) != 0)
        return;
    uint64_t plausible = max_size((size_t)archive.st_size * EXTRACT_MOST_GROWTH, EXTRACT_ALWAYS_ALLOWED);
    if (plausible < job->most_bytes) {
        job->most_bytes = plausible;
        job->limit = "the limit for an archive of its size; unpack it yourself if that is right";
    }
}

static bool check_room(const struct extraction *job, uint64_t size)
{
    return size <= job->most_bytes - job->written ||
           failf(job->fault, "%s: unpacks to more than %s, %s", job->input->name,
                 text_bytes((double)job->most_bytes).text, job->limit);
}

static bool fail_damaged(const struct extraction *job)
{
    memory_check_errno();
    const char *cause = archive_error_string(job->archive);
    return fail_at_byte(job->fault, job->input->name, (uint64_t)archive_filter_bytes(job->archive, 0),
                        "the archive cannot be read: %s", cause ? cause : "it is damaged");
}

static la_ssize_t hand_over(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct extraction *job = context;
    struct input *input = job->input;
    if (input_need(input, 1, job->fault) == STEP_FAILED)
        return -1;
    la_ssize_t size = input->end - input->at;
    *bytes = input->at;
    input->at = input->end;
    return size;
}

/* Makes the folders above a member, and returns its path, which the caller frees. Returns NULL on failure. No
 * symbolic link is ever made in the folder, so only ".." could lead outside it. */
static char *place_of(const struct extraction *job, const char *member)
{
    char *path = memory_printf("%s/%s", job->folder, member);
    bool is_fine = true;
    unsigned levels = 0;
    for (char *slash = path + strlen(job->folder); is_fine && slash; slash = strchr(slash + 1, '/')) {
        if (text_starts_with(slash, "/../") || text_equals(slash, "/.."))
            is_fine = failf(job->fault, "%s: the member '%s' would land outside the archive's folder",
                            job->input->name, member);
        else if (++levels > EXTRACT_MOST_LEVELS)
            is_fine = failf(job->fault, "%s: a member lies more than %d folders deep", job->input->name,
                            EXTRACT_MOST_LEVELS);
        *slash = '\0';
        is_fine = is_fine && (mkdir(path, 0700) == 0 || errno == EEXIST || scratch_failed(job->fault));
        *slash = '/';
    }
    if (is_fine)
        return path;
    free(path);
    return NULL;
}

static bool copy_data(struct extraction *job, int descriptor)
{
    la_ssize_t got;
    while ((got = archive_read_data(job->archive, job->buffer, COPY_SIZE)) > 0) {
        if (!check_room(job, (uint64_t)got))
            return false;
        if (!file_write(descriptor, job->buffer, (size_t)got))
            return scratch_failed(job->fault);
        job->written += (uint64_t)got;
    }
    return got == 0 || fail_damaged(job);
}

static bool write_file(struct extraction *job, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return fail_errno(job->fault, path);
    bool done = copy_data(job, descriptor);
    return (close(descriptor) == 0 || scratch_failed(job->fault)) && done;
}

static bool link_file(const struct extraction *job, const char *path, const char *earlier_member)
{
    char *earlier = place_of(job, earlier_member);
    bool done = earlier && (link(earlier, path) == 0 || fail_errno(job->fault, path));
    free(earlier);
    return done;
}

/* As with tar itself, a later member replaces an earlier one of the same name. */
static bool extract_member(struct extraction *job, struct archive_entry *member)
{
    const char *name = archive_entry_pathname(member);
    const char *same_as = archive_entry_hardlink(member);
    if (!name)
        return fail_damaged(job);
    if (!same_as && archive_entry_filetype(member) != AE_IFREG) {
        job->skipped += archive_entry_filetype(member) != AE_IFDIR;
        return true;
    }
    if (same_as && text_equals(same_as, name))
        return true;
    char *path = check_room(job, (uint64_t)archive_entry_size(member)) ? place_of(job, name) : NULL;
    if (!path)
        return false;
    unlink(path);
    bool done = same_as ? link_file(job, path, same_as) : write_file(job, path);
    free(path);
    return done;
}

static bool extract_members(struct extraction *job)
{
    struct archive_entry *member;
    int status;
    for (unsigned count = 0; (status = archive_read_next_header(job->archive, &member)) != ARCHIVE_EOF;
         count++) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_damaged(job);
        if (count == EXTRACT_MOST_MEMBERS)
            return failf(job->fault, "%s: has more than %d members", job->input->name, EXTRACT_MOST_MEMBERS);
        if (!extract_member(job, member))
            return false;
    }
    return true;
}

/* The checksum of a compressed file comes after the end of the archive in it, so the rest must be read
 * too. */
static bool read_to_end(struct extraction *job)
{
    const void *ignored;
    la_ssize_t size;
    while ((size = hand_over(job->archive, job, &ignored)) > 0) {
        if (!check_room(job, (uint64_t)size))
            return false;
        job->written += (uint64_t)size;
    }
    return size == 0;
}

/* A zip file's true list of members is at its end, so libarchive opens a plain file itself, and can seek. */
static bool open_and_extract(struct extraction *job, const char *path)
{
    archive_read_support_format_tar(job->archive);
    archive_read_support_format_zip(job->archive);
    memory_check_errno();
    if (path && !job->input->is_compressed)
        return (archive_read_open_filename(job->archive, path, COPY_SIZE) == ARCHIVE_OK ||
                fail_damaged(job)) &&
               extract_members(job);
    archive_read_set_read_callback(job->archive, hand_over);
    return (extract_open_reader(job->archive, job) == ARCHIVE_OK || fail_damaged(job)) &&
           extract_members(job) && read_to_end(job);
}

/* libarchive returns a reader even if it had no memory for a part of it. */
struct archive *extract_new_reader(void)
{
    errno = 0;
    struct archive *reader = memory_checked(archive_read_new());
    memory_check_errno();
    return reader;
}

/* archive_read_open does the same, but goes on and crashes if it has no memory to store the context. */
int extract_open_reader(struct archive *reader, void *context)
{
    if (archive_read_set_callback_data(reader, context) != ARCHIVE_OK)
        memory_checked(NULL);
    return archive_read_open1(reader);
}

bool extract_archive(struct input *input, const char *path, const char *folder, uint64_t *skipped,
                     struct fault *fault)
{
    struct extraction job = {.input = input,
                             .archive = extract_new_reader(),
                             .folder = folder,
                             .buffer = memory_resize(NULL, COPY_SIZE, 1),
                             .fault = fault};
    choose_limit(&job, path);
    /* libarchive gives names in the locale's encoding, and the C locale can hold only ASCII. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t earlier = uselocale(utf8);
    bool done = open_and_extract(&job, path);
    uselocale(earlier);
    if (utf8)
        freelocale(utf8);
    *skipped += job.skipped;
    archive_read_free(job.archive);
    free(job.buffer);
    return done;
}

#else
/* NOLINTNEXTLINE(readability-non-const-parameter) */
bool extract_archive(struct input *input, const char *path, const char *folder, uint64_t *skipped,
                     struct fault *fault)
{
    (void)path, (void)folder, (void)skipped;
    return failf(fault,
                 "%s: this is an archive, and this evtools was built without libarchive: unpack it first",
                 input->name);
}
#endif
