/* Gives each region one colour for all pictures of a page. Calls that communicate or wait have cool colours,
 * and work has warm and green ones. All are light enough for dark text. */
#ifndef EVT_RENDER_PLOT_PALETTE_H
#define EVT_RENDER_PLOT_PALETTE_H

#include "evt/trace.h"

enum { PALETTE_FAMILY_SIZE = 10, PALETTE_DISTINCT = 2 * PALETTE_FAMILY_SIZE };

/* A zeroed struct is empty. */
struct palette {
    struct interner names;
    ARRAY(uint32_t) colours;  /* one for each name */
    ARRAY(uint32_t) distinct; /* the names that have a colour to themselves */
    size_t used[2];           /* how many colours of each family are taken */
};

/* Add the largest regions first. Once a family's colours are used up, its regions get pale ones by class. */
void palette_add(struct palette *palette, const char *name, enum evt_class category);

/* Returns 0 for a name that was not added, or if the palette is NULL. */
uint32_t palette_find(const struct palette *palette, const char *name);

/* Does the same, but instead of 0 it returns the hue of the class in a shade that depends on the name. */
uint32_t palette_colour(const struct palette *palette, const char *name, enum evt_class category);
void palette_free(struct palette *palette);

#endif
