#include "formats/caliper/spool.h"

#include <unistd.h>

#include "base/file.h"

bool cali_spool_open(struct cali_spool *spool, struct fault *fault)
{
    if (spool->is_open)
        return true;
    spool->is_open = scratch_open(&spool->descriptor, fault);
    if (spool->is_open)
        output_to_descriptor(&spool->output, spool->descriptor, scratch_folder());
    return spool->is_open;
}

void cali_spool_close(struct cali_spool *spool)
{
    if (!spool->is_open)
        return;
    output_discard(&spool->output);
    close(spool->descriptor);
    spool->is_open = false;
}

struct cali_extent cali_spool_add(struct cali_spool *spool, const void *bytes, size_t size)
{
    struct cali_extent extent = {.offset = output_size(&spool->output), .size = size};
    output_write(&spool->output, bytes, size);
    return extent;
}

bool cali_spool_flush(struct cali_spool *spool, struct fault *fault)
{
    output_flush(&spool->output);
    return output_ok(&spool->output, fault);
}

bool cali_spool_read(const struct cali_spool *spool, struct cali_extent extent, void *bytes,
                     struct fault *fault)
{
    return file_read_at(spool->descriptor, bytes, extent.size, extent.offset) || scratch_failed(fault);
}
