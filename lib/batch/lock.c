#include "batch/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text/text.h"

enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_MICROSECONDS = 20000, STALE_AFTER_SECONDS = 24 * 60 * 60 };

/* A batch that has just been killed may hold the lock for a moment longer. */
static bool lock_soon(int descriptor)
{
    for (int attempt = 1; flock(descriptor, LOCK_EX | LOCK_NB) != 0; attempt++) {
        if (errno != EWOULDBLOCK || attempt == LOCK_ATTEMPTS)
            return false;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return true;
}

/* The link reads PID@HOST. We cannot ask whether a process on another host lives, so its age decides. */
static bool is_stale(const char *link, const char *host)
{
    char owner[PATH_MAX] = "";
    struct stat status;
    if (readlink(link, owner, sizeof owner - 1) < 0 || lstat(link, &status) != 0)
        return false;
    char *rest;
    pid_t process = (pid_t)strtol(owner, &rest, 10);
    bool is_gone = *rest == '@' && text_equals(rest + 1, host) &&
                   (process == getpid() || (kill(process, 0) != 0 && errno == ESRCH));
    return is_gone || time(NULL) - status.st_mtime > STALE_AFTER_SECONDS;
}

/* Making a symbolic link is atomic on every file system, and says who holds it. */
static enum step take_link(struct batch_lock *lock, const char *folder, struct fault *fault)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *link = memory_printf("%s/.lock-owner", folder);
    char *owner = memory_printf("%ld@%s", (long)getpid(), host);
    if (is_stale(link, host))
        unlink(link);
    enum step step = symlink(owner, link) == 0 ? STEP_ITEM : errno == EEXIST ? STEP_END : STEP_FAILED;
    if (step == STEP_FAILED)
        fault_set_errno(fault, link);
    if (step == STEP_ITEM)
        lock->link = link;
    else
        free(link);
    free(owner);
    return step;
}

/* The kernel's lock comes first, because it is released however this process ends. */
enum step lock_take(struct batch_lock *lock, const char *folder, struct fault *fault)
{
    char *path = memory_printf("%s/.lock", folder);
    lock->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    lock->is_open = lock->descriptor >= 0 || fail_errno(fault, path);
    free(path);
    if (!lock->is_open)
        return STEP_FAILED;
    if (lock_soon(lock->descriptor))
        return STEP_ITEM;
    return errno == EWOULDBLOCK ? STEP_END : take_link(lock, folder, fault);
}

void lock_release(struct batch_lock *lock)
{
    if (lock->link)
        unlink(lock->link);
    if (lock->is_open)
        close(lock->descriptor);
    free(lock->link);
    *lock = (struct batch_lock){0};
}
