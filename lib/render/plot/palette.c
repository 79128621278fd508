#include "render/plot/palette.h"

#include "base/hash.h"
#include "render/plot/svg.h"

enum family { WORKING, WAITING };

/* Neighbouring colours differ in hue or in lightness, since the largest regions get them one after
 * another. */
static const uint32_t families[][PALETTE_FAMILY_SIZE] = {
    [WORKING] = {0xf0963c, 0xecd04c, 0xe06a58, 0x74b865, 0xf7c9a0, 0xb9855c, 0xf0a0b0, 0xbfdc88, 0xa3a33c,
                 0xcf7f98},
    [WAITING] = {0x4f93e0, 0x5fd0c8, 0xb48ae8, 0xa8d4f7, 0x2f9fa8, 0xe08ae0, 0x7f86f0, 0xb9f0e4, 0xd9c8f7,
                 0x6f93ad},
};

static uint32_t colour_of_class(const char *name, enum evt_class category)
{
    static const uint32_t shades[EVT_CLASS_COUNT][4] = {
        [EVT_CLASS_USER] = {0xf6a85f, 0xf8c471, 0xf2926b, 0xf7d982},
        [EVT_CLASS_MPI] = {0x8fbbe8, 0x7aaee0, 0xa5c9ee, 0x98b4e6},
        [EVT_CLASS_OPENMP_WORK] = {0x9fd39a, 0x8cc98c, 0xb2dca4, 0x98d4ac},
        [EVT_CLASS_OPENMP_WAIT] = {0x8fd0cf, 0x7cc5c8, 0xa3dad6, 0x95cdd8},
        [EVT_CLASS_GPU_API] = {0xcfd786, 0xc3cf78, 0xdadf98, 0xc9d994},
        [EVT_CLASS_GPU_KERNEL] = {0x9fd39a, 0x8cc98c, 0xb2dca4, 0x98d4ac},
        [EVT_CLASS_GPU_COMMUNICATION] = {0x8fbbe8, 0x7aaee0, 0xa5c9ee, 0x98b4e6},
        [EVT_CLASS_COPY] = {0xc2aee6, 0xb59fdf, 0xcfbeec, 0xbcb0e8},
        [EVT_CLASS_IO] = {0xc2aee6, 0xb59fdf, 0xcfbeec, 0xbcb0e8},
    };
    uint32_t colour = shades[category][hash_bytes(name, strlen(name)) % COUNT_OF(shades[0])];
    return colour ? colour : SVG_MUTED;
}

void palette_add(struct palette *palette, const char *name, enum evt_class category)
{
    uint32_t number = interner_add(&palette->names, name, strlen(name));
    if (number < palette->colours.count)
        return;
    bool waits = category == EVT_CLASS_MPI || category == EVT_CLASS_OPENMP_WAIT ||
                 category == EVT_CLASS_GPU_COMMUNICATION || category == EVT_CLASS_IDLE;
    enum family family = waits ? WAITING : WORKING;
    if (palette->used[family] < PALETTE_FAMILY_SIZE && category != EVT_CLASS_SUMMARY) {
        *array_push(&palette->colours) = families[family][palette->used[family]++];
        *array_push(&palette->distinct) = number;
    } else {
        uint32_t halfway_to_grey = (colour_of_class(name, category) >> 1 & 0x7f7f7f) + 0x707070;
        *array_push(&palette->colours) = halfway_to_grey;
    }
}

uint32_t palette_find(const struct palette *palette, const char *name)
{
    uint32_t number = palette ? interner_find(&palette->names, name, strlen(name)) : MAP_ABSENT;
    return number == MAP_ABSENT ? 0 : palette->colours.items[number];
}

uint32_t palette_colour(const struct palette *palette, const char *name, enum evt_class category)
{
    uint32_t colour = palette_find(palette, name);
    return colour ? colour : colour_of_class(name, category);
}

void palette_free(struct palette *palette)
{
    interner_free(&palette->names);
    array_free(&palette->colours);
    array_free(&palette->distinct);
}
