#include "base/files/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"

enum { LISTING_SIZE = 2048, NAME_ATTEMPTS = 1000, REMOVAL_ATTEMPTS = 100, MOST_LINKS = 40 };

#define HIDDEN_PREFIX ".evtools-"

/* Nothing may be allocated under this lock, because the handler for exhausted memory takes it too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct staged *active;

static bool is_dot_entry(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool is_hidden_name(const char *name)
{
    return strncmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;
}

typedef bool entry_visitor(int folder, const char *name, const void *context);

/* Visits the entries of a folder until the visitor returns false. On failure errno is set, to ENOTDIR if it
 * is not a folder. This avoids readdir and nftw, because they allocate. */
static bool visit_entries(int parent, const char *name, entry_visitor *visit, const void *context)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    _Alignas(struct dirent64) char listing[LISTING_SIZE];
    bool goes_on = true;
    for (ssize_t size; goes_on && (size = getdents64(folder, listing, sizeof listing)) != 0;) {
        goes_on = size > 0;
        for (ssize_t at = 0; goes_on && at < size;) {
            const struct dirent64 *entry = (const void *)(listing + at);
            goes_on = is_dot_entry(entry->d_name) || visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return goes_on;
}

static bool remove_entry(int parent, const char *name, const void *unused)
{
    unlinkat(parent, name, visit_entries(parent, name, remove_entry, unused) ? AT_REMOVEDIR : 0);
    return true;
}

/* This tries again and again, because another thread may still be adding files when a signal ends the
 * process. */
static void remove_tree(const char *path)
{
    for (int attempt = 0; attempt < REMOVAL_ATTEMPTS && remove(path) != 0 && errno != ENOENT; attempt++)
        remove_entry(AT_FDCWD, path, NULL);
}

static char *without_last_slashes(char *path)
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--)
        path[length - 1] = '\0';
    return path;
}

/* Follows links, even to a file that does not exist yet, so that no link is replaced. Returns NULL with errno
 * set on failure. */
static char *resolve(const char *target)
{
    char *path = path_real(target);
    if (path || errno == ELOOP)
        return path;
    path = without_last_slashes(memory_printf("%s", target));
    char link[PATH_MAX];
    ssize_t length;
    for (int links = 0; links < MOST_LINKS && (length = readlink(path, link, sizeof link)) > 0; links++) {
        int folder_length = link[0] == '/' ? 0 : (int)(path_name(path) - path);
        char *next = memory_printf("%.*s%.*s", folder_length, path, (int)length, link);
        free(path);
        path = without_last_slashes(next);
    }
    return path;
}

static char *hidden_name(const struct staged *staged, int attempt)
{
    const char *target = staged->target;
    size_t folder_length = staged->is_inside ? strlen(target) : (size_t)(path_name(target) - target);
    return memory_printf("%.*s%s" HIDDEN_PREFIX "%ld-%d.part", (int)folder_length, target,
                         staged->is_inside ? "/" : "", (long)getpid(), attempt);
}

static void copy_attribute(const struct staged *staged, const char *name)
{
    char value[PATH_MAX];
    ssize_t size = getxattr(staged->target, name, value, sizeof value);
    if (size > 0)
        setxattr(staged->path, name, value, (size_t)size, 0);
    else
        removexattr(staged->path, name);
}

/* Only root can keep another user as the owner. Where the group cannot be kept either, the new group gets no
 * more rights than everyone had. */
