#include "base/files/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/folder.h"

enum { LISTING_SIZE = 2048, NAME_ATTEMPTS = 1000, REMOVAL_ATTEMPTS = 100 };

/* Nothing is allocated under this lock: running out of memory takes it too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct staged *active;

static bool is_dot_entry(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static void remove_at(int parent, const char *name);

/* Not with readdir or nftw, which allocate. */
static void remove_entries(int folder)
{
    _Alignas(struct dirent64) char listing[LISTING_SIZE];
    for (ssize_t size; (size = getdents64(folder, listing, sizeof listing)) > 0;) {
        for (const char *at = listing; at < listing + size;) {
            const struct dirent64 *entry = (const void *)at;
            if (!is_dot_entry(entry->d_name))
                remove_at(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
}

static void remove_at(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        remove_entries(folder);
        close(folder);
    }
    unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

/* Repeats, because another thread may still be adding files when a signal ends the process. */
static void remove_tree(const char *path)
{
    for (int attempt = 0; attempt < REMOVAL_ATTEMPTS && remove(path) != 0 && errno != ENOENT; attempt++)
        remove_at(AT_FDCWD, path);
}

/* Follows links, so that the file that a link names is replaced and not the link. */
static char *resolve(const char *target)
{
    char *real = realpath(target, NULL);
    if (real)
        return real;
    memory_check_errno();
    char *copy = memory_printf("%s", target);
    for (size_t length = strlen(copy); length > 1 && copy[length - 1] == '/'; length--)
        copy[length - 1] = '\0';
    return copy;
}

static char *hidden_name(const char *target, int attempt)
{
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    return memory_printf("%.*s.evtools-%ld-%d.part", folder_length, target, (long)getpid(), attempt);
}

/* Returns a descriptor for a file, 0 for a folder, or -1. What is replaced keeps its permissions. */
static int create(struct staged *staged)
{
    struct stat old;
    bool replaces = stat(staged->target, &old) == 0;
    mode_t mode = replaces ? 0700 : staged->is_folder ? 0777 : 0666;
    pthread_mutex_lock(&lock);
    int result = staged->is_folder ? mkdir(staged->path, mode)
                                   : open(staged->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (result >= 0) {
        staged->next = active;
        active = staged;
    }
    pthread_mutex_unlock(&lock);
    if (result >= 0 && replaces)
        chmod(staged->path, old.st_mode & 07777);
    return result;
}

static int begin(struct staged *staged, const char *target, bool is_folder, struct fault *fault)
{
    *staged = (struct staged){.target = resolve(target), .is_folder = is_folder};
    errno = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && errno == EEXIST; attempt++) {
        free(staged->path);
        staged->path = hidden_name(staged->target, attempt);
        int result = create(staged);
        if (result >= 0)
            return result;
    }
    fault_set_errno(fault, target);
    free(staged->path);
    free(staged->target);
    *staged = (struct staged){0};
    return -1;
}

bool staged_file(struct staged *staged, const char *target, int *descriptor, struct fault *fault)
{
    struct stat status;
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return failf(fault, "%s: is not a regular file", target);
    /* Renaming asks only for the folder's permission, but a file is made read-only to keep it. */
    if (access(target, W_OK) != 0 && errno == EACCES)
        return fail_errno(fault, target);
    *descriptor = begin(staged, target, false, fault);
    return *descriptor >= 0;
}

static bool may_replace(const char *target, bool force, staged_owns *owns, struct fault *fault)
{
    DIR *folder = opendir(target);
    if (!folder)
        return errno == ENOENT || fail_errno(fault, target);
    bool allowed = true;
    for (const struct dirent *entry; allowed && (entry = readdir(folder));) {
        if (is_dot_entry(entry->d_name))
            continue;
        if (!force)
            allowed = failf(fault, "%s: the folder is not empty; --force replaces earlier output", target);
        else if (!owns(entry->d_name))
            allowed = failf(fault, "%s: not replaced, because '%s' in it is not output of this kind", target,
                            entry->d_name);
    }
    closedir(folder);
    return allowed;
}

bool staged_folder(struct staged *staged, const char *target, bool force, staged_owns *owns,
                   struct fault *fault)
{
    return may_replace(target, force, owns, fault) && begin(staged, target, true, fault) >= 0;
}

/* Leaves the earlier folder under the hidden name. Network file systems cannot exchange in one step. */
static bool exchange_folders(const struct staged *staged, const char *spare)
{
    if (renameat2(AT_FDCWD, staged->path, AT_FDCWD, staged->target, RENAME_EXCHANGE) == 0)
        return true;
    if (rename(staged->target, spare) != 0)
        return false;
    bool moved = rename(staged->path, staged->target) == 0;
    int cause = errno;
    rename(spare, moved ? staged->path : staged->target);
    errno = cause;
    return moved;
}

bool staged_commit(struct staged *staged, struct fault *fault)
{
    char *spare = memory_printf("%s.old", staged->path);
    pthread_mutex_lock(&lock);
    bool moved = rename(staged->path, staged->target) == 0;
    if (!moved && staged->is_folder && (errno == ENOTEMPTY || errno == EEXIST))
        moved = exchange_folders(staged, spare);
    if (!moved)
        fault_set_errno(fault, staged->target);
    pthread_mutex_unlock(&lock);
    free(spare);
    staged_discard(staged);
    return moved;
}

void staged_discard(struct staged *staged)
{
    if (!staged->path)
        return;
    pthread_mutex_lock(&lock);
    remove_tree(staged->path);
    struct staged **link = &active;
    while (*link != staged)
        link = &(*link)->next;
    *link = staged->next;
    pthread_mutex_unlock(&lock);
    free(staged->path);
    free(staged->target);
    *staged = (struct staged){0};
}

void staged_remove_leftovers(const char *folder)
{
    struct paths leftovers = {0};
    folder_list(folder, ".evtools-*.part*", &leftovers, &(struct fault){0});
    for (size_t i = 0; i < leftovers.count; i++)
        remove_tree(leftovers.items[i]);
    paths_free(&leftovers);
}

void staged_abandon_all(void)
{
    pthread_mutex_lock(&lock);
    for (const struct staged *staged = active; staged; staged = staged->next)
        remove_tree(staged->path);
}
