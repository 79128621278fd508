#include "formats/otf2/files.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/text.h"

static const char MAGIC[] = "OTF2";
static const char END_MARK[] = {2, 1};
enum { MAGIC_OFFSET = 2, TAIL_SIZE = 8, MAX_ANCHOR_SIZE = 256 << 10 };

/* A chunk's header: a mark, the byte order, and the numbers of its first and last event. */
enum { CHUNK_MARK = 3, LITTLE_ENDIAN_MARK = 0x42, LAST_EVENT_OFFSET = 10 };

enum recognition otf_probe(const struct candidate *candidate)
{
    if (!candidate->is_folder) {
        bool has_magic = candidate->head_size >= MAGIC_OFFSET + sizeof MAGIC &&
                         memcmp(candidate->head + MAGIC_OFFSET, MAGIC, sizeof MAGIC) == 0;
        return has_magic ? HOLDS_TRACE : NOT_RECOGNISED;
    }
    return folder_holds(candidate->path, "*" OTF_ANCHOR_SUFFIX) ? HOLDS_TRACE : NOT_RECOGNISED;
}

static char *find_anchor_in(const char *folder, struct fault *fault)
{
    struct paths anchors = {0};
    folder_list(folder, "*" OTF_ANCHOR_SUFFIX, &anchors, fault);
    char *anchor = anchors.count == 1 ? memory_printf("%s", anchors.items[0]) : NULL;
    if (anchors.count > 1)
        fault_set(fault, FAULT_INPUT, "%s: holds %zu OTF2 archives; name one, such as %s or %s", folder,
                  anchors.count, anchors.items[0], anchors.items[1]);
    else if (!anchor)
        fault_set(fault, FAULT_INPUT, "%s: holds no OTF2 anchor file (NAME.otf2)", folder);
    paths_free(&anchors);
    return anchor;
}

char *otf_find_anchor(const char *path, struct fault *fault)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return find_anchor_in(path, fault);
    if (text_ends_with(path, OTF_ANCHOR_SUFFIX))
        return memory_printf("%s", path);
    fault_set(fault, FAULT_INPUT,
              "%s: an OTF2 archive is several files; name its anchor, NAME.otf2, which lies beside NAME.def "
              "and the folder NAME",
              path);
    return NULL;
}

/* From the anchor's second version on, the number of properties follows a part of fixed size and three
 * texts. */
static bool check_anchor_bytes(struct cursor anchor, const char *path, struct fault *fault)
{
    enum { VERSION_OFFSET = 7, FIXED_SIZE = 46, TEXTS = 3 };
    const uint8_t *start = cursor_take(&anchor, FIXED_SIZE).at;
    for (int i = 0; i < TEXTS; i++)
        cursor_text(&anchor);
    if (!anchor.overrun && start[VERSION_OFFSET] < 2)
        return true;
    const uint8_t *count = cursor_take(&anchor, sizeof(uint32_t)).at;
    if (anchor.overrun)
        return fail_at_byte(fault, path, (uint64_t)(anchor.end - start), "the anchor is cut short");
    uint32_t properties =
        start[1] == LITTLE_ENDIAN_MARK ? load_le32(count) : __builtin_bswap32(load_le32(count));
    return properties <= cursor_left(&anchor) ||
           fail_at_byte(fault, path, (uint64_t)(count - start),
                        "damaged: the anchor is too short for its properties");
}

bool otf_check_anchor(const char *path, struct fault *fault)
{
    struct input *input = input_open(path, fault);
    bool done = input && input_need(input, MAX_ANCHOR_SIZE, fault) != STEP_FAILED &&
                check_anchor_bytes(cursor_over(input->at, (size_t)(input->end - input->at)), path, fault);
    input_close(input);
    return done;
}

uint64_t otf_file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Line ends may follow the end mark in archives that have passed through an editor or a patch. */
static bool has_end_mark(const char tail[TAIL_SIZE])
{
    size_t size = TAIL_SIZE;
    while (size > sizeof END_MARK && isspace((unsigned char)tail[size - 1]))
        size--;
    return memcmp(tail + size - sizeof END_MARK, END_MARK, sizeof END_MARK) == 0;
}

static bool check_open_file(int descriptor, const char *path, struct fault *fault)
{
    struct stat status;
    char tail[TAIL_SIZE] = {0};
    if (fstat(descriptor, &status) != 0)
        return fail_errno(fault, path);
    uint64_t size = (uint64_t)status.st_size;
    if (size == 0)
        return failf(fault, "%s: the file is empty", path);
    if (size >= OTF_EMPTY_FILE_SIZE && !file_read_at(descriptor, tail, sizeof tail, size - sizeof tail))
        return fail_errno(fault, path);
    return has_end_mark(tail) || fail_at_byte(fault, path, size, "the file is cut short: it has no end mark");
}

bool otf_check_whole(const char *path, struct fault *fault)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_errno(fault, path);
    bool whole = check_open_file(descriptor, path, fault);
    close(descriptor);
    return whole;
}

uint64_t otf_last_event_of_chunk(const char *path, uint64_t offset)
{
    uint8_t header[OTF_CHUNK_HEADER_SIZE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    bool is_chunk = file_read_at(descriptor, header, sizeof header, offset) && header[0] == CHUNK_MARK;
    close(descriptor);
    if (!is_chunk)
        return 0;
    uint64_t last = load_le64(header + LAST_EVENT_OFFSET);
    return header[1] == LITTLE_ENDIAN_MARK ? last : __builtin_bswap64(last);
}