static void inherit_access(const struct staged *staged, const struct stat *old)
{
    mode_t mode = old->st_mode & 07777;
    if (chown(staged->path, old->st_uid, old->st_gid) != 0 &&
        chown(staged->path, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    copy_attribute(staged, "system.posix_acl_access");
    copy_attribute(staged, "system.posix_acl_default");
    chmod(staged->path, mode);
}

/* Returns a descriptor for a file, 0 for a folder, or -1 on failure. */
static int create(struct staged *staged, bool is_private)
{
    struct stat old;
    bool replaces = !is_private && stat(staged->target, &old) == 0;
    mode_t mode = replaces || is_private ? 0700 : staged->is_folder ? 0777 : 0666;
    pthread_mutex_lock(&lock);
    int result = staged->is_folder ? mkdir(staged->path, mode)
                                   : open(staged->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (result >= 0) {
        staged->next = active;
        active = staged;
    }
    pthread_mutex_unlock(&lock);
    if (result >= 0 && replaces)
        inherit_access(staged, &old);
    return result;
}

static void forget(struct staged *staged)
{
    free(staged->path);
    free(staged->target);
    free(staged->name);
    *staged = (struct staged){0};
}

/* The caller has set the members that say what kind of output it is. */
static int begin(struct staged *staged, const char *target, bool is_private, struct fault *fault)
{
    staged->name = memory_printf("%s", target);
    staged->target = resolve(target);
    for (int attempt = 0; staged->target && attempt < NAME_ATTEMPTS && (attempt == 0 || errno == EEXIST);
         attempt++) {
        free(staged->path);
        staged->path = hidden_name(staged, attempt);
        int result = create(staged, is_private);
        if (result >= 0)
            return result;
    }
    fault_set_errno(fault, target);
    forget(staged);
    return -1;
}

bool staged_file(struct staged *staged, const char *target, int *descriptor, struct fault *fault)
{
    struct stat status;
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return failf(fault, "%s: is not a regular file", target);
    /* Renaming needs only the folder's permission, but whoever made the file read-only wants to keep it. */
    if (access(target, W_OK) != 0 && errno == EACCES)
        return fail_errno(fault, target);
    *staged = (struct staged){0};
    *descriptor = begin(staged, target, false, fault);
    return *descriptor >= 0;
}

struct inspection {
    const struct staged *staged;
    const char *name;   /* of the output folder, for messages */
    const char *prefix; /* the path from there to the folder in hand */
    struct fault *fault;
};

/* No writer makes links or devices, so those are never owned. */
static bool inspect_entry(int folder, const char *name, const void *context)
{
    struct inspection inner = *(const struct inspection *)context;
    if (is_hidden_name(name))
        return true;
    if (!inner.staged->force)
        return failf(inner.fault, "%s: the folder is not empty; --force replaces earlier output", inner.name);
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    bool is_folder = S_ISDIR(status.st_mode);
    char *entry = memory_printf("%s%s%s", inner.prefix, name, is_folder ? "/" : "");
    inner.prefix = entry;
    bool is_owned = ((is_folder || S_ISREG(status.st_mode)) && inner.staged->owns(entry)) ||
                    failf(inner.fault, "%s: not replaced, because '%s' in it is not output of this kind",
                          inner.name, entry);
    is_owned = is_owned && (!is_folder || visit_entries(folder, name, inspect_entry, &inner));
    free(entry);
    return is_owned;
}

static bool may_replace(const struct staged *staged, const char *target, struct fault *fault)
{
    struct inspection inspection = {staged, target, "", fault};
    char *followed = memory_printf("%s/", target); /* the slash makes a link count as its folder */
    bool may = access(followed, F_OK) == 0 ? visit_entries(AT_FDCWD, followed, inspect_entry, &inspection)
                                           : errno == ENOENT;
    may = may || fail_errno(fault, target);
    free(followed);
    return may;
}

static bool is_working_folder(const char *path)
{
    struct stat here;
    struct stat there;
    return stat(".", &here) == 0 && stat(path, &there) == 0 && here.st_dev == there.st_dev &&
           here.st_ino == there.st_ino;
}

bool staged_folder(struct staged *staged, const char *target, bool force, staged_owns *owns,
                   struct fault *fault)
{
    *staged = (struct staged){
        .is_folder = true, .is_inside = is_working_folder(target), .force = force, .owns = owns};
    return may_replace(staged, target, fault) && begin(staged, target, false, fault) >= 0;
}

bool staged_scratch_folder(struct staged *staged, struct fault *fault)
{
    *staged = (struct staged){.is_folder = true, .is_inside = true};
    return begin(staged, scratch_folder(), true, &(struct fault){0}) >= 0 || scratch_failed(fault);
}

/* Some file systems cannot sync, and say so with EINVAL. */
static bool sync_entry(int parent, const char *name, const void *context)
{
    const bool *waits = context;
    if (!visit_entries(parent, name, sync_entry, context) && errno != ENOTDIR)
        return false;
    int descriptor = openat(parent, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; /* it replaces a file that was only writable */
    if (!*waits)
        file_start_sync(descriptor);
    bool is_synced = !*waits || fsync(descriptor) == 0 || errno == EINVAL;
    close(descriptor);
    return is_synced;
}

/* Without a sync, a power cut could leave the new name with no data, and the earlier output gone. The first
 * round only starts the writes, so that a folder of many files waits for the disk once. */
static bool sync_tree(const char *path)
{
    return sync_entry(AT_FDCWD, path, &(bool){false}) && sync_entry(AT_FDCWD, path, &(bool){true});
}

static bool move_entry(int folder, const char *name, const void *context)
{
    const int *destination = context;
    return is_hidden_name(name) || renameat(folder, name, *destination, name) == 0;
}

static bool move_entries(const char *from, const char *to)
{
    int destination = open(to, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (destination < 0)
        return false;
    bool moved = visit_entries(AT_FDCWD, from, move_entry, &destination);
    close(destination);
    return moved;
}

/* The earlier entries wait in the spare folder, and come back after a failure. */
static bool exchange_entries(const struct staged *staged, const char *spare)
{
    if (mkdir(spare, 0700) != 0)
        return false;
    bool is_cleared = move_entries(staged->target, spare);
    bool moved = is_cleared && move_entries(staged->path, staged->target);
    int cause = errno;
    if (moved ||
        ((!is_cleared || move_entries(staged->target, staged->path)) && move_entries(spare, staged->target)))
        remove_tree(spare);
    errno = cause;
    return moved;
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

static bool put_in_place(const struct staged *staged, struct fault *fault)
{
    /* A file needs no memory here, so a program can commit several files together. */
    char *spare = staged->is_folder ? memory_printf("%s.old", staged->path) : NULL;
    pthread_mutex_lock(&lock);
    bool moved = spare && staged->is_inside ? exchange_entries(staged, spare)
                                            : rename(staged->path, staged->target) == 0;
    if (!moved && spare && !staged->is_inside && (errno == ENOTEMPTY || errno == EEXIST))
        moved = exchange_folders(staged, spare);
    if (!moved)
        fault_set_errno(fault, staged->name);
    pthread_mutex_unlock(&lock);
    free(spare);
    return moved;
}

/* A folder is inspected again, since someone may have put a file there during a long conversion. */
bool staged_commit(struct staged *staged, struct fault *fault)
{
    bool done = (sync_tree(staged->path) || fail_errno(fault, staged->name)) &&
                (!staged->is_folder || may_replace(staged, staged->target, fault)) &&
                put_in_place(staged, fault);
    staged_discard(staged);
    return done;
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
    forget(staged);
}

void staged_give_up(struct staged *staged, struct fault *fault)
{
    const char *hidden = staged->path ? strstr(fault->text, staged->path) : NULL;
    if (hidden) {
        struct fault reworded = {0};
        fault_set(&reworded, fault->kind, "%.*s%s%s", (int)(hidden - fault->text), fault->text,
                  without_last_slashes(staged->name), hidden + strlen(staged->path));
        *fault = reworded;
    }
    staged_discard(staged);
}

void staged_remove_leftovers(const char *folder)
{
    struct paths leftovers = {0};
    folder_list(folder, HIDDEN_PREFIX "*.part*", &leftovers, &(struct fault){0});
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
