/* The stage of the driver that cuts one thread's blocks down to an excerpt. This header is private to the
 * driver. */
#ifndef EVT_ENGINE_CLIPPER_H
#define EVT_ENGINE_CLIPPER_H

#include "evt/excerpt.h"

typedef bool clipped_block_taker(void *context, const struct evt_block *block, struct fault *fault);

struct clipper;

struct clipper *clipper_new(const struct excerpt *excerpt, struct evt_trace *trace, clipped_block_taker *take,
                            void *context);

/* Hands on what is left of a matched block, now or together with later ones of its location. */
bool clipper_take(struct clipper *clipper, const struct evt_block *block, struct fault *fault);

/* It accepts NULL too. */
void clipper_free(struct clipper *clipper);

#endif
