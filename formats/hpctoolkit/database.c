#include "formats/hpctoolkit/database.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AT_KIND = 10, AT_MAJOR = 14, HEADER_SIZE = 16, END_MARK_SIZE = 8, POINTER_SIZE = 8, MAJOR = 4 };

static const struct {
    const char *name, *tag, *end_mark;
} kinds[] = {
    [META_DB] = {"meta.db", "meta", "_meta.db"},
    [PROFILE_DB] = {"profile.db", "prof", "_prof.db"},
    [TRACE_DB] = {"trace.db", "trce", "trace.db"},
};

bool database_is_too_old(const char *path, struct fault *fault)
{
    return failf(
        fault,
        "%s: this is an HPCToolkit database from before format 4, which is not read; run hpcprof of release "
        "2022.10 or later on the measurements again",
        path);
}

static bool holds_at(const struct database *database, uint64_t offset, const char *text)
{
    return database->size >= offset + strlen(text) &&
           memcmp(database->bytes + offset, text, strlen(text)) == 0;
}

static bool map_file(struct database *database, struct fault *fault)
{
    struct stat status;
    database->descriptor = open(database->path, O_RDONLY | O_CLOEXEC);
    if (database->descriptor < 0 || fstat(database->descriptor, &status) != 0)
        return fail_errno(fault, database->path);
    if (status.st_size < HEADER_SIZE)
        return fail_at_byte(fault, database->path, (uint64_t)status.st_size,
                            "the file ends within its header");
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, database->descriptor, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(fault, database->path);
    database->bytes = bytes;
    database->size = (uint64_t)status.st_size;
    return true;
}

static bool check_header(const struct database *database, enum database_kind kind, struct fault *fault)
{
    if (holds_at(database, 0, OLD_DATABASE_MAGIC))
        return database_is_too_old(database->path, fault);
    if (!holds_at(database, 0, DATABASE_MAGIC) || !holds_at(database, AT_KIND, kinds[kind].tag))
        return fail_at_byte(fault, database->path, 0, "this is not an HPCToolkit %s", kinds[kind].name);
    return database->bytes[AT_MAJOR] == MAJOR ||
           fail_at_byte(fault, database->path, AT_MAJOR,
                        "this is HPCToolkit format %u.%u; only format %d is read", database->bytes[AT_MAJOR],
                        database->bytes[AT_MAJOR + 1], MAJOR);
}

bool database_open(struct database *database, struct import *import, const char *folder,
                   enum database_kind kind, struct fault *fault)
{
    database->path = memory_printf("%s/%s", folder, kinds[kind].name);
    if (!map_file(database, fault) || !check_header(database, kind, fault))
        return false;
    database->is_cut = !holds_at(database, database->size - END_MARK_SIZE, kinds[kind].end_mark);
    if (!database->is_cut) {
        database->size -= END_MARK_SIZE;
        return true;
    }
    fault_set_at(fault, database->path, "byte", database->size, "the file is cut: it lacks its end mark");
    return import_salvage(import, fault);
}

void database_close(struct database *database)
{
    if (database->bytes)
        munmap((void *)database->bytes, database->size + (database->is_cut ? 0 : END_MARK_SIZE));
    if (database->path && database->descriptor >= 0)
        close(database->descriptor);
    free(database->path);
}

bool database_ok(const struct database *database, struct fault *fault)
{
    return fault_forward(fault, &database->fault);
}

void database_reject(struct database *database, uint64_t offset, const char *cause)
{
    fault_set_at(&database->fault, database->path, "byte", offset, "%s; the file is %s", cause,
                 database->is_cut
                     ? "cut"
                     : "damaged, or has the draft layout of HPCToolkit's development versions of "
                       "mid-2022, which is not read: run a released hpcprof again");
}

static bool contains(const struct database *database, uint64_t offset, uint64_t size)
{
    return offset <= database->size && size <= database->size - offset;
}

uint64_t database_number(struct database *database, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (contains(database, offset, size))
        memcpy(&number, database->bytes + offset, size);
    else
        database_reject(database, offset, "a structure runs past the end");
    return le64toh(number);
}

uint64_t database_follow(struct database *database, uint64_t offset, uint64_t size)
{
    uint64_t target = database_number(database, offset, POINTER_SIZE);
    if (target == 0 || contains(database, target, size))
        return target;
    database_reject(database, offset, "a pointer leads outside the file");
    return 0;
}

const char *database_text(struct database *database, uint64_t offset)
{
    uint64_t start = database_follow(database, offset, 1);
    if (start == 0)
        return NULL;
    if (memchr(database->bytes + start, 0, database->size - start))
        return (const char *)database->bytes + start;
    database_reject(database, start, "a text has no end");
    return NULL;
}

uint64_t database_section(struct database *database, unsigned number)
{
    uint64_t entry = HEADER_SIZE + (uint64_t)number * 2 * POINTER_SIZE;
    uint64_t start = database_follow(database, entry + POINTER_SIZE, 1);
    if (start == 0)
        database_reject(database, entry, "a section is missing");
    return start;
}

struct database_array database_array(struct database *database, uint64_t offset, size_t count_size,
                                     uint32_t least_stride)
{
    struct database_array array = {
        .count = (uint32_t)database_number(database, offset + POINTER_SIZE, count_size),
        .stride = (uint32_t)database_number(database, offset + POINTER_SIZE + count_size, 1),
    };
    array.start = database_follow(database, offset, (uint64_t)array.count * array.stride);
    if (array.count > 0 && (array.start == 0 || array.stride < least_stride))
        database_reject(database, offset, "an array has no place or too small elements");
    return database->fault.kind == FAULT_NONE ? array : (struct database_array){0};
}
