#include "spill/hoard.h"

bool hoard_add(struct hoard *hoard, const struct bytes *piece, struct spill_extent *extent,
               struct fault *fault)
{
    *extent = (struct spill_extent){output_size(&hoard->file.output) + hoard->recent.count, piece->count};
    if (hoard->recent.count + piece->count <= hoard->memory) {
        bytes_add(&hoard->recent, piece->items, piece->count);
        return true;
    }
    if (!spill_open(&hoard->file, fault))
        return false;
    output_send(&hoard->file.output, &hoard->recent);
    output_send(&hoard->file.output, piece);
    hoard->recent.count = 0;
    return spill_flush(&hoard->file, fault);
}

bool hoard_read(const struct hoard *hoard, struct spill_extent extent, void *bytes, struct fault *fault)
{
    uint64_t in_file = output_size(&hoard->file.output);
    if (extent.offset < in_file)
        return spill_read(&hoard->file, extent, bytes, fault);
    if (extent.size)
        memcpy(bytes, hoard->recent.items + (extent.offset - in_file), extent.size);
    return true;
}

void hoard_free(struct hoard *hoard)
{
    array_free(&hoard->recent);
    spill_close(&hoard->file);
}
