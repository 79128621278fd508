/* Gives each region one colour for all pictures of a page. Calls that communicate or wait have cool colours,
 * and work has warm and green ones. All are light enough for dark text. */
#ifndef EVT_RENDER_PLOT_PALETTE_H
#define EVT_RENDER_PLOT_PALETTE_H

#include "evt/trace.h"

enum { PALETTE_FAMILY_SIZE = 10, PALETTE_DISTINCT = 2 * PALETTE_FAMILY_SIZE };

/* Empty when zeroed. */
struct palette {
    struct interner names;
    ARRAY(uint32_t) colours;  /* by name */
    ARRAY(uint32_t) distinct; /* the names that have a colour to themselves */
    size_t used[2];           /* of each family */
};

/* Add the largest regions first. Once a family's colours are used up, its regions get pale ones by class. */
void palette_add(struct palette *palette, const char *name, enum evt_class category);

/* 0 for a name that was not added, or if the palette is NULL. */
uint32_t palette_find(const struct palette *palette, const char *name);

/* The same, but where that is 0, a hue for the class in a shade that the name picks. */
uint32_t palette_colour(const struct palette *palette, const char *name, enum evt_class category);
void palette_free(struct palette *palette);

#endif
