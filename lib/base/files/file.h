/* Reads and writes on descriptors without stopping short, and makes scratch files. */
#ifndef EVT_BASE_FILES_FILE_H
#define EVT_BASE_FILES_FILE_H

#include <stddef.h>
#include <sys/types.h>

#include "base/fault.h"

/* Writes all the bytes, or returns false with errno set. */
bool file_write(int descriptor, const void *bytes, size_t size);

/* Reads at most `room` bytes, and at least `needed` unless the file ends. Returns their number, or -1 with
 * errno set. */
ssize_t file_read(int descriptor, void *bytes, size_t needed, size_t room);

/* Reads exactly `size` bytes at an offset, or returns false with errno set. A file that is too short gives
 * EIO. */
bool file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Reads as much of a file's start as fits, and ends it with a NUL. The text is empty if the file cannot be
 * read. This allocates nothing, and does not wait for a named pipe. */
void file_read_start(const char *path, char *text, size_t room);

/* Enlarges a pipe so that its two ends rarely wait for each other. Returns false, having done nothing, if the
 * system refuses or the file is no pipe. */
bool file_widen_pipe(int descriptor);

/* Lets the disk start on what has been written to a file, so that a later sync has little left to do. */
void file_start_sync(int descriptor);

/* Returns $TMPDIR, or else /var/tmp. */
const char *scratch_folder(void);

/* Opens a new file in the scratch folder. The file has no name, so that nothing can leave it behind. */
bool scratch_open(int *descriptor, struct fault *fault);

/* Reports errno as the failure of a scratch file, and returns false. */
bool scratch_failed(struct fault *fault);

#endif
