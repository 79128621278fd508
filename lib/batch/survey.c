#include "batch/survey.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/number.h"

enum { MAX_DEPTH = 100 };

void stamp_add(struct stamp *sum, struct stamp part)
{
    sum->signature += part.signature;
    sum->modified = max_i64(sum->modified, part.modified);
}

static uint64_t sign(const char *name, uint64_t first, uint64_t second, uint64_t third)
{
    uint64_t facts[] = {hash_bytes(name, strlen(name)), first, second, third};
    return hash_bytes(facts, sizeof facts);
}

static int compare_entries(const void *a, const void *b)
{
    return strverscmp(((const struct surveyed *)a)->name, ((const struct surveyed *)b)->name);
}

static void list(int parent, const char *name, struct surveyed *folder, int depth);

/* Links to folders are not followed: they could lead in a circle, or to one trace twice. */
static void add_entry(int descriptor, const char *name, struct surveyed *folder, int depth)
{
    struct stat status;
    if (fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    bool is_folder = S_ISDIR(status.st_mode);
    if (S_ISLNK(status.st_mode) && fstatat(descriptor, name, &status, 0) != 0)
        return;
    if (!is_folder && !S_ISREG(status.st_mode))
        return;
    struct surveyed entry = {.name = memory_printf("%s", name), .is_folder = is_folder};
    if (is_folder) {
        list(descriptor, name, &entry, depth + 1);
        entry.stamp.signature = sign(name, entry.stamp.signature, 0, 0);
    } else {
        entry.stamp.modified = status.st_mtim.tv_sec;
        entry.stamp.signature = sign(name, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                                     (uint64_t)status.st_mtim.tv_nsec);
    }
    stamp_add(&folder->stamp, entry.stamp);
    *array_push(&folder->entries) = entry;
}

static void list(int parent, const char *name, struct surveyed *folder, int depth)
{
    errno = ELOOP;
    int descriptor = depth < MAX_DEPTH ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        folder->error = errno;
        return;
    }
    DIR *listing = memory_checked(fdopendir(descriptor));
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            add_entry(descriptor, entry->d_name, folder, depth);
    folder->error = errno;
    closedir(listing);
    array_sort(&folder->entries, compare_entries);
}

void survey_folder(const char *path, struct surveyed *root)
{
    root->is_folder = true;
    list(AT_FDCWD, path, root, 0);
}

void survey_free(struct surveyed *root)
{
    for (size_t i = 0; i < root->entries.count; i++)
        survey_free(&root->entries.items[i]);
    array_free(&root->entries);
    free(root->name);
}
