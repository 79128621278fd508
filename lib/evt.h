/* libevt: what a program of your own needs to read and write streams. Build it with
 *
 *     cc filter.c $(pkg-config --cflags --libs evt)
 *
 * The example drop-attribute.c is a whole filter. The headers below are the reference. They may change from
 * one version to the next, which the stream's format does not, so the library is static. */
#ifndef EVT_H
#define EVT_H

#include "evt/calls.h"
#include "evt/feed.h"
#include "evt/writer.h"

#endif
