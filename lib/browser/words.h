/* Puts times, places, calls and events into words. The caller frees every result that is not const. */
#ifndef EVT_BROWSER_WORDS_H
#define EVT_BROWSER_WORDS_H

#include "base/text/text.h"
#include "browser/inspection.h"

/* Gives a time such as "463.25 ms", in the unit that suits `scale`, and with the digits that `resolution`
 * needs. */
struct number_text words_for_moment(int64_t time, int64_t scale, int64_t resolution);

/* Gives a time to the nanosecond, in the unit that suits it and without needless zeros. */
struct number_text words_for_exact_moment(int64_t time);

/* Gives "rank 3", or with `names_thread` a text such as "rank 3, thread 1 (worker)". */
char *words_for_place(const struct evt_location *location, bool names_thread);

const char *call_name(const struct evt_trace *trace, const struct inspected_call *call);

/* Gives a text such as "12.5 us, from 463.25 ms, at solver.c:12". */
char *words_for_call(const struct evt_trace *trace, const struct inspected_call *call);

/* Gives a text such as "sends 8.00 KiB to rank 4, tag 0, on MPI_COMM_WORLD". */
char *words_for_event(const struct evt_trace *trace, const struct event *event);

#endif
