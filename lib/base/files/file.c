#include "base/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"

enum { PIPE_SIZE = 1 << 20 };

bool file_write(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

ssize_t file_read(int descriptor, void *bytes, size_t needed, size_t room)
{
    size_t done = 0;
    while (done < needed) {
        ssize_t got = read(descriptor, (char *)bytes + done, room - done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void file_read_start(const char *path, char *text, size_t room)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
    text[size > 0 ? size : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

bool file_widen_pipe(int descriptor)
{
    return fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE) >= 0;
}

void file_start_sync(int descriptor)
{
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

bool scratch_failed(struct fault *fault)
{
    return failf(fault, "%s: temporary file: %s (TMPDIR names the folder to use)", scratch_folder(),
                 strerror(errno));
}

bool scratch_open(int *descriptor, struct fault *fault)
{
    char *path = memory_printf("%s/evtools.XXXXXX", scratch_folder());
    *descriptor = mkostemp(path, O_CLOEXEC);
    bool opened = (*descriptor >= 0 && unlink(path) == 0) || scratch_failed(fault);
    free(path);
    return opened;
}
