/* Times, places, calls and events in words. The caller frees all that is a plain pointer. */
#ifndef EVT_BROWSER_WORDS_H
#define EVT_BROWSER_WORDS_H

#include "base/text/text.h"
#include "browser/inspection.h"

/* "463.25 ms": in the unit that suits `scale`, and with the digits that `resolution` needs. */
struct number_text words_for_moment(int64_t time, int64_t scale, int64_t resolution);

/* The same to the nanosecond, in its own unit and without needless zeros. */
struct number_text words_for_exact_moment(int64_t time);

/* "rank 3", or if it has several rows "rank 3, thread 1 (worker)". */
char *words_for_place(const struct evt_location *location, bool names_thread);

const char *call_name(const struct evt_trace *trace, const struct inspected_call *call);

/* "12.5 us, from 463.25 ms, at solver.c:12". */
char *words_for_call(const struct evt_trace *trace, const struct inspected_call *call);

/* "sends 8.00 KiB to rank 4, tag 0, on MPI_COMM_WORLD". */
char *words_for_event(const struct evt_trace *trace, const struct event *event);

#endif
