/* Turns intervals and points that come in any order into ordered, nested tracks, in bounded memory.
 *
 * The intervals of a location are sorted by their start. Of two with the same start the longer comes first,
 * and equal ones stay in the order given. An interval that ends at some time closes before one that starts
 * then. On a thread all intervals stay on that thread, and each moment belongs to the open interval that
 * began last. On a GPU stream or a lane, an interval that does not nest goes to another lane, and so does GPU
 * work that overlaps other work. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_TIMELINE_H
#define EVT_FORMATS_COMMON_TIMELINE_TIMELINE_H

#include "formats/common/import/import.h"

/* This end says that the interval was still running. It closes with its parent, or else with its location. */
#define TIMELINE_NO_END INT64_MAX

struct timeline;

/* One timeline belongs to one thread at a time; files that are read in parallel get one each. */
struct timeline *timeline_new(struct import *import);

/* A slot is the reader's own number for a location, counted from 0. Locations are bound to slots at the
 * end, because many sources name their threads and ranks last. */
void timeline_interval(struct timeline *timeline, uint32_t slot, int64_t start, int64_t end, uint32_t region);

/* Adds a record that stands alone, such as an instant or a counter. Returns its zeroed fields, or NULL if the
 * kind has none. The record goes inside the intervals that start at its time, and after those that end then.
 * Only a link stays inside those that end then, provided that none starts. */
union evt_fields *timeline_point(struct timeline *timeline, uint32_t slot, int64_t time, enum evt_kind kind,
                                 uint32_t subject);

/* Adds a record that goes just inside the next interval of its slot, the first to start at or after
 * `time`. */
union evt_fields *timeline_point_in_next(struct timeline *timeline, uint32_t slot, int64_t time,
                                         enum evt_kind kind, uint32_t subject);

/* Adds a record that goes just inside the interval of its slot that ends at `time`. */
union evt_fields *timeline_point_in_ending(struct timeline *timeline, uint32_t slot, int64_t time,
                                           enum evt_kind kind, uint32_t subject);

enum timeline_side { BEFORE_ENTER, AFTER_ENTER, BEFORE_LEAVE };

/* Adds a record that belongs to the interval added last and moves with it, such as a message, a link or a
 * counter. Returns its zeroed fields. */
union evt_fields *timeline_attach(struct timeline *timeline, enum timeline_side side, enum evt_kind kind,
                                  uint32_t subject);

/* These give an attribute to the interval, point or attached record that was added last. That of an interval
 * goes to its enter. */
void timeline_number(struct timeline *timeline, uint32_t name, struct evt_value value);
void timeline_text(struct timeline *timeline, uint32_t name, enum evt_value_type type, const char *text,
                   size_t size);

/* Makes timeline_write add `shift` to the slot's times. This lets files with different time zeros share one
 * timeline. */
void timeline_shift(struct timeline *timeline, uint32_t slot, int64_t shift);

typedef int64_t peer_translator(const void *context, uint32_t communicator, int64_t peer);

/* Makes timeline_write change the peers of the sends and receives that are points, for a source whose
 * communicators are known only at its end. */
void timeline_translate_peers(struct timeline *timeline, peer_translator *translate, const void *context);

/* Returns the earliest time so far, without any shift, or INT64_MAX if there is none. */
int64_t timeline_start(const struct timeline *timeline);

/* Lets a reader stop early: returns false once the scratch file has failed. */
bool timeline_ok(const struct timeline *timeline, struct fault *fault);

/* Writes everything, with `origin` subtracted from all times. `locations` gives each slot's own location,
 * or EVT_NONE to leave it out. Call it once. */
bool timeline_write(struct timeline *timeline, const uint32_t *locations, int64_t origin,
                    struct fault *fault);

/* It accepts NULL too. */
void timeline_free(struct timeline *timeline);

#endif
