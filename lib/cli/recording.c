#include "cli/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/files/sibling.h"
#include "base/text/text.h"

/* evt-merge does the work, so that the other programs need not load libdw. */
static bool merge_into(int scratch, const char *folder, struct fault *fault)
{
    static const char own_prefix[] = "evt-merge: ";
    char *output = memory_printf("/dev/fd/%d", scratch);
    char *said;
    fcntl(scratch, F_SETFD, 0);
    int status = sibling_run(
        (const char *const[]){"evt-merge", "-q", "--salvage", "-o", output, "--", folder, NULL}, &said);
    fcntl(scratch, F_SETFD, FD_CLOEXEC);
    bool done = status == 0 ||
                failf(fault, "%s", said + (text_starts_with(said, own_prefix) ? strlen(own_prefix) : 0));
    free(output);
    free(said);
    return done && (lseek(scratch, 0, SEEK_SET) == 0 || scratch_failed(fault));
}

bool recording_open(const char *folder, int *descriptor, struct fault *fault)
{
    int scratch;
    if (!folder_holds(folder, "rank-*.evt"))
        return true;
    if (!scratch_open(&scratch, fault))
        return false;
    close(*descriptor);
    *descriptor = scratch;
    return merge_into(scratch, folder, fault);
}
