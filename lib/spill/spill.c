#include "spill/spill.h"

#include <unistd.h>

#include "base/files/file.h"

bool spill_open(struct spill *spill, struct fault *fault)
{
    if (spill->is_open)
        return true;
    spill->is_open = scratch_open(&spill->descriptor, fault);
    if (!spill->is_open)
        return false;
    char *name = memory_printf("%s: temporary file", scratch_folder());
    output_to_descriptor(&spill->output, spill->descriptor, name);
    free(name);
    return true;
}

void spill_close(struct spill *spill)
{
    if (!spill->is_open)
        return;
    output_discard(&spill->output);
    close(spill->descriptor);
    spill->is_open = false;
}

struct spill_extent spill_add(struct spill *spill, const void *bytes, size_t size)
{
    struct spill_extent extent = {.offset = output_size(&spill->output), .size = size};
    output_write(&spill->output, bytes, size);
    return extent;
}

bool spill_put(const struct spill *spill, struct spill_extent extent, const void *bytes, struct fault *fault)
{
    return (lseek(spill->descriptor, (off_t)extent.offset, SEEK_SET) >= 0 &&
            file_write(spill->descriptor, bytes, extent.size)) ||
           scratch_failed(fault);
}

bool spill_flush(struct spill *spill, struct fault *fault)
{
    output_flush(&spill->output);
    return output_ok(&spill->output, fault);
}

bool spill_read(const struct spill *spill, struct spill_extent extent, void *bytes, struct fault *fault)
{
    return file_read_at(spill->descriptor, bytes, extent.size, extent.offset) || scratch_failed(fault);
}
