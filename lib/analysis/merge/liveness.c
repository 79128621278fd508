#include "analysis/merge/liveness.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"

enum { LONGEST_SILENCE_SECONDS = 30 };

static bool is_this_host(const char *host)
{
    char name[HOST_NAME_MAX + 1] = "";
    return host && gethostname(name, HOST_NAME_MAX) == 0 && text_equals(name, host);
}

static bool has_been_touched_lately(struct liveness *liveness, int descriptor)
{
    struct timespec now;
    struct stat status;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (fstat(descriptor, &status) == 0 &&
        memcmp(&status.st_mtim, &liveness->modified, sizeof status.st_mtim) != 0) {
        liveness->modified = status.st_mtim;
        liveness->last_sign = now.tv_sec;
    }
    return now.tv_sec - liveness->last_sign < LONGEST_SILENCE_SECONDS;
}

/* A free lock proves that the writer is dead only if a held lock would be visible from this host. */
static bool seems_alive(struct liveness *liveness, int descriptor, const char *host)
{
    struct flock lock = {.l_type = F_RDLCK};
    if (fcntl(descriptor, F_OFD_GETLK, &lock) == 0) {
        liveness->has_seen_lock |= lock.l_type != F_UNLCK;
        if (liveness->has_seen_lock || is_this_host(host))
            return lock.l_type != F_UNLCK;
    }
    return has_been_touched_lately(liveness, descriptor);
}

/* Opening the file again makes NFS ask its server for the file's current size and time. */
bool liveness_check(struct liveness *liveness, const char *path, const char *host)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_dead = descriptor < 0 || !seems_alive(liveness, descriptor, host);
    if (descriptor >= 0)
        close(descriptor);
    bool may_go_on = !is_dead || !liveness->was_dead;
    liveness->was_dead = is_dead;
    return may_go_on;
}
