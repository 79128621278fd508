/* Whole reads and writes on descriptors, and scratch files. */
#ifndef EVT_BASE_FILES_FILE_H
#define EVT_BASE_FILES_FILE_H

#include <stddef.h>
#include <sys/types.h>

#include "base/fault.h"

/* False with errno set. */
bool file_write(int descriptor, const void *bytes, size_t size);

/* Reads at least `needed` and at most `room` bytes; fewer only at the end of the file. -1 with errno set. */
ssize_t file_read(int descriptor, void *bytes, size_t needed, size_t room);

/* Reads exactly `size` bytes at an offset. False with errno set, to EIO if the file is too short. */
bool file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Reads as much of a file's start as fits, and ends it with a NUL. The text is empty if the file cannot be
 * read. This allocates nothing, and does not wait for a named pipe. */
void file_read_start(const char *path, char *text, size_t room);

/* Enlarges a pipe so that its two ends rarely wait for each other. Does nothing to other files. */
void file_widen_pipe(int descriptor);

/* Lets the disk start on what has been written to a file, so that a later sync has little left to do. */
void file_start_sync(int descriptor);

/* $TMPDIR, else /var/tmp. */
const char *scratch_folder(void);

/* A descriptor of a new file in the scratch folder that has no name, so that nothing can leave it behind. */
bool scratch_open(int *descriptor, struct fault *fault);

/* Reports errno as a failure of a scratch file. Always false. */
bool scratch_failed(struct fault *fault);

#endif
